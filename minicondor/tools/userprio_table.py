"""The table of mc_userprio."""

import time
from collections.abc import Sequence, Set
from typing import NamedTuple

from minicondor.classad import Ad

from .table import date, duration


class _Heading(NamedTuple):
    top: str
    bottom: str
    """The heading's second line, which sets the column's width."""
    flags: str
    """The flags that show this column, besides -all."""


_COLUMNS = (
    _Heading(" Effective", "  Priority  ", "most priority"),
    _Heading("  Real", "Priority", "priority"),
    _Heading("Priority", " Factor  ", "most priority"),
    _Heading("Wghted", "In Use", "most usage"),
    _Heading("Total Usage", "(wghted-hrs)", "most usage"),
    _Heading("     Usage", "   Start Time   ", "usage"),
    _Heading("      Last", "   Usage Time   ", "usage"),
    _Heading("Time Since", "Last Usage", "most"),
    _Heading("Submitter", " Ceiling ", "most"),
)
_USAGE = "WeightedAccumulatedUsage"
_IN_USE = "WeightedResourcesUsed"


def lines(accounts: Sequence[Ad], flags: Set[str], updated: int, since: float | None) -> list[str]:
    asked = flags & {"most", "priority", "usage", "all"} or {"most"}
    shown = [at for at, column in enumerate(_COLUMNS) if asked & {"all", *column.flags.split()}]
    width = max([18, *(len(ad.string("Name")) for ad in accounts)])
    active = [ad for ad in accounts if since is None or ad.number("LastUsageTime") >= since]
    active.sort(key=lambda ad: ad.number(_USAGE if asked == {"usage"} else "Priority"))

    def line(name: str, cells: Sequence[str], align: str = ">") -> str:
        fitted = [f"{cells[at]:{align}{len(_COLUMNS[at].bottom)}}" for at in shown]
        return " ".join([name.ljust(width), *fitted])

    rule = line("-" * width, ["-" * len(column.bottom) for column in _COLUMNS])
    in_use, usage = (sum(ad.number(name) for ad in active) for name in (_IN_USE, _USAGE))
    period = "" if since is None else _age(updated - since)
    totals = ["", "", "", f"{in_use:.0f}", f"{usage / 3600:.2f}", "", "", period, ""]
    return [
        f"Last Priority Update: {date(updated)}",
        line("", [column.top for column in _COLUMNS], "<"),
        line("User Name", [column.bottom for column in _COLUMNS]),
        rule,
        *(line(ad.string("Name"), _cells(ad, updated)) for ad in active),
        rule,
        line(f"Number of users: {len(active)}", totals),
    ]


def _cells(account: Ad, updated: int) -> list[str]:
    priority, factor = account.number("Priority"), account.number("PriorityFactor", 1)
    last, ceiling = account.number("LastUsageTime"), account.number("Ceiling", -1)
    return [
        *(f"{value:.2f}" for value in (priority, priority / factor, factor)),
        f"{account.number(_IN_USE):.0f}",
        f"{account.number(_USAGE) / 3600:.2f}",
        _moment(account.number("BeginUsageTime")),
        _moment(last),
        "<now>" if updated - last < 1 else _age(updated - last),
        "" if ceiling < 0 else f"{ceiling:.2f}",
    ]


def _age(seconds: float) -> str:
    """Days, hours and minutes, cut at the column's edge as HTCondor cuts them."""
    return duration(max(seconds, 0))[:-3][:10]


def _moment(seconds: float) -> str:
    return time.strftime("%_m/%d/%Y %H:%M", time.localtime(seconds)) if seconds > 0 else ""
