"""What `Schedd` and `Collector` share: asking the pool, and reading a query's arguments."""

import os
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import ClassVar, TypeVar

from minicondor.classad import Ad, Expr, ParseError, parse
from minicondor.folder import PoolFolder
from minicondor.protocol.claims import daemon_at
from minicondor.protocol.message import SCHEDD, Request

from .ads import ClassAd, ExprTree, to_node
from .errors import HTCondorException, raising, would_raise
from .settings import BindingsSession

R = TypeVar("R")
Constraint = str | bool | ExprTree | None


class Client:
    _ad_class: ClassVar[type[ClassAd]] = ClassAd
    _io_error: ClassVar[type[Exception]] = HTCondorException
    _locate_error: ClassVar[type[Exception]] = HTCondorException
    _value_error: ClassVar[type[Exception]] = HTCondorException
    _argument_error: ClassVar[type[Exception]] = ValueError
    _folder: PoolFolder
    _daemon = ""

    def _locate(self, location: ClassAd | None) -> None:
        """Settle on the pool that the environment names now, which must be running."""
        if not isinstance(location, ClassAd | None):
            raise TypeError(f"a daemon's location must be an ad from Collector, not {location!r}")
        if location is not None and "MyAddress" not in location:
            raise KeyError("MyAddress")
        self._daemon = daemon_at(str(location["MyAddress"])) if location is not None else ""
        self._folder = PoolFolder.find(os.environ)
        with raising(self._locate_error):
            self._folder.require_running()

    def _session(self) -> BindingsSession:
        named = PoolFolder.find(os.environ)
        if named.path != self._folder.path and not self._folder.is_running():
            would_raise(
                self._io_error, f"this {type(self).__name__}'s pool is gone: make a new one"
            )
            self._folder = named
        session = BindingsSession(self._folder)
        if self._daemon.startswith(f"{SCHEDD}."):
            session.schedd = self._daemon
        return session

    def _call(self, request: Request[R]) -> R:
        with raising(self._io_error):
            return self._session().call(request)

    def _wrap(self, ads: Iterable[Ad]) -> list[ClassAd]:
        return list(map(self._ad_class._of, ads))

    def _expression(self, value: object, error_type: type[Exception] | None = None) -> Expr:
        """Convert a Python value to an expression. A str is parsed."""
        try:
            return parse(value, old=True) if isinstance(value, str) else Expr(to_node(value))
        except ParseError as error:
            problem = f"{value!r} is not a ClassAd expression: {error}"
            raise (error_type or self._value_error)(problem) from None

    def _constraint(
        self, constraint: Constraint, error_type: type[Exception] | None = None
    ) -> Expr | None:
        if constraint is None or (isinstance(constraint, str) and not constraint.strip()):
            return None
        return self._expression(constraint, error_type)


def attributes(projection: Sequence[str] | None, *always: str) -> tuple[str, ...] | None:
    if isinstance(projection, str) or not all(isinstance(name, str) for name in projection or ()):
        raise TypeError(f"a projection must be a list of names, not {projection!r}")
    if not isinstance(projection, list) and projection:
        would_raise(TypeError, f"a projection must be a list, not a {type(projection).__name__}")
    return (*projection, *always) if projection else None


def member(value: int, kind: type[IntEnum]) -> IntEnum:
    """The member of an enumeration, for which a bare number is accepted with a warning."""
    if not isinstance(value, IntEnum):
        would_raise(TypeError, f"give a {kind.__name__}, not a number")
    return kind(value)
