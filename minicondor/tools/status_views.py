"""The tables of mc_status: which ads each of its modes lists, and in what columns."""

from collections.abc import Callable, Sequence

from minicondor.classad import Ad
from minicondor.protocol.ads import COLLECTOR_AD, MACHINE, NEGOTIATOR_AD, SCHEDULER, SUBMITTER

from . import status_totals
from .table import Column, date, duration, lay_out, whole

Totals = Callable[[Sequence[Ad]], list[str]]


class StatusView:
    """One of mc_status's tables: the ads and attributes that it needs, and how it prints them."""

    def __init__(
        self,
        my_type: str | None,
        attributes: tuple[str, ...],
        lines: Callable[[Sequence[Ad], float], list[str]],
        totals: Totals | None,
        constraint: str = "",
    ) -> None:
        self.my_type = my_type
        self.attributes = attributes
        self.lines = lines
        """The table of these ads at this time."""
        self.totals = totals
        self.constraint = constraint


class _AdColumn:
    """A column, how its cell is made from an ad, and the attributes that this reads."""

    def __init__(self, column: Column, cell: Callable[[Ad, float], str], *attributes: str) -> None:
        self.column = column
        self.cell = cell
        self.attributes = attributes


def short_platform(slot: Ad) -> str:
    arch = slot.string("Arch")
    system = slot.string("OpSysAndVer", slot.string("OpSys"))
    return f"{'x64' if arch == 'X86_64' else arch}/{system}"


def activity_letter(slot: Ad) -> str:
    activity = slot.string("Activity")
    return "e" if activity == "Benchmarking" else activity[:1].lower()


def _text(name: str, width: int = 0, heading: str = "") -> _AdColumn:
    return _AdColumn(Column(heading or name, width), lambda ad, _: ad.string(name), name)


def _count(name: str, heading: str, width: int = 0) -> _AdColumn:
    return _AdColumn(Column(heading, width, right=True), lambda ad, _: whole(ad, name), name)


def _time_since(name: str, heading: str) -> _AdColumn:
    # Measured to now and not to the ad's own time, which stands still while the ad is unchanged.
    def cell(ad: Ad, now: float) -> str:
        return duration(max(0, now - ad.number(name))) if name in ad else "-"

    return _AdColumn(Column(heading, right=True), cell, name)


def _view(
    my_type: str | None,
    fields: Sequence[_AdColumn],
    totals: Totals | None = None,
    totalled: Sequence[str] = (),
    constraint: str = "",
) -> StatusView:
    def lines(ads: Sequence[Ad], now: float) -> list[str]:
        rows = [[field.cell(ad, now) for field in fields] for ad in ads]
        return lay_out([field.column for field in fields], rows)

    shown = [name for field in fields for name in field.attributes]
    return StatusView(my_type, tuple(dict.fromkeys([*shown, *totalled])), lines, totals, constraint)


def _job_counts(names: Sequence[str]) -> list[_AdColumn]:
    counts = map(_count, names, ("RunningJobs", "  IdleJobs", "  HeldJobs"))
    return [_text("Name", 15), _text("Machine", 12), *counts]


_LOAD = _AdColumn(
    Column("LoadAv", right=True),
    lambda slot, _: f"{slot.number('CondorLoadAvg', slot.number('LoadAvg')):.3f}",
    "CondorLoadAvg",
    "LoadAvg",
)
_SLOT = [
    *(_text("Name", 18), _text("OpSys", 10), _text("Arch", 6), _text("State", 9)),
    *(_text("Activity"), _LOAD, _count("Memory", "Mem", 4)),
    _time_since("EnteredCurrentActivity", " ActvtyTime"),
]
_CLAIMED = [
    *(_text("Name", 15), _text("OpSys", 11), _text("Arch", 6), _LOAD),
    *(_text("RemoteUser", 20), _text("ClientMachine", 16)),
]
_STATE = [
    *(_text("Name", 12), _count("Cpus", "Cpu"), _count("Memory", " Mem "), _LOAD),
    _AdColumn(
        Column(" KbdIdle", 11, right=True),
        lambda slot, _: duration(slot.number("KeyboardIdle", -1)),
        "KeyboardIdle",
    ),
    *(_text("State"), _time_since("EnteredCurrentState", "  StateTime ")),
    *(_text("Activity", heading="Activ"), _time_since("EnteredCurrentActivity", "  ActvtyTime")),
]
_RUN = [
    _text("Name", 15),
    _count("TotalJobAds", "TotalJobs"),
    _count("ShadowsRunning", "Shadows"),
    _count("TotalSchedulerJobsRunning", "ActiveDAGs"),
    _count("TotalSchedulerJobsIdle", "IdleDAGs"),
    _count("RecentJobsCompleted", "RcntDone"),
    _count("RecentJobsStarted", "RcntStart"),
]
_NEGOTIATOR = [
    _text("Name", 12),
    _AdColumn(
        Column("LastCycleEnd", right=True),
        lambda ad, _: date(ad.number("LastNegotiationCycleEnd0", -1)),
        "LastNegotiationCycleEnd0",
    ),
    _count("LastNegotiationCycleDuration0", "(Sec)"),
    _count("LastNegotiationCycleCandidateSlots0", "  Slots"),
    _count("LastNegotiationCycleActiveSubmitterCount0", "Submitrs"),
    _count("LastNegotiationCycleNumSchedulers0", "Schedds"),
    _count("LastNegotiationCycleNumIdleJobs0", "   Jobs"),
    _count("LastNegotiationCycleMatches0", "Matches"),
    _count("LastNegotiationCycleRejections0", "Rejections"),
]
_COLLECTOR = [
    *(_text("Name", 28), _text("Machine", 18)),
    *(_count(name, name) for name in ("RunningJobs", "IdleJobs", "HostsTotal")),
]
_ANY = [
    _text("MyType", 18),
    _AdColumn(
        Column("TargetType", 18), lambda ad, _: ad.string("TargetType", "None"), "TargetType"
    ),
    _text("Name", 41),
]

VIEWS: dict[str | None, StatusView] = {
    None: _view(MACHINE, _SLOT, status_totals.by_platform),
    "avail": _view(
        MACHINE,
        _SLOT,
        status_totals.by_platform,
        constraint='State == "Unclaimed" && Cpus > 0 && Memory > 0',
    ),
    "claimed": _view(
        MACHINE, _CLAIMED, status_totals.claimed, ("Mips", "KFlops"), 'State == "Claimed"'
    ),
    "state": _view(MACHINE, _STATE, status_totals.by_activity),
    "submitters": _view(
        SUBMITTER, _job_counts(status_totals.SUBMITTER_COUNTS), status_totals.submitters
    ),
    "schedd": _view(SCHEDULER, _job_counts(status_totals.SCHEDD_COUNTS), status_totals.schedds),
    "run": _view(SCHEDULER, _RUN, constraint="ShadowsRunning > 0"),
    "negotiator": _view(NEGOTIATOR_AD, _NEGOTIATOR),
    "collector": _view(COLLECTOR_AD, _COLLECTOR),
    "generic": _view("Generic", _ANY),
    "any": _view(None, _ANY),
}
"""The views, by the flag that asks for each."""
