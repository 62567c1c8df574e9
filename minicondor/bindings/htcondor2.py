"""What `import htcondor2` gives under `minicondor run`."""

from . import classad2 as classad
from . import personal as personal
from .admin import RemoteParam, send_command
from .collector import Collector
from .enums import (
    AdType,
    CommonFilesEventType,
    CompletionType,
    CredType,
    DaemonCommand,
    DaemonType,
    DrainType,
    FileTransferEventType,
    HistorySrc,
    JobAction,
    JobEventType,
    JobStatus,
    LogLevel,
    QueryOpt,
    SubmitMethod,
    SubsystemType,
    TransactionFlag,
    VacateType,
)
from .errors import HTCondorException
from .events import JobEvent, JobEventLog
from .lacking import LackingModule, lack_methods, lacking_names
from .negotiator import Negotiator
from .schedd import Schedd
from .settings import (
    disable_debug,
    enable_debug,
    enable_log,
    log,
    param,
    platform,
    reload_config,
    set_subsystem,
    version,
)
from .submit import Submit, SubmitResult

__all__ = [
    "AdType", "AdTypes", "Collector", "CommonFilesEventType", "CompletionType", "CredType",
    "CredTypes", "Credd", "DaemonCommand", "DaemonCommands", "DaemonType", "DaemonTypes",
    "DrainType", "DrainTypes", "FileTransferEventType", "HTCondorException", "HistorySrc",
    "JobAction", "JobEvent", "JobEventLog", "JobEventType", "JobStatus", "LogLevel", "Negotiator",
    "QueryOpt", "QueryOpts", "RemoteParam", "Schedd", "Submit", "SubmitMethod", "SubmitResult",
    "SubsystemType", "TransactionFlag", "TransactionFlags", "VacateType", "classad",
    "disable_debug", "enable_debug", "enable_log", "log", "param", "platform", "reload_config",
    "send_command", "set_subsystem", "version",
]  # fmt: skip

AdTypes, DaemonTypes, QueryOpts, TransactionFlags = AdType, DaemonType, QueryOpt, TransactionFlag
CredTypes, DaemonCommands, DrainTypes = CredType, DaemonCommand, DrainType


class Credd:
    """Some clients make one and never use it, so only its methods are refused."""

    def __init__(self, location: object = None) -> None:
        pass


lack_methods(
    Credd,
    """location add_password add_user_cred add_user_service_cred check_user_service_creds
    delete_password delete_user_cred delete_user_service_cred get_oauth2_credential query_password
    query_user_cred query_user_service_cred""",
)

_SUBMODULES = ("dags", "htchirp", "personal")
_LACKING = {name: LackingModule(name) for name in ("dags", "htchirp")} | lacking_names(
    "CredCheck Startd ping send_alive set_ready_state"
)
globals().update(
    _LACKING,
    **lacking_names(
        "DAGMan Placementd SecurityContext load_a_config_usermap_file reload_config_usermaps"
    ),
)
