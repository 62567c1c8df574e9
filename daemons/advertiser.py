"""Keeps the collector's copy of one daemon's ads current."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.protocol.message import Unreachable
from minicondor.protocol.updates import AwaitGap, Entry, Register, Update
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime

_QUICKEST_PACE, _SLOWEST_PACE = 0.02, 0.25
"""The time between bursts of datagrams. It grows while slots change many times a second."""
_FOLLOW_UP = 1.0
"""How soon a keep-alive follows a burst, to show up the loss of its last datagram."""
_FIRST_RETRY, _LAST_RETRY = 0.05, 2.0

_Key = tuple[str, str]


class Advertiser:
    def __init__(self, runtime: Runtime, config: Config, interval_knob: str) -> None:
        self._runtime = runtime
        self._keep_alive = partial(config.number, interval_knob)
        self._incarnation = runtime.token()
        self._entries: dict[_Key, Entry] = {}
        self._unsent: dict[_Key, None] = {}
        self._unconfirmed: dict[_Key, int] = {}
        self._sequence = self._confirmed = 0
        self._last_burst = 0.0
        self._pace = _QUICKEST_PACE
        self._burst = Alarm(runtime, self._send_changes)
        self._pulse = Alarm(runtime, self._send_keep_alive)
        self.on_mended: Callable[[], object] = lambda: None
        """Called once a collector that lacked some of our ads has them all again."""

    def publish(self, ad: Ad, claim_ids: tuple[str, ...] = ()) -> None:
        """The ad is read when it is sent, so later changes to it may go along."""
        self._entries[_key(ad)] = Entry(ad, claim_ids)
        self._changed(_key(ad))

    def withdraw(self, ad: Ad) -> None:
        del self._entries[_key(ad)]
        self._changed(_key(ad))

    async def start(self) -> None:
        """Return once the collector has all that is published so far."""
        await self._register()
        self._runtime.spawn(self._mend_gaps())

    async def confirm(self) -> None:
        """Make sure, over a connection, that the collector is up to date, if it is there."""
        for key in self._unsent:
            self._number(key)
        self._unsent.clear()
        if self._unconfirmed:
            update = self._update(self._confirmed, list(self._unconfirmed))
            with suppress(Unreachable):
                await self._runtime.call(update)
                self._note_confirmed(update)

    def _changed(self, key: _Key) -> None:
        self._unsent[key] = None
        self._burst.within(self._last_burst + self._pace - self._runtime.now())

    def _number(self, key: _Key) -> None:
        self._sequence += 1
        self._unconfirmed[key] = self._sequence

    def _note_confirmed(self, update: Update) -> None:
        self._confirmed = max(self._confirmed, update.sequence)
        self._unconfirmed = {k: n for k, n in self._unconfirmed.items() if n > self._confirmed}

    def _update(self, since: int, keys: list[_Key]) -> Update:
        changes = tuple(
            (*key, (entry := self._entries.get(key)) and Entry(entry.ad.copy(), entry.claim_ids))
            for key in keys
        )
        return Update(self._runtime.name, self._incarnation, since, self._sequence, changes)

    def _send_changes(self) -> None:
        if not self._unsent:
            return
        for key in self._unsent:
            self._number(key)
            self._runtime.send(self._update(self._sequence - 1, [key]))
        self._unsent.clear()
        now = self._runtime.now()
        hurried = now - self._last_burst < 1.5 * self._pace
        self._pace = min(1.25 * self._pace, _SLOWEST_PACE) if hurried else _QUICKEST_PACE
        self._last_burst = now
        self._pulse.within(_FOLLOW_UP)

    def _send_keep_alive(self) -> None:
        name, number = self._runtime.name, self._sequence
        self._runtime.send(Update(name, self._incarnation, number, number, ()))
        self._pulse.set(self._keep_alive())

    async def _register(self) -> None:
        pause = _FIRST_RETRY
        while True:
            self._unsent.clear()
            self._sequence += 1
            everything = self._update(0, list(self._entries))
            try:
                await self._runtime.call(Register(everything))
            except Unreachable:
                await asyncio.sleep(pause)
                pause = min(pause * 2, _LAST_RETRY)
            else:
                self._note_confirmed(everything)
                self._pulse.set(self._keep_alive())
                return

    async def _mend_gaps(self) -> None:
        while True:
            with suppress(Unreachable):
                await self._runtime.call(AwaitGap(self._runtime.name))
            await self._register()
            self.on_mended()


def _key(ad: Ad) -> _Key:
    return ad.string("MyType"), ad.string("Name")
