"""When a job with a `deferral_time` may be matched, and when it may start."""

from typing import NamedTuple

from minicondor.classad import Ad

IN_WINDOW = (
    "(((time() + ScheddInterval) >= (DeferralTime - DeferralPrepTime))"
    " && (time() < (DeferralTime + DeferralWindow)))"
)
"""The clause that submit adds to such a job's Requirements."""


class Deferral(NamedTuple):
    """Each of these is in seconds since the epoch."""

    matches_from: int
    start: int
    last_start: int
    """The job is matched only before this second, and starts no later than in it."""


def deferral_of(job: Ad) -> Deferral | None:
    """A DeferralTime that is no number is taken as long past."""
    if "DeferralTime" not in job:
        return None
    start = job.integer("DeferralTime")
    lead = job.integer("DeferralPrepTime") + job.integer("ScheddInterval")
    return Deferral(start - lead, start, start + job.integer("DeferralWindow"))
