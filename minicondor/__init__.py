"""A pool that behaves as HTCondor does, on one machine.

The names in `__all__` are the Python API. The modules of this package are private.

The next word keeps pytest from warning when this package was imported before pytest loaded its
plugin: PYTEST_DONT_REWRITE
"""

from .version import __version__ as __version__

__all__ = ["Completed", "Event", "Job", "Pool", "Slot", "SyncPool", "UserError", "WaitTimeout"]

# Every tool and every pytest run imports this package, so not even `typing` is loaded for them.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from .pool.api import Completed, Event, Job, Pool, Slot, SyncPool, UserError, WaitTimeout
else:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from .pool import api

        return getattr(api, name)
