"""When a central daemon was down, and which parts of a wait that accounts for."""

import math

from minicondor.protocol.message import COLLECTOR, NEGOTIATOR, SCHEDD

from .wait_kinds import Wait, Waited

_BLAMED = {SCHEDD: Wait.NO_SCHEDD, COLLECTOR: Wait.NO_COLLECTOR, NEGOTIATOR: Wait.NO_NEGOTIATOR}
"""If several daemons are down, the first of these is blamed."""
_IN_VAIN = (Wait.NEVER_FITS, Wait.FIRST_PROC_ONLY, Wait.OTHER_SCHEDULER)
_NEEDS_NO_NEGOTIATOR = (Wait.GANG_PASS, Wait.EARLIER_GANGS, Wait.STARTING, Wait.UNCOUNTED)


class Outages:
    def __init__(self) -> None:
        """A negotiator counts as down until it ends a cycle, so a run begins with an outage."""
        self._down = {NEGOTIATOR}
        self._outages = [Waited(Wait.NO_NEGOTIATOR, 0.0, math.inf)]

    def begin(self, at: float, daemon: str) -> None:
        if daemon in _BLAMED and daemon not in self._down:
            self._set_down(self._down | {daemon}, at)

    def end(self, at: float, *daemons: str) -> None:
        if not self._down.isdisjoint(daemons):
            self._set_down(self._down.difference(daemons), at)

    def _set_down(self, down: set[str], at: float) -> None:
        if self._down:
            ended = self._outages.pop()._replace(end=at)
            if ended.end > ended.start:
                self._outages.append(ended)
        if down:
            wait = next(wait for daemon, wait in _BLAMED.items() if daemon in down)
            self._outages.append(Waited(wait, at, math.inf))
        self._down = down

    def split(self, wait: Wait, since: float, until: float) -> list[Waited]:
        """A wait in parts. Where a daemon that the job needed was down, that is blamed."""
        if not self._outages or wait in _IN_VAIN:
            return [Waited(wait, since, until)]
        parts = []
        for blamed, start, end in self._outages:
            start, end = max(since, start), min(until, end)
            if start < end and (blamed is Wait.NO_SCHEDD or wait not in _NEEDS_NO_NEGOTIATOR):
                parts += [Waited(wait, since, start), Waited(blamed, start, end)]
                since = end
        parts.append(Waited(wait, since, until))
        return [part for part in parts if part.start < part.end]
