"""One look of the defrag daemon: which machines to drain, and which drains to cancel."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from minicondor.classad import Ad, Expr, evaluate, is_true, parse
from minicondor.config import Config
from minicondor.config.values import remembered
from minicondor.errors import UserError
from minicondor.protocol.draining import FAST, GRACEFUL, QUICK, RESUME, Drain

from .matching import as_rank

_HOUR, _DAY = 3600, 86400
_SLACK = 0.00001
_TOLERATED_GROWTH, _NEGLIGIBLE_SECONDS = 1.25, 1200


class DefragPolicy(NamedTuple):
    interval: float
    per_hour: float
    most_draining: int
    most_whole: int
    requirements: Expr | None
    rank: Expr | None
    is_whole: Expr | None
    cancel: Expr | None
    start: Expr | None
    speed: str
    reason: str


class LookPlan(NamedTuple):
    drain: Sequence[Ad]
    cancel: Sequence[Ad]
    reserves: Sequence[Ad] = ()
    """The next best, one for each machine that refuses."""


@remembered
def defrag_policy(config: Config) -> DefragPolicy:
    config = config.scoped("DEFRAG")
    speed = config.text("DEFRAG_DRAINING_SCHEDULE").lower() or GRACEFUL
    if speed not in (GRACEFUL, QUICK, FAST):
        where = config.where("DEFRAG_DRAINING_SCHEDULE")
        raise UserError(f"{where}: DEFRAG_DRAINING_SCHEDULE must be graceful, quick or fast")
    start = config.expr("DEFRAG_DRAINING_START_EXPR")
    return DefragPolicy(
        interval=config.number("DEFRAG_INTERVAL"),
        per_hour=config.number("DEFRAG_DRAINING_MACHINES_PER_HOUR"),
        most_draining=config.integer("DEFRAG_MAX_CONCURRENT_DRAINING"),
        most_whole=config.integer("DEFRAG_MAX_WHOLE_MACHINES"),
        requirements=config.expr("DEFRAG_REQUIREMENTS"),
        rank=config.expr("DEFRAG_RANK"),
        is_whole=config.expr("DEFRAG_WHOLE_MACHINE_EXPR"),
        cancel=config.expr("DEFRAG_CANCEL_REQUIREMENTS"),
        start=start if start and start.stored() is not False else None,
        speed=speed,
        reason=f"Defrag {config.text('FULL_HOSTNAME')}",
    )


def plan_look(policy: DefragPolicy, slots: Sequence[Ad], last_look: float, now: float) -> LookPlan:
    """`slots` are the partitionable ones. Of two with one rank, the first is drained first."""
    ours = [slot for slot in slots if slot.string("DrainReason") in ("", policy.reason)]
    draining = [slot for slot in ours if slot.boolean("Draining")]
    cancel = _one_a_machine(slot for slot in draining if _holds(policy.cancel, slot))
    whole = {_machine(slot) for slot in ours if _holds(policy.is_whole, slot)}
    if 0 <= policy.most_whole <= len(whole):
        return LookPlan((), cancel)
    if 0 <= policy.most_draining <= len(_one_a_machine(draining)):
        return LookPlan((), cancel)
    candidates = [
        slot
        for slot in slots
        if not (slot.boolean("Draining") or _machine(slot) in whole)
        and (policy.requirements is None or _holds(policy.requirements, slot))
    ]
    if rank := policy.rank:
        candidates.sort(key=lambda slot: -as_rank(evaluate(rank, Ad(), slot)))
    ranked, ration = _one_a_machine(candidates), _ration(policy, last_look, now)
    return LookPlan(ranked[:ration], cancel, ranked[ration:])


def drain_order(policy: DefragPolicy, slot: Ad) -> Drain:
    """The startd is to refuse if the drain would cost far more than the slot's ad says."""
    prefix = f"ExpectedMachine{'Graceful' if policy.speed == GRACEFUL else 'Quick'}Draining"
    latest = slot.integer(f"{prefix}Completion") + _NEGLIGIBLE_SECONDS
    most = int(slot.integer(f"{prefix}Badput") * _TOLERATED_GROWTH) + _NEGLIGIBLE_SECONDS
    check = parse(f"{prefix}Completion <= {latest} && {prefix}Badput <= {most}")
    return Drain(policy.speed, policy.reason, RESUME, check, policy.start)


def _ration(policy: DefragPolicy, last_look: float, now: float) -> int:
    """A look drains whole machines. The first of each hour, and of each day, makes up the rest."""
    per_look = int(policy.per_hour * policy.interval / _HOUR + _SLACK)
    rest_per_hour = policy.per_hour - per_look * _HOUR / policy.interval
    hourly = int(rest_per_hour + _SLACK)
    daily = int((rest_per_hour - hourly) * 24 + 0.5)
    extras = (hourly, _HOUR), (daily, _DAY)
    return per_look + sum(more for more, period in extras if now // period != last_look // period)


def _holds(expr: Expr | None, slot: Ad) -> bool:
    return expr is not None and is_true(evaluate(expr, slot))


def _machine(slot: Ad) -> str:
    return slot.string("Name").partition("@")[2]


def _one_a_machine(slots: Iterable[Ad]) -> list[Ad]:
    first: dict[str, Ad] = {}
    for slot in slots:
        first.setdefault(_machine(slot), slot)
    return list(first.values())
