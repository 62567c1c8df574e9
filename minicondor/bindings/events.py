"""`JobEventLog` and `JobEvent`."""

import os
import threading
import time
import weakref
from collections.abc import Iterator, Mapping
from enum import IntEnum
from typing import Any, ClassVar, Self

from minicondor.classad import Ad
from minicondor.jobs.event_fields import attributes, moment_of
from minicondor.jobs.log_reader import LogReader
from minicondor.jobs.logged_event import LoggedEvent

from .ads import ClassAd
from .enums import JobEventType
from .errors import HTCondorException, raising, would_raise

_LONGEST_PAUSE = 0.05
_LONGEST_READ = 2**16
"""A longer line is read in pieces, so that a file with no line ends is refused, and not loaded."""

_Types = type[IntEnum]
_AdClass = type[ClassAd]


class JobEvent(Mapping[str, Any]):
    type: IntEnum = JobEventType.NONE
    cluster = proc = timestamp = -1

    def __init__(self, event: LoggedEvent, types: _Types, ad_class: _AdClass) -> None:
        self._event = event
        self.type = types(event.code)
        self.cluster, self.proc = event.cluster, event.proc
        self.timestamp = int(moment_of(event).timestamp())
        found = attributes(event).items()
        self._ad = ad_class({n: ClassAd._of(v) if isinstance(v, Ad) else v for n, v in found})

    def __getitem__(self, key: str) -> Any:
        return self._ad[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._ad)

    def __len__(self) -> int:
        return len(self._ad)

    has_key = Mapping.__contains__
    iterkeys, itervalues, iteritems = Mapping.keys, Mapping.values, Mapping.items

    def __str__(self) -> str:
        code, cluster, proc, node, stamp, text, _ = self._event
        return f"{code:03} ({cluster:03}.{proc:03}.{node:03}) {stamp} {text}\n"

    def __repr__(self) -> str:
        return (
            f"JobEvent(type={self._event.code}, cluster={self.cluster}, proc={self.proc}, "
            f"timestamp={self.timestamp})"
        )


class JobEventLog:
    """An iterator that gives each event once. Pickled, it keeps its place."""

    _types: ClassVar[type[IntEnum]] = JobEventType
    _ad_class: ClassVar[type[ClassAd]] = ClassAd
    _io_error: ClassVar[type[Exception]] = HTCondorException
    _type_error: ClassVar[type[Exception]] = TypeError

    def __init__(self, filename: str) -> None:
        if not isinstance(filename, str):
            would_raise(TypeError, "a JobEventLog's name must be a str")
        elif not filename and type(self) is JobEventLog:
            raise ValueError("a JobEventLog needs the name of a file")
        self.__setstate__((os.path.abspath(filename), 0, None))

    def __getstate__(self) -> tuple[str, int, float | None]:
        return self._path, self._offset, self._deadline

    def __setstate__(self, state: tuple[str, int, float | None]) -> None:
        self._path, self._offset, self._deadline = state
        try:
            self._file = open(self._path, "rb")  # noqa: SIM115
        except OSError as error:
            raise self._io_error(f"cannot read {self._path}: {error.strerror}") from None
        weakref.finalize(self, self._file.close)
        self._file.seek(self._offset)
        self._reader = LogReader(self._path)
        self._lock = threading.Lock()

    def events(self, stop_after: float | None = None) -> Self:
        """Iteration waits for events until `stop_after` seconds from now; with None, for ever."""
        if not isinstance(stop_after, int | None):
            would_raise(self._type_error, "stop_after must be a whole number of seconds")
        self._deadline = None if stop_after is None else time.time() + stop_after
        return self

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> JobEvent:
        pause = 0.001
        while not (event := self._read()):
            if self._file.closed or (self._deadline is not None and time.time() >= self._deadline):
                raise StopIteration
            time.sleep(pause)
            pause = min(pause * 1.2, _LONGEST_PAUSE)
        try:
            return JobEvent(event, self._types, self._ad_class)
        except ValueError as error:
            raise self._io_error(f"{self._path} has a damaged event: {error}") from None

    def _read(self) -> LoggedEvent | None:
        with self._lock, raising(self._io_error):
            while not self._file.closed and (line := self._file.readline(_LONGEST_READ)):
                if events := self._reader.feed(line):
                    self._offset = self._file.tell()
                    return events[0]
        return None

    def close(self) -> None:
        with self._lock:
            self._file.close()

    def __enter__(self) -> Self:
        return self.events(0)

    def __exit__(self, *_: object) -> None:
        self.close()
