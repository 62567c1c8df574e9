"""Measures a running job's memory, as seldom as HTCondor does."""

from collections.abc import Callable

from minicondor.config import Config
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Process, Runtime


class Meter:
    def __init__(self, runtime: Runtime, config: Config, on_growth: Callable[[int], None]) -> None:
        self._config = config
        self._on_growth = on_growth
        self._alarm = Alarm(runtime, self._measure)
        self.stop = self._alarm.cancel
        self.peak_kib = 0

    def watch(self, process: Process) -> None:
        self._process = process
        self._alarm.set(self._config.number("STARTER_INITIAL_UPDATE_INTERVAL"))

    def _measure(self) -> None:
        resident = self._process.resident_kib()
        if resident is None:
            return
        self._alarm.set(self._config.number("STARTER_UPDATE_INTERVAL"))
        if resident > self.peak_kib:
            self.peak_kib = resident
            self._on_growth(resident)
