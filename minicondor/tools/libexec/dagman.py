"""condor_dagman: the program of a DAG's scheduler-universe job."""

import gc
from functools import partial

from minicondor.client.live_session import LiveSession
from minicondor.client.session import Session
from minicondor.daemons.dagman.launching import launch
from minicondor.errors import UserError
from minicondor.protocol.message import SCHEDD_VARIABLE
from minicondor.runtime.live.program import LiveProgramRuntime


def main(arguments: list[str], session: Session) -> int:
    if not ("CONDOR_ID" in session.environ and SCHEDD_VARIABLE in session.environ):
        raise UserError("condor_dagman runs as a scheduler-universe job: use mc_submit_dag FILE")
    gc.set_threshold(10_000)  # Unlike other tools, it lives long and leaves garbage.
    own = LiveSession(session.environ)
    own.stay_connected()
    return LiveProgramRuntime(arguments, session, partial(own.call_at, own.schedd)).run(launch)
