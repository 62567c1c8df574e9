"""Which pool the bindings talk to, and `param`, their view of its config.

Each call finds the pool anew, as a tool does, and has its own connection. So threads share nothing,
and a `Schedd` that is kept in a global follows a test to its own pool.
"""

import os
from collections.abc import Iterator, MutableMapping
from functools import cached_property
from typing import Any

from minicondor.client.live_session import LiveSession
from minicondor.config import Config
from minicondor.config.knobs import KNOBS, Kind
from minicondor.version import CONDOR_VERSION, condor_platform

from .errors import HTCondorException, raising

_overrides: dict[str, str] = {}


class BindingsSession(LiveSession):
    """A session with the pool that the environment names now, and with `param`'s overrides."""

    def __init__(self) -> None:
        super().__init__(dict(os.environ))

    @cached_property
    def config(self) -> Config:
        return LiveSession({**self.environ, **_overrides}).config


class _Param(MutableMapping[str, Any]):
    """The config as a mapping. What is set in it holds for this process only."""

    def __getitem__(self, key: str) -> Any:
        with raising(HTCondorException):
            config = BindingsSession().config
            if (text := config.get(key)) is None:
                raise KeyError(key)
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
