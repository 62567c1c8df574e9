"""Reading the daemons' logs back: merged in order of time, and picked by what they concern."""

import json
import os
from contextlib import suppress
from typing import Any

Entry = dict[str, Any]

_HEADING = ("time", "level", "daemon", "event")
_MOST_LISTED = 8


class LogReader:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._offsets: dict[int, int] = {}

    def read(self) -> list[Entry]:
        """The entries written since the last call."""
        entries: list[Entry] = []
        for name in sorted(os.listdir(self._folder)):
            if name.endswith((".log", ".log.1")):
                with suppress(FileNotFoundError):
                    entries += self._read(os.path.join(self._folder, name))
        return sorted(entries, key=lambda entry: entry["time"])

    def _read(self, path: str) -> list[Entry]:
        entries = []
        with open(path, "rb") as file:
            # Rotation renames a file, so it is known by its inode.
            inode = os.fstat(file.fileno()).st_ino
            file.seek(self._offsets.get(inode, 0))
            for line in file:
                if line.endswith(b"\n"):
                    self._offsets[inode] = self._offsets.get(inode, 0) + len(line)
                    with suppress(ValueError):  # A full disk can tear a line.
                        entries.append(json.loads(line))
        return entries


def concerns(entry: Entry, word: str) -> bool:
    """Whether an entry is about a job, a cluster, a slot, a daemon or a node."""
    jobs = entry.get("jobs") or [entry.get("job") or ""]
    return (
        word in (entry["daemon"], entry.get("slot"), *entry.get("slots", ()), *jobs)
        or word.lower() in entry["daemon"].split(".")
        or word == (entry.get("slot") or "").partition("@")[2]
        or any(job.startswith(f"{word}.") for job in jobs)
    )


def describe(entry: Entry) -> str:
    facts = (
        f"{name}={_brief(value)}"
        for name, value in entry.items()
        if name not in _HEADING and value is not None
    )
    level = "" if entry["level"] == "info" else f"{entry['level'].upper()} "
    return f"{entry['daemon']:<13} {level}{entry['event']} {' '.join(facts)}".rstrip()


def _brief(value: object) -> str:
    if isinstance(value, list) and len(value) > _MOST_LISTED:
        return f"[{_brief(value[0])}, ... {_brief(value[-1])}] ({len(value)})"
    return json.dumps(value, ensure_ascii=False)
