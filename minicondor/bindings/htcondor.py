"""What `import htcondor` gives under `minicondor run`: how version 1 differs from version 2."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

from minicondor.protocol import queue as messages

from . import ads, classad, enums, events, htcondor2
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
    lack_methods,
    lacking_names,
)
from .htcondor2 import (
    JobEvent,
    JobStatus,
    QueryOpts,
    SubmitResult,
    TransactionFlags,
    param,
    platform,
    reload_config,
    version,
)
from .schedd import JobSpec
from .submit import Item

__all__ = [
    "AdTypes", "Collector", "DaemonTypes", "FileTransferEventType", "HTCondorEnumError",
    "HTCondorException", "HTCondorIOError", "HTCondorInternalError", "HTCondorLocateError",
    "HTCondorReplyError", "HTCondorTypeError", "HTCondorValueError", "JobAction", "JobEvent",
    "JobEventLog", "JobEventType", "JobStatus", "QueryOpts", "Schedd", "Submit", "SubmitResult",
    "Transaction", "TransactionFlags", "classad", "param", "platform", "reload_config", "version",
]  # fmt: skip

AdTypes = enums.version_1("AdTypes", enums.AdType)
DaemonTypes = enums.version_1("DaemonTypes", enums.DaemonType)
FileTransferEventType = enums.version_1("FileTransferEventType", enums.FileTransferEventType)
JobAction = enums.version_1("JobAction", enums.JobAction)
JobEventType = enums.version_1("JobEventType", enums.JobEventType)

_SUBMODULES = htcondor2._SUBMODULES
globals().update(
    htcondor2._LACKING,
    **lacking_names(
        """BlockingMode Claim CredStatus EditResult FileLock HistoryIterator LockType LogReader
        QueryIterator SecMan Token TokenRequest VacateTypes enable_classad_extensions lock poll
        read_events"""
    ),
)


class _Version1Client(Client):
    _ad_class = classad.ClassAd
    _io_error = HTCondorIOError
    _locate_error = HTCondorLocateError
    _value_error = HTCondorValueError


class JobEventLog(events.JobEventLog):
    _types = JobEventType
    _ad_class = classad.ClassAd
    _io_error = HTCondorIOError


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
            self._schedd._call(messages.Submit(tuple(clusters)))


class Submit(htcondor2.Submit):
    _value_error = HTCondorValueError
    _submit_error = HTCondorInternalError

    def _from_dict(self, key: str, value: object) -> str:
        return "undefined" if value is None else str(value)

    def __setitem__(self, key: str, value: object) -> None:
        super().__setitem__(key, self._from_dict(key, value))

    def __delitem__(self, key: str) -> None:
        self[key] = ""

    def __str__(self) -> str:
        return self._lines() + (f"queue {self._queue}" if self._queue else "")

    def __repr__(self) -> str:
        return repr(str(self))

    def itemdata(self, qargs: str | None = None) -> Iterator[Item] | None:
        _, names, rows = self._statement(self._queue if qargs is None else qargs)
        return (row for _, (_, row) in rows) if names == ["Item"] else super().itemdata(qargs)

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
        plain = Submit(description)
        plain._method = description._method
        result = super().submit(plain, count, spool, None if itemdata is None else iter(itemdata))
        _record(result, ad_results)
        return result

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
        found = super().query(constraint, projection or attr_list, None, limit, opts)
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
        chosen = constraint if requirements is None else requirements
        return iter(super().history(chosen, projection, match, since))


lack_methods(Submit, "oauth_services")
lack_methods(
    Schedd,
    "disable_users disable_users_matching edit_multiple enable_users enable_users_matching "
    "insert_jobs negotiate query_users submitMany",
)
