"""condor_dagman: the program of a DAG's scheduler-universe job."""

import os
from functools import partial

from minicondor.client.session import Session
from minicondor.daemons.dagman.launching import launch
from minicondor.errors import UserError
from minicondor.runtime.live.program import LiveProgramRuntime
from minicondor.sandbox.environment import SCHEDD_VARIABLE


def main(arguments: list[str], session: Session) -> int:
    if not ("CONDOR_ID" in session.environ and SCHEDD_VARIABLE in session.environ):
        raise UserError("condor_dagman runs as a scheduler-universe job: use mc_submit_dag FILE")
    schedd = os.path.basename(session.environ[SCHEDD_VARIABLE])
    return LiveProgramRuntime(arguments, session, partial(session.call_at, schedd)).run(launch)
