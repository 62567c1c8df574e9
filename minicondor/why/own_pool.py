"""Snapshots of a minicondor pool, live or simulated."""

from collections.abc import Sequence

from minicondor.classad import Ad, parse
from minicondor.errors import UserError
from minicondor.jobs.codes import SUSPENDED, JobId, JobStatus, format_id
from minicondor.protocol.admin import QueryAccounts
from minicondor.protocol.ads import MACHINE, NEGOTIATOR_AD, QueryAds
from minicondor.protocol.message import Unreachable
from minicondor.protocol.plans import QueryPlans
from minicondor.protocol.queue import QueryHistory, QueryQueue, Selection
from minicondor.tools.session import Session

from .answer import Answer
from .explain import explain
from .snapshot import Snapshot, id_of

MOST_RIVALS = 2000
_GANG = "(JobUniverse == 8 || JobUniverse == 11)"


def why(session: Session, job: JobId) -> Answer:
    """Explain one job. Its `cause` is the code, and `never` says whether waiting is hopeless."""
    ads = find(session, Selection((job,)))
    if not ads:
        raise UserError(f"there is no job {format_id(job)} in the queue or the history")
    return explain(snapshot_of(session, ads), ads[0])


def find(session: Session, selection: Selection) -> Sequence[Ad]:
    """Jobs in the queue; failing that, if they are named by id, in the history."""
    jobs = session.call(QueryQueue(selection)).jobs
    return jobs or (session.call(QueryHistory(selection, limit=1)) if selection.ids else ())


def snapshot_of(session: Session, asked: Sequence[Ad]) -> Snapshot:
    """`asked` are the jobs to be explained, which need not be in the queue."""
    call = session.call
    plans = call(QueryPlans())
    idle = Selection(constraint=parse(f"JobStatus == 1 && !{_GANG}"))
    serial = call(QueryQueue(idle, limit=MOST_RIVALS))
    gangs = call(QueryQueue(Selection(constraint=parse(_GANG)), limit=MOST_RIVALS)).jobs
    jobs = {id_of(job): job for job in (*serial.jobs, *gangs, *asked)}
    totals = dict(serial.totals)
    active = JobStatus.RUNNING, SUSPENDED
    running = sum(totals.get(status, 0) for status in active)
    running -= sum(job.integer("JobStatus") in active for job in gangs)
    negotiator = next(iter(call(QueryAds(NEGOTIATOR_AD))), None)
    accounts: Sequence[Ad] = ()
    if negotiator:
        try:
            accounts = call(QueryAccounts())
        except Unreachable:
            negotiator = None
    return Snapshot(
        session.now(),
        list(jobs.values()),
        call(QueryAds(MACHINE)),
        session.config,
        knows_pool=True,
        schedd=serial.schedd,
        negotiator=negotiator,
        accounts=accounts,
        running=running,
        all_rivals=max(len(serial.jobs), len(gangs)) < MOST_RIVALS,
        plans=plans,
    )
