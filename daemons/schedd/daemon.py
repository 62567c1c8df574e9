"""Puts the schedd's parts together, and routes its messages to them."""

from collections.abc import Callable
from typing import Any

from minicondor.protocol.claims import SlotsAvailable
from minicondor.protocol.negotiation import GetRequests, Grant, SlotRequest
from minicondor.protocol.queue import Act, NewCluster, QueryHistory, QueryQueue, Submit
from minicondor.runtime.interface import Runtime
from minicondor.runtime.roster import Role

from ..dedicated.scheduler import DedicatedScheduler
from ..identity import schedd_name
from .actions import Actions
from .announcer import Announcer
from .claims import Claimer
from .intake import Intake
from .periodic import PeriodicPolicy
from .queries import Queries
from .queue import JobQueue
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
        periodic = PeriodicPolicy(runtime, config, queue, actions)
        intake = Intake(runtime, config, address, store, queue, announcer)
        queries = Queries(runtime, schedd_name(config), address, store, queue)

        announcer.on_count = self._dedicated.consider
        queue.listeners += [
            part.jobs_changed for part in (self._serial, self._dedicated, periodic, announcer)
        ]
        queue.load()
        runs.recover()
        handlers.update(
            {
                NewCluster: intake.new_cluster,
                Submit: intake.submit,
                Act: actions.act,
                QueryQueue: queries.queue,
                QueryHistory: queries.history,
                GetRequests: self._requests,
                Grant: lambda grant: self._scheduler(grant.submitter).grant(grant),
                SlotsAvailable: self._slots_available,
            }
        )
        await announcer.start()

    def _scheduler(self, submitter: str) -> SerialScheduler | DedicatedScheduler:
        return self._dedicated if submitter == self._dedicated.name else self._serial

    def _requests(self, query: GetRequests) -> tuple[SlotRequest, ...]:
        self._announcer.negotiated_with()
        return self._scheduler(query.submitter).requests(query)

    def _slots_available(self, _: SlotsAvailable) -> None:
        self._announcer.slot_freed()
        self._dedicated.consider()
