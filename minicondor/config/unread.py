"""Warns of every line of a config that will do nothing.

There is no list of HTCondor's thousand knobs. A name has an effect if a daemon reads it or another
value refers to it. One that has none gets a warning of its own if its shape says that it would
change results. All the others share one warning, which comes last.
"""

import re
from collections.abc import Collection, Iterable, Iterator

from .host import PLATFORM
from .knobs import FAMILIES, KNOBS, PER_SLOT
from .macros import Definition
from .predefined import NOT_ACTED_ON, SHORTHANDS
from .roles import local_daemons
from .scopes import SUBSYSTEMS
from .spelling import nearest
from .values import Config, as_written

_FEATURES = {
    r"negotiator_(use_weighted_demand|use_slot_weights|strict_enforce_quota)": (
        "quotas always count slot weights, and a group that refuses surplus caps its subgroups"
    ),
    r"schedd_cron_.*": "the schedd runs no script",
    r"startd_detect_gpus": "no device is detected, but MINICONDOR_GPUS gives pretend ones",
    r"(slot_type_\d+_)?consumption_.*": "a dynamic slot's size follows MODIFY_REQUEST_EXPR_*",
    r".*_hook_.*|user_job_wrapper": "a job's executable is run as it is",
    r"docker(_.+)?": "containers are run by Apptainer alone",
    r".*default_container.*": "name an image with SINGULARITY_JOB and SINGULARITY_IMAGE_EXPR",
    r".*cgroup.*|.*cpu_affinity|starter_rlimit_as|startd_enforce_disk_limits": (
        "nothing holds a job to what it asked for"
    ),
    r"(enable|start|evict)_backfill|backfill_system|boinc_.*": "no backfill jobs are run",
    r"startd_noclaim_shutdown|daemon_shutdown(_fast)?|hibernate.*": "a node stays up",
    r"flock_.*": "a pool cannot reach another",
    r"dagman_.*": "DAGMan goes by the default",
    r"event_log_(use_xml|format_options)": "the event log is plain text",
    r"(immutable|protected|secure)_job_attrs": "mc_qedit can change those attributes",
}
"""Families of HTCondor's knobs that files set together, and what it means to do without them."""

_HOUSEKEEPING = (
    r"(sec|allow(?!_pslot|_transfer)|deny|hostallow|hostdeny|auth|ssl|gsi|kerberos|credd?|credmon"
    r"|trust|certificate|settable_attrs|queue_super|ccb|shared_port|network|private_network|tcp|udp"
    r"|statistics|preen|procd|master|condor_view)_.*"
    r"|(?!event_|.*_event_).*_(log|debug|lock|dir|host|file|port|email|args|timeslice)"
    r"|.*(lowport|highport|_ipv[46]|history.*|_log_on_open|_shared_port|_with_tcp|_query_workers)"
    r"|bin|sbin|lib|libexec|etc|run|log|lock|spool|execute|include|mail|sendmail|no_dns|use_procd"
    r"|master|collector|negotiator|schedd|shadow|startd|starter|bind_all_interfaces|runbenchmarks"
    r"|condor_(admin|ids|fsync)|collector_name|(default|email|soft_uid)_domain(_name)?"
    r"|create_core_files|logs_use_timestamp|want_udp_.*|(had|replication)_.*|dc_daemon_list"
    r"|(testingmode|uwcs|benchmarks|gridmanager|ganglia|gangliad|windows)_.*|job_router|defrag"
)
"""Logging, security, paths and networking, which cannot change what a pool on one machine does."""

_POLICY = (
    r"(negotiator|preemption|group|defrag|claim|dedicated|parallel|slot|num_slots?|reserved|job"
    r"|submit|system|start|want|count|must|remote_prio|max_(jobs|running|next))"
    r"(_.*)?|allow_(pslot|transfer).*|.*_(for|per)_owner|starter_job_environment"
)
"""The shapes of the other knobs that bear on which jobs run, where, when, or with what."""
_TUNING = (
    r".*_(timeout|threads|inform_startd|max_time_.*|cach.*|prefetch.*|renice_increment|stable)"
)
"""Among those, the ones that are about a daemon's own speed."""

_OF_A_JOB = (
    r"scratch_dir|slot|job_(ad|iwd|pids)|machine_ad|procno|nprocs|remote_spool_dir|chirp_config|bin"
    r"|ancestor_.*|assigned.*|(private_)?inherit|wrapper_error_file"
)
"""The variables that a starter gives a job, such as _CONDOR_SCRATCH_DIR. They are no settings."""

_OTHER_DAEMONS = (
    "shadow",
    "starter",
    "shared_port",
    "gridmanager",
    "job_router",
    "credd",
    "leasemanager",
)
_MOST_LISTED = 6
_MOST_UNKNOWN = 25


