"""The summaries under mc_status's tables."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from minicondor.classad import Ad

_STATE_HEADINGS = {"Drained": " Drain"}
_USUAL_ORDER = ("Owner", "Claimed", "Unclaimed", "Matched", "Preempting")
ACTIVITY_ORDER = ("Owner", "Unclaimed", "Claimed", "Preempting", "Matched")
_RARE_STATES = ("Drained", "Backfill", "BkIdle")
_KEY_WIDTH = 14

SUBMITTER_COUNTS = ("RunningJobs", "IdleJobs", "HeldJobs")
SCHEDD_COUNTS = ("TotalRunningJobs", "TotalIdleJobs", "TotalHeldJobs")


def by_platform(slots: Sequence[Ad]) -> list[str]:
    return by_state((_platform(slot), slot) for slot in slots)


def by_activity(slots: Sequence[Ad]) -> list[str]:
    return by_state(((slot.string("Activity"), slot) for slot in slots), ACTIVITY_ORDER)


def by_state(keyed: Iterable[tuple[str, Ad]], order: Sequence[str] = _USUAL_ORDER) -> list[str]:
    states = ("Total", *order, *_RARE_STATES)
    headings = [_STATE_HEADINGS.get(state, state) for state in states]

    def counts(slots: Sequence[Ad]) -> str:
        found = Counter(slot.string("State") for slot in slots)
        found["Total"] = len(slots)
        pairs = zip(states, headings, strict=True)
        return "".join(f" {found[state]:{len(heading)}}" for state, heading in pairs)

    return _summary(" " + " ".join(headings), keyed, counts)


def claimed(slots: Sequence[Ad]) -> list[str]:
    def sums(group: Sequence[Ad]) -> str:
        mips, kflops = _sums(group, ("Mips", "KFlops"))
        load = sum(slot.number("LoadAvg") for slot in group) / len(group)
        return f" {len(group):8} {mips:12} {kflops:12}   {load:.3f}"

    headings = " Machines         MIPS       KFLOPS   AvgLoadAvg"
    return _summary(headings, ((_platform(slot), slot) for slot in slots), sums)


def submitters(ads: Sequence[Ad]) -> list[str]:
    return _summary(
        "RunningJobs   IdleJobs   HeldJobs",
        ((ad.string("Name"), ad) for ad in ads),
        lambda group: "".join(f" {count:10}" for count in _sums(group, SUBMITTER_COUNTS)),
    )


def schedds(ads: Sequence[Ad]) -> list[str]:
    running, idle, held = _sums(ads, SCHEDD_COUNTS)
    blank = " " * _KEY_WIDTH
    return [
        "",
        f"{blank}  TotalRunningJobs      TotalIdleJobs      TotalHeldJobs",
        "",
        blank,
        f"{'Total':>{_KEY_WIDTH}} {running:17} {idle:18} {held:18}",
    ]


def _platform(slot: Ad) -> str:
    return f"{slot.string('Arch')}/{slot.string('OpSys')}"


def _sums(ads: Sequence[Ad], names: Sequence[str]) -> list[int]:
    return [sum(ad.integer(name) for ad in ads) for name in names]


def _summary(
    headings: str, keyed: Iterable[tuple[str, Ad]], figures: Callable[[Sequence[Ad]], str]
) -> list[str]:
    """A line of figures for each key's ads, and one for them all."""
    groups: dict[str, list[Ad]] = {}
    for key, ad in keyed:
        groups.setdefault(key, []).append(ad)
    width = max([_KEY_WIDTH, *map(len, groups)])
    rows = [key.rjust(width) + figures(groups[key]) for key in sorted(groups)]
    total = "Total".rjust(width) + figures([ad for group in groups.values() for ad in group])
    return ["", " " * width + headings, "", *rows, "", total]
