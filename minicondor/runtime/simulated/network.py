"""How simulated messages travel, and what can go wrong on the way.

Messages are not signed, and are handed over as they are, since no daemon changes what it has sent
or been sent.
"""

import random
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from minicondor.protocol.message import LinkLost

from .loop import VirtualLoop


class NetworkQuality(NamedTuple):
    delay: float = 0.0
    """Seconds that every message takes."""
    jitter: float = 0.0
    """Up to this much more. Datagrams overtake each other; a link keeps its order."""
    drop: float = 0.0
    """The chance that a datagram is lost."""
    repeat: float = 0.0
    """The chance that it comes twice."""


@dataclass(eq=False, slots=True)
class Link:
    """One connection between two daemons."""

    deaf: tuple[str, ...] = ()
    """The ends that no message reaches any more."""


_Parcel = tuple[str, str, Link | None, object]
"""The sender, the receiver, the link unless it is a datagram, and the message."""


@dataclass(slots=True)
class NetworkState:
    quality: NetworkQuality = field(default_factory=NetworkQuality)
    is_instant: bool = True
    """Whether no message so far could be late or lost."""
    cut_off: frozenset[str] = frozenset()
    """Daemons that can reach each other, but none of the rest."""
    links: dict[str, dict[str, Link]] = field(default_factory=dict)
    """By running daemon and its peer, the link that it uses. It may be broken, unknown to it."""
    whole: dict[tuple[str, str], Link] = field(default_factory=dict)
    """The links that are not broken, by their ends in alphabetical order."""
    last_arrival: dict[tuple[str, str], float] = field(default_factory=dict)
    in_flight: list[tuple[float, int, _Parcel]] = field(default_factory=list)
    """Only in an exported state: each parcel's time of arrival, and its timer's order."""


class Network:
    def __init__(self, loop: VirtualLoop, chance: random.Random, state: NetworkState) -> None:
        self._loop = loop
        self._chance = chance
        self.state = state
        self._handlers: dict[str, Mapping[type, Callable[[Any], object]]] = {}
        for due, order, parcel in state.in_flight:
            loop.at(due - loop.epoch, self._arrive, parcel, order)
        state.in_flight = []

    def in_flight(self) -> list[tuple[float, int, _Parcel]]:
        timers: list[Any] = self._loop.timers_for(self._arrive)
        return [(timer.due, timer.order, timer.argument) for timer in timers]

    def join(self, daemon: str, handlers: Mapping[type, Callable[[Any], object]]) -> None:
        self._handlers[daemon] = handlers
        self.state.links.setdefault(daemon, {})

    def join_later(self, daemon: str, wake: Callable[[str], None]) -> None:
        """Let a daemon be reached before it exists. `wake` has it join when a message comes."""

        def first_message(message: object) -> None:
            wake(daemon)
            self._handlers[daemon][type(message)](message)

        self.join(daemon, defaultdict(lambda: first_message))

    def leave(self, daemon: str) -> None:
        """A daemon has died. What it had sent still arrives, and then its peers are told."""
        del self._handlers[daemon]
        for link in self.state.links.pop(daemon).values():
            link.deaf += (daemon,)
        for ends in [ends for ends in self.state.whole if daemon in ends]:
            link = self.state.whole.pop(ends)
            other = ends[1] if ends[0] == daemon else ends[0]
            link.deaf += (daemon,)
            self._stream((daemon, other, link, LinkLost(daemon)))

    def partition(self, cut_off: frozenset[str]) -> None:
        """Cut these daemons off from the rest, and join all others again."""
        self.state.cut_off = cut_off
        for one, other in [ends for ends in self.state.whole if not self._reaches(*ends)]:
            link = self.state.whole.pop((one, other))
            link.deaf = one, other
            self._loop.ready.append((self._arrive, (one, other, link, LinkLost(one))))
            self._loop.ready.append((self._arrive, (other, one, link, LinkLost(other))))

    def connect(self, sender: str, receiver: str) -> Link:
        """Give the sender a link to the receiver. If none can be made, it soon hears so."""
        if self._reaches(sender, receiver):
            ends = min(sender, receiver), max(sender, receiver)
            link = self.state.whole.setdefault(ends, Link())
        else:
            link = Link(deaf=(sender, receiver))
            self._loop.ready.append((self._arrive, (receiver, sender, link, LinkLost(receiver))))
        self.state.links[sender][receiver] = link
        return link

    def tell(self, sender: str, receiver: str, message: object) -> None:
        state = self.state
        link = state.links[sender].get(receiver) or self.connect(sender, receiver)
        if state.is_instant:
            self._loop.ready.append((self._arrive, (sender, receiver, link, message)))
        else:
            self._stream((sender, receiver, link, message))

    def send(self, sender: str, receiver: str, message: object) -> None:
        quality, parcel = self.state.quality, (sender, receiver, None, message)
        if not self._reaches(sender, receiver):
            return
        if self.state.is_instant:
            self._loop.ready.append((self._arrive, parcel))
        elif not (quality.drop and self._happens(quality.drop)):
            copies = 2 if quality.repeat and self._happens(quality.repeat) else 1
            for _ in range(copies):
                if delay := self.delay():
                    self._loop.at(self._loop.seconds + delay, self._arrive, parcel)
                else:
                    self._loop.ready.append((self._arrive, parcel))

    def set_quality(self, quality: NetworkQuality) -> None:
        self.state.quality = quality
        self.state.is_instant &= not any(quality)

    def delay(self) -> float:
        """Draw the time that one message takes."""
        delay, jitter, _, _ = self.state.quality
        return delay + self._chance.uniform(0, jitter) if jitter else delay

    def _reaches(self, sender: str, receiver: str) -> bool:
        cut_off = self.state.cut_off
        return receiver in self._handlers and (sender in cut_off) == (receiver in cut_off)

    def _stream(self, parcel: _Parcel) -> None:
        """Put a parcel behind all that its sender has told its receiver before."""
        delay, last_arrival, now = self.delay(), self.state.last_arrival, self._loop.seconds
        last = last_arrival.get(parcel[:2], -1.0)
        if delay or last >= now:
            arrival = last_arrival[parcel[:2]] = max(now + delay, last)
            self._loop.at(arrival, self._arrive, parcel)
        else:
            self._loop.ready.append((self._arrive, parcel))

    def _arrive(self, parcel: _Parcel) -> None:
        sender, receiver, link, message = parcel
        handlers = self._handlers.get(receiver)
        if handlers is None:
            return
        if link:
            links = self.state.links[receiver]
            if type(message) is LinkLost:
                if links.get(sender) is not link:
                    return
                del links[sender]
            elif receiver in link.deaf:
                return
            elif sender not in links:
                links[sender] = link
        handlers[type(message)](message)

    def _happens(self, chance: float) -> bool:
        return self._chance.random() < chance
