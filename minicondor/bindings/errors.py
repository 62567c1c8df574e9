"""The bindings' exceptions, and warnings of calls that the real ones would refuse.

Version 2 raises only the two base classes. Version 1's others also derive from built-in ones.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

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
