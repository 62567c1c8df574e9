"""The bindings' enumerations, with HTCondor's numbers."""

from enum import IntEnum, IntFlag
from typing import Any


class AdType(IntEnum):
    Startd = 0
    Schedd = 1
    Master = 2
    StartdPrivate = 5
    Submitter = 6
    Collector = 7
    License = 8
    Any = 10
    Negotiator = 13
    HAD = 14
    Generic = 15
    Credd = 16
    Grid = 19
    Placementd = 20
    Defrag = 22
    Accounting = 23
    Slot = 24
    StartDaemon = 25


class DaemonType(IntEnum):
    none = 0
    Any = 1
    Master = 2
    Schedd = 3
    Startd = 4
    Collector = 5
    Negotiator = 6
    Credd = 13
    Placementd = 15
    HAD = 17
    Generic = 18


class JobAction(IntEnum):
    Hold = 1
    Release = 2
    Remove = 3
    RemoveX = 4
    Vacate = 5
    VacateFast = 6
    Suspend = 8
    Continue = 9


class JobStatus(IntEnum):
    IDLE = 1
    RUNNING = 2
    REMOVED = 3
    COMPLETED = 4
    HELD = 5
    TRANSFERRING_OUTPUT = 6
    SUSPENDED = 7


class FileTransferEventType(IntEnum):
    IN_QUEUED = 1
    IN_STARTED = 2
    IN_FINISHED = 3
    OUT_QUEUED = 4
    OUT_STARTED = 5
    OUT_FINISHED = 6


class QueryOpt(IntFlag):
    Default = 0
    AutoCluster = 1
    GroupBy = 2
    DefaultMyJobsOnly = 4
    SummaryOnly = 8
    IncludeClusterAd = 16
    IncludeJobsetAds = 32
    ClusterAds = 80
    JobsetAds = 96


class TransactionFlag(IntFlag):
    Default = 0
    NonDurable = 1
    SetDirty = 4
    ShouldLog = 8


def _numbered(name: str, members: str) -> Any:
    """Make an enumeration from words such as `A B=7 C`, which are numbered as in C."""
    numbers: dict[str, int] = {}
    number = -1
    for member, _, given in (word.partition("=") for word in members.split()):
        number = numbers[member] = int(given or number + 1)
    return IntEnum(name, numbers, module=__name__)


JobEventType = _numbered(
    "JobEventType",
    """SUBMIT EXECUTE EXECUTABLE_ERROR CHECKPOINTED JOB_EVICTED JOB_TERMINATED IMAGE_SIZE
    SHADOW_EXCEPTION GENERIC JOB_ABORTED JOB_SUSPENDED JOB_UNSUSPENDED JOB_HELD JOB_RELEASED
    NODE_EXECUTE NODE_TERMINATED POST_SCRIPT_TERMINATED GLOBUS_SUBMIT GLOBUS_SUBMIT_FAILED
    GLOBUS_RESOURCE_UP GLOBUS_RESOURCE_DOWN REMOTE_ERROR JOB_DISCONNECTED JOB_RECONNECTED
    JOB_RECONNECT_FAILED GRID_RESOURCE_UP GRID_RESOURCE_DOWN GRID_SUBMIT JOB_AD_INFORMATION
    JOB_STATUS_UNKNOWN JOB_STATUS_KNOWN JOB_STAGE_IN JOB_STAGE_OUT ATTRIBUTE_UPDATE PRESKIP
    CLUSTER_SUBMIT CLUSTER_REMOVE FACTORY_PAUSED FACTORY_RESUMED NONE FILE_TRANSFER RESERVE_SPACE
    RELEASE_SPACE FILE_COMPLETE FILE_USED FILE_REMOVED DATAFLOW_JOB_SKIPPED COMMON_FILES
    EP_STARTUP=100 EP_READY EP_RECONFIG EP_SHUTDOWN EP_REQUEST_CLAIM EP_RELEASE_CLAIM
    EP_ACTIVATE_CLAIM EP_DEACTIVATE_CLAIM EP_VACATE_CLAIM EP_DRAIN EP_RESOURCE_BREAK
    EP_RESOURCE_MEND""",
)
CommonFilesEventType = _numbered(
    "CommonFilesEventType",
    "TransferQueued=1 TransferStarted TransferFinished WaitStarted WaitFinished",
)
CompletionType = _numbered("CompletionType", "Nothing Resume Exit Restart Reconfig")
CredType = _numbered("CredType", "Kerberos=32 Password=36 OAuth=40")
DaemonCommand = _numbered(
    "DaemonCommand",
    """Restart=453 DaemonsOff DaemonsOffFast=461 DaemonOff=467 DaemonOffFast DaemonOn
    DaemonOffPeaceful=469 DaemonsOn=483 DaemonsOffPeaceful RestartPeaceful Reconfig=60004
    OffGraceful OffFast OffPeaceful=60015 SetPeacefulShutdown SetForceShutdown=60041 OffForce""",
)
DrainType = _numbered("DrainType", "Graceful Quick=10 Fast=20")
HistorySrc = _numbered("HistorySrc", "ScheddJob StartdJob JobEpoch Daemon")
LogLevel = _numbered(
    "LogLevel",
    """Always Terse=0 Error Status Job=4 Machine Config Protocol Priv DaemonCore Verbose Security
    Network=14 Hostname=22 Audit=24 FullDebug=1024 SubSecond=67108864 Timestamp=134217728
    PID=268435456 NoHeader=2147483648""",
)
SubmitMethod = _numbered(
    "SubmitMethod",
    """CondorSubmit DAGMan PythonBindings HTCondorJobSubmit HTCondorDagSubmit HTCondorJobSetSubmit
    UserSet=100 MinReserved=0 MaxReserved=100""",
)
SubsystemType = _numbered(
    "SubsystemType",
    """Master=1 Collector Negotiator Schedd Shadow Startd Starter GAHP Dagman SharedPort Daemon Tool
    Submit Job Auto""",
)
VacateType = _numbered("VacateType", "Graceful Fast")


class ParserType(IntEnum):
    Auto = -1
    Old = 0
    XML = 1
    JSON = 2
    New = 3
    FileAuto = 4


class _Named(IntEnum):
    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        module = type(self).__module__.rpartition(".")[2]
        return f"{module}.{module}.{type(self).__name__}.{self.name}"

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else self.name


def version_1(
    name: str, like: type[IntEnum] | type[IntFlag] | None, own: str = "", module: str = "htcondor"
) -> Any:
    """Make an enumeration of version 1, which prints names and has `names` and `values`.

    `own` has the members that version 2's lacks, or numbers in another way.
    """
    members = {**(like.__members__ if like else {}), **_numbered(name, own).__members__}
    numbers = {member: int(number) for member, number in members.items()}
    made: Any = _Named(name, numbers, module=f"{__package__}.{module}")  # type: ignore[call-arg,arg-type]
    made.names = dict(made.__members__)
    made.values = {each.value: each for each in made}
    return made
