"""mc_q: lists the jobs in the queue."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import (
    IN_A_RUN,
    SUSPENDED,
    TRANSFERRING_OUTPUT,
    WHOLE_CLUSTER,
    JobStatus,
    job_id,
)
from minicondor.protocol.queue import QueryQueue, QueueListing

from . import locate, output, q_dags, q_views
from .choice import constraints, equals, positive_limit, select_jobs
from .options import Command, Flag, Options
from .table import line_limit, print_lines

COMMAND = Command(
    "mc_q",
    "[FLAGS] [CLUSTER | CLUSTER.PROC | OWNER]...",
    "List the jobs in the queue, a line for each batch.",
    [
        Flag("c|onstraint", "EXPR", "only jobs that satisfy EXPR"),
        Flag("r|un", "", "only running jobs, and where they run"),
        Flag("ho|ld he|ld", "", "only held jobs, and why they are held"),
        Flag("hold-c|odes", "", "a line for each hold code and subcode"),
        Flag("idl|e", "", "only idle jobs, and what they request"),
        Flag("io", "", "only jobs whose files are being transferred"),
        Flag("fac|tory", "", "the clusters that are materialized late, in place of the jobs"),
        Flag("al|lusers", "", "the jobs of every user, as a pool's owner sees anyway"),
        Flag("s|ubmitter", "USER", "only this user's jobs"),
        Flag("lim|it", "N", "at most N jobs"),
        Flag("j|obads", "FILE", "read the jobs from a -long listing, and ask no schedd"),
        Flag("user|log", "LOG", "read the jobs from an event log, and ask no schedd"),
        Flag("nob|atch", "", "a line for each job"),
        Flag("ba|tch", "", "a line for each batch, even with -run, -hold or -idle"),
        Flag("tot|als", "", "only the totals"),
        *output.FLAGS,
        Flag("aaf", "EXPR...", "a line for each job, with these values as further columns"),
        output.PRINT_FORMAT,
        Flag("why", "", "a line for each idle or held job, with the reason"),
        Flag("ana|lyze bet|ter-analyze", "", "mc_why's answer for each job", modifiers="ANY"),
        Flag("dag", "", "with -nobatch, show a DAG's nodes under its DAGMan job"),
        Flag("g|lobal", "", "the queue of every schedd"),
        Flag("stream|-results", "", "changes nothing, as the answer comes in one piece"),
        Flag("nouser|prios", "", "changes nothing, as an analysis costs little"),
        Flag("exp|ert", "", "changes nothing, as errors are short anyway"),
        locate.NAME,
        locate.POOL,
    ],
    version="v|ersion",
)

_ONLY = {
    "run": " || ".join(f"JobStatus == {status}" for status in IN_A_RUN),
    "hold": f"JobStatus == {JobStatus.HELD}",
    "hold-codes": f"JobStatus == {JobStatus.HELD}",
    "idle": f"JobStatus == {JobStatus.IDLE}",
    "io": "TransferringInput =?= true || TransferringOutput =?= true",
}
_TOTALS: dict[str, Sequence[int]] = {
    "completed": [JobStatus.COMPLETED],
    "removed": [JobStatus.REMOVED],
    "idle": [JobStatus.IDLE],
    "running": [JobStatus.RUNNING, TRANSFERRING_OUTPUT],
    "held": [JobStatus.HELD],
    "suspended": [SUSPENDED],
}


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    only = _only_status(options)
    clauses = constraints(options)
    if only:
        clauses.append(_ONLY[only])
    limit = positive_limit(options)
    width = line_limit(options)
    custom = output.choose_output(options, jobs=True)
    view = _view(options, only, whole_clusters=not clauses and not limit)
    if (name := options.value("print-format")) is not None:
        view = _own_view(name, session.cwd, clauses)
    analysis = options.last("why", "analyze")

    if kind := options.last("jobads", "userlog"):
        from .q_saved import saved_jobs

        if analysis or "submitter" in options:
            raise UserError(f"-{kind} asks no pool, so it cannot go with -analyze or -submitter")
        saved = options.values(kind)[-1]
        jobs = saved_jobs(kind, saved, session, select_jobs(options.positionals, clauses), limit)
        if custom:
            custom.write(jobs)
        else:
            _print_table(f"{kind.title()}: {saved}", jobs, view, width, session.now())
        return 0

    locate.check_destination(options, session)
    submitter = _submitter(options, session)
    if submitter:
        clauses.append(equals("Owner", submitter.partition("@")[0]))
    shown = custom.attributes if custom else ("JobStatus", "JobUniverse", *view.attributes)
    for_dags = ("ClusterId", "ProcId", "JobUniverse") if "dag" in options else ()
    attributes = None if analysis or shown is None else (*shown, *for_dags)
    query = QueryQueue(select_jobs(options.positionals, clauses), attributes, limit)
    with_nodes = "dag" in options or (view.folds_dags and not (custom or analysis))
    listings = _listings(query, options, session)
    if with_nodes:
        listings = (q_dags.with_nodes(listing, query, session) for listing in listings)
    if custom and not analysis:
        custom.write([job for listing in listings for job in listing.jobs])
    else:
        _print_listings(listings, options, view, submitter, session)
    return 0


def _print_listings(
    listings: Iterator[QueueListing],
    options: Options,
    view: q_views.QueueView,
    submitter: str | None,
    session: Session,
) -> None:
    analysis, is_empty = options.last("why", "analyze"), True
    for listing in listings:
        is_empty, source = False, _source(listing, submitter)
        if analysis:
            from . import q_why

            print(f"\n\n-- {source} @ {_clock(session.now())}")
            print_lines(q_why.lines(listing.jobs, session, brief=analysis == "why"))
        else:
            totals = Counter(dict(listing.totals)) - Counter(dict(listing.dagman_totals))
            _print_table(source, listing.jobs, view, line_limit(options), session.now(), totals)
    if is_empty:
        print("All queues are empty")


def _listings(query: QueryQueue, options: Options, session: Session) -> Iterator[QueueListing]:
    """With -global, one for each schedd that has such jobs, to which the session is turned."""
    if "global" not in options:
        yield _listing(query, options, session)
        return
    for schedd in _running_schedds(session):
        session.schedd = schedd
        if (listing := _listing(query, options, session)).jobs:
            yield listing


def _running_schedds(session: Session) -> list[str]:
    from minicondor.protocol.ads import SCHEDULER, QueryAds
    from minicondor.protocol.claims import daemon_at

    ads = session.call(QueryAds(SCHEDULER, attributes=("MyAddress",)))
    return sorted(filter(None, (daemon_at(ad.string("MyAddress")) for ad in ads)))


def _listing(query: QueryQueue, options: Options, session: Session) -> QueueListing:
    if "factory" not in options:
        return session.call(query)
    from .q_factory import factories

    if options.last("why", "analyze"):
        raise UserError("-factory lists no jobs to analyze. Name a cluster or a job to mc_why")
    return factories(query, session)


def _only_status(options: Options) -> str | None:
    if sum(flag in options for flag in _ONLY) > 1:
        raise UserError(
            "-run, -hold, -hold-codes, -idle and -io are incompatible; give one of them"
        )
    return options.last(*_ONLY)


def _print_table(
    source: str,
    jobs: Sequence[Ad],
    view: q_views.QueueView,
    width: int | None,
    now: float,
    whole_queue: Counter[int] | None = None,
) -> None:
    if view.titled:
        print(f"\n\n-- {source} @ {_clock(now)}")
    table = view.lines(jobs, now)
    print_lines((line.rstrip() for line in table), width)
    if view.totalled:
        found = Counter(job.integer("JobStatus") for job in jobs if not q_dags.is_dagman(job))
        print("\n" if table else "", "Total for query: ", _totals(found), " ", sep="")
        if whole_queue is not None:
            print(f"Total for all users: {_totals(whole_queue)}")
        print()


def _view(options: Options, only: str | None, whole_clusters: bool) -> q_views.QueueView:
    if "totals" in options:
        return q_views.NO_JOBS
    if "factory" in options:
        from .q_factory import VIEW

        return VIEW
    if only == "hold-codes" or "aaf" in options:
        from .q_newer import HOLD_CODES, with_columns

        if only == "hold-codes":
            return HOLD_CODES
        return with_columns(q_views.BY_JOB[only], options.values("aaf"))
    layout = options.last("batch", "nobatch")
    if layout == "nobatch" or (only and not layout):
        return q_views.BY_NODE if "dag" in options and not only else q_views.BY_JOB[only]
    ids = filter(None, map(job_id, options.positionals))
    return q_views.by_batch(whole_clusters and all(proc == WHOLE_CLUSTER for _, proc in ids))


def _own_view(name: str, cwd: str, clauses: list[str]) -> q_views.QueueView:
    """The view that a print format describes. Its WHERE joins `clauses`."""
    from .print_format import PrintFormat

    form = PrintFormat(name, cwd)
    clauses += form.constraints
    return q_views.QueueView(
        form.attributes, form.lines, totalled=form.has_summary, titled=form.has_title
    )


def _submitter(options: Options, session: Session) -> str | None:
    """The full name of the `-submitter`, whom HTCondor looks up in the collector."""
    typed = options.value("submitter")
    if typed is None:
        return None
    from minicondor.protocol.ads import SUBMITTER, QueryAds

    for ad in session.call(QueryAds(SUBMITTER, attributes=("Name",))):
        name = ad.string("Name")
        if typed in (name, name.partition("@")[0]):
            return name
    raise UserError(f"Collector has no record of submitter {typed}. See mc_status -submitters.")


def _source(listing: QueueListing, submitter: str | None) -> str:
    address = "<" + listing.address.strip("<>").partition("?")[0] + "?..."
    if submitter:
        return f"Submitter: {submitter} : {address} : {listing.schedd}"
    return f"Schedd: {listing.schedd} : {address}"


def _clock(now: float) -> str:
    return time.strftime("%m/%d/%y %H:%M:%S", time.localtime(now))


def _totals(counts: Counter[int]) -> str:
    parts = (
        f"{sum(counts[each] for each in statuses)} {word}" for word, statuses in _TOTALS.items()
    )
    return f"{counts.total()} jobs; {', '.join(parts)}"
