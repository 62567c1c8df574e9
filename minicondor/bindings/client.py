"""What `Schedd` and `Collector` share: asking the pool, and reading a query's arguments."""

from collections.abc import Iterable, Sequence
from typing import ClassVar, TypeVar

from minicondor.classad import Ad, Expr, ParseError, parse
from minicondor.protocol.message import Request

from .ads import ClassAd, ExprTree, to_node
from .errors import HTCondorException, raising
from .settings import BindingsSession

R = TypeVar("R")
Constraint = str | bool | ExprTree | None


class Client:
    _ad_class: ClassVar[type[ClassAd]] = ClassAd
    _io_error: ClassVar[type[Exception]] = HTCondorException
    _locate_error: ClassVar[type[Exception]] = HTCondorException
    _value_error: ClassVar[type[Exception]] = HTCondorException

    def _call(self, request: Request[R]) -> R:
        with raising(self._io_error):
            return BindingsSession().call(request)

    def _wrap(self, ads: Iterable[Ad]) -> list[ClassAd]:
        return list(map(self._ad_class._of, ads))

    def _expression(self, value: object) -> Expr:
        """Convert a Python value to an expression. A str is parsed."""
        try:
            return parse(value, old=True) if isinstance(value, str) else Expr(to_node(value))
        except ParseError as error:
            raise self._value_error(f"{value!r} is not a ClassAd expression: {error}") from None

    def _constraint(self, constraint: Constraint) -> Expr | None:
        if constraint is None or (isinstance(constraint, str) and not constraint.strip()):
            return None
        return self._expression(constraint)


def attributes(projection: Sequence[str] | None, *always: str) -> tuple[str, ...] | None:
    if isinstance(projection, str) or not all(isinstance(name, str) for name in projection or ()):
        raise TypeError(f"a projection must be a list of names, not {projection!r}")
    return (*projection, *always) if projection else None
