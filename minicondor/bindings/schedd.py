"""`Schedd`: submitting, querying, editing and acting on jobs."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from typing import Any, ClassVar

from minicondor.classad import Ad, Expr, parse
from minicondor.jobs.actions import Action, Outcome
from minicondor.jobs.codes import (
    WHOLE_CLUSTER,
    HoldCode,
    JobId,
    constraint_for,
    format_id,
    id_of,
    job_id,
)
from minicondor.protocol import queue as messages
from minicondor.protocol.admin import Recount
from minicondor.protocol.queue import Selection

from .ads import ClassAd, ExprTree
from .client import Client, Constraint, attributes, member
from .enums import JobAction, JobStatus, QueryOpt, TransactionFlag
from .errors import log, raising, require, warn_once, would_raise
from .lacking import lack_methods, refuse
from .submit import Item, Submit, SubmitResult

JobSpec = int | str | ExprTree | Sequence[str]

_ACTIONS: dict[int, Action] = {
    JobAction.Hold: Action.HOLD,
    JobAction.Release: Action.RELEASE,
    JobAction.Remove: Action.REMOVE,
    JobAction.RemoveX: Action.FORCE_REMOVE,
    JobAction.Vacate: Action.VACATE,
    JobAction.VacateFast: Action.VACATE_FAST,
    JobAction.Suspend: Action.SUSPEND,
    JobAction.Continue: Action.CONTINUE,
}
_ITS_OWN: Iterator[Item] = iter(())
"""As `itemdata`: that of the description's own `queue` statement."""
_NO_JOBS = Selection(constraint=parse("false"))


