"""Who has the slots that a job could use, and what they leave of the partitionable ones."""

from collections import Counter
from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.jobs.universes import is_gang
from minicondor.plurals import count
from minicondor.scheduling import carving
from minicondor.scheduling.causes import Cause
from minicondor.scheduling.policy import DEDICATED_PREFIX
from minicondor.scheduling.slot_table import holder_of

from .answer import Finding, Remedy
from .pool_view import PoolView
from .wording import amount, listed, names, verb

WAIT = Remedy("Wait for a running job to end, or remove one.")
WAIT_FOR_CHANGE = Remedy("Wait: the tests that fail read values that change by themselves.")
_MOST_NAMED = 3


def is_reserved(holder: str, slot: Ad) -> bool:
    """Whether a dedicated scheduler has claimed the slot, and runs nothing on it."""
    return holder.startswith(DEDICATED_PREFIX) and slot.string("Activity") == "Idle"


def own_last_run(job: Ad, slots: Sequence[Ad]) -> list[str]:
    """A sentence, if one of these slots still shows a run of this job, which is idle again."""
    name = job.string("GlobalJobId")
    if job.integer("NumJobStarts") and any(slot.get("GlobalJobId") == name for slot in slots):
        return ["Its own last run counts until that slot next reports, which leaves room."]
    return []


def occupants(view: PoolView, job: Ad, slots: Sequence[Ad]) -> list[str]:
    """Who has these slots, and why the job does not preempt them."""
    holders = [holder_of(slot) for slot in slots]
    held = Counter(filter(None, holders)).most_common()
    lines = [
        _holding(view, job, name, [s for s, by in zip(slots, holders, strict=True) if by == name])
        for name, _ in held[:_MOST_NAMED]
    ]
    if rest := held[_MOST_NAMED:]:
        total = count(sum(number for _, number in rest), "slot")
        others = count(len(rest), "other submitter")
        lines.append(f"{others} {verb(len(rest), 'holds', 'hold')} {total}.")
    lines += own_last_run(job, slots)
    states = Counter(s.string("State") for s, by in zip(slots, holders, strict=True) if not by)
    lines += [f"{count(n, 'slot')} {verb(n, 'is', 'are')} {state}." for state, n in states.items()]
    if set(holders) - {view.submitter(job), ""} and view.snapshot.knows_pool:
        lines.append(
            "It may not preempt them: that is up to their RANK and retirement time, and "
            "PREEMPTION_REQUIREMENTS."
            if view.negotiator.considers_preemption
            else "It may not preempt them: NEGOTIATOR_CONSIDER_PREEMPTION is false."
        )
    return lines


def _holding(view: PoolView, job: Ad, name: str, slots: Sequence[Ad]) -> str:
    submitter, priority = view.submitter(job), view.negotiation.priority
    mine, theirs = priority(submitter), priority(name)
    note = " (you)" if name == submitter and not is_gang(job) else ""
    if view.snapshot.accounts and round(theirs, 2) < round(mine, 2):
        note = f" (a better user priority: {theirs:.2f} against {mine:.2f})"
    ids = listed(dict.fromkeys(filter(None, (slot.string("JobId") for slot in slots))))
    return f"{name}{note} holds {count(len(slots), 'slot')}{f', running {ids}' if ids else ''}."


def draining(suited: Sequence[Ad]) -> Finding | None:
    """A finding, if any of the slots that could run the job are being drained."""
    slots = [slot for slot in suited if slot.boolean("Draining")]
    if not slots:
        return None
    reasons = listed(dict.fromkeys(filter(None, (slot.string("DrainReason") for slot in slots))))
    summary = f"{count(len(slots), 'slot')} that could run it {verb(len(slots), 'is', 'are')} "
    summary += f"being drained ({reasons[:200]})" if reasons else "being drained"
    return Finding(
        Cause.SLOTS_DRAINING,
        summary,
        [f"No job starts on {names(slots)} until the draining is over, or is cancelled."],
        [Remedy("Wait for the draining to end, or ask whoever runs the pool when it will.")],
    )


def _short_of(job: Ad, divided: Sequence[Ad]) -> dict[str, tuple[float, list[float]]]:
    """By resource that some slot lacks: the job's request, and what each slot has left."""
    found = {}
    for name in carving.resources(divided[0]) if divided else ():
        asked = job.number(f"Request{name}", 0, divided[0])
        left = [slot.number(name) for slot in divided]
        if asked > min(left):
            found[name] = asked, left
    return found


def has_room(job: Ad, slot: Ad) -> bool:
    return not (carving.is_partitionable(slot) and _short_of(job, [slot]))


def shortfalls(job: Ad, divided: Sequence[Ad]) -> list[str]:
    """What the job lacks in these partitionable slots."""
    lines = []
    for name, (asked, left) in _short_of(job, divided).items():
        free = f"no partitionable slot has more than {max(left):.15g} free"
        if len(left) > 1 and max(left):
            free += f", of {sum(left):.15g} in all"
        if asked > max(left):
            lines.append(
                f"It asks for {amount(asked, name)} (Request{name}), and "
                f"{free if max(left) else 'none is free'}."
            )
    return lines


def fragmented(job: Ad, divided: Sequence[Ad], nodes: int = 1) -> Finding | None:
    """A finding, if what is free in these partitionable slots would do were it in one."""
    short = _short_of(job, divided)
    if not short or any(sum(left) < asked * nodes for asked, left in short.values()):
        return None
    scarce = {name: pair for name, pair in short.items() if pair[0] > max(pair[1])}
    asked = listed(amount(asked, name) for name, (asked, _) in (scarce or short).items())
    most = listed(amount(max(left), name) for name, (_, left) in scarce.items())
    return Finding(
        Cause.FRAGMENTED_SLOTS,
        f"{'it' if nodes == 1 else 'each node'} needs {asked} in one slot, and what is free is "
        f"scattered over {count(len(divided), 'partitionable slot')}"
        + (f", with at most {most} in any" if scarce else ""),
        ["Smaller jobs can go on taking what is freed, so the wait has no bound."],
        [Remedy("Ask for less, or have one machine drained of its small jobs.")],
    )
