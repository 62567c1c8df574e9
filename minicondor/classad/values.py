"""What an expression can evaluate to, and the C-like conversions among those values.

A ClassAd string is a sequence of bytes. It is held as a str, decoded from UTF-8 with
surrogateescape; whatever counts or orders characters goes through `to_bytes`.
"""

from collections.abc import Iterator, Mapping, Sequence
from enum import Enum
from typing import TYPE_CHECKING, Final, NamedTuple, TypeAlias

if TYPE_CHECKING:
    from .ad import Ad
    from .expr import Expr

INT_MAX = 2**63 - 1
INT_MIN = -(2**63)
INFINITY = float("inf")


class Special(Enum):
    UNDEFINED = "undefined"
    ERROR = "error"

    def __repr__(self) -> str:
        return self.name


UNDEFINED: Final = Special.UNDEFINED
ERROR: Final = Special.ERROR


class AbsTime(NamedTuple):
    seconds: int
    offset: int
    """Seconds east of Greenwich."""


class RelTime(NamedTuple):
    seconds: float


class ListValue:
    """A list. As in HTCondor, a member is evaluated when it is read, where the list was written."""

    __slots__ = ("members", "my", "target")

    def __init__(
        self, members: "Sequence[Value | Expr]", my: "Ad | None" = None, target: "Ad | None" = None
    ) -> None:
        self.members = members
        self.my = my
        self.target = target

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> "Iterator[Value]":
        from .evaluation import evaluate

        return (evaluate(member, self.my, self.target) for member in self.members)


Scalar: TypeAlias = bool | int | float | str | Special
if TYPE_CHECKING:
    Value: TypeAlias = Scalar | AbsTime | RelTime | ListValue | Ad
else:
    # Ad cannot be imported yet, and it is the only mapping among values.
    Value = Scalar | AbsTime | RelTime | ListValue | Mapping


def is_true(value: Value) -> bool:
    """HTCondor's test of Requirements and constraints: true, or a number other than zero."""
    return value is True or (isinstance(value, int | float) and value != 0)


def truth(value: Value) -> bool | Special:
    """A value as the logical operators see it."""
    if value is UNDEFINED:
        return UNDEFINED
    return value != 0 if isinstance(value, int | float) else ERROR


def bad_arguments(*values: Value) -> Special:
    """The usual result for arguments of the wrong type: undefined if any is, or else error."""
    return UNDEFINED if UNDEFINED in values else ERROR


def bad_operands(*values: Value) -> Special:
    """The same for operators, and a few functions: there one error outweighs any undefined."""
    return ERROR if ERROR in values else bad_arguments(*values)


def wrap(number: int) -> int:
    """Wrap a number around to a signed 64-bit integer, as C does on overflow."""
    return number if INT_MIN <= number <= INT_MAX else (number - INT_MIN) % 2**64 + INT_MIN


def narrow(number: int) -> int:
    """A cast to 32 bits, which HTCondor makes of an index or a length."""
    return (number + 2**31) % 2**32 - 2**31


def truncate(number: float) -> int:
    """A cast to 64 bits. What does not fit becomes the least integer, as on x86."""
    return int(number) if INT_MIN <= number <= INT_MAX else INT_MIN


def to_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def from_bytes(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def fold(text: str) -> str:
    """A key that compares as strcasecmp does: by bytes, with case only in ASCII letters."""
    return text.lower() if text.isascii() else to_bytes(text).lower().decode("latin-1")
