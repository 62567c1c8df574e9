"""A Pool's backend in virtual time."""

import warnings
from collections.abc import Callable, Sequence

from minicondor.config import load_pool_config
from minicondor.events.records import StatusChanged
from minicondor.events.rendering import LogLine, entry_of
from minicondor.runtime.simulated.world import EPOCH
from minicondor.sim.pool import HOST, SimulatedPool
from minicondor.sim.session import SimulatedSession
from minicondor.site.listing import read_site
from minicondor.tools.captured import run_tool

from .backend import Description
from .records import Completed
from .submitting import submit


class SimulatedBackend:
    started = float(EPOCH)
    patience = 86400.0

    def __init__(self, description: Description, seed: int) -> None:
        config = load_pool_config(
            host=HOST,
            profile=description.profile,
            files=description.files,
            extra=description.config,
            nodes=description.nodes,
            site=None if description.slots is None else read_site(description.slots),
            environ={},
        )
        for warning in config.warnings:
            warnings.warn(warning, stacklevel=4)
        self.pool = SimulatedPool(config, seed)
        self.session = SimulatedSession(self.pool, cwd=description.cwd)

    def submit(self, text: str, name: str | None) -> list[str]:
        return submit(self.session, text, name, "/spool/jobs.log")

    def run(self, command: Sequence[str]) -> Completed:
        done = run_tool(self.session, command)
        return Completed(done.status, done.stdout, done.stderr)

    def pass_time(self, seconds: float, done: Callable[[], bool] | None) -> bool:
        end = self.pool.time + seconds
        if done is None:
            return self.pool.advance_to(end)
        while not done():
            if not self.pool.advance_to(end, self._next_change_of_status()):
                return False
        return True

    def _next_change_of_status(self) -> Callable[[], bool]:
        story = self.pool.world.story
        seen = len(story)

        def happened() -> bool:
            nonlocal seen
            new, seen = story[seen:], len(story)
            return any(isinstance(logged.event, StatusChanged) for logged in new)

        return happened

    def switch(self, name: str, *, on: bool) -> None:
        (self.pool.restart if on else self.pool.crash)(name)

    def simulation(self) -> SimulatedPool:
        return self.pool

    def story(self) -> Sequence[LogLine]:
        return list(map(entry_of, self.pool.world.story))

    def close(self) -> None:
        self.pool.close()
