"""What the state machines have in common: a table of the transitions that are allowed."""

from collections.abc import Collection, Mapping
from enum import Enum
from typing import TypeVar


class State(Enum):
    # Enum hashes a member's name in Python, which would double the cost of a transition.
    __hash__ = object.__hash__


S = TypeVar("S", bound=Enum)


def moved(table: Mapping[S, Collection[S]], old: S, new: S) -> S:
    """Return `new`, or raise ValueError if the table does not allow it to follow `old`."""
    if new not in table[old]:
        raise ValueError(f"{type(old).__name__} cannot go from {old.name} to {new.name}")
    return new


class StateError(Exception):
    """A daemon's state contradicts itself, which is a bug."""


def require(condition: object, expectation: str) -> None:
    if not condition:
        raise StateError(f"it is not true that {expectation}")
