"""Keeping a daemon's state true when the wall clock steps, as it does when a laptop resumes.

Timers keep their own time through a step. So must every time that a daemon keeps only to measure
from, or an ad would expire in no time, and the next cycle would be an hour away. A daemon declares
such a field as a `Moment`, and its Runtime moves them all along with the clock. A date that users
read, such as a job's QDate, is a plain number and stays as it is.
"""

from collections import deque
from collections.abc import Iterable
from dataclasses import fields, is_dataclass
from functools import cache
from inspect import get_annotations
from typing import Annotated, Any

from minicondor.classad import Ad, Expr

Moment = Annotated[float, "moves with the clock"]
"""A reading of `Runtime.now`, or 0 for never. It must be a field of a class that is not frozen."""


def move_moments(state: object, seconds: float) -> None:
    """Add `seconds` to every Moment in a daemon's state."""
    seen: set[int] = set()
    waiting: list[Any] = [state]
    while waiting:
        part = waiting.pop()
        if isinstance(part, str | int | float | Ad | Expr) or id(part) in seen:
            continue
        seen.add(id(part))
        for name in _moments_of(part.__class__):
            if moment := getattr(part, name):
                setattr(part, name, moment + seconds)
        waiting += _parts_of(part)


@cache
def _moments_of(record: type) -> list[str]:
    return [name for name, kind in get_annotations(record).items() if kind is Moment]


def _parts_of(part: Any) -> Iterable[object]:
    if isinstance(part, dict):
        return part.values()
    if isinstance(part, list | tuple | set | deque):
        return part
    if is_dataclass(part):
        return [getattr(part, field.name) for field in fields(part)]
    return vars(part).values() if hasattr(part, "__dict__") else ()
