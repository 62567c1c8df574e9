"""Why a DAG has not succeeded: the node that holds it up or has failed, and that node's cause."""

from collections.abc import Callable, Sequence

from minicondor.classad import Ad
from minicondor.jobs.codes import JobStatus, format_id, id_of
from minicondor.plurals import count
from minicondor.scheduling.causes import Cause
from minicondor.streams import printable

from .answer import Answer, Finding, Remedy
from .wording import sentence

_MOST_NODES = 100
"""Of one DAG's jobs, so many in each status are looked at."""
_READ_ITS_LOG = Remedy("Look at the end of its .dagman.out file.")
_COUNTS = {
    "Done": "done",
    "Queued": "in the queue",
    "Ready": "ready",
    "Unready": "waiting for parents",
    "Failed": "failed",
    "Futile": "never to run",
}


def is_running_dag(job: Ad) -> bool:
    return "DAG_NodesTotal" in job and job.integer("JobStatus") == JobStatus.RUNNING


def is_failed_dag(job: Ad) -> bool:
    is_over = "DAG_Status" in job and job.integer("JobStatus") == JobStatus.COMPLETED
    return is_over and job.integer("ExitCode") != 0


def failed_answer(dag: Ad) -> Answer:
    name, node = format_id(id_of(dag)), dag.string("DAG_FailedNode")
    fate = f"has failed, with exit code {dag.integer('ExitCode')}"
    finding = Finding(Cause.FINISHED, fate, remedies=[_READ_ITS_LOG])
    summary = printable(" ".join([f"DAG {name} {fate}.", *_failure(dag)]))
    return Answer(name, [finding], summary, [_progress(dag)], [], node=node)


def with_nodes(asked: Sequence[Ad], fetch: Callable[[str, int], Sequence[Ad]]) -> list[Ad]:
    """These jobs, and those of any DAG among them. `fetch` takes a constraint and a limit."""
    jobs = {id_of(job): job for job in asked}
    dags = list(filter(is_running_dag, asked))
    for dag in dags:  # Sub-DAGs are added on the way.
        for status in JobStatus.HELD, JobStatus.IDLE, JobStatus.RUNNING:
            constraint = f"DAGManJobId == {id_of(dag)[0]} && JobStatus == {status:d}"
            new = [job for job in fetch(constraint, _MOST_NODES) if id_of(job) not in jobs]
            jobs.update((id_of(job), job) for job in new)
            dags += filter(is_running_dag, new)
    return list(jobs.values())


def dag_answer(dag: Ad, jobs: Sequence[Ad], explain: Callable[[Ad], Answer]) -> Answer:
    """`jobs` has those of the DAG, and `explain` answers for any one."""
    name, cluster = format_id(id_of(dag)), id_of(dag)[0]
    own = [job for job in jobs if job.get("DAGManJobId") == cluster and id_of(job)[0] > cluster]
    holdup = dag.string("DAG_Holdup")
    if not own:
        return _without_jobs(dag, holdup)
    answers = ((explain(job), job) for job in own[: 3 * _MOST_NODES])
    worst, job = min(answers, key=lambda pair: _urgency(pair[0]))
    node = " > ".join(filter(None, [job.string("DAGNodeName"), worst.node]))
    why = worst.summary.partition(". ")[2] if worst.node else worst.summary
    state = "will never finish as things stand, because of" if worst.never else "waits for"
    details = [*worst.details, *([sentence(f"in DAG {name}, {holdup}")] if holdup else [])]
    summary = f"DAG {name} {state} node {node}. {why}"
    details = list(map(printable, [*details, *_failure(dag), _progress(dag)]))
    return worst._replace(job=name, node=node, summary=printable(summary), details=details)


def _urgency(answer: Answer) -> tuple[bool, ...]:
    """What needs somebody comes first, then what waits, and last what is under way."""
    is_under_way = answer.cause in (Cause.RUNNING, Cause.FINISHED)
    is_soon = answer.cause in (Cause.WAITING_FOR_CYCLE, Cause.NEEDS_NO_SLOT)
    return not answer.never, answer.cause is not Cause.HELD, is_under_way, is_soon


def _without_jobs(dag: Ad, holdup: str) -> Answer:
    name = format_id(id_of(dag))
    reason = holdup or "DAGMan has yet to submit the next, or to see that the DAG is over"
    finding = Finding(Cause.RUNNING, reason, remedies=[_READ_ITS_LOG])
    summary = printable(f"DAG {name} has no job in the queue: {reason}.")
    return Answer(name, [finding], summary, [*_failure(dag), _progress(dag)], [])


def _failure(dag: Ad) -> list[str]:
    node, error = dag.string("DAG_FailedNode"), dag.string("DAG_FailedNodeError")
    return [printable(f"Node {node} was the first to fail: {error.rstrip('.')}.")] if node else []


def _progress(dag: Ad) -> str:
    figures = {words: dag.integer(f"DAG_Nodes{state}") for state, words in _COUNTS.items()}
    figures["in a script"] = dag.integer("DAG_NodesPrerun") + dag.integer("DAG_NodesPostrun")
    parts = ", ".join(f"{number} {words}" for words, number in figures.items() if number)
    total = count(dag.integer("DAG_NodesTotal"), "node")
    return f"DAG {format_id(id_of(dag))} has {total}. As DAGMan last reported: {parts or 'none'}."
