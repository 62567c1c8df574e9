"""Snapshots of a minicondor pool, live or simulated.

The analysis is imported only after a snapshot is taken. A copy of the pool can run meanwhile.
"""

from collections.abc import Sequence
from itertools import islice

from minicondor.classad import Ad, parse
from minicondor.client.session import Session
from minicondor.config import Config
from minicondor.config.schedd_name import schedd_config, schedds
from minicondor.errors import UserError
from minicondor.jobs.codes import WHOLE_CLUSTER, JobId, JobStatus, id_of
from minicondor.jobs.universes import TRAITS, traits_of
from minicondor.protocol.admin import QueryAccounts
from minicondor.protocol.ads import MACHINE, NEGOTIATOR_AD, SUBMITTER, QueryAds
from minicondor.protocol.message import SCHEDD, Unreachable
from minicondor.protocol.plans import QueryPlans
from minicondor.protocol.queue import QueryHistory, QueryQueue, Selection

from . import dags, unmade
from .answer import Answer
from .future import Future
from .snapshot import MOST_RIVALS, WAITING, OtherSchedd, Snapshot, described

_GANG = "({})".format(
    " || ".join(f"JobUniverse == {number}" for number, row in TRAITS.items() if row.is_gang)
)
_MOST_PROCS = 200
_MOST_COPIED = 20_000
"""With more jobs in the queue, the schedd is not asked to stop and export them."""
_SLOTS_GUESSED_FROM = 8


def why(session: Session, job: JobId | None) -> Answer:
    """Explain one job. Its `cause` is the code, and `never` says whether waiting is hopeless."""
    if job and (factory := unmade.factory_of(session, job)):
        return _why_unmade(session, job, factory)
    ad = find(session, job)
    snapshot = snapshot_of(session, [ad])
    from .explain import explain

    return explain(snapshot, ad)


def _why_unmade(session: Session, job: JobId, factory: Ad) -> Answer:
    from minicondor.scheduling.policy import schedd_policy

    from .explain import explain_each

    made = session.call(QueryQueue(Selection(((job[0], WHOLE_CLUSTER),)), limit=_MOST_PROCS)).jobs
    snapshot = snapshot_of(session, made, timed=False)
    present = list(explain_each(snapshot, made))
    policy = schedd_policy(snapshot.config)
    return unmade.not_materialized(job, factory, policy, snapshot.queued, present)


def find(session: Session, job: JobId | None) -> Ad:
    """Of a cluster, or of the whole queue, the first job that waits."""
    ids = (job,) if job else ()
    waiting = Selection(ids, parse(WAITING))
    found = session.call(QueryQueue(waiting, limit=1)).jobs
    if job and not found:
        found = session.call(QueryQueue(Selection(ids), limit=1)).jobs
        found = found or session.call(QueryHistory(Selection(ids), limit=1))
    if not found:
        where = "the queue or the history" if job else "the queue"
        raise UserError(f"there is no {described(job)} in {where}")
    return found[0]


def hopeless_among(session: Session, jobs: Sequence[Ad]) -> list[str]:
    """Why any of these queued jobs will never start.

    Some other idle jobs are fetched too, since a job may run on a slot that is carved for them.
    """
    from .explain import explain_each

    ids = [
        (id_of(job)[0], WHOLE_CLUSTER) if traits_of(job).procs_are_one_job else id_of(job)
        for job in jobs
    ]
    queue = session.call(QueryQueue(Selection(tuple(ids)), limit=_MOST_PROCS))
    idle = session.call(QueryQueue(Selection((), parse("JobStatus == 1")), limit=_MOST_PROCS))
    snapshot = Snapshot(
        session.now(),
        list({id_of(job): job for job in (*idle.jobs, *queue.jobs)}.values()),
        session.call(QueryAds(MACHINE)),
        _config(session),
        knows_pool=True,
        schedd=queue.schedd,
        all_rivals=False,
    )
    asked = set(map(id_of, jobs))
    reasons: dict[str, str] = {}
    for answer in explain_each(snapshot, [job for job in queue.jobs if id_of(job) in asked]):
        if finding := next((finding for finding in answer.findings if finding.never), None):
            reasons.setdefault(finding.summary, answer.job)
    return [
        f"job {job} can never run in this pool as it stands: {reason}. See mc_why {job}"
        for reason, job in reasons.items()
    ]


