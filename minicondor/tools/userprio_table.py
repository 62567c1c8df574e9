"""The table of mc_userprio."""

import time
from collections.abc import Callable, Iterator, Sequence, Set
from typing import NamedTuple

from minicondor.classad import Ad

from .table import date, duration


class _Column(NamedTuple):
    top: str
    bottom: str
    """The heading's second line, which sets the column's width."""
    flags: str
    """The flags that show this column, besides -all."""
    cell: Callable[[Ad], str]
    is_of_groups: bool = False
    """It is shown only if the pool has groups, and is blank for a user."""


_USAGE = "WeightedAccumulatedUsage"
_IN_USE = "WeightedResourcesUsed"
_SURPLUS = {"byquota": "ByQuota", "regroup": "Regroup"}


def _figure(attribute: str, digits: int = 2, unit: int = 1) -> Callable[[Ad], str]:
    return lambda ad: f"{ad.number(attribute) / unit:.{digits}f}"


def _is_group(account: Ad) -> bool:
    return account.boolean("IsAccountingGroup")


def _priority(account: Ad) -> str:
    return "" if _is_group(account) else f"{account.number('Priority'):.2f}"


def _real_priority(account: Ad) -> str:
    return f"{account.number('Priority') / account.number('PriorityFactor', 1):.2f}"


def _surplus(group: Ad) -> str:
    policy = _SURPLUS.get(group.string("SurplusPolicy"), "no")
    return ("yes" if group.string("Name") == "<none>" else policy).ljust(7)


def _since_use(account: Ad) -> str:
    seconds = account.number("LastUpdate") - account.number("LastUsageTime")
    return "<now>" if seconds < 1 else _age(seconds)


def _ceiling(account: Ad) -> str:
    return "" if account.number("Ceiling", -1) < 0 else f"{account.number('Ceiling'):.2f}"


# fmt: off
_COLUMNS = (
    _Column("Effective", "  Quota  ", "quotas", _figure("EffectiveQuota"), True),
    _Column(" Config", "  Quota  ", "most quotas", _figure("ConfigQuota"), True),
    _Column("  Use", "Surplus", "most quotas", _surplus, True),
    _Column(" Subtree", "  Quota  ", "quotas", _figure("SubtreeQuota"), True),
    _Column(" Effective", "  Priority  ", "most priority", _priority),
    _Column("  Real", "Priority", "priority", _real_priority),
    _Column("Priority", " Factor  ", "most priority", _figure("PriorityFactor")),
    _Column("Wghted", "In Use", "most usage", _figure(_IN_USE, 0)),
    _Column("Total Usage", "(wghted-hrs)", "most usage", _figure(_USAGE, unit=3600)),
    _Column("     Usage", "   Start Time   ", "usage", lambda ad: _moment(ad, "BeginUsageTime")),
    _Column("      Last", "   Usage Time   ", "usage", lambda ad: _moment(ad, "LastUsageTime")),
    _Column("Time Since", "Last Usage", "most", _since_use),
    _Column(" Weighted", "Requested ", "most quotas", _figure("Requested", 0), True),
    _Column("Submitter", " Ceiling ", "most", _ceiling),
)
# fmt: on


def lines(accounts: Sequence[Ad], flags: Set[str], updated: int, since: float | None) -> list[str]:
    asked = flags & {"most", "priority", "usage", "quotas", "all"} or {"most"}
    has_groups = any(map(_is_group, accounts)) or "quotas" in asked
    columns = [
        column
        for column in _COLUMNS
        if asked & {"all", *column.flags.split()} and (has_groups or not column.is_of_groups)
    ]
    active = [ad for ad in accounts if since is None or ad.number("LastUsageTime") >= since]
    active.sort(key=lambda ad: ad.number(_USAGE if asked == {"usage"} else "Priority"))
    users = [ad for ad in active if not _is_group(ad)]
    groups = sorted(filter(_is_group, active), key=lambda ad: ad.string("Name"))
    if asked == {"quotas"}:
        title, rows = ("Group", "Name"), [(ad.string("Name"), ad) for ad in groups]
    elif has_groups and "flat" not in flags:
        title, rows = ("Group", "  User Name"), list(_under_groups(groups, users))
    else:
        title, rows = ("", "User Name"), [(ad.string("Name"), ad) for ad in active]
    width = max([18, *(len(name) for name, _ in rows)])

    def line(name: str, cell: Callable[[_Column], str], align: str = ">") -> str:
        fitted = [f"{cell(column):{align}{len(column.bottom)}}" for column in columns]
        return " ".join([name.ljust(width), *fitted])

    def row(name: str, account: Ad) -> str:
        ad = Ad({"LastUpdate": updated}, account)
        return line(name, lambda c: "" if c.is_of_groups and not _is_group(ad) else c.cell(ad))

    rule = line("-" * width, lambda column: "-" * len(column.bottom))
    in_use, usage = (sum(ad.number(name) for ad in users) for name in (_IN_USE, _USAGE))
    totals = {
        "Wghted": f"{in_use:.0f}",
        "Total Usage": f"{usage / 3600:.2f}",
        "Time Since": "" if since is None else _age(updated - since),
    }
    return [
        f"Last Priority Update: {date(updated)}",
        line(title[0], lambda column: column.top, "<"),
        line(title[1], lambda column: column.bottom),
        rule,
        *(row(name, ad) for name, ad in rows),
        rule,
        line(f"Number of users: {len(users)}", lambda column: totals.get(column.top, "")),
    ]


def _under_groups(groups: Sequence[Ad], users: Sequence[Ad]) -> Iterator[tuple[str, Ad]]:
    """Each group and then its members, without its name before theirs. `<none>` comes last."""
    for group in sorted(groups, key=lambda ad: ad.string("Name") == "<none>"):
        name = group.string("Name")
        yield name, group
        for user in users:
            if user.string("AccountingGroup") == name:
                yield "  " + user.string("Name").removeprefix(f"{name}."), user


def _age(seconds: float) -> str:
    """Days, hours and minutes, cut at the column's edge as HTCondor cuts them."""
    return duration(max(seconds, 0))[:-3][:10]


def _moment(account: Ad, attribute: str) -> str:
    seconds = account.number(attribute)
    return time.strftime("%_m/%d/%Y %H:%M", time.localtime(seconds)) if seconds > 0 else ""
