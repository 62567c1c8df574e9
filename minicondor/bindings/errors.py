"""The bindings' exceptions, and stand-ins for the calls that minicondor lacks.

Version 2 raises only the two base classes. Version 1's others also derive from built-in ones.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import ModuleType
from typing import Any, NoReturn

from minicondor.classad import ParseError
from minicondor.errors import UserError

# Not Python's warnings, which a client's tests may turn into errors that HTCondor would not raise.
log = logging.getLogger("minicondor")


class HTCondorException(Exception): ...


class HTCondorEnumError(HTCondorException, ValueError, NotImplementedError): ...


class HTCondorInternalError(HTCondorException, RuntimeError, TypeError, ValueError): ...


class HTCondorIOError(HTCondorException, OSError, RuntimeError, ValueError): ...


class HTCondorLocateError(HTCondorException, OSError, RuntimeError, ValueError): ...


class HTCondorReplyError(HTCondorException, RuntimeError, ValueError): ...


class HTCondorTypeError(HTCondorException, TypeError, RuntimeError, ValueError): ...


class HTCondorValueError(HTCondorException, ValueError, RuntimeError): ...


class ClassAdException(Exception): ...


class ClassAdEnumError(ClassAdException, TypeError): ...


class ClassAdEvaluationError(ClassAdException, TypeError, RuntimeError): ...


class ClassAdInternalError(ClassAdException, ValueError, RuntimeError): ...


class ClassAdOSError(ClassAdException, OSError, RuntimeError): ...


class ClassAdParseError(ClassAdException, SyntaxError, ValueError, RuntimeError): ...


class ClassAdTypeError(ClassAdException, TypeError, ValueError): ...


class ClassAdValueError(ClassAdException, ValueError, RuntimeError, TypeError): ...


@contextmanager
def raising(kind: type[Exception]) -> Iterator[None]:
    """Turn our errors into the one that a client expects."""
    try:
        yield
    except (UserError, ParseError) as error:
        raise kind(str(error)) from None


@cache
def warn_once(text: str) -> None:
    log.warning(text)


def would_raise(error: type[Exception], advice: str) -> None:
    """Warn of a call that works here, and that the real bindings refuse."""
    warn_once(f"HTCondor's own bindings would raise {error.__name__} here: {advice}")


def only_in_version_2(function: Callable[..., Any]) -> Any:
    """Give version 1 a function or method that the real one lacks, with a warning."""

    def warning(*arguments: object, **options: object) -> object:
        would_raise(AttributeError, f"version 1 has no `{function.__name__}`")
        return function(*arguments, **options)

    return warning


def require(value: object, kind: type, what: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"{what} must be a {kind.__name__}, not {value!r}")


def refuse(what: str) -> NoReturn:
    raise NotImplementedError(f"minicondor's Python bindings lack {what}: it needs real HTCondor")


def lacking(name: str) -> Any:
    """Make a placeholder for a class or function, which raises NotImplementedError when used."""

    class Lacking(type):
        def __call__(cls, *_: object, **__: object) -> NoReturn:
            refuse(name)

        def __getattr__(cls, member: str) -> NoReturn:
            if member.startswith("_"):
                raise AttributeError(member)
            refuse(name)

    return Lacking(name, (), {})


def lacking_names(names: str) -> dict[str, Any]:
    return {name: lacking(name) for name in names.split()}


def lack_methods(cls: type, names: str) -> None:
    for name in names.split():
        setattr(cls, name, lacking(f"{cls.__name__}.{name}"))


class LackingModule(ModuleType):
    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if self.__name__ == "dags":
            raise NotImplementedError(
                "minicondor's Python bindings lack `dags`: pip install htcondor"
            )
        return lacking(f"{self.__name__}.{name}")
