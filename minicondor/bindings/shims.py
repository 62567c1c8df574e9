"""Writes the modules that stand ahead of a real wheel on PYTHONPATH."""

import os
from importlib.util import find_spec

from minicondor.folder import write_whole

NAMES = ("htcondor2", "classad2", "htcondor", "classad")


def _files(*names: str) -> dict[str, str]:
    return {name: spec.origin for name in names if (spec := find_spec(name)) and spec.origin}


def write_shims(folder: str) -> None:
    with open(os.path.join(os.path.dirname(__file__), "loader.py"), "rb") as file:
        write_whole(os.path.join(folder, "_minicondor_loader.py"), file.read())
    ours, borrowed = _files("minicondor", "minicondor.configs"), _files("msgpack")
    text = f"from _minicondor_loader import load\n\nload(__name__, {ours!a}, {borrowed!a})\n"
    for name in NAMES:
        write_whole(os.path.join(folder, f"{name}.py"), text.encode())
