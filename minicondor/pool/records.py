"""What a Pool's queries return: snapshots that do not change afterwards."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, cast

from minicondor.classad import ERROR, UNDEFINED, Ad, ListValue, Value, unparse
from minicondor.jobs.codes import IN_A_RUN, JobStatus

Status = Literal["idle", "running", "held", "removed", "completed"]


class _EvaluatedAd(Mapping[str, Any]):
    """An ad's attributes by name, in any letter case, evaluated. `undefined` is None."""

    def __init__(self, ad: Ad) -> None:
        self._ad = ad

    def __getitem__(self, name: str) -> Any:
        if name not in self._ad:
            raise KeyError(name)
        return _plain(self._ad.eval(name))

    def __iter__(self) -> Iterator[str]:
        return iter(self._ad)

    def __len__(self) -> int:
        return len(self._ad)


def _plain(value: Value) -> object:
    if value is UNDEFINED or value is ERROR:
        return None
    if isinstance(value, ListValue):
        return [_plain(member) for member in value]
    if isinstance(value, Ad):
        return dict(_EvaluatedAd(value))
    return value if isinstance(value, int | float | str) else unparse(value)


class Job(_EvaluatedAd):
    """A job in the queue or the history. `job["ExitCode"]` reads its ad."""

    @property
    def id(self) -> str:
        return f"{self['ClusterId']}.{self['ProcId']}"

    @property
    def status(self) -> Status:
        """A job that is suspended, or is transferring its output, counts as running."""
        number = self["JobStatus"]
        return "running" if number in IN_A_RUN else cast(Status, JobStatus(number).name.lower())

    def __repr__(self) -> str:
        return f"<Job {self.id} {self.status}>"


class Slot(_EvaluatedAd):
    """A slot as the collector has it. `slot["Memory"]` reads its ad."""

    @property
    def name(self) -> str:
        return self._ad.string("Name")

    @property
    def state(self) -> str:
        return self._ad.string("State")

    @property
    def activity(self) -> str:
        return self._ad.string("Activity")

    def __repr__(self) -> str:
        return f"<Slot {self.name} {self.state}/{self.activity}>"


@dataclass(frozen=True, slots=True)
class Event:
    """An entry of a job's event log."""

    code: int
    """HTCondor's number for it: 0 submit, 1 execute, 4 evicted, 5 terminated, 12 held, ..."""
    job: str
    node: int
    time: int
    """Whole seconds since the pool started."""
    text: str


@dataclass(frozen=True, slots=True)
class Completed:
    """A command that has run."""

    status: int
    stdout: str
    stderr: str
