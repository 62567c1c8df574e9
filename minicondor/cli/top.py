"""minicondor top"""

import os
import select
import signal
import sys
import termios
import time
import tty
from argparse import Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from minicondor import classad
from minicondor.classad import Ad
from minicondor.client.live_session import LiveSession
from minicondor.client.session import Session
from minicondor.durations import format_duration
from minicondor.errors import UserError
from minicondor.folder import PoolFolder
from minicondor.jobs.codes import SUSPENDED, JobStatus, format_id, id_of
from minicondor.protocol.ads import MACHINE, NEGOTIATOR_AD, QueryAds
from minicondor.protocol.message import Unreachable
from minicondor.protocol.queue import QueryQueue, Selection
from minicondor.streams import printable
from minicondor.timeline.reading import slot_order

from .interrupts import catch_interrupts

_PAUSE = 1.0
_SLOT_ATTRIBUTES = (
    *("Name", "State", "Activity", "EnteredCurrentActivity", "JobId", "RemoteUser"),
    *("Cpus", "PartitionableSlot"),
)
_JOB_ATTRIBUTES = (
    *("ClusterId", "ProcId", "Owner", "Cmd", "HoldReason"),
    *("EnteredCurrentStatus", "LastSuspensionTime"),
)
_SLOT_STYLES = {
    "busy": ("#", "cyan"),
    "claimed but idle": ("/", "magenta"),
    "free": (".", ""),
    "kept by owner": ("o", "dim"),
    "drained": ("d", "dim"),
}
_USAGE_BY_STATE = {"Unclaimed": "free", "Owner": "kept by owner", "Drained": "drained"}
_JOB_STYLES = {
    JobStatus.RUNNING: ("running", "cyan"),
    SUSPENDED: ("suspended", "blue"),
    JobStatus.IDLE: ("idle", "yellow"),
    JobStatus.HELD: ("held", "magenta"),
}


@dataclass(frozen=True, slots=True)
class PoolStatus:
    now: float
    negotiator: Ad | None
    slots: list[Ad]
    jobs: dict[int, Sequence[Ad]]
    """By status, as many jobs as could fit on the screen."""
    totals: dict[int, int]


def main(options: Namespace) -> int:
    folder = PoolFolder.find(os.environ, options.dir)
    folder.require_running()
    session = LiveSession(os.environ, folder)
    console = Console()
    if not sys.stdout.isatty() or console.is_dumb_terminal:
        for line in frame(query_status(session, console.height), console.width, console.height):
            print(line.plain.rstrip())
        return 0
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        catch_interrupts()
        with _single_keys(), Live(console=console, screen=True, auto_refresh=False) as live:
            while True:
                width, height = console.size
                lines = frame(query_status(session, height), width, height - 1)
                live.update(Group(*lines, Text("q quits", "dim")), refresh=True)
                if _told_to_quit():
                    return 0
    except KeyboardInterrupt:
        return 0
    except UserError:
        if folder.is_running():
            raise
        raise UserError(f"the pool in {folder.path} has stopped") from None


@contextmanager
def _single_keys() -> Iterator[None]:
    if not sys.stdin.isatty():
        yield
        return
    saved = termios.tcgetattr(sys.stdin)
    try:
        tty.setcbreak(sys.stdin)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, saved)


def _told_to_quit() -> bool:
    if not sys.stdin.isatty():
        time.sleep(_PAUSE)
        return False
    if not select.select([sys.stdin], [], [], _PAUSE)[0]:
        return False
    keys = os.read(sys.stdin.fileno(), 1024)
    return not keys or b"q" in keys.lower()


def query_status(session: Session, most_jobs: int) -> PoolStatus:
    negotiators = session.call(QueryAds(NEGOTIATOR_AD))
    slots = session.call(QueryAds(MACHINE, attributes=_SLOT_ATTRIBUTES))
    jobs: dict[int, Sequence[Ad]] = {}
    totals: dict[int, int] = {}
    # A pool may have no schedd, or one that is restarting.
    with suppress(Unreachable):
        for status in _JOB_STYLES:
            selection = Selection(constraint=classad.parse(f"JobStatus == {status:d}"))
            listing = session.call(QueryQueue(selection, _JOB_ATTRIBUTES, most_jobs))
            jobs[status], totals = listing.jobs, dict(listing.totals)
    in_order = sorted(slots, key=lambda slot: slot_order(slot.string("Name")))
    return PoolStatus(session.now(), next(iter(negotiators), None), in_order, jobs, totals)


