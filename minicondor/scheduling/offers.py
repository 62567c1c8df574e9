"""What the slots' ads tell a negotiator: which are on offer, and who uses how much."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from minicondor.classad import Ad, Expr
from minicondor.config import Config
from minicondor.errors import UserError

from .limits import Limits
from .matching import Candidate, Matcher
from .negotiation import Offer, Rules, holder_of, weight_of


def matcher_for(config: Config) -> Matcher:
    return Matcher(config.expr("NEGOTIATOR_PRE_JOB_RANK"), config.expr("NEGOTIATOR_POST_JOB_RANK"))


def rules_for(config: Config, slots: Iterable[Ad]) -> Rules:
    requirements, rank = config.expr("PREEMPTION_REQUIREMENTS"), config.expr("PREEMPTION_RANK")
    return Rules(sum(map(weight_of, slots)), requirements or False, rank or 0)


def limits_for(config: Config, slots: Iterable[Ad]) -> Limits:
    def maximum(name: str) -> float:
        group = name.partition(".")[0] if "." in name else ""
        knobs = f"{name}_LIMIT", f"CONCURRENCY_LIMIT_DEFAULT_{group}", "CONCURRENCY_LIMIT_DEFAULT"
        try:
            return config.number(
                next(knob for knob in knobs if config.get(knob) or knob is knobs[-1])
            )
        except UserError:  # A job can name any macro that ends in _LIMIT, whatever it holds.
            return 0

    limits = Limits(maximum)
    for slot in slots:
        for name in "ConcurrencyLimits", "PreemptingConcurrencyLimits":
            limits.charge(slot.string(name))
    return limits


def usage(slots: Iterable[Ad]) -> dict[str, tuple[int, float]]:
    """Each submitter's slots, counted and weighed. One being preempted counts for its next user."""
    held: defaultdict[str, list[float]] = defaultdict(list)
    for slot in slots:
        if holder := slot.string("PreemptingAccountingGroup") or holder_of(slot):
            held[holder].append(weight_of(slot))
    return {holder: (len(weights), sum(weights)) for holder, weights in held.items()}


def offer_of(config: Config, slot: Candidate, claim_ids: Sequence[str]) -> Offer | None:
    holder = holder_of(slot.ad)
    if not claim_ids or (holder and not is_preemptible(config, slot.ad)):
        return None
    return Offer(slot, claim_ids, holder)


def is_preemptible(config: Config, slot: Ad) -> bool:
    """Whether any job at all might take this claimed slot now."""
    requirements = config.expr("PREEMPTION_REQUIREMENTS")
    by_priority = requirements is not None and requirements.stored() is not False
    return (
        config.boolean("NEGOTIATOR_CONSIDER_PREEMPTION")
        and (by_priority or isinstance(slot.get("Rank"), Expr))
        and (
            slot.number("RetirementTimeRemaining") <= 0
            or config.boolean("NEGOTIATOR_CONSIDER_EARLY_PREEMPTION")
        )
    )