def unread_warnings(
    table: dict[str, Definition],
    consulted: Collection[str],
    config: Config,
    templates: Iterable[str],
) -> Iterator[str]:
    """Warn of the settings in `table` that have no effect.

    `consulted` are the names that conditions and includes have read. `templates` are the `use`
    lines that have no effect.
    """
    mentioned = _mentioned(table, consulted)
    inert = set(map(str.lower, NOT_ACTED_ON))
    features: dict[str, list[Definition]] = {}
    unknown: list[str] = []
    housekeeping = list(templates)
    for whole, found in table.items():
        prefix, key = _scope_and_knob(whole)
        if not _is_users(found, key) or ("." in whole and whole in mentioned):
            continue
        gives_local_name = key.endswith("_args") and "-local-name" in found.raw
        is_read = gives_local_name or _is_read(key, mentioned)
        if is_read and (_is_daemon(prefix, config) or key.endswith("_limit")):
            continue
        shape = next((shape for shape in _FEATURES if re.fullmatch(shape, key)), None)
        is_used, is_of_template = key in mentioned, ", use " in found.place.source
        if not _is_daemon(prefix, config) and (is_read or is_used) and prefix not in _OTHER_DAEMONS:
            features.setdefault(f"the pool has no daemon or node named {prefix}", []).append(found)
        elif found.raw and shape and (not is_used or "_" in key):
            features.setdefault(_FEATURES[shape], []).append(found)
        elif not found.raw or (is_used and key not in inert):
            continue
        elif re.fullmatch(_HOUSEKEEPING, key) or is_of_template:
            if not (is_used or is_of_template):
                housekeeping.append(as_written(found.name))
        elif not is_read and ((advice := _advice(key)) or _is_policy(key)):
            yield _ignored(found) + advice
        else:
            unknown.append(as_written(found.name))
    for instead, (first, *others) in features.items():
        more = f", or on {len(others)} more like it" if others else ""
        yield f"{_ignored(first)}{more}: {instead}"
    if unknown or housekeeping:
        yield _the_rest(list(dict.fromkeys(unknown)), list(dict.fromkeys(housekeeping)))


def _scope_and_knob(name: str) -> tuple[str, str]:
    """The dots in `group_quota_physics.cms` belong to the group's name."""
    if subgroup := re.fullmatch(r"(?:(\w+)\.)??(group_.*)", name):
        return subgroup[1] or "", subgroup[2]
    prefix, _, key = name.rpartition(".")
    return prefix, key


def _mentioned(table: dict[str, Definition], consulted: Collection[str]) -> set[str]:
    """The names that some value, or minicondor itself, may refer to."""
    raws = " ".join(raw for _, raw, _ in table.values()).lower()
    mentioned = {*re.findall(r"\w+", raws), *re.findall(r"[\w.]+", raws), *consulted}
    # `$(MEMORY_$(SIZE))` may be any name that starts so.
    stems = tuple(re.findall(r"\$\((\w+)\$", raws))
    mentioned.update(key for key in table if key.startswith(stems))
    mentioned.update(
        map(str.lower, (*SHORTHANDS, *PLATFORM, "ARCH", "OPSYS", "DedicatedScheduler"))
    )
    return mentioned


def _the_rest(unknown: list[str], housekeeping: list[str]) -> str:
    """The last warning. Unknown names come first, since only their writer can judge them."""
    names = [*unknown[:_MOST_UNKNOWN], *housekeeping[: max(_MOST_LISTED - len(unknown), 0)]]
    rest = len(unknown) + len(housekeeping) - len(names)
    mostly = ", mostly" if len(unknown) > _MOST_UNKNOWN else ""
    more = f" and {rest} more{mostly} for logging, security, paths and the like" if rest else ""
    return f"unlikely to change results: minicondor does not act on {', '.join(names)}{more}"


def _is_policy(key: str) -> bool:
    return bool(re.fullmatch(_POLICY, key)) and not re.fullmatch(_TUNING, key)


def _is_users(found: Definition, key: str) -> bool:
    source, line = found.place
    if not line and source.upper().startswith("_CONDOR_"):
        return not re.fullmatch(_OF_A_JOB, key)
    return bool(line or source == "--set") and ", use ROLE:" not in source


def _is_read(key: str, mentioned: set[str]) -> bool:
    if key in KNOBS or any(re.fullmatch(family.pattern, key) for family in FAMILIES):
        return True
    match = re.fullmatch(r"slot(?:_type_)?\d+_(.+)", key)
    return match is not None and (match[1].upper() in PER_SLOT or match[1] in mentioned)


def _is_daemon(prefix: str, config: Config) -> bool:
    if re.fullmatch(r"machine\d+", prefix) or prefix in local_daemons(config):
        return True
    match = re.fullmatch(r"node([1-9][0-9]{0,8})", prefix)
    nodes = config.integer("MINICONDOR_NODES")
    return int(match[1]) <= nodes if match else prefix in ("", *SUBSYSTEMS)


def _ignored(found: Definition) -> str:
    return f"{found.place}: minicondor does not act on {as_written(found.name)}"


def _advice(key: str) -> str:
    if key == "parallelschedulinggroup":
        return ": list it in STARTD_ATTRS"
    meant = _meant(key)
    return f". Did you mean {meant}?" if meant else ""


def _meant(key: str) -> str | None:
    number = "".join(re.findall(r"\d+", key)[:1]) or "1"
    numbered = ("NUM_SLOTS_TYPE_{}", "SLOT_TYPE_{}", "SLOT_TYPE_{}_PARTITIONABLE")
    names = [*(knob.name for knob in KNOBS.values()), *(form.format(number) for form in numbered)]
    return nearest(key, [*names, "DedicatedScheduler"])