def frame(pool: PoolStatus, width: int, height: int) -> list[Text]:
    """Lay out one screen: at most `height` lines, none wider than `width`."""
    lines = [_cycle_line(pool), Text()]
    queue_needs = 3 + sum(map(len, pool.jobs.values()))
    room = height - len(lines)
    lines += _slot_lines(pool, width, max(room - queue_needs, room * 2 // 3))
    lines.append(Text())
    lines += _queue_lines(pool, height - len(lines))
    for line in lines:
        line.truncate(width, overflow="ellipsis")
    return lines[:height]


def _cycle_line(pool: PoolStatus) -> Text:
    if pool.negotiator is None:
        return Text("No negotiator is running, so no job will be matched", "bold")
    due = pool.negotiator.number("NextNegotiationCycleTime") - pool.now
    text = f"Next negotiation cycle {f'in {_age(due)}' if due > 0 else 'now'}"
    if began := pool.negotiator.integer("LastNegotiationCycleTime0"):
        matches = pool.negotiator.integer("LastNegotiationCycleMatches0")
        noun = "match" if matches == 1 else "matches"
        text += f"; the last, {_age(pool.now - began)} ago, made {matches} {noun}"
    return Text(text, "bold")


def _usage_of(slot: Ad) -> str:
    if usage := _USAGE_BY_STATE.get(slot.string("State")):
        return usage
    return "claimed but idle" if slot.string("Activity") == "Idle" else "busy"


def _slot_lines(pool: PoolStatus, width: int, height: int) -> list[Text]:
    # A partitionable slot is Unclaimed even when nothing is left of it.
    slots = [s for s in pool.slots if s.integer("Cpus") or not s.boolean("PartitionableSlot")]
    uses = [_usage_of(slot) for slot in slots]
    counts = Counter(uses)
    listed = len(slots) + 2 <= height
    summary = Text(", ").join(
        Text(f"{counts[use]} {use}{'' if listed else f' ({mark})'}", style)
        for use, (mark, style) in _SLOT_STYLES.items()
        if counts[use]
    )
    heading = Text.assemble(("Slots: ", "bold"), summary or "none")
    if not listed:
        return [heading, *_slot_map(uses, width, height - 1)]
    rows = [
        (
            _SLOT_STYLES[use][1],
            slot.string("Name").partition(".")[0],
            str(slot.integer("Cpus")),
            f"{slot.string('State')}/{slot.string('Activity')}",
            _age(pool.now - slot.integer("EnteredCurrentActivity")),
            slot.string("JobId"),
            slot.string("RemoteUser").partition("@")[0],
        )
        for slot, use in zip(slots, uses, strict=True)
    ]
    return [heading, *_columns(("SLOT", "CPUS", "STATE", "FOR", "JOB", "CLAIMED BY"), rows)]


def _slot_map(uses: list[str], width: int, height: int) -> list[Text]:
    """Draw one character for each slot or, if they do not fit, for an even sample of them."""
    cells = min(len(uses), width * max(height, 0))
    marks = [_SLOT_STYLES[uses[cell * len(uses) // cells]] for cell in range(cells)]
    return [Text.assemble(*marks[at : at + width]) for at in range(0, cells, width)]


def _queue_lines(pool: PoolStatus, height: int) -> list[Text]:
    if not pool.jobs:
        return [Text("Jobs: the schedd does not answer", "bold")]
    summary = Text(", ").join(
        Text(f"{pool.totals.get(status, 0)} {word}", style)
        for status, (word, style) in _JOB_STYLES.items()
        if status != SUSPENDED or pool.totals.get(status)
    )
    total = sum(pool.totals.get(status, 0) for status in _JOB_STYLES)
    room = max(height - (2 if total <= height - 2 else 3), 0)
    # The statuses take turns, so that a thousand running jobs do not hide one that is held.
    turns = sorted((at, status) for status, jobs in pool.jobs.items() for at in range(len(jobs)))
    shares = Counter(status for _, status in turns[:room])
    rows = [
        (
            style,
            format_id(id_of(job)),
            job.string("Owner"),
            word,
            _age(pool.now - _in_status_since(job, status)),
            f"{os.path.basename(job.string('Cmd'))}  {job.string('HoldReason')}",
        )
        for status, (word, style) in _JOB_STYLES.items()
        for job in pool.jobs.get(status, ())[: shares[status]]
    ]
    more = [Text(f"and {total - len(rows)} more", "dim")] if total > len(rows) else []
    table = _columns(("JOB", "OWNER", "STATUS", "FOR", "COMMAND"), rows)
    return [Text.assemble(("Jobs: ", "bold"), summary), *table, *more]


def _in_status_since(job: Ad, status: int) -> int:
    return job.integer("LastSuspensionTime" if status == SUSPENDED else "EnteredCurrentStatus")


def _columns(headings: tuple[str, ...], rows: Sequence[tuple[str, ...]]) -> list[Text]:
    """Lay out a table. The first item of each row is its style, and the rest are its cells."""
    if not rows:
        return []
    table = [("dim", *headings), *rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)][1:]
    lines = []
    for style, *cells in table:
        text = "  ".join(map(str.ljust, cells, widths)).rstrip()
        lines.append(Text(printable(text).replace("\t", " "), style))
    return lines


def _age(seconds: float) -> str:
    return format_duration(max(int(seconds), 0))
