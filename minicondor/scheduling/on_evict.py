"""Whether a job that its slot would hold runs again instead, as with retry_request_memory."""

from minicondor.classad import Ad, Expr
from minicondor.config import Config
from minicondor.config.source import split_list
from minicondor.errors import UserError
from minicondor.jobs.endings import Failure
from minicondor.jobs.on_evict import BODY_PREFIX, LINE_END, NAMES

from .transforms import apply_statements


def changes_for_retry(job: Ad, failure: Failure, config: Config) -> Ad | None:
    """What the first transform that alters the job's requirements sets. None if none does."""
    requirements = job.get("Requirements")
    matched_on = requirements.references() if isinstance(requirements, Expr) else frozenset()
    vacated = Ad(
        {"VacateReasonCode": int(failure.code), "VacateReasonSubCode": failure.subcode}, job
    )
    for name in split_list(job.string(NAMES)):
        changed = Ad(None, vacated)
        try:
            apply_statements(
                changed, job.string(BODY_PREFIX + name).replace(LINE_END, "\n"), config
            )
        except UserError:
            continue
        changes = Ad({key: value for key, value in changed.own_items() if value != job.get(key)})
        if any(key.lower() in ("requirements", *matched_on) for key in changes):
            return changes
    return None
