"""The tables of mc_q: a line for each batch, or for each job."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from minicondor.classad import Ad
from minicondor.jobs.codes import SUSPENDED, TRANSFERRING_OUTPUT, JobStatus, format_id, id_of

from . import q_dags
from .job_fields import (
    ARGUMENT_ATTRIBUTES,
    ID_ATTRIBUTES,
    TRANSFER_ATTRIBUTES,
    UNIVERSE_NAMES,
    description_of,
    megabytes_used,
    padded_ids,
    seconds_run,
    short_owner,
    status_letter,
)
from .table import Column, date, duration, lay_out, whole


class QueueView:
    """One of mc_q's tables: the attributes that it needs, and how it prints them."""

    def __init__(
        self,
        attributes: tuple[str, ...],
        lines: Callable[[Sequence[Ad], float], list[str]],
        *,
        totalled: bool = True,
        titled: bool = True,
        folds_dags: bool = False,
    ) -> None:
        self.attributes = attributes
        self.lines = lines
        """The table of these jobs at this time."""
        self.totalled = totalled
        self.titled = titled
        self.folds_dags = folds_dags


_SIZES = ("TotalSubmitProcs", "JobMaterializeNextProcId")


def by_batch(whole_clusters: bool) -> QueueView:
    """The view with a line for each batch.

    It counts a missing proc as done only if the query was for `whole_clusters`.
    """
    attributes = (*ID_ATTRIBUTES, "Owner", "JobBatchName", "QDate", *_SIZES, *q_dags.ATTRIBUTES)
    return QueueView(
        attributes, lambda jobs, _: _batch_lines(jobs, whole_clusters), folds_dags=True
    )


def _batch_lines(jobs: Sequence[Ad], whole_clusters: bool) -> list[str]:
    batches: dict[tuple[str, str, int], list[Ad]] = {}
    for top, _, job in q_dags.as_trees(jobs):
        cluster = top.integer("ClusterId")
        dag = cluster if q_dags.is_dagman(top) else 0
        name = top.string("JobBatchName") or f"{'DAG' if dag else 'ID'}: {cluster}"
        batches.setdefault((top.string("Owner"), name, dag), []).append(job)
    columns = [
        Column("OWNER"),
        Column("BATCH_NAME", max([10, *(len(name) for _, name, _ in batches)]) + 1 if jobs else 13),
        Column("  SUBMITTED"),
        *(Column(heading, right=True) for heading in ("  DONE", "  RUN ", "  IDLE", "  HOLD")),
        Column(" TOTAL", right=True),
        Column("JOB_IDS"),
    ]
    rows = [[*key[:2], *_batch_cells(batch, whole_clusters)] for key, batch in batches.items()]
    hold = 6
    if rows and all(row[hold] == "_" for row in rows):
        del columns[hold]
        rows = [row[:hold] + row[hold + 1 :] for row in rows]
    return lay_out(columns, rows)


def _batch_cells(batch: Sequence[Ad], whole_clusters: bool) -> list[str]:
    dagmen = list(filter(q_dags.is_dagman, batch))
    submitted = _submitted(batch[0])
    batch = (
        sorted((job for job in batch if not q_dags.is_dagman(job)), key=id_of) if dagmen else batch
    )
    statuses = Counter(job.integer("JobStatus") for job in batch)
    clusters = {job.integer("ClusterId"): job for job in batch}
    total = sum(job.integer("TotalSubmitProcs") for job in clusters.values())
    made = (
        job.integer("JobMaterializeNextProcId", job.integer("TotalSubmitProcs"))
        for job in clusters.values()
    )
    done = sum(made) - len(batch) if whole_clusters else 0
    if dagmen or "DAGManJobId" in batch[0]:  # A DAG's figures count nodes.
        done = sum(job.integer("DAG_NodesDone") for job in dagmen)
        total = sum(job.integer("DAG_NodesTotal", 1) for job in dagmen)
    running = statuses[JobStatus.RUNNING] + statuses[TRANSFERRING_OUTPUT]
    idle = statuses[JobStatus.IDLE] + statuses[SUSPENDED]  # As condor_q counts them.
    counts = [done, running, idle, statuses[JobStatus.HELD], total]
    first, last = (id_of(batch[0]), id_of(batch[-1])) if batch else ((0, 0), (0, 0))
    ids = format_id(first)
    if last != first:
        ids += f"-{last[1]}" if last[0] == first[0] else f" ... {format_id(last)}"
    return [submitted, *(str(count) if count > 0 else "_" for count in counts), ids]


def _job_lines(
    columns: Sequence[Column],
    cells: Callable[[Ad, float], list[str]],
    jobs: Sequence[Ad],
    now: float,
) -> list[str]:
    rows = [
        [padded, short_owner(job), *cells(job, now)]
        for padded, job in zip(padded_ids(jobs), jobs, strict=True)
    ]
    return lay_out([Column(" ID", 8), Column("OWNER", 14), *columns], rows)


