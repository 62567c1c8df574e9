"""What `import htcondor` gives under `minicondor run`: how version 1 differs from version 2."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import ModuleType
from typing import Any, Self

from minicondor.classad import Ad
from minicondor.jobs.codes import WHOLE_CLUSTER, id_of
from minicondor.protocol import queue as messages
from minicondor.version import EMULATED

from . import ads, classad, enums, events, htcondor2
from . import personal as _personal
from .admin import RemoteParam, send_command
from .client import Client, Constraint
from .errors import (
    HTCondorEnumError,
    HTCondorException,
    HTCondorInternalError,
    HTCondorIOError,
    HTCondorLocateError,
    HTCondorReplyError,
    HTCondorTypeError,
    HTCondorValueError,
    only_in_version_2,
    warn_once,
    would_raise,
)
from .htcondor2 import (
    Credd,
    JobEvent,
    JobStatus,
    QueryOpts,
    SubmitResult,
    enable_debug,
    enable_log,
    log,
    param,
    platform,
    reload_config,
    set_subsystem,
    version,
)
from .lacking import lack_methods, lacking, lacking_names, refuse
from .schedd import JobSpec
from .submit import Item

__all__ = [
    "AdTypes", "Collector", "Credd", "DaemonCommands", "DaemonTypes", "FileTransferEventType",
    "HTCondorEnumError", "HTCondorException", "HTCondorIOError", "HTCondorInternalError",
    "HTCondorLocateError", "HTCondorReplyError", "HTCondorTypeError", "HTCondorValueError",
    "JobAction", "JobEvent", "JobEventLog", "JobEventType", "JobStatus", "LogLevel", "Negotiator",
    "QueryOpts", "RemoteParam", "Schedd", "Submit", "SubmitResult", "SubsystemType", "Transaction",
    "TransactionFlags", "classad", "disable_debug", "enable_debug", "enable_log", "log", "param",
    "platform", "reload_config", "send_command", "set_subsystem", "version",
]  # fmt: skip
__version__ = EMULATED

AdTypes = enums.version_1("AdTypes", enums.AdType, "None=-1")
BlockingMode = enums.version_1("BlockingMode", None, "NonBlocking Blocking")
CredTypes = enums.version_1("CredTypes", enums.CredType)
DaemonCommands = enums.version_1(
    "DaemonCommands",
    enums.DaemonCommand,
    "DaemonsOn=455 DaemonOffPeaceful=483 RestartPeacful=485 Reconfig=60012",
)
DaemonTypes = enums.version_1("DaemonTypes", enums.DaemonType, "None")
DrainTypes = enums.version_1("DrainTypes", enums.DrainType)
EntryType = enums.version_1(
    "EntryType",
    None,
    "Init Error NoChange Reset NewClassAd=101 DestroyClassAd SetAttribute DeleteAttribute",
)
FileTransferEventType = enums.version_1("FileTransferEventType", enums.FileTransferEventType)
JobAction = enums.version_1("JobAction", enums.JobAction)
JobEventType = enums.version_1("JobEventType", enums.JobEventType)
LockType = enums.version_1("LockType", None, "ReadLock WriteLock")
LogLevel = enums.version_1("LogLevel", enums.LogLevel, "Audit=27 Verbose=256 NoHeader=-2147483648")
ProvisionerState = enums.version_1(
    "ProvisionerState",
    None,
    "New ProvisioningStarted ProvisioningComplete DeprovisioningStarted DeprovisioningComplete",
)
SubsystemType = enums.version_1("SubsystemType", enums.SubsystemType)
TransactionFlags = enums.version_1("TransactionFlags", enums.TransactionFlag, "None")
VacateTypes = enums.version_1("VacateTypes", None, "Graceful=1 Fast")
CredType, DaemonCommand, DrainType = CredTypes, DaemonCommands, DrainTypes
disable_debug = only_in_version_2(htcondor2.disable_debug)

_SUBMODULES = htcondor2._SUBMODULES
globals().update(
    htcondor2._LACKING,
    **lacking_names(
        """BulkQueryIterator Claim CredStatus EditResult EventIterator FileLock HistoryIterator
        LogReader QueryIterator QueueItemsIterator ResourceRequestIterator ScheddNegotiate SecMan
        SubmitJobsIterator Token TokenRequest enable_classad_extensions lock poll read_events"""
    ),
)


class _Version1Client(Client):
    _ad_class = classad.ClassAd
    _io_error = HTCondorIOError
    _locate_error = HTCondorLocateError
    _value_error = _argument_error = HTCondorValueError
    location = lacking("location")


class Negotiator(_Version1Client, htcondor2.Negotiator):
    pass


class JobEventLog(events.JobEventLog):
    _types = JobEventType
    _ad_class = classad.ClassAd
    _io_error = HTCondorIOError
    _type_error = HTCondorTypeError


class Collector(_Version1Client, htcondor2.Collector):
    def locate(self, daemon_type: int, name: str | None = None) -> ads.ClassAd:
        if (ad := super().locate(daemon_type, name)) is None:
            raise HTCondorLocateError(f"this pool has no {DaemonTypes(daemon_type)!s} {name or ''}")
        return ad


class Transaction:
    """Collects clusters, and submits them together when its `with` block ends without an error."""

    def __init__(self, schedd: "Schedd") -> None:
        self._schedd = schedd
        self._clusters: list[messages.Cluster] | None = []

    def _add(self, submit: "Submit", count: int, itemdata: Iterable[Item] | None) -> SubmitResult:
        if self._clusters is None:
            raise HTCondorValueError("this transaction has ended: queue inside its `with` block")
        self._clusters.append(submit._cluster(self._schedd._new_cluster, count, itemdata))
        return SubmitResult(self._clusters[-1], classad.ClassAd)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        clusters, self._clusters = self._clusters, None
        if clusters and not failure:
            self._schedd._queue(tuple(clusters))


class Submit(htcondor2.Submit):
    _value_error = HTCondorValueError
    _submit_error = HTCondorInternalError
    _pickle_error = RuntimeError

    def _from_dict(self, key: str, value: object) -> str:
        if isinstance(value, bytes):
            return os.fsdecode(value)
        if isinstance(value, ads.ClassAd | ads.ExprTree):
            return repr(value)
        return "undefined" if value is None else str(value)

    def get(self, key: str, default: Any = ...) -> Any:
        if default is ...:
            would_raise(TypeError, "version 1's Submit.get needs a default")
        return super().get(key, None if default is ... else default)

    def __setitem__(self, key: str, value: object) -> None:
        super().__setitem__(key, self._from_dict(key, value))

    def __delitem__(self, key: str) -> None:
        self[key] = ""

    def __str__(self) -> str:
        return self._lines() + (f"queue {self._queue}" if self._queue else "")

    def __repr__(self) -> str:
        return repr(str(self))

    def itemdata(self, qargs: str | None = None) -> Iterator[Item] | None:
        _, names, rows, _ = self._statement(self._queue if qargs is None else qargs)
        if names == ["Item"]:
            return (row for _, (_, row) in rows)
        return super().itemdata(qargs) or iter(())

    def jobs(
        self,
        count: int = 0,
        itemdata: Iterable[Item] | None = None,
        clusterid: int = 1,
        procid: int = 0,
        qdate: int = 0,
        owner: str = "",
    ) -> Iterator[ads.ClassAd]:
        """The ads that submitting would make."""
        if procid or qdate or owner:
            refuse("the procid, qdate and owner of Submit.jobs")
        cluster = self._cluster(lambda: clusterid, count, itemdata)
        return (classad.ClassAd._of(Ad(proc, cluster.ad).copy()) for proc in cluster.procs)

    procs = jobs

    def queue(
        self, txn: Transaction, count: int = 0, ad_results: list[ads.ClassAd] | None = None
    ) -> int:
        result = txn._add(self, count, None)
        _record(result, ad_results)
        return result.cluster()

    def queue_with_itemdata(
        self, txn: Transaction, count: int = 1, itemdata: Iterable[Item] | None = None
    ) -> SubmitResult:
        return txn._add(self, count, itemdata)


def _record(result: SubmitResult, ad_results: list[ads.ClassAd] | None) -> None:
    if ad_results is None:
        return
    for proc in result._made.procs:
        ad = result.clusterad()
        ad._ad.update(proc)
        ad_results.append(ad)


class Schedd(_Version1Client, htcondor2.Schedd):
    _history_error = classad.ClassAdParseError
    _tuple_error = HTCondorValueError
    _usual_reason = "Python-initiated action."

    def __init__(self, location_ad: ads.ClassAd | None = None) -> None:
        try:
            super().__init__(location_ad)
        except (KeyError, TypeError):
            raise HTCondorValueError("a schedd's location must be an ad from Collector") from None

    def _select(self, job_spec: JobSpec) -> messages.Selection:
        if isinstance(job_spec, int):
            raise HTCondorValueError(
                f"version 1 of HTCondor's bindings would take {job_spec} as a constraint that "
                f"every job satisfies: write 'ClusterId == {job_spec}'"
            )
        return super()._select(job_spec)

    def act(
        self, action: int, job_spec: JobSpec, reason: str | tuple[str, int] | None = None
    ) -> ads.ClassAd:
        if isinstance(reason, tuple) and not isinstance(reason[1], str):
            would_raise(TypeError, "version 1 takes a reason's subcode as a string")
        if any(proc == WHOLE_CLUSTER for _, proc in self._select(job_spec).ids):
            warn_once("HTCondor's own version 1 acts on no job of a bare cluster: use a constraint")
        return super().act(action, job_spec, reason)

    def edit(self, job_spec: JobSpec, attr: str, value: object, flags: int = 0) -> int:
        if not isinstance(value, str | ads.ExprTree):
            would_raise(TypeError, "version 1's `edit` takes a string or an ExprTree")
        return super().edit(job_spec, attr, value)

    def transaction(self, flags: int = 0, continue_txn: bool = False) -> Transaction:
        return Transaction(self)

    def submit(  # type: ignore[override]
        self,
        description: Submit,
        count: int = 1,
        spool: bool = False,
        ad_results: list[ads.ClassAd] | None = None,
        itemdata: Iterable[Item] | None = None,
    ) -> SubmitResult:
        """Submit jobs. As in HTCondor, the description's own `queue` statement is ignored."""
        if not isinstance(description, Submit):
            raise HTCondorValueError(f"description must be a Submit, not {description!r}")
        if not isinstance(itemdata, Iterator | None):
            warn_once("HTCondor's own version 1 ignores itemdata that is no iterator: use iter()")
        rows = None if itemdata is None else list(itemdata)
        if rows == []:
            raise HTCondorValueError("no job to submit: there are no items")
        result = super().submit(description._with(None), count, spool, rows and iter(rows))
        _record(result, ad_results)
        return result

    def spool(self, ad_list: Iterable[ads.ClassAd]) -> None:  # type: ignore[override]
        """Copy the inputs of these jobs, which `Submit.jobs` or `ad_results` has given."""
        if ids := tuple(id_of(ad._ad) for ad in ad_list):
            self._spool(messages.Selection(ids))

    def query(
        self,
        constraint: Constraint = "true",
        projection: Sequence[str] = (),
        callback: Callable[[ads.ClassAd], Any] | None = None,
        limit: int = -1,
        opts: int = QueryOpts.Default,
        *,
        attr_list: Sequence[str] = (),
    ) -> list[Any]:
        """Query the queue. Ads for which `callback` returns None are dropped; none is changed."""
        chosen = "true" if constraint is None else constraint
        found = super().query(chosen, attr_list or projection, None, limit, opts)
        return [ad for ad in found if not callback or callback(ad) is not None]

    def xquery(
        self,
        constraint: Constraint = "true",
        projection: Sequence[str] = (),
        limit: int = -1,
        opts: int = QueryOpts.Default,
        name: str | None = None,
        *,
        requirements: Constraint = None,
    ) -> Iterator[ads.ClassAd]:
        chosen = constraint if requirements is None else requirements
        return iter(self.query(chosen, projection, None, limit, opts))

    def history(
        self,
        constraint: Constraint = None,
        projection: Sequence[str] = (),
        match: int = -1,
        since: int | str | ads.ExprTree | None = None,
        *,
        requirements: Constraint = None,
    ) -> Iterator[ads.ClassAd]:
        if projection == ():
            would_raise(TypeError, "version 1's `history` needs a constraint and a projection")
        chosen = constraint if requirements is None else requirements
        return iter(super().history(chosen, projection, match, since))


class _PersonalPool(_personal.PersonalPool):
    _schedd_class = Schedd
    _collector_class = Collector


personal = ModuleType("htcondor.personal")
vars(personal).update(PersonalPool=_PersonalPool, PersonalPoolState=_personal.PersonalPoolState)

lack_methods(Submit, "oauth_services")
lack_methods(
    Schedd,
    "disable_users disable_users_matching edit_multiple enable_users enable_users_matching "
    "insert_jobs negotiate query_users submitMany",
)
