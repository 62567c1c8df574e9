"""The knobs that scheduling goes by, as typed values.

Each is read in the scope of the daemon that acts on it, whoever asks. So `NEGOTIATOR.DB_LIMIT`
means the same to `mc_why` as to the negotiator.
"""

import posixpath
from typing import NamedTuple

from minicondor.classad import Ad, Expr, Stored, evaluate, is_true
from minicondor.config import Config
from minicondor.config.schedd_name import schedd_name
from minicondor.config.values import remembered
from minicondor.errors import UserError

from .fair_share import Account
from .groups import Groups

DEDICATED_PREFIX = "DedicatedScheduler@"
"""With a schedd's name after it, the submitter that claims slots for that schedd's gangs."""


class NegotiatorPolicy(NamedTuple):
    interval: float
    min_interval: float
    cycle_delay: float
    match_timeout: float
    schedd_timeout: float
    fills_pool: bool
    claims_leftovers: bool
    is_depth_first: bool
    joins_slots: bool
    slot_constraint: Expr | None
    pool_size_constraint: Expr | None
    slot_weight: Stored
    groups: Groups
    oversubscribes: bool
    allocation_rounds: int
    round_robin_rate: float
    group_order: Expr | None
    pre_job_rank: Expr | None
    post_job_rank: Expr | None
    considers_preemption: bool
    considers_early_preemption: bool
    needs_better_priority: bool
    preemption_requirements: Stored
    preemption_rank: Stored
    half_life: float
    default_factor: float
    nice_user_factor: float
    config: Config
    """For the knobs whose names a job chooses: those of concurrency limits."""

    def earliest_cycle(self, began: float, ended: float) -> float:
        """When a cycle may start, given the times of the one before."""
        return max(began + self.min_interval, ended + self.cycle_delay)

    def factor(self, submitter: str, account: Account) -> float:
        usual = self.nice_user_factor if submitter.startswith("nice-user.") else self.default_factor
        return account.factor or self.groups.of(submitter).factor or usual

    def sees(self, slot: Ad) -> bool:
        return not self.slot_constraint or is_true(evaluate(self.slot_constraint, slot))

    def counts_in_size(self, slot: Ad) -> bool:
        return not self.pool_size_constraint or is_true(evaluate(self.pool_size_constraint, slot))

    def priority(self, submitter: str, account: Account, now: float) -> float:
        """The effective user priority. Lower is better."""
        return account.priority_at(now, self.half_life) * self.factor(submitter, account)

    def limit_knob(self, name: str) -> str:
        """The knob that sets a concurrency limit."""
        group = name.partition(".")[0] if "." in name else ""
        for knob in f"{name}_LIMIT", f"CONCURRENCY_LIMIT_DEFAULT_{group}":
            if self.config.get(knob):
                return knob.upper()
        return "CONCURRENCY_LIMIT_DEFAULT"

    def limit(self, name: str) -> float:
        try:
            return self.config.number(self.limit_knob(name))
        except UserError:  # A job can name any macro that ends in _LIMIT, whatever it holds.
            return 0


class ScheddPolicy(NamedTuple):
    name: str
    dedicated_scheduler: str
    uid_domain: str
    interval: float
    min_interval: float
    reschedule_gap: float
    repeats_reschedule: bool
    reschedules_on_freed_slot: bool
    max_jobs_running: int
    max_jobs_per_submission: int
    max_jobs_per_owner: int
    follows_queue: bool
    reuses_limited_claims: bool
    start_delay: float
    gang_start_delay: float
    starts_in_burst: int
    burst_delay: float
    pool_log: str
    """The path of the EVENT_LOG, if there is one."""
    unused_claim_timeout: float
    unused_claim_knob: str
    """The knob that sets it."""
    keeps_gathered_claims: bool
    asks_at_every_pass: bool
    goes_by_collector: bool
    pass_delay: float
    exit_delay: float
    shutdown_delay: float
    use_fifo: bool
    first_proc_only: bool
    machine_attrs: tuple[str, ...]
    machine_attrs_kept: int
    epoch_history: str
    config: Config
    """For the knobs whose names the site chooses: transforms and submit requirements."""

    def named(self, name: str) -> "ScheddPolicy":
        return self._replace(name=name, dedicated_scheduler=DEDICATED_PREFIX + name)


