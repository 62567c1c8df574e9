"""Random pools and jobs for chaos runs, simple enough that arithmetic says which jobs can run."""

import random
from collections.abc import Sequence
from dataclasses import dataclass

PROFILES = ("fast", "fast", "htcondor-23", "condor-6.7")
LONGEST_JOB = 400
SECOND_SCHEDD = "schedd2"

_BESIDE_THE_SCHEDD = ("scheduler", "local")
_SITES = ("north", "south")
_DESCRIBED = "north"
"""The site whose GPUs have properties."""
_MEMORY_A_CORE = 1024
POLICIES = (
    "RANK = Scheduler =?= $(DedicatedScheduler)",
    "PREEMPTION_REQUIREMENTS = RemoteUserPrio > TARGET.SubmitterUserPrio * 1.2",
    "PREEMPT = TARGET.JobRunCount == 1 && time() - JobStart > 40",
    "WANT_SUSPEND = TARGET.JobRunCount == 1\nSUSPEND = time() - JobStart < 20\nCONTINUE = !SUSPEND",
    "MAXJOBRETIREMENTTIME = 60\nMachineMaxVacateTime = 10",
    "NEGOTIATOR_CONSIDER_EARLY_PREEMPTION = true",
    "CLAIM_WORKLIFE = 30",
    "UNUSED_CLAIM_TIMEOUT = 90",  # Longer than a retirement, or a gang could starve.
    "DEDICATED_SCHEDULER_USE_FIFO = false",
    "MAX_JOBS_RUNNING = 2",
    "START_LOCAL_UNIVERSE = TotalLocalJobsRunning < 1\nMAX_RUNNING_SCHEDULER_JOBS_PER_OWNER = 2",
    "DAGMAN_HOLD_CLAIM_TIME = 20\nDAGMAN_SUBMIT_DELAY = 3",
    # By HTCondor's count of demand, a gang that needs the group's surplus could starve.
    "GROUP_NAMES = lab\nGROUP_QUOTA_lab = 1\nGROUP_ACCEPT_SURPLUS = true\n"
    "NEGOTIATOR_FILLS_POOL = true",
    "GROUP_NAMES = lab\nGROUP_QUOTA_DYNAMIC_lab = 0.5\nGROUP_AUTOREGROUP = true",
    "ALLOW_PSLOT_PREEMPTION = true\nRANK = TARGET.RequestCpus",
    "NEGOTIATOR_DEPTH_FIRST = true",
    "MINICONDOR_CONTAINERS_ON_HOST = true",
    "SUBMIT.FILESYSTEM_DOMAIN = unshared",
    "JOB_START_COUNT = 2\nJOB_START_DELAY = 3",
    "EVENT_LOG = /log/EventLog\nEVENT_LOG_JOB_AD_INFORMATION_ATTRS = Drawn",
    "STARTD_JOB_ATTRS = Drawn\nSTARTD_CRON_AUTOPUBLISH = Never",
    "SCHEDD_CLASSAD_USER_MAP_NAMES = m\nCLASSAD_USER_MAPDATA_m = * /ann/ 2\n"
    "JOB_TRANSFORM_NAMES = T\n"
    'JOB_TRANSFORM_T = [ eval_set_JobPrio = int(userMap("m", AcctGroupUser, "", "0")) ]',
)
"""Config that changes who runs when, but lets every job that fits end in time."""
_OPTIONS = (
    "deferral_time = QDate + 100\ndeferral_window = 100000000",
    "cron_minute = */5",
    "checkpoint_exit_code = 85\n+SimCheckpointInterval = 70",
    "max_materialize = 1",
    "max_idle = 1",
)
_DEFRAG = (
    "DAEMON_LIST = $(DAEMON_LIST) DEFRAG\nDEFRAG_INTERVAL = 1200\n"
    "DEFRAG_DRAINING_MACHINES_PER_HOUR = 3"
)
"""Drains are far apart, so that an evicted job has time to be matched again and finish."""

_TWO_SCHEDDS = (
    f"DAEMON_LIST = $(DAEMON_LIST) {SECOND_SCHEDD}\n{SECOND_SCHEDD} = $(SCHEDD)\n"
    f"{SECOND_SCHEDD}.SCHEDD_CLUSTER_INITIAL_VALUE = 1001"
)


