"""`Schedd`: submitting, querying, editing and acting on jobs."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from minicondor.classad import Ad, Expr, parse
from minicondor.folder import PoolFolder
from minicondor.jobs.actions import Action, Outcome
from minicondor.jobs.codes import WHOLE_CLUSTER, JobId, format_id, job_id
from minicondor.protocol import queue as messages
from minicondor.protocol.admin import Recount
from minicondor.protocol.queue import Selection

from .ads import ClassAd, ExprTree
from .client import Client, Constraint, attributes
from .enums import JobAction, QueryOpt, TransactionFlag
from .errors import lack_methods, raising, refuse
from .settings import BindingsSession
from .submit import Item, Submit, SubmitResult

JobSpec = int | str | ExprTree | Sequence[str]

_ACTIONS = {
    JobAction.Hold: Action.HOLD,
    JobAction.Release: Action.RELEASE,
    JobAction.Remove: Action.REMOVE,
    JobAction.RemoveX: Action.FORCE_REMOVE,
    JobAction.Vacate: Action.VACATE,
    JobAction.VacateFast: Action.VACATE_FAST,
    JobAction.Suspend: Action.SUSPEND,
    JobAction.Continue: Action.CONTINUE,
}
_NO_JOBS = Selection(constraint=parse("false"))


class Schedd(Client):
    def __init__(self, location: ClassAd | None = None) -> None:
        if not isinstance(location, ClassAd | None):
            raise TypeError(f"a schedd's location must be an ad from Collector, not {location!r}")
        if location is not None and "MyAddress" not in location:
            raise KeyError("MyAddress")
        with raising(self._locate_error):
            PoolFolder.find(os.environ).require_running()

    def submit(
        self,
        description: Submit,
        count: int = 0,
        spool: bool = False,
        itemdata: Iterable[Item] | None = None,
        queue: str | None = None,
    ) -> SubmitResult:
        if not isinstance(description, Submit):
            raise TypeError(f"description must be a Submit, not a {type(description).__name__}")
        if not isinstance(itemdata, Iterator | None):
            raise TypeError("itemdata must be an iterator: wrap it in iter()")
        if spool:
            refuse("spooling")
        if queue is not None:
            method, description = description._method, Submit(description, queue)
            description._method = method
        cluster = description._cluster(self._new_cluster, count, itemdata)
        self._call(messages.Submit((cluster,)))
        return SubmitResult(cluster, self._ad_class)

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
        if opts not in (QueryOpt.Default, QueryOpt.DefaultMyJobsOnly):
            refuse(f"QueryOpt.{QueryOpt(opts).name}")
        selection = Selection(constraint=self._constraint(constraint))
        names = attributes(projection, "ServerTime")
        request = messages.QueryQueue(selection, names, None if limit < 0 else limit)
        ads = self._wrap(self._call(request).jobs)
        return [each for each in map(callback, ads) if each is not None] if callback else ads

    def history(
        self,
        constraint: Constraint = None,
        projection: Sequence[str] = (),
        match: int = -1,
        since: int | str | ExprTree | None = None,
    ) -> Iterable[ClassAd]:
        """The finished jobs, latest first, down to but without the first that matches `since`."""
        wanted, names = self._constraint(constraint), attributes(projection)
        limit = match if match > 0 else None
        stop = None if since is None else Selection(constraint=self._since(since))
        request = messages.QueryHistory(Selection(constraint=wanted), names, limit, stop=stop)
        return self._wrap(self._call(request))

    def _since(self, since: int | str | ExprTree) -> Expr:
        if isinstance(since, ExprTree) or not (job := job_id(str(since))):
            return self._expression(since)
        proc = "" if job[1] == WHOLE_CLUSTER else f" && ProcId == {job[1]}"
        return parse(f"ClusterId == {job[0]}{proc}")

    def act(
        self, action: int, job_spec: JobSpec, reason: str | tuple[str, int] | None = None
    ) -> ClassAd:
        selection = self._select(job_spec)
        text, subcode = reason if isinstance(reason, tuple) else (reason, 0)
        text = f"{text or 'Python-initiated action'} (by user {BindingsSession().user})"
        request = messages.Act(_ACTIONS[JobAction(action)], selection, text, int(subcode))
        outcomes = dict(self._call(request))
        counts = Counter(outcomes.values())
        return self._ad_class(
            {
                "TotalSuccess": counts[Outcome.DONE],
                "TotalAlreadyDone": counts[Outcome.ALREADY_DONE],
                "TotalBadStatus": counts[Outcome.WRONG_STATUS],
                "TotalNotFound": len(_missing(selection, outcomes)),
                "TotalChangedAds": min(counts[Outcome.DONE], 1),
                "TotalJobAds": 0,  # As from a real 23.9 schedd, however many jobs are acted on.
                "TotalError": 0,
                "TotalPermissionDenied": 0,
            }
        )

    def edit(
        self, job_spec: JobSpec, attr: str, value: object, flags: int = TransactionFlag.Default
    ) -> int:
        if not (isinstance(attr, str) and attr.isascii() and attr.isidentifier()):
            raise self._value_error(f"{attr!r} is no attribute's name: use letters, digits and `_`")
        selection, changes = self._select(job_spec), Ad({attr: self._expression(value)})
        if selection.ids:
            jobs = self._call(messages.QueryQueue(selection, ("ClusterId", "ProcId"))).jobs
            found = ((job.integer("ClusterId"), job.integer("ProcId")) for job in jobs)
            if missing := _missing(selection, found):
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
            return Selection(constraint=self._expression(job_spec))
        ids = {}
        for word in job_spec:
            if not (isinstance(word, str) and (job := job_id(word))):
                raise ValueError(f"a list of jobs holds ids such as '1.0' or '1', not {word!r}")
            ids[job] = word
        return Selection(tuple(ids)) if ids else _NO_JOBS


def _missing(selection: Selection, found: Iterable[JobId]) -> list[JobId]:
    return sorted({job for job in selection.ids if job[1] != WHOLE_CLUSTER}.difference(found))


lack_methods(
    Schedd,
    "daemonHistory export_jobs get_claims import_exported_job_results jobEpochHistory "
    "queryProjectAds queryUserAds refreshGSIProxy retrieve spool unexport_jobs",
)
