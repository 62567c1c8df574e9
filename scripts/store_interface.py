"""Lists what the installed release offers, so that tests can hold later ones to it.

    python scripts/store_interface.py > tests/release/VERSION.txt

Each line has a kind, a subject, a colon and some words. Beside it, save as VERSION.log what
`minicondor logs --json` prints of a pool that has run a job.
"""

import inspect
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import import_module, metadata, resources
from pathlib import Path

MODULES = ["minicondor"]
MODULES += [f"minicondor.bindings.{n}" for n in ("classad", "classad2", "htcondor", "htcondor2")]
_MADE_BY_USERS = "ClassAd", "ExprTree", "Collector", "Schedd", "Submit", "JobEventLog"
LISTS = "knobs", "commands", "configs"

SCENARIO = """
[pool]
until = 100
[[step]]
at = 1
submit = "executable = /bin/true\\nqueue"
[[step]]
at = 2
command = "mc_q"
"""
JSON_COMMANDS = {
    "sim": "sim s.toml --json --logs",
    "sim-vary": "sim s.toml --json --vary NEGOTIATOR_INTERVAL=5,6",
    "sim-chaos": "sim --chaos --seeds 1 --json",
    "ps": "run minicondor ps --json",
    "logs": "run sh -c 'minicondor logs master --json | head -n 1'",
    "why": "run mc_why --json --submit job.sub",
}


def minicondor(arguments: str, cwd: str = ".") -> str:
    return subprocess.check_output(f"minicondor {arguments}", shell=True, cwd=cwd, text=True)


def subcommand_flags(subcommand: str) -> list[str]:
    """Those in the help of `minicondor SUBCOMMAND`."""
    found = re.findall(r"^  (-.*?)(?:  |$)", minicondor(f"{subcommand} --help"), re.MULTILINE)
    return sorted(form.split()[0] for forms in found for form in forms.split(", "))


def json_keys(name: str) -> list[str]:
    """Those that one of JSON_COMMANDS prints, each after the keys that lead to it."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "s.toml").write_text(SCENARIO)
        Path(folder, "job.sub").write_text("executable = /bin/true\nqueue")
        return sorted(set(_keys(json.loads(minicondor(JSON_COMMANDS[name], folder)))))


def _keys(value: object) -> Iterator[str]:
    if isinstance(value, list):
        for each in value:
            yield from _keys(each)
    elif isinstance(value, dict):
        for key, each in value.items():
            inner = () if key == "waited_for" else _keys(each)
            yield from [f"{key}.{rest}" for rest in inner] or [key]


def listed(what: str) -> list[str]:
    """The names of one of LISTS."""
    if what == "knobs":
        knobs = import_module("minicondor.config.knobs")
        return sorted([*knobs.KNOBS, *(family.form for family in knobs.FAMILIES)])
    if what == "commands":
        return sorted(minicondor("run sh -c 'ls \"$MINICONDOR_DIR/bin\"'").split())
    files = resources.files("minicondor.configs").iterdir()
    return sorted(file.name for file in files if file.name.endswith(".config"))


def _tools() -> Iterator[str]:
    """A flag has `|` after its shortest form, and `=` for each value that it takes."""
    points = metadata.distribution("minicondor").entry_points.select(group="console_scripts")
    for name in sorted(points.names - {"minicondor"}):
        module = import_module(f"minicondor.tools.{name.removeprefix('mc_')}")
        words = [
            f"{shortest}|{full.removeprefix(shortest)}{'=' * len(flag.values.split())}"
            for flag in getattr(getattr(module, "COMMAND", None), "flags", ())
            for shortest, full in flag.spellings
        ]
        yield f"tool {name}: {' '.join(words)}"


def _api() -> Iterator[str]:
    """A parameter has `=` if it has a default. Those after `*` are given only by keyword."""
    seen = set()
    for module_name in MODULES:
        module = import_module(module_name)
        yield f"names {module_name}: {' '.join(module.__all__)}"
        for name in module.__all__:
            path, found = f"{module_name}.{name}", getattr(module, name)
            if id(found) in seen:
                continue
            seen.add(id(found))
            if inspect.isclass(found):
                yield from _members(path, found)
            elif inspect.isfunction(found) and _parameters(found):
                yield f"call {path}: {_parameters(found)}"


def _members(path: str, cls: type) -> Iterator[str]:
    ours = [base for base in cls.__mro__ if base.__module__.startswith("minicondor")]
    names = sorted({name for base in ours for name in vars(base) if not name.startswith("_")})
    if names:
        yield f"names {path}: {' '.join(names)}"
    for name in names:
        member = getattr(cls, name, None)
        is_method = inspect.isfunction(member) or inspect.ismethod(member)
        if is_method and _parameters(member) not in ("", "self"):
            yield f"call {path}.{name}: {_parameters(member)}"
    if path.rpartition(".")[2] in _MADE_BY_USERS:
        yield f"call {path}: {_parameters(cls)}"


def _parameters(function: object) -> str:
    assert callable(function)
    words = []
    for each in inspect.signature(function).parameters.values():
        if each.kind is each.KEYWORD_ONLY and "*" not in words:
            words.append("*")
        if each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
            words.append(each.name + ("" if each.default is each.empty else "="))
    return " ".join(words)


def lines() -> Iterator[str]:
    yield from _tools()
    for name in re.findall(r"^    ([a-z]+) ", minicondor("--help"), re.MULTILINE):
        yield f"subcommand {name}: {' '.join(subcommand_flags(name))}"
    yield from _api()
    plugin = import_module("minicondor.pool.plugin")
    fixtures = [name for name in vars(plugin) if name.endswith("_pool") and name[0] != "_"]
    yield f"names {plugin.__name__}: {' '.join(fixtures)}"
    for name in LISTS:
        yield f"list {name}: {' '.join(listed(name))}"
    for name in JSON_COMMANDS:
        yield f"json {name}: {' '.join(json_keys(name))}"


if __name__ == "__main__":
    sys.stdout.writelines(f"{line.rstrip()}\n" for line in lines())