@dataclass(frozen=True, slots=True)
class DrawnMachine:
    name: str
    cpus: int
    gpus: int
    partitionable: bool
    dedicated: bool
    site: str

    @property
    def memory(self) -> int:
        return self.cpus * _MEMORY_A_CORE

    def config(self) -> str:
        knobs = {
            "NUM_CPUS": self.cpus,
            "MEMORY": self.memory,
            "MACHINE_RESOURCE_GPUs": ", ".join(f"gpu{n}" for n in range(self.gpus)),
            "MINICONDOR_GPUS": self.gpus if self.site == _DESCRIBED else 0,
            "SLOT_TYPE_1": "100%" if self.partitionable else "cpus=1",
            "SLOT_TYPE_1_PARTITIONABLE": self.partitionable,
            "NUM_SLOTS_TYPE_1": 1 if self.partitionable else self.cpus,
            "Site": f'"{self.site}"',
            "STARTD_ATTRS": "Site",
            "SYSTEM_STARTD_ATTRS": "DedicatedScheduler" if self.dedicated else "",
        }
        return "".join(f"{self.name}.{knob} = {value}\n" for knob, value in knobs.items())

    def room_for(self, job: "DrawnJob") -> int:
        """How many of the job's nodes this machine could hold at once."""
        if job.site not in (None, self.site) or (job.nodes and not self.dedicated):
            return 0
        if not self.partitionable:
            return self.cpus * (job.cpus == 1 and job.memory <= _MEMORY_A_CORE and not job.gpus)
        by_gpus = self.gpus // job.gpus if job.gpus else self.cpus
        return min(self.cpus // job.cpus, self.memory // job.memory, by_gpus)


@dataclass(frozen=True, slots=True)
class DrawnJob:
    universe: str
    nodes: int
    """The machine_count, or 0 for a vanilla job."""
    procs: int
    cpus: int
    memory: int
    gpus: int
    site: str | None
    lines: str

    def text(self) -> str:
        return "\n".join(
            [
                f"universe = {self.universe}\nexecutable = job\nlog = jobs.log",
                f"machine_count = {self.nodes}" if self.nodes else "",
                f"request_cpus = {self.cpus}\nrequest_memory = {self.memory}",
                f"request_gpus = {self.gpus}" if self.gpus else "",
                "require_gpus = Capability > 7" if self.gpus and self.site == _DESCRIBED else "",
                f'requirements = Site == "{self.site}"' if self.site else "",
                f"{self.lines}\nqueue {self.procs}",
            ]
        )

    def can_run(self, machines: Sequence[DrawnMachine]) -> bool:
        if self.universe in _BESIDE_THE_SCHEDD:
            return self.cpus == 1 and not (self.gpus or self.site)
        together = self.nodes * (self.procs if self.universe == "parallel" else 1)
        return sum(machine.room_for(self) for machine in machines) >= max(together, 1)


def draw_machines(chance: random.Random) -> list[DrawnMachine]:
    machines = []
    for number in range(1, chance.randint(1, 5) + 1):
        partitionable = chance.random() < 0.5
        machines.append(
            DrawnMachine(
                f"node{number}",
                cpus=chance.randint(1, 4),
                gpus=chance.choice((0, 0, 2)) if partitionable else 0,
                partitionable=partitionable,
                dedicated=chance.random() < 0.8,
                site=chance.choice(_SITES),
            )
        )
    return machines


def draw_config(
    chance: random.Random, machines: Sequence[DrawnMachine], *, two_schedds: bool = False
) -> str:
    policies = [policy for policy in POLICIES if chance.random() < 0.25]
    policies += [_DEFRAG] if chance.random() < 0.15 else []
    policies += [_TWO_SCHEDDS] if two_schedds else []
    return "\n".join(
        [
            "LICENCE_LIMIT = 2\nSINGULARITY = apptainer",
            *policies,
            *(node.config() for node in machines),
        ]
    )


def draw_work(chance: random.Random) -> DrawnJob:
    universe = chance.choice(("vanilla", "vanilla", "parallel", "mpi") * 4 + _BESIDE_THE_SCHEDD)
    is_gang = universe in ("parallel", "mpi")
    seconds = chance.choice((0, 1, 30, LONGEST_JOB))
    extras = (
        f"+SimExitCode = {'Node == 1' if is_gang else 1}",
        "max_retries = 1\nrequest_disk = 1M\nretry_request_disk = 2M",
        f"priority = {chance.randint(-2, 2)}",
        "job_lease_duration = 60",
        "should_transfer_files = yes\ntransfer_input_files = file:///data",
        "container_image = docker://image" if universe == "vanilla" else "",
        '+ParallelShutdownPolicy = "WAIT_FOR_ALL"' if is_gang else "concurrency_limits = licence",
    )
    lines = [
        f"+SimRunTime = {seconds} / (1.0 + ((Node ?: 0) + {chance.randrange(3)}) % 3)",
        f"accounting_group_user = {chance.choice(('ann', 'lab.bob', 'lab.cy'))}",
        *(line for line in extras if chance.random() < 0.25),
    ]
    if universe == "vanilla" and chance.random() < 0.3:
        lines.append(chance.choice(_OPTIONS))
    return DrawnJob(
        universe,
        nodes=chance.randint(1, 4) if is_gang else 0,
        procs=chance.choice((1, 1, 2, 3)),
        cpus=chance.choice((1, 1, 1, 2)),
        memory=chance.choice((128, 1024, 1024, 2048)),
        gpus=int(chance.random() < 0.1),
        site=chance.choice((None, None, None, *_SITES)),
        lines="\n".join(lines),
    )
