"""Takes a capture of whichever pool is meant."""

from minicondor.client.session import Session

from .folder import Taken, as_read
from .of_htcondor import capture_htcondor
from .of_our_pool import capture_our_pool
from .site import CapturedSite

_WEEK = 7 * 86400


def take(session: Session, seconds: float, *, of_htcondor: bool) -> Taken:
    """With the history of so many seconds."""
    if of_htcondor:
        return capture_htcondor(session.environ, seconds)
    return capture_our_pool(session, seconds)


def site_now(session: Session, *, of_htcondor: bool) -> CapturedSite:
    return CapturedSite(as_read("the pool", take(session, _WEEK, of_htcondor=of_htcondor)))