@remembered
def negotiator_policy(config: Config) -> NegotiatorPolicy:
    config = config.scoped("NEGOTIATOR")
    requirements = config.expr("PREEMPTION_REQUIREMENTS")
    return NegotiatorPolicy(
        interval=config.number("NEGOTIATOR_INTERVAL"),
        min_interval=config.number("NEGOTIATOR_MIN_INTERVAL"),
        cycle_delay=config.number("NEGOTIATOR_CYCLE_DELAY"),
        match_timeout=config.number("MATCH_TIMEOUT"),
        schedd_timeout=config.number("NEGOTIATOR_TIMEOUT"),
        fills_pool=config.boolean("NEGOTIATOR_FILLS_POOL"),
        claims_leftovers=config.scoped("SCHEDD").boolean("CLAIM_PARTITIONABLE_LEFTOVERS"),
        is_depth_first=config.boolean("NEGOTIATOR_DEPTH_FIRST"),
        joins_slots=config.boolean("ALLOW_PSLOT_PREEMPTION"),
        slot_constraint=config.expr("NEGOTIATOR_SLOT_CONSTRAINT"),
        pool_size_constraint=config.expr("NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT")
        or config.expr("GROUP_DYNAMIC_MACH_CONSTRAINT"),
        slot_weight=config.expr("SLOT_WEIGHT") or 1,
        groups=Groups(config),
        oversubscribes=config.boolean("NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION"),
        allocation_rounds=config.integer("GROUP_QUOTA_MAX_ALLOCATION_ROUNDS"),
        round_robin_rate=config.number("GROUP_QUOTA_ROUND_ROBIN_RATE"),
        group_order=config.expr("GROUP_SORT_EXPR"),
        pre_job_rank=config.expr("NEGOTIATOR_PRE_JOB_RANK"),
        post_job_rank=config.expr("NEGOTIATOR_POST_JOB_RANK"),
        considers_preemption=config.boolean("NEGOTIATOR_CONSIDER_PREEMPTION"),
        considers_early_preemption=config.boolean("NEGOTIATOR_CONSIDER_EARLY_PREEMPTION"),
        needs_better_priority=config.boolean("PREEMPTION_NEEDS_BETTER_PRIORITY"),
        preemption_requirements=requirements.stored() if requirements else False,
        preemption_rank=config.expr("PREEMPTION_RANK") or 0,
        half_life=config.number("PRIORITY_HALFLIFE"),
        default_factor=config.number("DEFAULT_PRIO_FACTOR"),
        nice_user_factor=config.number("NICE_USER_PRIO_FACTOR"),
        config=config,
    )


@remembered
def schedd_policy(config: Config) -> ScheddPolicy:
    config = config.scoped("SCHEDD")
    name, spare = schedd_name(config), "DEDICATED_SCHEDULER_SPARE_CLAIM_TIMEOUT"
    keeps_gathered = config.is_set(spare) and not config.is_set("UNUSED_CLAIM_TIMEOUT")
    unused_claim_knob = spare if keeps_gathered else "UNUSED_CLAIM_TIMEOUT"
    return ScheddPolicy(
        name=name,
        dedicated_scheduler=DEDICATED_PREFIX + name,
        uid_domain=config.text("UID_DOMAIN"),
        interval=config.number("SCHEDD_INTERVAL"),
        min_interval=config.number("SCHEDD_MIN_INTERVAL"),
        reschedule_gap=config.number("SCHEDD_MIN_RESCHEDULE_GAP"),
        repeats_reschedule=config.boolean("SCHEDD_REPEATS_RESCHEDULE"),
        reschedules_on_freed_slot=config.boolean("SCHEDD_RESCHEDULE_ON_FREED_SLOT"),
        max_jobs_running=config.integer("MAX_JOBS_RUNNING"),
        max_jobs_per_submission=config.integer("MAX_JOBS_PER_SUBMISSION"),
        max_jobs_per_owner=config.integer("MAX_JOBS_PER_OWNER"),
        follows_queue=config.boolean("SCHEDD_ADS_FOLLOW_QUEUE"),
        reuses_limited_claims=config.boolean("SCHEDD_REUSE_CLAIMS_WITH_LIMITS"),
        start_delay=config.number("SHADOW_START_DELAY"),
        gang_start_delay=config.number("PARALLEL_START_DELAY"),
        starts_in_burst=config.integer("JOB_START_COUNT"),
        burst_delay=config.number("JOB_START_DELAY"),
        pool_log=config.text("EVENT_LOG")
        and posixpath.join(config.text("LOG"), config.text("EVENT_LOG")),
        unused_claim_timeout=config.number(unused_claim_knob),
        unused_claim_knob=unused_claim_knob,
        keeps_gathered_claims=keeps_gathered,
        asks_at_every_pass=config.boolean("DEDICATED_SCHEDULER_ASKS_AT_EVERY_PASS"),
        goes_by_collector=config.boolean("DEDICATED_SCHEDULER_GOES_BY_COLLECTOR"),
        pass_delay=config.number("DEDICATED_SCHEDULER_PASS_DELAY"),
        exit_delay=config.number("DEDICATED_SCHEDULER_EXIT_DELAY"),
        shutdown_delay=config.number("PARALLEL_SHUTDOWN_DELAY"),
        use_fifo=config.boolean("DEDICATED_SCHEDULER_USE_FIFO"),
        first_proc_only=config.boolean("DEDICATED_SCHEDULER_FIRST_PROC_ONLY"),
        machine_attrs=tuple(config.names("SYSTEM_JOB_MACHINE_ATTRS")),
        machine_attrs_kept=config.integer("SYSTEM_JOB_MACHINE_ATTRS_HISTORY_LENGTH"),
        epoch_history=config.text("JOB_EPOCH_HISTORY"),
        config=config,
    )
