"""What `import htcondor2` gives under `minicondor run`."""

from . import classad2 as classad
from .collector import Collector
from .enums import (
    AdType,
    DaemonType,
    FileTransferEventType,
    JobAction,
    JobEventType,
    JobStatus,
    QueryOpt,
    TransactionFlag,
)
from .errors import HTCondorException, LackingModule, lacking_names
from .events import JobEvent, JobEventLog
from .schedd import Schedd
from .settings import param, platform, reload_config, version
from .submit import Submit, SubmitResult

__all__ = [
    "AdType", "AdTypes", "Collector", "DaemonType", "DaemonTypes", "FileTransferEventType",
    "HTCondorException", "JobAction", "JobEvent", "JobEventLog", "JobEventType", "JobStatus",
    "QueryOpt", "QueryOpts", "Schedd", "Submit", "SubmitResult", "TransactionFlag",
    "TransactionFlags", "classad", "param", "platform", "reload_config", "version",
]  # fmt: skip

AdTypes, DaemonTypes, QueryOpts, TransactionFlags = AdType, DaemonType, QueryOpt, TransactionFlag

_SUBMODULES = ("dags", "htchirp", "personal")
_LACKING = {name: LackingModule(name) for name in _SUBMODULES} | lacking_names(
    """CredCheck CredType CredTypes Credd DaemonCommand DaemonCommands DrainType DrainTypes LogLevel
    Negotiator RemoteParam Startd SubsystemType disable_debug enable_debug enable_log log ping
    send_alive send_command set_ready_state set_subsystem"""
)
globals().update(
    _LACKING,
    **lacking_names(
        "CommonFilesEventType CompletionType DAGMan HistorySrc SecurityContext SubmitMethod"
    ),
)
