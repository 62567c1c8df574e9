"""Puts the schedd's parts together, and routes its messages to them."""

from collections.abc import Callable
from typing import Any

from minicondor.jobs.codes import format_id
from minicondor.protocol.admin import LogNote, Reconfig, Recount
from minicondor.protocol.claims import IsClaimHeld, SlotsAvailable
from minicondor.protocol.negotiation import GetRequests, Grant, SlotRequest
from minicondor.protocol.plans import Plans, QueryPlans
from minicondor.protocol.queue import (
    Act,
    Edit,
    NewCluster,
    QueryHistory,
    QueryQueue,
    Selection,
    Submit,
)
from minicondor.runtime.interface import Runtime
from minicondor.runtime.roster import Role

from ..dedicated.scheduler import DedicatedScheduler
from ..identity import schedd_name
from .actions import Actions
from .announcer import Announcer
from .claims import Claimer
from .edits import Edits
from .intake import Intake
from .periodic import PeriodicPolicy
from .queries import Queries
from .queue import JobQueue
from .run_record import RunRecord
from .runs import Runs
from .serial import SerialScheduler
from .store import Store


class Schedd:
    def __init__(self, runtime: Runtime, role: Role) -> None:
        self._runtime = runtime
        self._config = role.config

    async def start(self) -> None:
        runtime, config = self._runtime, self._config
        store = Store(runtime.open_store("queue"))
        handlers: dict[type, Callable[[Any], object]] = {}
        address = await runtime.serve(handlers)
        procs_apart = config.boolean("DEDICATED_SCHEDULER_FIRST_PROC_ONLY")
        queue = JobQueue(runtime, store, procs_apart=procs_apart)
        self._announcer = announcer = Announcer(runtime, config, address, queue)
        actions = Actions(runtime, queue, announcer.demand_changed)
        claimer = Claimer(runtime, announcer)
        runs = Runs(runtime, config, queue, actions, announcer, claimer)
        self._serial = SerialScheduler(runtime, config, claimer, runs)
        self._dedicated = DedicatedScheduler(runtime, config, queue, announcer, claimer, runs)
        self._periodic = PeriodicPolicy(runtime, config, queue, actions)
        intake = Intake(runtime, config, address, store, queue, announcer)
        queries = Queries(runtime, schedd_name(config), address, store, queue)
        edits = Edits(runtime, queue, lambda: self._look_again("an idle job was edited"))

        announcer.on_count = self._dedicated.consider
        announcer.on_count_put_off = self._dedicated.offer_idle_claims
        parts = self._serial, self._dedicated, self._periodic, announcer, queries
        queue.listeners += [part.jobs_changed for part in parts]
        queue.load(lambda: self._resume(store, queue))
        handlers.update(
            {
                NewCluster: intake.new_cluster,
                Submit: intake.submit,
                Act: actions.act,
                Edit: edits.edit,
                LogNote: edits.note,
                QueryQueue: queries.queue,
                QueryHistory: queries.history,
                QueryPlans: lambda _: Plans(announcer.plans(), self._dedicated.plans()),
                Recount: lambda _: announcer.demand_changed(),
                Reconfig: self._reconfig,
                GetRequests: self._requests,
                Grant: lambda grant: self._scheduler(grant.submitter).grant(claimer.novel(grant)),
                SlotsAvailable: lambda _: self._look_again("a slot was freed"),
                IsClaimHeld: claimer.is_held,
            }
        )
        await announcer.start()

    def _resume(self, store: Store, queue: JobQueue) -> None:
        for job_id, seats, progress in store.runs():
            [leader] = queue.select(Selection((job_id,)))
            record = RunRecord.restore(queue, leader, seats, progress)
            self._runtime.log.info("reconnecting", job=format_id(job_id))
            (self._dedicated if leader.is_gang else self._serial).resume(record)

    def _reconfig(self, request: Reconfig) -> None:
        self._config.adopt(request.text)
        self._periodic.keep_time()
        self._announcer.demand_changed()

    def _scheduler(self, submitter: str) -> SerialScheduler | DedicatedScheduler:
        return self._dedicated if submitter == self._dedicated.name else self._serial

    def _requests(self, query: GetRequests) -> tuple[SlotRequest, ...]:
        self._announcer.negotiated_with()
        return self._scheduler(query.submitter).requests(query)

    def _look_again(self, reason: str) -> None:
        self._announcer.opportunity(reason)
        self._dedicated.consider()
