"""What a machine tells those who choose which one to drain."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from minicondor.classad import Stored, parse, unparse
from minicondor.config import Config
from minicondor.config.values import remembered

from .slot import Slot

_OF_CHILDREN = "Name", "Cpus", "Memory", "Disk", "State", "Activity", "RemoteUser"


class JobOutlook(NamedTuple):
    cpus: int
    ran: float
    retirement_left: float
    vacate_time: float

    def after(self, seconds: int) -> "JobOutlook":
        left = max(self.retirement_left - seconds, 0)
        return self._replace(ran=self.ran + seconds, retirement_left=left)


@remembered
def are_watched(config: Config) -> bool:
    return "DEFRAG" in map(str.upper, config.names("DAEMON_LIST"))


def expected(jobs: Sequence[JobOutlook], now: float) -> dict[str, Stored]:
    """When a drain would end at worst, and the core-seconds that it would then have wasted."""
    left = {
        "Graceful": [max(job.retirement_left, job.vacate_time) for job in jobs],
        "Quick": [job.vacate_time for job in jobs],
    }
    shown: dict[str, Stored] = {}
    for speed, times in left.items():
        badput = sum(job.cpus * (job.ran + time) for job, time in zip(jobs, times, strict=True))
        shown[f"ExpectedMachine{speed}DrainingCompletion"] = int(now + max(times, default=0))
        shown[f"ExpectedMachine{speed}DrainingBadput"] = int(badput)
    return shown


def children(parent: Slot, slots: Iterable[Slot]) -> dict[str, Stored]:
    """ChildCpus and its kin: lists of what a partitionable slot's dynamic ones show."""
    ads = [slot.ad for slot in slots if slot.parent is parent]
    return {
        f"Child{name}": parse("{" + ", ".join(unparse(ad.eval(name)) for ad in ads) + "}")
        for name in _OF_CHILDREN
    }
