"""Brings a look-alike into a client's Python, which need not have minicondor or msgpack.

A copy of this file is in each pool's folder. It must import nothing of ours at the top, and parse
on a Python that is too old for the rest.
"""

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import LazyLoader, find_spec, module_from_spec, spec_from_file_location
from types import ModuleType


class _Finder:
    def __init__(self, files: "dict[str, str]") -> None:
        self._files = files

    def find_spec(self, name: str, path: object, target: object = None) -> "ModuleSpec | None":
        return spec_from_file_location(name, self._files[name]) if name in self._files else None


def load(name: str, ours: "dict[str, str]", borrowed: "dict[str, str]") -> None:
    """Import the look-alike `name`. Each dict maps a package to its file in the pool's Python.

    `ours` take the place of any copy that the client has. `borrowed` are seen only by our code.
    """
    if sys.version_info < (3, 11):  # noqa: UP036
        raise ImportError(f"minicondor's {name} needs Python 3.11 or later, not {sys.executable}")
    sys.meta_path.insert(0, _Finder(ours))
    _import_with("minicondor.protocol.codec", borrowed)
    module = sys.modules[name] = import_module(f"minicondor.bindings.{name}")
    for child in getattr(module, "_SUBMODULES", ()):
        sys.modules[f"{name}.{child}"] = getattr(module, child)
    if hasattr(module, "dags"):
        _borrow_dags(name, module)


def _borrow_dags(name: str, look_alike: ModuleType) -> None:
    """Give a look-alike the `dags` of the client's own wheel, if it has one.

    That package is plain Python, and only writes files. It is loaded when first used.
    """
    files = (os.path.join(folder, name, "dags", "__init__.py") for folder in sys.path)
    file = next(filter(os.path.isfile, files), None)
    spec = spec_from_file_location(f"{name}.dags", file) if file else None
    if spec and spec.loader:
        spec.loader = LazyLoader(spec.loader)
        dags = vars(look_alike)["dags"] = sys.modules[spec.name] = module_from_spec(spec)
        spec.loader.exec_module(dags)


def _import_with(module: str, borrowed: "dict[str, str]") -> None:
    """Import a module with the pool's copy of these packages, and leave the client its own."""
    differing = {name: file for name, file in borrowed.items() if _file_of(name) != file}
    clients = _unload(differing)
    finder = _Finder(differing)
    sys.meta_path.insert(0, finder)
    try:
        import_module(module)
    finally:
        sys.meta_path.remove(finder)
        _unload(differing)
        sys.modules.update(clients)


def _file_of(package: str) -> "str | None":
    if package in sys.modules:
        return getattr(sys.modules[package], "__file__", None)
    spec = find_spec(package)
    return spec.origin if spec else None


def _unload(packages: "dict[str, str]") -> "dict[str, ModuleType]":
    """Take these packages and their modules out of `sys.modules`, and return them."""
    names = [name for name in list(sys.modules) if name.partition(".")[0] in packages]
    return {name: sys.modules.pop(name) for name in names}
