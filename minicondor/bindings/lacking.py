"""Stand-ins for the names that minicondor lacks. They can be imported, and raise when used."""

from types import ModuleType
from typing import Any, NoReturn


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
