"""Keeps the collector's copy of one daemon's ads current."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple, Protocol

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.protocol.message import COLLECTOR
from minicondor.protocol.updates import Confirm, Confirmed, Entry, GapSeen, Register, Update
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import KEEP_ALIVE, Runtime
from minicondor.runtime.moments import Moment

_QUICKEST_PACE, _SLOWEST_PACE = 0.02, 0.25
"""The time between bursts of datagrams. It grows while slots change many times a second."""
_FOLLOW_UP = 1.0
"""How soon a keep-alive follows a burst, to show up the loss of its last datagram."""
_FIRST_RETRY, _LAST_RETRY = 0.05, 2.0

Key = tuple[str, str]
"""MyType and Name."""


class Advertised(Protocol):
    def entry(self) -> Entry:
        """Called only when an update goes out. The ad in it must not change afterwards."""


class PlainAd(NamedTuple):
    ad: Ad

    def entry(self) -> Entry:
        return Entry(self.ad.copy())


class Registration(Enum):
    NOT_BEGUN = auto()
    ASKED = auto()
    DONE = auto()
    CUT_OFF = auto()
    """The collector could not be reached, and the next try is yet to come."""


class _Notice(NamedTuple):
    """A message that waits until the collector has the update of this number."""

    sequence: int
    daemon: str
    message: object
    is_datagram: bool


@dataclass(slots=True)
class AdvertiserState:
    incarnation: str
    published: dict[Key, Advertised] = field(default_factory=dict)
    unsent: dict[Key, None] = field(default_factory=dict)
    unconfirmed: dict[Key, int] = field(default_factory=dict)
    """The number of the latest change to each ad, until the collector has confirmed it."""
    sequence: int = 0
    confirmed: int = 0
    last_burst: Moment = 0.0
    pace: float = _QUICKEST_PACE
    registration: Registration = Registration.NOT_BEGUN
    registered_at: int = 0
    """The number of the last registration."""
    was_ready: bool = False
    retry: float = _FIRST_RETRY
    notices: list[_Notice] = field(default_factory=list)


class Advertiser:
    def __init__(
        self,
        runtime: Runtime,
        config: Config,
        state: AdvertiserState,
        interval_knob: str,
        on_registered: Callable[[bool], None] | None = None,
        delay_knob: str | None = None,
    ) -> None:
        """`on_registered` is called whenever the collector has been sent all the ads anew.

        Its argument is true the first time, which is when the daemon is ready. `delay_knob` gives
        the seconds for which a change is held back.
        """
        self._runtime = runtime
        self._config = config
        self._state = state
        self._interval_knob = interval_knob
        self._on_registered = on_registered
        self._delay_knob = delay_knob
        self._burst = Alarm(runtime, "send updates", self._send_changes)
        self._retry = Alarm(runtime, "register", self.register)
        Alarm(runtime, KEEP_ALIVE, self._send_keep_alive)
        runtime.serve({Confirmed: self._confirmed, GapSeen: lambda _: self.register()})

    def publish(self, key: Key, advertised: Advertised) -> None:
        self._state.published[key] = advertised
        if key not in self._state.unsent:
            self._changed(key)

    def publish_ad(self, ad: Ad) -> None:
        """The ad is read when it is sent, so later changes to it may go along."""
        self.publish((ad.string("MyType"), ad.string("Name")), PlainAd(ad))

    def withdraw(self, key: Key) -> None:
        """As in HTCondor, this is not held back: a dynamic slot goes before its parent grows."""
        del self._state.published[key]
        if self._delay() and self._state.registration is not Registration.NOT_BEGUN:
            self._state.unsent.pop(key, None)
            self._send_change(key)
            self._plan_keep_alive(_FOLLOW_UP)
        else:
            self._changed(key)

    def register(self) -> None:
        """Send the collector everything. Until this is first called, no update is sent."""
        state = self._state
        state.unsent.clear()
        state.registered_at = state.sequence = state.sequence + 1
        state.registration = Registration.ASKED
        self._runtime.tell(COLLECTOR, Register(self._update(0, list(state.published))))

    def after_update(self, daemon: str, message: object, *, is_datagram: bool = False) -> None:
        """Tell a daemon something once the collector is up to date, or is found to be away.

        It does not wait for changes that are held back on purpose.
        """
        state, last_sent = self._state, self._state.sequence
        if not self._delay():
            for key in state.unsent:
                state.unconfirmed[key] = state.sequence = state.sequence + 1
            state.unsent.clear()
        notice = _Notice(state.sequence, daemon, message, is_datagram)
        if state.unconfirmed and state.registration in (Registration.ASKED, Registration.DONE):
            state.notices.append(notice)
            if state.sequence > last_sent or self._runtime.may_lose_datagrams():
                update = self._update(state.confirmed, list(state.unconfirmed))
            else:  # The collector has every change already.
                update = self._update(last_sent, [])
            self._runtime.tell(COLLECTOR, Confirm(update))
        else:
            self._pass_on(notice)

    def collector_lost(self) -> None:
        state = self._state
        if state.registration is Registration.DONE:
            self.register()
        elif state.registration is Registration.ASKED:
            state.registration = Registration.CUT_OFF
            self._retry.set(state.retry)
            state.retry = min(state.retry * 2, _LAST_RETRY)
        self._pass_on_up_to(state.sequence)

    def _confirmed(self, message: Confirmed) -> None:
        state, sequence = self._state, message.sequence
        state.confirmed = sequence
        state.unconfirmed = {key: n for key, n in state.unconfirmed.items() if n > sequence}
        self._pass_on_up_to(sequence)
        if state.registration is Registration.ASKED and sequence >= state.registered_at:
            is_first, state.was_ready = not state.was_ready, True
            state.registration, state.retry = Registration.DONE, _FIRST_RETRY
            self._plan_keep_alive()
            if self._on_registered:
                self._on_registered(is_first)
            if is_first:
                self._runtime.announce_ready()

    def _pass_on_up_to(self, sequence: int) -> None:
        notices = self._state.notices
        while notices and notices[0].sequence <= sequence:
            self._pass_on(notices.pop(0))

    def _pass_on(self, notice: _Notice) -> None:
        send = self._runtime.send if notice.is_datagram else self._runtime.tell
        send(notice.daemon, notice.message)

    def _changed(self, key: Key) -> None:
        state = self._state
        if not state.unsent and state.registration is not Registration.NOT_BEGUN:
            wait = max(state.last_burst + state.pace - self._runtime.now(), self._delay())
            if wait > 0:
                self._burst.within(wait)
            else:
                self._burst.after_messages()
        state.unsent[key] = None

    def _delay(self) -> float:
        return self._config.number(self._delay_knob) if self._delay_knob else 0.0

    def _update(self, since: int, keys: list[Key]) -> Update:
        state = self._state
        changes = []
        for key in keys:
            advertised = state.published.get(key)
            changes.append((*key, advertised.entry() if advertised else None))
        name = self._runtime.name
        return Update(name, state.incarnation, since, state.sequence, tuple(changes))

    def _send_change(self, key: Key) -> None:
        state = self._state
        state.unconfirmed[key] = state.sequence = state.sequence + 1
        self._runtime.send(COLLECTOR, self._update(state.sequence - 1, [key]))

    def _send_changes(self) -> None:
        state = self._state
        if not state.unsent:
            return
        for key in state.unsent:
            self._send_change(key)
        state.unsent.clear()
        now = self._runtime.now()
        hurried = now - state.last_burst < 1.5 * state.pace
        state.pace = min(1.25 * state.pace, _SLOWEST_PACE) if hurried else _QUICKEST_PACE
        state.last_burst = now
        self._plan_keep_alive(_FOLLOW_UP)

    def _plan_keep_alive(self, within: float = math.inf) -> None:
        interval = self._config.number(self._interval_knob)
        self._runtime.plan_keep_alive(min(within, interval), interval)

    def _send_keep_alive(self) -> None:
        self._runtime.send(COLLECTOR, self._update(self._state.sequence, []))
        self._plan_keep_alive()
