"""The events that DAGMan itself puts into the nodes' log."""

from minicondor.classad import Ad
from minicondor.jobs import log_writer
from minicondor.jobs.codes import EventCode
from minicondor.jobs.endings import Ending, Exit
from minicondor.jobs.log_writer import Event
from minicondor.jobs.universes import Universe


def post_script_ended(node: str, result: int) -> Event:
    how = f"(1) Normal termination (return value {result})"
    if result < 0:
        how = f"(0) Abnormal termination (signal {-result})"
    lines = ["POST Script terminated.", f"\t{how}", f"    DAG Node: {node}"]
    return Event(EventCode.POST_SCRIPT_TERMINATED, lines)


def pre_skipped(node: str) -> Event:
    lines = ["PRE script return value is PRE_SKIP value", f"    DAG Node: {node}"]
    return Event(EventCode.PRE_SKIP, lines)


def of_noop_job(node: str) -> list[Event]:
    job = Ad({"JobUniverse": int(Universe.SCHEDULER), "SubmitEventNotes": f"DAG Node: {node}"})
    ended = log_writer.terminated(job, Ad(), Ending(), Exit(0))
    # Its last lines tell when a process exited, and there was none.
    usage = Event(ended.code, ended.lines[: ended.lines.index("")])
    return [log_writer.submitted(job, "<dummy-submit-for-noop-job>"), usage]