def snapshot_of(session: Session, asked: Sequence[Ad], *, timed: bool = True) -> Snapshot:
    """`asked` are the jobs to be explained, which need not be in the queue.

    Unless `timed`, no copy of the pool is run, and answers have no `starts_in`.
    """
    call = session.call
    plans = call(QueryPlans())
    asked = dags.with_nodes(
        asked, lambda text, most: call(QueryQueue(Selection((), parse(text)), limit=most)).jobs
    )
    idle = QueryQueue(Selection(constraint=parse(f"JobStatus == 1 && !{_GANG}")), limit=MOST_RIVALS)
    serial = call(idle)
    others, unseen = _other_schedds(session, idle)
    gangs = call(QueryQueue(Selection(constraint=parse(_GANG)), limit=MOST_RIVALS)).jobs
    jobs = {id_of(job): job for job in (*serial.jobs, *gangs, *asked)}
    all_rivals = max(map(len, [serial.jobs, gangs, *(each.idle for each in others)])) < MOST_RIVALS
    queued = sum(count for _, count in serial.totals)
    negotiator = next(iter(call(QueryAds(NEGOTIATOR_AD))), None)
    accounts: Sequence[Ad] = ()
    if negotiator:
        try:
            accounts = call(QueryAccounts())
        except Unreachable:
            negotiator = None
    now, slots, future = session.now(), call(QueryAds(MACHINE)), None
    if timed and all_rivals and queued + unmade.jobs_to_come(session) <= _MOST_COPIED:
        clusters = {id_of(job)[0] for job in asked}
        procs = [*asked, *(proc for proc in gangs if id_of(proc)[0] in clusters)]
        waiting = [job for job in procs if job.integer("JobStatus") == JobStatus.IDLE]
        future = Future(session, map(id_of, waiting))
        if waiting and _fits_a_free_slot(waiting[0], slots):
            future.begin()
    return Snapshot(
        now,
        list(jobs.values()),
        slots,
        _config(session),
        knows_pool=True,
        schedd=serial.schedd,
        negotiator=negotiator,
        accounts=accounts,
        submitters=call(QueryAds(SUBMITTER)),
        running=plans.running,
        queued=queued,
        all_rivals=all_rivals,
        future=future,
        plans=plans,
        unseen=unseen,
        daemon=session.schedd,
        other_schedds=others,
    )


def _other_schedds(session: Session, idle: QueryQueue) -> tuple[list[OtherSchedd], list[str]]:
    """The pool's other schedds, and a sentence for each that does not answer."""
    others, unseen = [], []
    for daemon, name in schedds(session.config).items():
        if daemon == session.schedd:
            continue
        try:
            jobs, plans = session.call_at(daemon, idle).jobs, session.call_at(daemon, QueryPlans())
        except Unreachable:
            unseen.append(f"Not seen: the jobs of the schedd {name}, which does not answer.")
            continue
        uncounted = set(plans.count.uncounted)
        rivals = [job for job in jobs if id_of(job) not in uncounted]
        most = schedd_config(session.config, daemon).integer("MAX_JOBS_RUNNING")
        others.append(OtherSchedd(daemon, name, rivals, plans, most))
    return others, unseen


def _config(session: Session) -> Config:
    return (
        session.config
        if session.schedd == SCHEDD
        else schedd_config(session.config, session.schedd)
    )


def _fits_a_free_slot(job: Ad, slots: Sequence[Ad]) -> bool:
    """A quick guess, from a few slots, at whether the answer will need a time."""
    free = (slot for slot in slots if slot.string("State") == "Unclaimed")
    return any(
        job.boolean("Requirements", target=slot) and slot.boolean("Requirements", target=job)
        for slot in islice(free, _SLOTS_GUESSED_FROM)
    )
