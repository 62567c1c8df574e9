"""The public names, which the package hands out on first use."""

from minicondor.errors import UserError

from .asynchronous import Pool
from .records import Completed, Event, Job, Slot
from .synchronous import SyncPool, WaitTimeout

__all__ = ["Completed", "Event", "Job", "Pool", "Slot", "SyncPool", "UserError", "WaitTimeout"]
