"""What a pool's config means for an auction: its rules, and which slots are on offer."""

from collections.abc import Sequence

from minicondor.classad import Ad, Expr
from minicondor.config import Config
from minicondor.errors import UserError

from .census import Census
from .limits import Limits
from .matching import Candidate, Matcher
from .negotiation import Offer, Rules, holder_of


def matcher_for(config: Config) -> Matcher:
    return Matcher(config.expr("NEGOTIATOR_PRE_JOB_RANK"), config.expr("NEGOTIATOR_POST_JOB_RANK"))


def rules_for(config: Config, census: Census) -> Rules:
    requirements, rank = config.expr("PREEMPTION_REQUIREMENTS"), config.expr("PREEMPTION_RANK")
    return Rules(census.weight, requirements or False, rank or 0)


def limits_for(config: Config, census: Census) -> Limits:
    def maximum(name: str) -> float:
        group = name.partition(".")[0] if "." in name else ""
        knobs = f"{name}_LIMIT", f"CONCURRENCY_LIMIT_DEFAULT_{group}", "CONCURRENCY_LIMIT_DEFAULT"
        try:
            return config.number(
                next(knob for knob in knobs if config.get(knob) or knob is knobs[-1])
            )
        except UserError:  # A job can name any macro that ends in _LIMIT, whatever it holds.
            return 0

    return Limits(maximum, census.limits)


def offer_of(config: Config, slot: Candidate, claim_ids: Sequence[str]) -> Offer | None:
    holder = holder_of(slot.ad)
    if not claim_ids or (holder and not is_preemptible(config, slot.ad)):
        return None
    return Offer(slot, claim_ids, holder)


def may_be_preempted(config: Config, slot: Ad) -> bool:
    """Whether any job at all might take this claimed slot, now or later."""
    requirements = config.expr("PREEMPTION_REQUIREMENTS")
    by_priority = requirements is not None and requirements.stored() is not False
    by_rank = isinstance(slot.get("Rank"), Expr)
    return config.boolean("NEGOTIATOR_CONSIDER_PREEMPTION") and (by_priority or by_rank)


def is_preemptible(config: Config, slot: Ad) -> bool:
    early = config.boolean("NEGOTIATOR_CONSIDER_EARLY_PREEMPTION")
    return may_be_preempted(config, slot) and (early or slot.number("RetirementTimeRemaining") <= 0)
