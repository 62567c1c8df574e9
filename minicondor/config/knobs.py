"""Every knob that minicondor acts on: its name, type, default and meaning.

Defaults are those of HTCondor 23.9, so the `htcondor-23` profile changes none that HTCondor has.
"""

from enum import Enum
from typing import NamedTuple


class Kind(Enum):
    """Each value completes "it must be ..."."""

    TEXT = "text"
    NAMES = "a list"
    BOOLEAN = "true or false"
    INTEGER = "a whole number"
    NUMBER = "a number"
    EXPR = "a ClassAd expression"
    POLICY = "a ClassAd expression that is not empty"


class Knob(NamedTuple):
    name: str
    kind: Kind
    default: str
    doc: str
    least: float = 0
    most: float = 2**31 - 1
    hidden: bool = False
    """HTCondor keeps this default in its code, where `$(NAME)` and `if defined` cannot see it."""
    ours: bool = False
    """HTCondor does not have this knob."""


class Family(NamedTuple):
    """Knobs whose names hold a number or a name of the user's choice."""

    form: str
    pattern: str
    doc: str


TEXT, NAMES, BOOLEAN, INTEGER, NUMBER, EXPR, POLICY = Kind
TICK = 0.001
"""The shortest period of a timer that repeats."""

# fmt: off
_POOL = (
    Knob("DAEMON_LIST", NAMES, "MASTER",
         "The daemons to run. A pool starts out with all five, as a personal HTCondor does."),
    Knob("MINICONDOR_NODES", INTEGER, "0",
         "Startds to run, named node1 and up. With 0, one is named after the host.", most=100_000),
    Knob("MINICONDOR_MACHINE", TEXT, "",
         "Set for a scenario's node that has files: the prefix under which their knobs are kept."),
    Knob("MINICONDOR_SITE", TEXT, "", "Set by --slots: a digest of the machines that it copied."),
    Knob("NETWORK_HOSTNAME", TEXT, "",
         "The host's name, in place of the detected one. Set for one node, that node's name."),
    Knob("UID_DOMAIN", TEXT, "$(FULL_HOSTNAME)", "The domain in users' names."),
    Knob("FILESYSTEM_DOMAIN", TEXT, "$(FULL_HOSTNAME)",
         "Machines that agree on this share their files."),
    Knob("LOCAL_CONFIG_FILE", TEXT, "", "More config files to read."),
    Knob("LOCAL_CONFIG_DIR", NAMES, "", "Folders of config files to read, in order of name."),
    Knob("LOCAL_CONFIG_DIR_EXCLUDE_REGEXP", TEXT,
         r"^((\..*)|(.*\.pl)|(.*\.py)|(.*\.sh)|(.*~)|(#.*)|(.*\.rpmsave)|(.*\.rpmnew)"
         r"|(.*\.dpkg-old)|(.*\.dpkg-dist)|(.*\.cfsaved))$",
         "Files to pass over in those folders."),
    Knob("REQUIRE_LOCAL_CONFIG_FILE", BOOLEAN, "true",
         "Whether a missing LOCAL_CONFIG_FILE is an error."),
)
_MANAGER = (
    Knob("CLASSAD_LIFETIME", NUMBER, "900",
         "Seconds that the collector keeps an ad that is not refreshed.", TICK, hidden=True),
    Knob("NEGOTIATOR_INTERVAL", NUMBER, "60", "Seconds between negotiation cycles.", TICK),
    Knob("NEGOTIATOR_CYCLE_DELAY", NUMBER, "20",
         "Least seconds from the end of one cycle to the start of the next.", hidden=True),
    Knob("NEGOTIATOR_MIN_INTERVAL", NUMBER, "5", "Least seconds between the starts of cycles."),
    Knob("NEGOTIATOR_FILLS_POOL", BOOLEAN, "false",
         "A cycle also deals what HTCondor leaves for the next: fractions of a share, and the "
         "leftovers of partitionable slots, which then count against quotas and ceilings.",
         ours=True),
    Knob("NEGOTIATOR_DEPTH_FIRST", BOOLEAN, "false",
         "Fill one partitionable slot with a submitter's jobs before matching the next."),
    Knob("NEGOTIATOR_SLOT_CONSTRAINT", EXPR, "", "The slots that the negotiator sees."),
    Knob("NEGOTIATOR_SLOT_POOLSIZE_CONSTRAINT", EXPR, "",
         "Those of them that count in the pool's size, which shares and quotas divide."),
    Knob("GROUP_DYNAMIC_MACH_CONSTRAINT", EXPR, "", "An older name for that."),
    Knob("ALLOW_PSLOT_PREEMPTION", BOOLEAN, "false",
         "A job may evict several dynamic slots, and have what they held."),
    Knob("GROUP_NAMES", NAMES, "", "The accounting groups. A subgroup's name is `parent.child`."),
    Knob("GROUP_ACCEPT_SURPLUS", BOOLEAN, "false", "Whether groups may use others' unused quota."),
    Knob("GROUP_AUTOREGROUP", BOOLEAN, "false",
         "Whether groups' jobs also compete with those of no group."),
    Knob("GROUP_SORT_EXPR", EXPR,
         'ifThenElse(AccountingGroup=?="<none>",3.4e+38,'
         "ifThenElse(GroupQuota>0,GroupResourcesInUse/GroupQuota,3.3e+38))",
         "Groups negotiate in the order of this, the lowest first."),
    Knob("GROUP_QUOTA_MAX_ALLOCATION_ROUNDS", INTEGER, "3",
         "How often a cycle allocates again what groups could not use.", 1),
    Knob("GROUP_QUOTA_ROUND_ROBIN_RATE", NUMBER, "1.0e100",
         "The weight of slots that a group takes before the next has its turn.", 1, 1e308),
    Knob("NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION", BOOLEAN, "true",
         "Whether static quotas stand as written when they add up to more than their parent's."),
    Knob("NEGOTIATOR_UPDATE_INTERVAL", NUMBER, "300",
         "Seconds between the negotiator's updates to the collector.", TICK),
    Knob("NEGOTIATOR_PRE_JOB_RANK", EXPR,
         "(10000000 * My.Rank) + (1000000 * (RemoteOwner =?= UNDEFINED)) - (100000 * Cpus)"
         " - Memory",
         "Orders matching slots, ahead of the job's rank."),
    Knob("NEGOTIATOR_POST_JOB_RANK", EXPR,
         "(RemoteOwner =?= UNDEFINED) * (ifthenElse(isUndefined(KFlops), 1000, Kflops) - SlotID"
         " - 1.0e10*(Offline=?=True))",
         "Orders the slots that the job ranks alike."),
    Knob("PRIORITY_HALFLIFE", NUMBER, "86400",
         "Seconds in which past usage comes to count for half.", TICK),
    Knob("DEFAULT_PRIO_FACTOR", NUMBER, "1000",
         "What a user's priority is multiplied by.", TICK, 1e30),
    Knob("NICE_USER_PRIO_FACTOR", NUMBER, "1e10", "The same, for nice_user jobs.", TICK, 1e30),
    Knob("NEGOTIATOR_CONSIDER_PREEMPTION", BOOLEAN, "true", "Whether claimed slots are matched."),
    Knob("NEGOTIATOR_CONSIDER_EARLY_PREEMPTION", BOOLEAN, "false",
         "Whether they are while their jobs have retirement time left."),
    Knob("PREEMPTION_REQUIREMENTS", EXPR, "False",
         "Whether a job may take a slot that another submitter has claimed."),
    Knob("PREEMPTION_NEEDS_BETTER_PRIORITY", BOOLEAN, "false",
         "The job's submitter must also have the better priority. Without that and without a "
         "wait between cycles, two users could evict each other for ever.",
         ours=True),
    Knob("PREEMPTION_RANK", EXPR,
         "(RemoteUserPrio * 1000000)"
         " - ifThenElse(isUndefined(TotalJobRuntime), 0, TotalJobRuntime)",
         "Orders the claimed slots that a job may take."),
    Knob("CONCURRENCY_LIMIT_DEFAULT", NUMBER, "2308032",
         "The limit for a name that has no NAME_LIMIT."),
)
_SCHEDD = (
    Knob("SCHEDD_NAME", TEXT, "",
         "The schedd's name, in place of the host's. One with no `@` gets `@HOST` added, "
         "except with --slots."),
    Knob("MINICONDOR_SCHEDD", TEXT, "", "Set if SCHEDD_NAME is: the schedd's whole name."),
    Knob("SCHEDD_INTERVAL", NUMBER, "300",
         "Seconds between the schedd's counts of its jobs.", TICK, hidden=True),
    Knob("SCHEDD_MIN_INTERVAL", NUMBER, "5", "Least seconds between those counts."),
    Knob("SCHEDD_RESCHEDULE_ON_FREED_SLOT", BOOLEAN, "false",
         "Ask for a cycle when a slot is given back. "
         "A new gang also takes idle claims without waiting for a count.",
         ours=True),
    Knob("SCHEDD_ADS_FOLLOW_QUEUE", BOOLEAN, "false",
         "Update the submitters' ads between counts, and ask for a cycle whenever a job goes idle.",
         ours=True),
    Knob("SCHEDD_REUSE_CLAIMS_WITH_LIMITS", BOOLEAN, "false",
         "A job with concurrency limits can reuse a claim that was made for the same limits.",
         ours=True),
    Knob("CLAIM_PARTITIONABLE_LEFTOVERS", BOOLEAN, "true",
         "Whether the rest of a matched partitionable slot goes to the same submitter's jobs."),
    Knob("SHADOW_START_DELAY", NUMBER, "0.2",
         "Seconds that it takes to start a job on a claim, which HTCondor spends on processes.",
         ours=True),
    Knob("PARALLEL_START_DELAY", NUMBER, "1", "Seconds more that it takes for a gang.", ours=True),
    Knob("SCHEDD_REPEATS_RESCHEDULE", BOOLEAN, "true",
         "Once it has asked for a cycle, it asks at every count until it is negotiated with.",
         ours=True),
    Knob("SCHEDD_MIN_RESCHEDULE_GAP", NUMBER, "0",
         "A request for a cycle within this many seconds of the last is dropped.",
         ours=True),
    Knob("START_LOCAL_UNIVERSE", EXPR, "TotalLocalJobsRunning < 200",
         "Whether the schedd starts a local-universe job, which is the TARGET."),
    Knob("START_SCHEDULER_UNIVERSE", EXPR, "TotalSchedulerJobsRunning < 500",
         "The same for the scheduler universe."),
    Knob("MAX_RUNNING_SCHEDULER_JOBS_PER_OWNER", INTEGER, "200",
         "The most scheduler-universe jobs, such as DAGs, that one user runs; -1 for no limit.",
         -1),
    Knob("PERIODIC_EXPR_INTERVAL", NUMBER, "60",
         "Seconds between checks of jobs' periodic_* policy; 0 for never."),
    Knob("SYSTEM_PERIODIC_HOLD", EXPR, "", "periodic_hold for every job."),
    Knob("SYSTEM_PERIODIC_HOLD_REASON", EXPR, "", "Its HoldReason."),
    Knob("SYSTEM_PERIODIC_HOLD_SUBCODE", EXPR, "", "Its HoldReasonSubCode."),
    Knob("SYSTEM_PERIODIC_RELEASE", EXPR, "", "periodic_release for every job."),
    Knob("SYSTEM_PERIODIC_REMOVE", EXPR, "", "periodic_remove for every job."),
    Knob("SYSTEM_PERIODIC_REMOVE_REASON", EXPR, "", "Its RemoveReason."),
    Knob("SYSTEM_PERIODIC_VACATE", EXPR, "", "periodic_vacate for every job."),
    Knob("MAX_JOBS_RUNNING", INTEGER, "MIN({$(DETECTED_MEMORY), 10000})",
         "Most jobs that run at once."),
    Knob("JOB_START_COUNT", INTEGER, "1", "How many jobs start on new claims in one burst.", 1),
    Knob("JOB_START_DELAY", NUMBER, "0", "Seconds between those bursts."),
    Knob("EVENT_LOG", TEXT, "", "A file that gets every job's events."),
    Knob("EVENT_LOG_JOB_AD_INFORMATION_ATTRS", NAMES, "",
         "Job attributes to give there in an event 028, after each other event."),
    Knob("MAX_JOBS_PER_SUBMISSION", INTEGER, "20000", "Most jobs in one submission."),
    Knob("MAX_JOBS_PER_OWNER", INTEGER, "100000", "Most jobs of one user in the queue."),
    Knob("SYSTEM_JOB_MACHINE_ATTRS", NAMES, "Cpus,SlotWeight", "job_machine_attrs for every job."),
    Knob("SYSTEM_JOB_MACHINE_ATTRS_HISTORY_LENGTH", INTEGER, "1",
         "The least job_machine_attrs_history_length."),
    Knob("JOB_EPOCH_HISTORY", TEXT, "",
         "A file that gets a job's ad at the end of each run, for `mc_history -epochs`."),
    Knob("JOB_TRANSFORM_NAMES", NAMES, "", "The transforms that each job goes through, in order."),
    Knob("SUBMIT_REQUIREMENT_NAMES", NAMES, "", "The requirements that each job must then meet."),
    Knob("UNUSED_CLAIM_TIMEOUT", NUMBER, "600",
         "Seconds that the dedicated scheduler keeps a claim that runs nothing; 0 for ever."),
    Knob("DEDICATED_SCHEDULER_SPARE_CLAIM_TIMEOUT", NUMBER, "0",
         "If set, and UNUSED_CLAIM_TIMEOUT is not, it takes that knob's place, but only for "
         "claims that no waiting gang has gathered.",
         ours=True),
    Knob("DEDICATED_SCHEDULER_ASKS_AT_EVERY_PASS", BOOLEAN, "true",
         "A gang that lacks slots brings a count, and so another pass and a request for a cycle. "
         "Otherwise a cycle is asked for only when the requests change.",
         ours=True),
    Knob("DEDICATED_SCHEDULER_GOES_BY_COLLECTOR", BOOLEAN, "true",
         "A pass knows a partitionable slot only as the collector shows it. So a gang asks for no "
         "core that another job has, and uses a new dynamic slot only at a later pass.",
         ours=True),
    Knob("DEDICATED_SCHEDULER_USE_FIFO", BOOLEAN, "true",
         "Whether a gang that must wait holds up those behind it."),
    Knob("DEDICATED_SCHEDULER_PASS_DELAY", NUMBER, "0",
         "Seconds from a count or a claim to the dedicated scheduler's next pass.",
         ours=True),
    Knob("DEDICATED_SCHEDULER_EXIT_DELAY", NUMBER, "2",
         "Seconds from a gang's exit to the next pass.",
         ours=True),
    Knob("PARALLEL_SHUTDOWN_DELAY", NUMBER, "0.25",
         "Seconds that a gang's other nodes get to end by themselves after node 0 has.",
         ours=True),
    Knob("DEDICATED_SCHEDULER_FIRST_PROC_ONLY", BOOLEAN, "false",
         "Look only at proc 0 of each cluster, as Condor 6.6 did.",
         ours=True),
)
_STARTD = (
    Knob("UPDATE_INTERVAL", NUMBER, "300", "Seconds between a startd's updates.", TICK),
    Knob("STARTD_UPDATE_DELAY", NUMBER, "1",
         "Seconds from a change in a slot until the collector is told.", ours=True),
    Knob("POLLING_INTERVAL", NUMBER, "5", "Seconds between checks of a busy slot's policy.", TICK),
    Knob("STARTER_INITIAL_UPDATE_INTERVAL", NUMBER, "8",
         "Seconds until a job's use of memory, disk and processors is first measured."),
    Knob("STARTER_JOB_ENVIRONMENT", TEXT, "",
         "Variables for every job that does not set them, written as `environment` is."),
    Knob("STARTER_UPDATE_INTERVAL", NUMBER, "300",
         "Seconds between later measurements, and before delayed chirps are sent.", TICK),
    Knob("MATCH_TIMEOUT", NUMBER, "120", "Seconds that a matched slot waits to be claimed.", 1),
    Knob("CLAIM_WORKLIFE", EXPR, "1200",
         "Seconds after which a claim that has run a job takes no other; negative for never."),
    Knob("KILLING_TIMEOUT", NUMBER, "30", "Most seconds that a gang's node gets to exit."),
    Knob("MachineMaxVacateTime", EXPR, "$(MaxVacateTime)",
         "Seconds that a job gets to exit after its soft kill signal."),
    Knob("MAXJOBRETIREMENTTIME", EXPR, "0",
         "Seconds that a job may run before it can be preempted.", hidden=True),
    Knob("NUM_CPUS", INTEGER, "$(DETECTED_CPUS_LIMIT)", "A machine's cores."),
    Knob("MEMORY", INTEGER, "$(DETECTED_MEMORY)", "A machine's memory, in MiB.", 1, hidden=True),
    Knob("RESERVED_MEMORY", INTEGER, "0", "MiB of that which no slot gets.", -(2**31)),
    Knob("MINICONDOR_GPUS", INTEGER, "0",
         "Pretend GPUs for a machine, in place of any others. --gpus sets it.", most=1024),
    Knob("MACHINE_RESOURCE_NAMES", NAMES, "", "If set, the only custom resources that count."),
    Knob("DISK", INTEGER, "104857600", "A machine's scratch space, in KiB.", 1, 2**63 - 1, True),
    Knob("NUM_SLOTS", INTEGER, "0",
         "Equal slots, for a machine that has no slot types. They are partitionable, and by "
         "default one. With `SLOT_TYPE_0_PARTITIONABLE = false` they are static, and by default "
         "one a core.", hidden=True),
    Knob("STARTD_ATTRS", NAMES, "", "Config macros to copy into each slot's ad."),
    Knob("STARTD_EXPRS", NAMES, "", "An older name for STARTD_ATTRS; both are read."),
    Knob("SYSTEM_STARTD_ATTRS", NAMES, "DedicatedScheduler",
         "Macros that are copied whatever STARTD_ATTRS says."),
    Knob("STARTD_SLOT_ATTRS", NAMES, "", "Attributes that each slot shows to the others."),
    Knob("STARTD_JOB_ATTRS", NAMES, "", "Attributes of its job that a claimed slot shows."),
    Knob("STARTD_JOB_EXPRS", NAMES, "", "An older name for STARTD_JOB_ATTRS; both are read."),
    Knob("STARTD_CRON_JOBLIST", NAMES, "", "The scripts whose output goes into the slots' ads."),
    Knob("STARTD_CRON_AUTOPUBLISH", TEXT, "",
         "When the collector is told of that output before the next UPDATE_INTERVAL: `Never`, "
         "which is the default, `If_Changed` or `Always`."),
    Knob("START", POLICY, "True", "Whether a slot takes a job."),
    Knob("RANK", EXPR, "0", "How much a slot likes a job.", hidden=True),
    Knob("IS_OWNER", EXPR, "False", "Whether an unclaimed slot is in the Owner state."),
    Knob("WANT_SUSPEND", POLICY, "False", "Whether to consult SUSPEND, rather than PREEMPT."),
    Knob("SUSPEND", POLICY, "False", "Whether to suspend a running job."),
    Knob("CONTINUE", POLICY, "True", "Whether to resume a suspended job."),
    Knob("PREEMPT", POLICY, "False", "Whether to evict a job."),
    Knob("WANT_VACATE", POLICY, "True", "Whether an evicted job gets a soft kill first."),
    Knob("KILL", POLICY, "False", "Whether to stop waiting for a vacating job."),
    Knob("WANT_HOLD", EXPR, "", "Whether a job that PREEMPT evicts is held."),
    Knob("WANT_HOLD_REASON", EXPR, "", "Its HoldReason."),
    Knob("WANT_HOLD_SUBCODE", EXPR, "", "Its HoldReasonSubCode."),
    Knob("ENVIRONMENT_FOR_AssignedGPUs", TEXT,
         "GPU_DEVICE_ORDINAL=/(CUDA|OCL)//  CUDA_VISIBLE_DEVICES=/CUDA//",
         "The variables that tell a job its GPUs."),
    Knob("ENVIRONMENT_VALUE_FOR_UnAssignedGPUs", TEXT, "10000",
         "Their value for a job that has none."),
    Knob("OPENMPI_INSTALL_PATH", TEXT, "/usr/lib64/openmpi",
         "Open MPI's prefix, for openmpiscript and `universe = mpi`. A live pool starts out with "
         "that of the first Open MPI on its PATH."),
    Knob("OPENMPI_EXCLUDE_NETWORK_INTERFACES", TEXT, "docker0,virbr0",
         "For openmpiscript to read. Whatever it says, ranks talk over loopback."),
    Knob("SLOT_WEIGHT", EXPR, "Cpus", "What a slot counts for in a user's usage."),
    Knob("MODIFY_REQUEST_EXPR_REQUESTCPUS", EXPR, "quantize(RequestCpus,{1})",
         "The cores that a dynamic slot gets."),
    Knob("MODIFY_REQUEST_EXPR_REQUESTMEMORY", EXPR, "quantize(RequestMemory,{128})",
         "The memory that a dynamic slot gets."),
    Knob("MODIFY_REQUEST_EXPR_REQUESTDISK", EXPR, "quantize(RequestDisk,{1024})",
         "The disk that a dynamic slot gets."),
)
_FILES = (
    Knob("ENABLE_URL_TRANSFERS", BOOLEAN, "true", "Whether slots transfer URLs."),
    Knob("FILETRANSFER_PLUGINS", TEXT, "$(LIBEXEC)/curl_plugin",
         "The programs that do. A live pool asks each for its schemes."),
    Knob("MINICONDOR_PLUGINS", TEXT, "file,http,https = $(LIBEXEC)/curl_plugin",
         "Their answers, as `SCHEMES = PROGRAM; ...`. Set it to give simulated slots more schemes.",
         ours=True),
    Knob("MINICONDOR_ONE_FILE_PLUGINS", TEXT, "",
         "In the same form, those of them that lack `MultipleFileSupport`.", ours=True),
    Knob("MAX_FILE_TRANSFER_PLUGIN_LIFETIME", NUMBER, "72000",
         "The seconds that a plugin may take, and the test of a container."),
    Knob("SINGULARITY", TEXT, "",
         "Apptainer's path. A live pool starts out with the `apptainer` or `singularity` on its "
         "PATH. While it is empty, no slot runs containers."),
    Knob("MINICONDOR_CONTAINERS_ON_HOST", BOOLEAN, "false",
         "Run container jobs on the host, without their images, and warn each time.", ours=True),
    Knob("SINGULARITY_JOB", EXPR, "false", "Whether a job that asks for no container gets one."),
    Knob("SINGULARITY_IMAGE_EXPR", TEXT, "SingularityImage",
         "An expression for the image. If it gives no string, `container_image` is used."),
    Knob("SINGULARITY_TARGET_DIR", TEXT, "",
         "Where the scratch folder is in a container. It beats `container_target_dir`."),
    Knob("SINGULARITY_BIND_EXPR", TEXT, "SingularityBind",
         "An expression for more folders to mount, each as `PATH` or `PATH:INSIDE:OPTIONS`."),
    Knob("SINGULARITY_EXTRA_ARGUMENTS", TEXT, "", "More options for Apptainer, or an expression."),
    Knob("SINGULARITY_RUN_TEST_BEFORE_JOB", BOOLEAN, "true",
         "Run `apptainer test` first, and hold the job if that fails.", hidden=True),
)

