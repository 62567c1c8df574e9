"""Brings a look-alike into a client's Python, which need not have minicondor or msgpack.

A copy of this file is in each pool's folder. It must import nothing of ours at the top, and parse
on a Python that is too old for the rest.
"""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location


class _Finder:
    def __init__(self, files: "dict[str, str]") -> None:
        self._files = files

    def find_spec(self, name: str, path: object, target: object = None) -> "ModuleSpec | None":
        return spec_from_file_location(name, self._files[name]) if name in self._files else None


def load(name: str, ours: "dict[str, str]", borrowed: "dict[str, str]") -> None:
    """The pool's copy of `ours` wins over the client's, and its copy of `borrowed` loses."""
    if sys.version_info < (3, 11):  # noqa: UP036
        raise ImportError(f"minicondor's {name} needs Python 3.11 or later, not {sys.executable}")
    sys.meta_path.insert(0, _Finder(ours))
    sys.meta_path.append(_Finder(borrowed))
    module = sys.modules[name] = import_module(f"minicondor.bindings.{name}")
    for child in getattr(module, "_SUBMODULES", ()):
        sys.modules[f"{name}.{child}"] = getattr(module, child)
