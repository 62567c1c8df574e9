"""condor_dagman: the program of a DAG's scheduler-universe job."""

from functools import partial

from minicondor.client.session import Session
from minicondor.daemons.dagman.launching import launch
from minicondor.errors import UserError
from minicondor.protocol.message import SCHEDD_VARIABLE
from minicondor.runtime.live.program import LiveProgramRuntime


def main(arguments: list[str], session: Session) -> int:
    if not ("CONDOR_ID" in session.environ and SCHEDD_VARIABLE in session.environ):
        raise UserError("condor_dagman runs as a scheduler-universe job: use mc_submit_dag FILE")
    return LiveProgramRuntime(arguments, session, partial(session.call_at, session.schedd)).run(
        launch
    )
