"""mc_why: says why a job is idle, and what would let it start."""

from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import JobId, JobStatus, job_id
from minicondor.protocol.queue import Cluster
from minicondor.why import own_pool
from minicondor.why.answer import Answer
from minicondor.why.snapshot import Snapshot, pick

from . import locate
from .options import Command, Flag, Options

COMMAND = Command(
    "mc_why",
    "[FLAGS] [CLUSTER[.PROC]]",
    "Say why a job is idle, and what would let it start.\n"
    "For a cluster, or with no job named, take the first job that is idle or held.",
    [
        Flag("js|on", "", "print the answer as a JSON object"),
        Flag(
            "f|orecast", "", "add when the job is expected to start, as `minicondor forecast` does"
        ),
        Flag("su|bmit", "FILE", "try a submit file, without queueing it"),
        Flag("jo|bs", "FILE", "read the queue from saved `condor_q -long` or `-json` output"),
        Flag("sl|ots", "FILE", "read the slots from saved `condor_status` output, likewise"),
        Flag("ht|condor", "", "ask a real pool, through the condor_* commands on the PATH"),
        Flag("n|ame", "SCHEDD", "ask this schedd"),
        Flag("p|ool", "HOST[:PORT]", "with --htcondor, ask the pool that has this collector"),
    ],
)

_MOST_TRIED = 200
_MOST_READ = 20_000


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    job, file = _job(options), options.value("submit")
    if file == "":
        raise UserError("--submit needs a file's name")
    if job and file:
        raise UserError("name a job or give --submit, not both")
    if "forecast" in options and "pool" in options:
        raise UserError("--forecast asks this host's pool: set _CONDOR_COLLECTOR_HOST, not -pool")
    _print(_answer(options, job, session), options, session)
    return 0


def _answer(options: Options, job: JobId | None, session: Session) -> Answer:
    if "htcondor" in options:
        return _on_real_pool(options, job, session)
    try:
        locate.check_destination(options, session)
    except UserError as error:
        raise UserError(f"{error} For a real pool, add --htcondor.") from None
    if "jobs" in options or "slots" in options:
        return _on_listings(options, job, session)
    if file := options.value("submit"):
        return _tried(file, own_pool.snapshot_of(session, ()), session)
    return own_pool.why(session, job)


def _print(answer: Answer, options: Options, session: Session) -> None:
    text, data = answer.text(), answer.data()
    if "forecast" in options:
        from .why_forecast import with_forecast

        text, data = with_forecast(answer, options, session)
    if "json" in options:
        import json

        text = json.dumps(data, indent=2)
    print(text)


def slots_for(word: str, session: Session) -> set[str]:
    """The names of the slots that would take a job, or a submit file's first job, now."""
    from minicondor.why.explain import explain

    if job := job_id(word):
        ad = own_pool.find(session, job)
        snapshot = own_pool.snapshot_of(session, [ad], timed=False)
    else:
        from minicondor.scheduling.admission import NotAdmitted
        from minicondor.why.submit_file import read_clusters, with_submitted

        snapshot = own_pool.snapshot_of(session, ())
        submitted = with_submitted(snapshot, word, read_clusters(snapshot, word, session))
        if isinstance(submitted, NotAdmitted):
            raise UserError(f"the schedd would refuse {word}: {submitted.text}")
        snapshot, (ad, *_) = submitted
    return set(explain(snapshot, Ad({"JobStatus": int(JobStatus.IDLE)}, ad)).slots_now)


def _job(options: Options) -> JobId | None:
    if not options.positionals:
        return None
    word, *more = options.positionals
    job = job_id(word)
    if more or job is None:
        words = " ".join(options.positionals)[:100]
        raise UserError(
            f"name one job, such as 12.0, not {words!r}. For a file, use --submit; "
            "for many jobs, mc_q -why"
        )
    return job


def _on_real_pool(options: Options, job: JobId | None, session: Session) -> Answer:
    from minicondor.scheduling.policy import schedd_policy
    from minicondor.why.dry_run import dry_run
    from minicondor.why.explain import explain
    from minicondor.why.real_commands import RealCommands
    from minicondor.why.real_pool import find, real_snapshot

    if "jobs" in options or "slots" in options:
        raise UserError("--htcondor asks the pool itself, so leave out --jobs and --slots")
    commands = RealCommands(session.environ, options.value("name"), options.value("pool"))
    if file := options.value("submit"):
        snapshot = real_snapshot(commands, [], session.now())
        # With one job more than the schedd takes, its refusal shows.
        most = min(schedd_policy(snapshot.config).max_jobs_per_submission, _MOST_READ) + 1
        clusters = dry_run(commands, file, session.cwd, session.user, most)
        return _tried(file, snapshot, session, clusters)
    asked = find(commands, job)
    chosen = pick(asked, job)
    return explain(real_snapshot(commands, asked, session.now()), chosen)


def _on_listings(options: Options, job: JobId | None, session: Session) -> Answer:
    from minicondor.why.explain import explain
    from minicondor.why.listings import on_typical_host, read_snapshot

    jobs, slots, file = map(options.value, ("jobs", "slots", "submit"))
    if not (slots and (jobs or file)):
        raise UserError("saved listings need --slots FILE, with --jobs FILE or --submit FILE")
    snapshot = read_snapshot(jobs, slots, session.cwd, session.now())
    if file:
        return _tried(file, on_typical_host(snapshot), session)
    return explain(snapshot, pick(snapshot.jobs, job))


def _tried(
    file: str, snapshot: Snapshot, session: Session, clusters: Sequence[Cluster] | None = None
) -> Answer:
    """For the first job of a submit file that could never start, or else for its first job."""
    from minicondor.scheduling.admission import NotAdmitted
    from minicondor.why.explain import explain_each
    from minicondor.why.submit_file import read_clusters, refusal, with_submitted
    from minicondor.why.submit_words import unset_macros

    if clusters is None:
        clusters = read_clusters(snapshot, file, session)
    submitted = with_submitted(snapshot, file, clusters)
    if isinstance(submitted, NotAdmitted):
        return refusal(submitted)
    snapshot, jobs = submitted
    answers = explain_each(snapshot, jobs[:_MOST_TRIED], submitted=False)
    first = next(answers)
    answer = first if first.never else next((each for each in answers if each.never), first)
    if not answer.never:
        return answer
    hints = unset_macros(file, session.cwd, snapshot.config)
    return answer._replace(details=[*hints, *answer.details])
