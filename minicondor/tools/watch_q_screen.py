"""What mc_watch_q draws: a row for each batch, bars of progress, and totals."""

import shutil
import sys
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from minicondor.jobs.codes import SUSPENDED, JobStatus, format_id

from .options import Options
from .table import print_lines
from .watch_q_jobs import ACTIVE, Job


class _Status(NamedTuple):
    heading: str
    word: str
    mark: str


_STATUSES: dict[int, _Status] = {
    JobStatus.COMPLETED: _Status("DONE", "completed", "#"),
    JobStatus.REMOVED: _Status("REMOVED", "removed", "!"),
    JobStatus.IDLE: _Status("IDLE", "idle", "-"),
    JobStatus.RUNNING: _Status("RUN", "running", "="),
    JobStatus.HELD: _Status("HELD", "held", "!"),
    SUSPENDED: _Status("SUSPENDED", "suspended", "!"),
}
_USUAL = (JobStatus.IDLE, JobStatus.RUNNING, JobStatus.COMPLETED)
_UNUSUAL = (JobStatus.REMOVED, JobStatus.HELD, SUSPENDED)


class Screen:
    def __init__(self, options: Options) -> None:
        self._options = options
        self._as_percentages = options.one_of("summary-type", "totals", "percentages") != "totals"
        self._lines_drawn = 0

    def _shows(self, part: str, usually: bool = True) -> bool:
        chosen = self._options.last(part, f"no-{part}")
        return chosen == part if chosen else usually

    def draw(self, jobs: Sequence[Job], planned: dict[str, int], stamp: str) -> None:
        columns, height = shutil.get_terminal_size()
        rows: dict[str, list[Job]] = {}
        for job in sorted(jobs):
            rows.setdefault(job.row, []).append(job)
        totals = {name: max(len(row), planned.get(name, 0)) for name, row in rows.items()}
        counts, total = Counter(job.status for job in jobs), sum(totals.values())
        parts = {
            "table": self._table(rows, totals, counts, columns),
            "progress": [_bar(counts, total, columns)],
            "summary": [self._summary(counts, total)],
            "updated-at": [f"Updated at {stamp}"],
        }
        lines = [line for name, part in parts.items() if self._shows(name) for line in (*part, "")]
        lines = lines[:-1]
        overwrites = self._shows("refresh", sys.stdout.isatty())
        lines += [] if overwrites else ["..."]
        lines += [] if "exit" in self._options else ["Input ^C to exit"]
        if overwrites:
            lines = lines[: height - 1]
            if self._lines_drawn:
                sys.stdout.write(f"\x1b[{self._lines_drawn}F\x1b[J")  # Go up, and erase.
            self._lines_drawn = len(lines)
        print_lines(lines, columns if overwrites else None)
        sys.stdout.flush()

    def _table(
        self, rows: dict[str, list[Job]], totals: dict[str, int], found: Counter[int], columns: int
    ) -> list[str]:
        shown = [*filter(found.get, _UNUSUAL), *_USUAL]
        first = (self._options.value("groupby") or "batch").upper()
        table = [[first, *(_STATUSES[status].heading for status in shown), "TOTAL", "JOB_IDS"]]
        counts = {name: Counter(job.status for job in row) for name, row in rows.items()}
        for name, row in rows.items():
            active = [format_id(job.id) for job in row if job.status in ACTIVE]
            ids = f"{active[0]} ... {active[-1]}" if len(active) > 2 else ", ".join(active)
            cells = [name, *(counts[name][status] or "-" for status in shown), totals[name], ids]
            table.append([f"{cell} " for cell in cells])
        widths = [max(map(len, column)) for column in zip(*table, strict=True)]
        aligns = [str.ljust, *[str.rjust] * (len(shown) + 1), str.ljust]
        heading, *lines = (
            "  ".join(align(cell, n) for align, cell, n in zip(aligns, row, widths, strict=True))
            for row in table
        )
        if self._shows("row-progress") and (room := columns - len(heading)) > 10:
            bars = (_bar(counts[name], totals[name], room) for name in rows)
            lines = [line + bar for line, bar in zip(lines, bars, strict=True)]
        return [heading.rstrip(), *lines]

    def _summary(self, counts: Counter[int], total: int) -> str:
        words = {status: each.word for status, each in _STATUSES.items()}
        if self._as_percentages:
            parts = [
                f"{counts[status] / (total or 1):.0%} {word}" for status, word in words.items()
            ]
        else:
            parts = [f"{counts[status]} {word}" for status, word in words.items() if counts[status]]
        return f"Total: {total} jobs; {', '.join(parts)}"


def _bar(counts: Counter[int], total: int, room: int) -> str:
    width = min(room, 79) - 2
    bar, counted = "", 0
    for status in (*reversed(_USUAL), *_UNUSUAL):
        counted += counts[status]
        bar = bar.ljust(counted * width // (total or 1), _STATUSES[status].mark)
    return f"[{bar:{width}}]"
