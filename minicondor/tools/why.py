"""mc_why: says why a job is idle, and what would let it start."""

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import JobId, JobStatus, job_id
from minicondor.why import own_pool
from minicondor.why.answer import Answer
from minicondor.why.explain import explain, explain_each
from minicondor.why.snapshot import Snapshot, pick

from .options import Command, Flag, Options

COMMAND = Command(
    "mc_why",
    "[FLAGS] [CLUSTER[.PROC]]",
    "Say why a job is idle, and what would let it start.\n"
    "For a cluster, or with no job named, take the first job that is idle or held.",
    [
        Flag("js|on", "", "print the answer as a JSON object"),
        Flag("su|bmit", "FILE", "try a submit file, without queueing it"),
        Flag("jo|bs", "FILE", "read the queue from saved `condor_q -long` or `-json` output"),
        Flag("sl|ots", "FILE", "read the slots from saved `condor_status` output, likewise"),
        Flag("ht|condor", "", "ask a real pool, through the condor_* commands on the PATH"),
    ],
)

_MOST_TRIED = 200


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    if options is None:
        return 0
    job, file = _job(options), options.value("submit")
    if job and file:
        raise UserError("name a job or give --submit, not both")
    snapshot = _foreign(options, job, session)
    if file:
        answer = tried(file, snapshot or own_pool.snapshot_of(session, ()), session)
    elif snapshot:
        answer = explain(snapshot, pick(snapshot.jobs, job))
    else:
        answer = own_pool.why(session, job)
    if "json" in options:
        import json

        print(json.dumps(answer.data(), indent=2))
    else:
        print(answer.text())
    return 0


def tried(file: str, snapshot: Snapshot, session: Session) -> Answer:
    """For the first job of a submit file that could never start, or else for its first job."""
    from minicondor.scheduling.admission import NotAdmitted
    from minicondor.why.submit_file import refusal, with_submitted

    submitted = with_submitted(snapshot, file, session)
    if isinstance(submitted, NotAdmitted):
        return refusal(submitted)
    snapshot, jobs = submitted
    answers = explain_each(snapshot, jobs[:_MOST_TRIED], submitted=False)
    first = next(answers)
    return first if first.never else next((each for each in answers if each.never), first)


def slots_for(word: str, session: Session) -> set[str]:
    """The names of the slots that would take a job, or a submit file's first job, now."""
    if job := job_id(word):
        ad = own_pool.find(session, job)
        snapshot = own_pool.snapshot_of(session, [ad])
    else:
        from minicondor.scheduling.admission import NotAdmitted
        from minicondor.why.submit_file import with_submitted

        submitted = with_submitted(own_pool.snapshot_of(session, ()), word, session)
        if isinstance(submitted, NotAdmitted):
            raise UserError(f"the schedd would refuse {word}: {submitted.text}")
        snapshot, (ad, *_) = submitted
    snapshot = snapshot._replace(future=None)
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


def _foreign(options: Options, job: JobId | None, session: Session) -> Snapshot | None:
    """A snapshot of another pool than this one, if the flags ask for that."""
    jobs, slots = options.value("jobs"), options.value("slots")
    if "htcondor" in options:
        if jobs or slots:
            raise UserError("--htcondor asks the pool itself, so leave out --jobs and --slots")
        from minicondor.why.real_pool import real_snapshot

        return real_snapshot(job[0] if job else None, session.environ, session.now())
    if jobs is None and slots is None:
        return None
    if not (slots and (jobs or "submit" in options)):
        raise UserError("saved listings need --slots FILE, with --jobs FILE or --submit FILE")
    from minicondor.why.listings import on_typical_host, read_snapshot

    snapshot = read_snapshot(jobs, slots, session.cwd, session.now())
    return on_typical_host(snapshot) if "submit" in options else snapshot
