"""`htcondor dag`: submitting a DAG, and saying how far it has come."""

from collections.abc import Iterator

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.dag.options import from_words
from minicondor.dag.submit_file import prepare
from minicondor.errors import UserError
from minicondor.jobs.codes import JobStatus
from minicondor.streams import note, warn

from .htcondor_job import find_job, submit_one
from .options import Command
from .table import duration

_SUMMARIES = {
    "submit": "Check a DAG, and queue the DAGMan job that will see it through.",
    "status": "Say how far a DAG has come.",
}
_SUBMIT_METHOD = 4
_JOBS = {"Idle": "idle", "Held": "held", "Running": "running", "Completed": "completed"}
_NODES = {
    ("#", "completed"): ("Done",),
    ("=", "running"): ("Prerun", "Queued", "Postrun"),
    (">", "ready to start"): ("Ready",),
    ("-", "waiting on other nodes to finish"): ("Unready",),
    ("!", "will never run"): ("Futile",),
    ("!", "failed"): ("Failed",),
}
"""By their mark in the bar and their state in words, the DAG_Nodes* that count nodes."""
_TROUBLES = {
    1: "has had an error",
    2: "has had at least one node fail",
    3: "is aborting, as an ABORT-DAG-ON line asks",
    4: "is being removed",
    5: "has a cycle",
    6: "has been halted",
}
_BAR = 38


def main(verb: str, arguments: list[str], session: Session) -> int:
    subject = "FILE" if verb == "submit" else "CLUSTER"
    options = Command(f"htcondor dag {verb}", subject, _SUMMARIES[verb], []).parse(arguments)
    if len(options.positionals) != 1:
        raise UserError(f"write: htcondor dag {verb} {subject}")
    [word] = options.positionals
    if verb == "submit":
        name, _, _, warnings = prepare(from_words([word]), session, session.files)
        for warning in warnings:
            warn(warning)
        submit_one("DAG", name, _SUBMIT_METHOD, session)
        return 0
    dag = find_job(word, session)
    if "DAG_NodesTotal" not in dag:
        raise UserError(f"Job {word} is not a DAG, or its DAGMan has not yet started.")
    for line in _status(word, dag, session.now()):
        note(line)
    return 0


def _status(name: str, dag: Ad, now: float) -> Iterator[str]:
    status = dag.integer("JobStatus")
    word = JobStatus(status).name.lower() if status in list(JobStatus) else "suspended"
    since = duration(max(0, now - dag.number("EnteredCurrentStatus"))).removeprefix("0+")
    file = dag.string("JobBatchName").rsplit("+", 1)[0]
    yield f"DAG {name} [{file}] has been {word} for {since}"
    if status == JobStatus.HELD:
        yield f"Hold Reason: {dag.string('HoldReason')}"

    submitted = dag.integer("DAG_JobsSubmitted")
    jobs = {state: dag.integer(f"DAG_Jobs{ending}") for ending, state in _JOBS.items()}
    jobs["failed"] = submitted - sum(jobs.values())
    yield f"DAG has submitted {submitted} job(s), of which:"
    yield from (f"\t    {count:3} {state}." for state, count in jobs.items() if count > 0)

    total, counted, bar = dag.integer("DAG_NodesTotal"), 0, ""
    yield f"DAG contains {total} node(s) total, of which:"
    for (mark, state), endings in _NODES.items():
        if count := sum(dag.integer(f"DAG_Nodes{ending}") for ending in endings):
            counted += count
            bar = bar.ljust(counted * _BAR // total, mark)
            yield f"\t[{mark}] {count:3} {state}."
    if trouble := _TROUBLES.get(dag.integer("DAG_Status")):
        yield f"DAG {trouble}."
    yield f"[{bar:{_BAR}}] DAG is {dag.integer('DAG_NodesDone') / (total or 1):.2%} complete."
