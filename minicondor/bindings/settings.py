"""Which pool the bindings talk to, and `param`, their view of its config.

Each call has its own connection, so threads share nothing.
"""

import logging
import os
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from minicondor.client.live_session import LiveSession
from minicondor.config import Config
from minicondor.config.knobs import KNOBS, Kind
from minicondor.folder import PoolFolder
from minicondor.version import CONDOR_VERSION, condor_platform

from .errors import HTCondorException, raising, require
from .errors import log as _log

_overrides: dict[str, str] = {}
_subsystem = "TOOL"
_ODD_TYPES: dict[str, Callable[[str], object]] = {
    **dict.fromkeys(("claim_partitionable_leftovers", "submit_skip_filechecks"), str),
    **dict.fromkeys(("collector_port", "claim_worklife", "max_jobs_submitted"), int),
    **dict.fromkeys(("detected_cpus", "detected_cores", "detected_physical_cpus"), int),
    **dict.fromkeys(("priority_halflife", "default_prio_factor", "nice_user_prio_factor"), float),
}
"""Where HTCondor's `param` gives another type than the knob's kind suggests."""


class BindingsSession(LiveSession):
    """A session with a pool, by default the one that the environment names now.

    Its config has `param`'s overrides.
    """

    def __init__(self, folder: PoolFolder | None = None) -> None:
        super().__init__(dict(os.environ), folder)

    @cached_property
    def config(self) -> Config:
        return LiveSession({**self.environ, **_overrides}, self._folder).config


class _Param(MutableMapping[str, Any]):
    """The config as a mapping. What is set in it holds for this process only."""

    def __getitem__(self, key: str) -> Any:
        require(key, str, "a knob's name")
        with raising(HTCondorException):
            config = BindingsSession().config.scoped(_subsystem)
            if (text := config.get(key)) is None:
                raise KeyError(key)
            if convert := _ODD_TYPES.get(key.lower()):
                with suppress(ValueError):
                    return convert(text)
            knob = KNOBS.get(key.lower())
            if knob and knob.kind is Kind.BOOLEAN:
                return config.boolean(key)
            if knob and knob.kind in (Kind.INTEGER, Kind.NUMBER):
                number = config.number(key)
                return int(number) if number.is_integer() else number
            return text

    def __setitem__(self, key: str, value: str) -> None:
        if not isinstance(value, str):
            raise TypeError(f"the value of {key} must be a string, not {value!r}")
        _overrides[f"_CONDOR_{key.upper()}"] = value

    def __delitem__(self, key: str) -> None:
        self[key] = ""

    def __iter__(self) -> Iterator[str]:
        with raising(HTCondorException):
            config = BindingsSession().config
            return iter([name for name in config.known() if config.get(name) is not None])

    def __len__(self) -> int:
        return sum(1 for _ in self)


param = _Param()


def reload_config() -> None:
    _overrides.clear()


def version() -> str:
    return CONDOR_VERSION


def platform() -> str:
    return condor_platform(param["ARCH"], param["OPSYS"])


def log(level: int, message: str) -> None:
    _log.info(message)


def enable_debug() -> None:
    """Do nothing: the look-alikes have no debugging output. `minicondor logs` has the pool's."""


disable_debug = enable_debug


def enable_log() -> None:
    """Write our warnings, and what `log` is given, to the file that TOOL_LOG names."""
    if path := param.get(f"{_subsystem}_LOG"):
        _log.addHandler(logging.FileHandler(path))
        _log.setLevel(logging.INFO)


def set_subsystem(subsystem: str, subsystem_type: int | None = None) -> None:
    """From now on, `param` gives each knob as this daemon would read it."""
    global _subsystem
    _subsystem = subsystem.upper()
