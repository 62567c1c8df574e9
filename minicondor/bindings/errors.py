"""The bindings' exceptions, and stand-ins for the calls that minicondor lacks.

Version 2 raises only the two base classes. Version 1's others also derive from built-in ones.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any, NoReturn

from minicondor.classad import ParseError
from minicondor.errors import UserError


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
        return lacking(f"{self.__name__}.{name}")