def _node_lines(jobs: Sequence[Ad], now: float) -> list[str]:
    trees = list(q_dags.as_trees(jobs))
    ids = padded_ids([job for _, _, job in trees])
    rows = []
    for padded, (_, depth, job) in zip(ids, trees, strict=True):
        node = f"{' ' * depth}|-{job.string('DAGNodeName')}"
        rows.append(
            [padded, node if "DAGNodeName" in job else short_owner(job), *_general(job, now)]
        )
    return lay_out([Column(" ID", 8), Column("OWNER/NODENAME", 17), *_GENERAL_COLUMNS], rows)


def _by_job(
    attributes: Sequence[str],
    columns: Sequence[Column],
    cells: Callable[[Ad, float], list[str]],
    *,
    totalled: bool = True,
) -> QueueView:
    lines = partial(_job_lines, columns, cells)
    return QueueView(
        (*ID_ATTRIBUTES, "Owner", *TRANSFER_ATTRIBUTES, *attributes), lines, totalled=totalled
    )


def _submitted(job: Ad) -> str:
    return date(job.integer("QDate"))


def _times(job: Ad, now: float) -> list[str]:
    return [_submitted(job), duration(seconds_run(job, now))]


def _general(job: Ad, now: float) -> list[str]:
    return [
        *_times(job, now),
        status_letter(job),
        str(job.integer("JobPrio")),
        f"{megabytes_used(job):.1f}",
        description_of(job),
    ]


def _running(job: Ad, now: float) -> list[str]:
    return [*_times(job, now), job.string("RemoteHost")]


def _held(job: Ad, now: float) -> list[str]:
    return [date(job.integer("EnteredCurrentStatus")), job.string("HoldReason")]


def _idle(job: Ad, now: float) -> list[str]:
    return [
        UNIVERSE_NAMES.get(job.integer("JobUniverse"), "Unknown"),
        *(whole(job, name) for name in ("RequestCpus", "RequestMemory")),
        str(job.integer("NumShadowStarts")),
        job.string("LastRemoteHost", "undefined"),
    ]


def _transferring(job: Ad, now: float) -> list[str]:
    """As in HTCondor, the sizes are those of the job's earlier runs."""
    sizes = job.number("BytesRecvd"), job.number("BytesSent")
    return [
        str(job.integer("NumJobStarts")),
        status_letter(job),
        *(f"{size / 1024:.1f} KB" for size in (*sizes, sum(sizes))),
        f"transfer={'in' if job.boolean('TransferringInput') else 'out'}",
    ]


_TIME_ATTRIBUTES = ("QDate", "RemoteWallClockTime", "ShadowBday")
_TIME_COLUMNS = (Column("  SUBMITTED"), Column("    RUN_TIME", right=True))
_GENERAL_COLUMNS = (
    *_TIME_COLUMNS,
    Column("ST"),
    Column("PRI"),
    Column("SIZE", right=True),
    Column("CMD"),
)
_COMMAND_ATTRIBUTES = ("JobDescription", "Cmd", *ARGUMENT_ATTRIBUTES)

NO_JOBS = QueueView((), lambda jobs, now: [])

BY_JOB: dict[str | None, QueueView] = {
    None: _by_job(
        (*_TIME_ATTRIBUTES, "JobPrio", "MemoryUsage", "ImageSize", *_COMMAND_ATTRIBUTES),
        _GENERAL_COLUMNS,
        _general,
    ),
    "run": _by_job(
        (*_TIME_ATTRIBUTES, "RemoteHost"),
        (*_TIME_COLUMNS, Column("HOST(S)")),
        _running,
        totalled=False,
    ),
    "hold": _by_job(
        ("EnteredCurrentStatus", "HoldReason"),
        (Column("HELD_SINCE", 11), Column("HOLD_REASON")),
        _held,
    ),
    "io": _by_job(
        ("NumJobStarts", "BytesRecvd", "BytesSent"),
        (
            *(Column("RUNS", right=True), Column("ST")),
            *(Column(heading, right=True) for heading in (" INPUT", " OUTPUT", " RATE")),
            Column("MISC"),
        ),
        _transferring,
    ),
    "idle": _by_job(
        ("JobUniverse", "RequestCpus", "RequestMemory", "NumShadowStarts", "LastRemoteHost"),
        (
            Column("UNIVERSE", 9),
            *(Column(heading, right=True) for heading in ("CPUS", "MEMORY", "STARTS")),
            Column("LAST_HOST"),
        ),
        _idle,
        totalled=False,
    ),
}
"""The views with a line for each job, by the flag that picks the jobs' status, if any."""
BY_NODE = QueueView((*BY_JOB[None].attributes, *q_dags.ATTRIBUTES), _node_lines)