_SUBMIT = (
    Knob("DEFAULT_UNIVERSE", TEXT, "", "The universe of a job that names none, if not vanilla."),
    Knob("JOB_DEFAULT_REQUESTCPUS", TEXT, "1", "The default of request_cpus."),
    Knob("JOB_DEFAULT_REQUESTMEMORY", TEXT,
         "ifthenelse(MemoryUsage =!= UNDEFINED,MemoryUsage,(ImageSize+1023)/1024)",
         "The default of request_memory."),
    Knob("JOB_DEFAULT_REQUESTDISK", TEXT, "DiskUsage", "The default of request_disk."),
    Knob("JOB_DEFAULT_LEASE_DURATION", EXPR, "2400", "The default of job_lease_duration."),
    Knob("JOB_DEFAULT_NOTIFICATION", TEXT, "", "The default of notification, if not never."),
    Knob("DEFAULT_JOB_MAX_RETRIES", INTEGER, "2",
         "The default of max_retries, given retry_until or success_exit_code."),
    Knob("APPEND_REQUIREMENTS", EXPR, "", "A clause for every job's requirements."),
    Knob("APPEND_REQ_VANILLA", EXPR, "", "Takes its place for vanilla jobs."),
    Knob("DEFAULT_RANK", EXPR, "", "The default of rank."),
    Knob("DEFAULT_RANK_VANILLA", EXPR, "", "Takes its place for vanilla jobs."),
    Knob("APPEND_RANK", EXPR, "", "Added to every job's rank."),
    Knob("APPEND_RANK_VANILLA", EXPR, "", "Takes its place for vanilla jobs."),
    Knob("SUBMIT_REQUEST_MISSING_UNITS", TEXT, "",
         "`error` or `warn`: what a request_memory or request_disk with no unit draws."),
    Knob("SUBMIT_ATTRS", NAMES, "", "Config macros to copy into each job's ad."),
    Knob("SUBMIT_EXPRS", NAMES, "", "An older name for SUBMIT_ATTRS; both are read."),
    Knob("SUBMIT_TEMPLATE_NAMES", NAMES, "",
         "Each NAME for which `use template : NAME` reads SUBMIT_TEMPLATE_NAME."),
    Knob("SUBMIT_ALLOW_GETENV", BOOLEAN, "true", "Whether `getenv = true` is allowed."),
    Knob("SUBMIT_DEFAULT_SHOULD_TRANSFER_FILES", TEXT, "",
         "The default of should_transfer_files, if not IF_NEEDED."),
    Knob("SUBMIT_SKIP_FILECHECKS", BOOLEAN, "true",
         "Whether a missing input or output folder is a warning, rather than an error."),
    Knob("WARN_OF_NEWER_SYNTAX", BOOLEAN, "false",
         "Warn of submit and config syntax that came after HTCondor 23.", ours=True),
    Knob("SUBMIT_NEW_CLUSTER_PER_EXECUTABLE", BOOLEAN, "false",
         "Every `executable` line starts a cluster, even if it names the same file.",
         ours=True),
    Knob("WARN_ON_UNUSED_SUBMIT_FILE_MACROS", BOOLEAN, "true",
         "Whether submit warns of lines that nothing reads."),
)
FAMILIES = (
    Family("NUM_SLOTS_TYPE_<N>", r"num_slots_type_\d+", "How many slots of type N a machine has."),
    Family("SLOT_TYPE_<N>", r"slot_type_\d+",
           "Their resources, as in `cpus=2, memory=25%`, `1/4` or `auto`."),
    Family("SLOT_TYPE_<N>_PARTITIONABLE", r"slot_type_\d+_partitionable",
           "Whether they are partitionable; false by default."),
    Family("SLOT_TYPE_<N>_BACKFILL", r"slot_type_\d+_backfill",
           "If true, those slots are left out."),
    Family("ENVIRONMENT_FOR_Assigned<name>", r"environment_for_assigned.+",
           "The variables that tell a job the ids of its share of that resource."),
    Family("ENVIRONMENT_VALUE_FOR_UnAssigned<name>", r"environment_value_for_unassigned.+",
           "Their value for a job that has none."),
    Family("MACHINE_RESOURCE_<name>", r"machine_resource_(?!inventory_|names$).+",
           "A custom resource: a count, or a list of ids."),
    Family("MACHINE_RESOURCE_INVENTORY_<name>", r"machine_resource_inventory_.+",
           "A command that prints a resource's ids and their properties."),
    Family("MINICONDOR_INVENTORY_<name>", r"minicondor_inventory_.+",
           "What that command prints. If this is set, the command is not run."),
    Family("OFFLINE_MACHINE_RESOURCE_<name>", r"offline_machine_resource_.+",
           "Ids that no slot gets."),
    Family("STARTD_CRON_<name>_<part>",
           r"startd_cron_.+_(executable|args|env|cwd|mode|period|prefix|slots|kill|condition"
           r"|reconfig_rerun)",
           "A cron job's EXECUTABLE, ARGS, ENV, CWD, MODE, PERIOD, PREFIX, SLOTS, KILL, CONDITION "
           "and RECONFIG_RERUN."),
    Family("MODIFY_REQUEST_EXPR_REQUEST<name>", r"modify_request_expr_request.+",
           "How much of it a dynamic slot gets."),
    Family("<policy>_VANILLA",
           r"(want_suspend|suspend|continue|preempt|want_vacate|kill|want_hold)_vanilla",
           "Takes the place of SUSPEND, PREEMPT or one of their kin for vanilla jobs."),
    Family("GROUP_QUOTA_<group>", r"group_quota_(?!dynamic_).+", "A quota, as a weight of slots."),
    Family("GROUP_QUOTA_DYNAMIC_<group>", r"group_quota_dynamic_.+",
           "A quota, as a fraction of what static quotas leave of the parent's."),
    Family("GROUP_ACCEPT_SURPLUS_<group>", r"group_accept_surplus_.+",
           "GROUP_ACCEPT_SURPLUS for one group."),
    Family("GROUP_AUTOREGROUP_<group>", r"group_autoregroup_.+",
           "GROUP_AUTOREGROUP for one group."),
    Family("GROUP_PRIO_FACTOR_<group>", r"group_prio_factor_.+",
           "DEFAULT_PRIO_FACTOR for a group's members."),
    Family("<name>_LIMIT", r"(?!cgroup_|.*_gahp_).+_limit", "A concurrency limit."),
    Family("CONCURRENCY_LIMIT_DEFAULT_<group>", r"concurrency_limit_default_.+",
           "The limit for each `group.name` that has none of its own."),
    Family("JOB_TRANSFORM_<name>", r"job_transform_.+",
           "Lines of REQUIREMENTS, SET, DEFAULT, EVALSET, EVALMACRO, COPY, RENAME and DELETE, or "
           "a ClassAd."),
    Family("SUBMIT_REQUIREMENT_<name>", r"submit_requirement_.+",
           "What a job must meet to be queued. The same name with `_REASON` gives the refusal, and "
           "with `_IS_WARNING` makes it a warning."),
    Family("SYSTEM_PERIODIC_<action>_<name>", r"system_periodic_(hold|release|remove|vacate)_.+",
           "One of several conditions, which the knob with `NAMES` for a name lists. Each can have "
           "a `_REASON` and a `_SUBCODE`."),
    Family("<daemon>_CLASSAD_USER_MAP_NAMES", r".+_classad_user_map_names",
           "The maps that `userMap` has."),
    Family("CLASSAD_USER_MAPFILE_<name>", r"classad_user_mapfile_.+", "A map's file."),
    Family("CLASSAD_USER_MAPDATA_<name>", r"classad_user_mapdata_.+", "Or else its lines."),
    Family("SUBMIT_TEMPLATE_<name>", r"submit_template_.+", "Lines for a submit file to `use`."),
)
PER_SLOT = (
    "START", "RANK", "IS_OWNER", "WANT_SUSPEND", "SUSPEND", "CONTINUE", "PREEMPT", "WANT_VACATE",
    "KILL", "WANT_HOLD", "MAXJOBRETIREMENTTIME", "MACHINEMAXVACATETIME", "SLOT_WEIGHT",
    "STARTD_ATTRS", "STARTD_EXPRS",
)
"""The knobs that `SLOT<N>_` or `SLOT_TYPE_<N>_` sets for some slots alone."""
# fmt: on

SECTIONS = {
    "The pool": _POOL,
    "The collector and the negotiator": _MANAGER,
    "The schedd and the dedicated scheduler": _SCHEDD,
    "The startd": _STARTD,
    "URLs and containers": _FILES,
    "Submit": _SUBMIT,
}
KNOBS = {knob.name.lower(): knob for knobs in SECTIONS.values() for knob in knobs}
