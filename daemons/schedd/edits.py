"""Changing queued jobs' attributes, for mc_qedit, mc_prio and chirp."""

from collections.abc import Callable

from minicondor.classad import Ad
from minicondor.errors import UserError
from minicondor.events.records import ChirpNotApplied, Edited
from minicondor.jobs import log_writer
from minicondor.jobs.codes import JobId, format_id
from minicondor.protocol.admin import LogNote
from minicondor.protocol.claims import Chirped
from minicondor.protocol.message import Refused
from minicondor.protocol.queue import Edit, Selection
from minicondor.runtime.interface import Runtime
from minicondor.scheduling.admission import editable_flaw

from .factories import Factories
from .queue import JobQueue

_IMMUTABLE = ("owner", "clusterid", "procid", "mytype", "targettype", "user")
_KEPT_BY_SCHEDD = ("jobstatus", "jobuniverse", "jobruncount", "jobmaterializenextprocid")
"""HTCondor lets these be edited, to the confusion of its own schedd."""


class Edits:
    def __init__(
        self,
        runtime: Runtime,
        queue: JobQueue,
        factories: Factories,
        on_idle_change: Callable[[], None],
    ) -> None:
        self._runtime = runtime
        self._queue = queue
        self._factories = factories
        self._on_idle_change = on_idle_change
        runtime.serve({Edit: self._edit, Chirped: self._chirped, LogNote: self._note})

    def _edit(self, request: Edit) -> tuple[JobId, ...]:
        for name in request.changes:
            if name.lower() in _IMMUTABLE + _KEPT_BY_SCHEDD:
                raise Refused(f'Update of immutable attribute "{name}" is not allowed.')
        jobs = list(self._queue.select(request.selection))
        factories = self._factories.select(request.selection)
        for job in *jobs, *(factory.head for factory in factories):
            if flaw := editable_flaw(Ad(request.changes, job.ad)):
                raise Refused(f"job {format_id(job.id)} {flaw}")
        for job in jobs:
            self._queue.edit(job, request.changes)
        for factory in factories:
            self._factories.edit(factory, request.changes)
        self._queue.commit(durable=True)
        self._runtime.emit(Edited([job.id for job in jobs], list(request.changes)))
        if any(job.is_waiting for job in jobs):
            self._on_idle_change()
        if jobs or factories:
            self._queue.require_saved()
        return tuple(job.id for job in jobs or [factory.head for factory in factories])

    def _chirped(self, message: Chirped) -> None:
        try:
            self._edit(Edit(Selection((message.job,)), message.changes))
        except UserError as error:
            self._runtime.emit(ChirpNotApplied(message.job, str(error)))

    def _note(self, request: LogNote) -> None:
        for job in self._queue.select(Selection((request.job,))):
            self._queue.log(job, log_writer.generic(request.text))
        self._queue.commit()
