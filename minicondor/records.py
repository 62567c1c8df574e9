"""Frozen records: what `dataclass(frozen=True, slots=True)` makes, at a tenth of the cost.

Every tool defines a dozen messages as it starts. Importing `dataclasses`, which then compiles six
methods for each class, would take a quarter of its run. Fields may have plain defaults.
"""

from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast, dataclass_transform

T = TypeVar("T")


TYPES: dict[str, type] = {}
"""By name, the records and enums that a message can hold."""


def on_wire(cls: type[T]) -> type[T]:
    """Let messages hold this class."""
    TYPES[cls.__name__] = cls
    return cls


@dataclass_transform(frozen_default=True)
def message(cls: type[T]) -> type[T]:
    """Make a frozen record that can be sent to a daemon."""
    return on_wire(frozen(cls))


@dataclass_transform(frozen_default=True)
def frozen(cls: type[T]) -> type[T]:
    names = tuple(cls.__annotations__)
    body = {
        "__eq__": _equal,
        "__hash__": _hash,
        "__repr__": _show,
        "__reduce__": _reduce,
        "__setattr__": _refuse,
        "__delattr__": _refuse,
        "__dataclass_fields__": _Fields(cls),
        "__match_args__": names,
        **vars(cls),
        "__slots__": names,
    }
    body.pop("__dict__", None)
    body.pop("__weakref__", None)
    defaults = {name: body.pop(name) for name in names if name in body}
    made = type(cls.__name__, cls.__bases__, body)

    def first_init(self: object, *args: object, **kwargs: object) -> None:
        """A tool makes few of the messages that it defines."""
        made.__init__ = init = _initializer(made, names, defaults)  # type: ignore[misc]
        init(self, *args, **kwargs)

    made.__init__ = first_init  # type: ignore[misc]
    return cast(type[T], made)


def _initializer(cls: type, names: tuple[str, ...], defaults: dict[str, object]) -> Any:
    scope: dict[str, Any] = {f"set_{name}": getattr(cls, name).__set__ for name in names}
    scope |= defaults
    parameters = ", ".join(f"{name}={name}" if name in defaults else name for name in names)
    steps = "; ".join(f"set_{name}(self, {name})" for name in names)
    exec(f"def __init__(self, {parameters}): {steps or 'pass'}", scope)
    scope["__init__"].__qualname__ = f"{cls.__name__}.__init__"
    return scope["__init__"]


class _Fields:
    """Lets `dataclasses.replace` and its kin take these classes, and costs nothing until then."""

    def __init__(self, plain: type) -> None:
        self._plain = plain

    def __get__(self, _: object, owner: Any) -> object:
        from dataclasses import dataclass

        twin: Any = dataclass(self._plain, init=False, repr=False, eq=False)
        owner.__dataclass_fields__ = twin.__dataclass_fields__
        return twin.__dataclass_fields__


def _values(self: Any) -> tuple[object, ...]:
    return tuple([getattr(self, name) for name in self.__match_args__])


def _equal(self: object, other: object) -> Any:
    return _values(self) == _values(other) if type(other) is type(self) else NotImplemented


def _hash(self: object) -> int:
    return hash(_values(self))


def _show(self: Any) -> str:
    fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in self.__match_args__)
    return f"{type(self).__name__}({fields})"


def _reduce(self: object) -> tuple[Callable[..., object], tuple[object, ...]]:
    return type(self), _values(self)


def _refuse(self: object, name: str, *_: object) -> NoReturn:
    raise AttributeError(f"cannot change {name}: a {type(self).__name__} is frozen")