class Schedd(Client):
    _history_error: ClassVar[type[Exception]] = ValueError
    _tuple_error: ClassVar[type[Exception]] = TypeError
    _usual_reason = "Python-initiated action"

    def __init__(self, location: ClassAd | None = None) -> None:
        self._locate(location)

    def submit(
        self,
        description: Submit,
        count: int = 0,
        spool: bool = False,
        itemdata: Iterable[Item] | None = _ITS_OWN,
        queue: str | None = None,
    ) -> SubmitResult:
        if not isinstance(description, Submit):
            raise TypeError(f"description must be a Submit, not a {type(description).__name__}")
        if not isinstance(itemdata, Iterator | None):
            raise TypeError("itemdata must be an iterator: wrap it in iter()")
        if queue is not None:
            description = description._with(queue)
        if itemdata is None and description._queue:
            warn_once("With itemdata=None, HTCondor 24 ignores the `queue` statement: leave it out")
        if itemdata is _ITS_OWN:
            itemdata = None
        elif itemdata is not None:
            itemdata = chain([next(itemdata)], itemdata)  # As in HTCondor, none is StopIteration.
        cluster = description._cluster(self._new_cluster, count, itemdata)
        if spool:
            from minicondor.client.spooling import prepare

            with raising(self._value_error):
                prepare(cluster)
        self._queue((cluster,))
        return SubmitResult(cluster, self._ad_class)

    def _queue(self, clusters: tuple[messages.Cluster, ...]) -> None:
        for warning in self._call(messages.Submit(clusters)):
            log.warning(warning)

    def spool(self, result: SubmitResult) -> None:
        """Copy the inputs of jobs that were submitted with `spool`, and let them run."""
        if result._made.procs[0].get("HoldReasonCode") != HoldCode.SPOOLING_INPUT:
            raise ValueError("these jobs were not submitted with spool=True")
        self._spool(Selection(((result.cluster(), WHOLE_CLUSTER),)))

    def _spool(self, selection: Selection) -> None:
        from minicondor.client.spooling import send_inputs

        with raising(self._io_error):
            send_inputs(self._session(), selection)

    def retrieve(self, job_spec: JobSpec) -> None:
        """Copy spooled jobs' outputs to the folders that they were submitted in."""
        from minicondor.client.spooling import fetch_outputs

        selection = self._select(job_spec)
        with raising(self._io_error):
            fetch_outputs(self._session(), selection)

    def _new_cluster(self) -> int:
        return self._call(messages.NewCluster())

    def query(
        self,
        constraint: Constraint = "True",
        projection: Sequence[str] = (),
        callback: Callable[[ClassAd], Any] | None = None,
        limit: int = -1,
        opts: int = QueryOpt.Default,
    ) -> list[Any]:
        if opts & ~(QueryOpt.DefaultMyJobsOnly | QueryOpt.SummaryOnly).value:
            refuse(f"QueryOpt.{QueryOpt(opts).name}")
        if projection is None:
            would_raise(TypeError, "a projection must be a list: [] asks for every attribute")
        if constraint is None:
            warn_once("As with HTCondor's own version 2, query(None) finds no job: give 'true'")
            constraint = False
        selection = Selection(constraint=self._constraint(constraint))
        if opts & QueryOpt.SummaryOnly:
            return [self._summary(selection)]
        names = attributes(projection, "ServerTime")
        request = messages.QueryQueue(selection, names, None if limit < 0 else limit)
        ads = self._wrap(self._call(request).jobs)
        return [each for each in map(callback, ads) if each is not None] if callback else ads

    def _summary(self, selection: Selection) -> ClassAd:
        listing = self._call(messages.QueryQueue(selection, ("JobStatus",)))
        chosen = Counter(job.integer("JobStatus") for job in listing.jobs)
        summary = self._ad_class({"MyType": "Summary"})
        for prefix, counts in ("", chosen), ("Allusers", dict(listing.totals)):
            summary[f"{prefix}Jobs"] = sum(counts.values())
            for status in JobStatus:
                if status is not JobStatus.TRANSFERRING_OUTPUT:
                    summary[prefix + status.name.title()] = counts.get(status, 0)
        return summary

    def history(
        self,
        constraint: Constraint = None,
        projection: Sequence[str] = (),
        match: int = -1,
        since: int | str | ExprTree | None = None,
    ) -> Iterable[ClassAd]:
        """The finished jobs, latest first, down to but without the first that matches `since`."""
        return self._wrap(self._call(self._history_query(constraint, projection, match, since)))

    def jobEpochHistory(
        self,
        constraint: Constraint = None,
        projection: Sequence[str] = (),
        match: int = -1,
        since: int | str | ExprTree | None = None,
    ) -> Iterable[ClassAd]:
        """As `history`, with an ad for each run. The pool needs a JOB_EPOCH_HISTORY."""
        from minicondor.client.epochs import epochs
        from minicondor.daemons.listing import scan_history

        query = self._history_query(constraint, projection, match, since)
        with raising(self._io_error):
            return self._wrap(scan_history(epochs(self._session()), query))

    def _history_query(
        self,
        constraint: Constraint,
        projection: Sequence[str],
        match: int,
        since: int | str | ExprTree | None,
    ) -> messages.QueryHistory:
        wanted, names = self._constraint(constraint, self._history_error), attributes(projection)
        limit = match if match > 0 else None
        stop = None if since is None else Selection(constraint=self._since(since))
        return messages.QueryHistory(Selection(constraint=wanted), names, limit, stop=stop)

    def _since(self, since: int | str | ExprTree) -> Expr:
        if isinstance(since, ExprTree) or not (job := job_id(str(since))):
            return self._expression(since)
        return parse(constraint_for(job))

    def act(
        self, action: int, job_spec: JobSpec, reason: str | tuple[str, int] | None = None
    ) -> ClassAd:
        selection = self._select(job_spec)
        text, subcode = reason if isinstance(reason, tuple) else (reason, 0)
        text = f"{text or self._usual_reason} (by user {self._session().user})"
        request = messages.Act(_ACTIONS[member(action, JobAction)], selection, text, int(subcode))
        outcomes = dict(self._call(request))
        counts = Counter(outcomes.values())
        return self._ad_class(
            {
                "TotalSuccess": counts[Outcome.DONE],
                "TotalAlreadyDone": counts[Outcome.ALREADY_DONE],
                "TotalBadStatus": counts[Outcome.WRONG_STATUS],
                "TotalNotFound": len(_missing(selection, outcomes)),
                "TotalChangedAds": min(counts[Outcome.DONE], 1),
                "TotalJobAds": 0,  # HTCondor's is the size of the queue at its last count.
                "TotalError": 0,
                "TotalPermissionDenied": 0,
            }
        )

    def edit(
        self, job_spec: JobSpec, attr: str, value: object, flags: int = TransactionFlag.Default
    ) -> int:
        if not (isinstance(attr, str) and attr.isascii() and attr.isidentifier()):
            raise self._value_error(f"{attr!r} is no attribute's name: use letters, digits and `_`")
        if not isinstance(flags, TransactionFlag):
            would_raise(TypeError, "flags must be a TransactionFlag")
        selection, changes = self._select(job_spec), Ad({attr: self._expression(value)})
        if selection.ids:
            jobs = self._call(messages.QueryQueue(selection, ("ClusterId", "ProcId"))).jobs
            if missing := _missing(selection, map(id_of, jobs)):
                raise self._io_error(f"job {format_id(missing[0])} is not in the queue")
        if not (edited := self._call(messages.Edit(selection, changes))):
            raise self._io_error(f"no job in the queue matches {job_spec!r}")
        return len(edited)

    def reschedule(self) -> None:
        self._call(Recount())

    def _select(self, job_spec: JobSpec) -> Selection:
        """Convert a job_spec to a Selection, never to an empty one, which would mean every job."""
        if isinstance(job_spec, ExprTree):
            return Selection(constraint=self._expression(job_spec))
        if isinstance(job_spec, int | str):
            if job := job_id(str(job_spec)):
                return Selection((job,))
            if isinstance(job_spec, int) or not job_spec.strip():
                raise ValueError(f"{job_spec!r} is not a job id, a cluster or a constraint")
            return Selection(constraint=self._expression(job_spec, self._argument_error))
        if not isinstance(job_spec, list):
            would_raise(self._tuple_error, "several jobs must be given as a list")
        ids = {}
        for word in job_spec:
            require(word, str, "a job's id")
            if not (job := job_id(word)):
                raise ValueError(f"a list of jobs holds ids such as '1.0' or '1', not {word!r}")
            ids[job] = word
        return Selection(tuple(ids)) if ids else _NO_JOBS


def _missing(selection: Selection, found: Iterable[JobId]) -> list[JobId]:
    return sorted({job for job in selection.ids if job[1] != WHOLE_CLUSTER}.difference(found))


lack_methods(
    Schedd,
    "daemonHistory export_jobs get_claims import_exported_job_results "
    "addProjectRec addUserRec disableProjectRec disableUserRec enableProjectRec enableUserRec "
    "removeProjectRec removeUserRec updateProjectRec updateUserRec create_ocu query_ocu remove_ocu "
    "queryProjectAds queryUserAds refreshGSIProxy unexport_jobs",
)
