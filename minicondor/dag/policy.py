"""DAGMan's knobs and a DAG's options together, as typed values."""

from typing import NamedTuple

from minicondor.config import Config

from .options import DagOptions


class Limits(NamedTuple):
    """0 is no limit. The DAGMan job's ad shows these, and mc_qedit can change them there."""

    jobs: int
    idle: int
    pre: int
    post: int
    hold: int


LIMIT_ATTRIBUTES = tuple(
    f"DAGMan_Max{name}" for name in ("Jobs", "Idle", "PreScripts", "PostScripts", "HoldScripts")
)


class DagPolicy(NamedTuple):
    limits: Limits
    scan_interval: float
    update_interval: float
    submits_per_cycle: int
    submit_delay: float
    submit_attempts: int
    priority: int
    is_depth_first: bool
    retries_first: bool
    always_runs_post: bool
    most_holds: int
    hold_claim_time: int
    appends_vars: bool
    one_job_a_node: bool
    suppresses_logs: bool
    suppresses_notification: bool
    auto_rescue: bool
    most_rescues: int
    resets_retries: bool
    node_log: str


def dag_policy(config: Config, options: DagOptions) -> DagPolicy:
    def number(given: int | None, knob: str) -> int:
        return config.integer(f"DAGMAN_{knob}") if given is None else given

    def switch(given: int | None, knob: str) -> bool:
        return config.boolean(f"DAGMAN_{knob}") if given is None else bool(given)

    return DagPolicy(
        limits=Limits(
            number(options.max_jobs, "MAX_JOBS_SUBMITTED"),
            number(options.max_idle, "MAX_JOBS_IDLE"),
            number(options.max_pre, "MAX_PRE_SCRIPTS"),
            number(options.max_post, "MAX_POST_SCRIPTS"),
            number(options.max_hold, "MAX_HOLD_SCRIPTS"),
        ),
        scan_interval=config.number("DAGMAN_USER_LOG_SCAN_INTERVAL"),
        update_interval=config.number("DAGMAN_QUEUE_UPDATE_INTERVAL"),
        submits_per_cycle=config.integer("DAGMAN_MAX_SUBMITS_PER_INTERVAL"),
        submit_delay=config.number("DAGMAN_SUBMIT_DELAY"),
        submit_attempts=config.integer("DAGMAN_MAX_SUBMIT_ATTEMPTS"),
        priority=number(options.priority, "DEFAULT_PRIORITY"),
        is_depth_first=config.boolean("DAGMAN_SUBMIT_DEPTH_FIRST"),
        retries_first=config.boolean("DAGMAN_RETRY_NODE_FIRST"),
        always_runs_post=switch(options.always_run_post, "ALWAYS_RUN_POST"),
        most_holds=config.integer("DAGMAN_MAX_JOB_HOLDS"),
        hold_claim_time=config.integer("DAGMAN_HOLD_CLAIM_TIME"),
        appends_vars=config.boolean("DAGMAN_DEFAULT_APPEND_VARS"),
        one_job_a_node=config.boolean("DAGMAN_PROHIBIT_MULTI_JOBS"),
        suppresses_logs=config.boolean("DAGMAN_SUPPRESS_JOB_LOGS"),
        suppresses_notification=switch(options.suppress_notification, "SUPPRESS_NOTIFICATION"),
        auto_rescue=switch(options.auto_rescue, "AUTO_RESCUE"),
        most_rescues=config.integer("DAGMAN_MAX_RESCUE_NUM"),
        resets_retries=config.boolean("DAGMAN_RESET_RETRIES_UPON_RESCUE"),
        node_log=config.text("DAGMAN_DEFAULT_NODE_LOG"),
    )
