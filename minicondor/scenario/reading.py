"""Reads a scenario: a pool, and what is done to it when."""

import os
import re
import shlex
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module

from minicondor.config import Config, load_pool_config
from minicondor.config.machine_files import MachineFiles
from minicondor.config.pool_options import PROFILES
from minicondor.config.reader import excerpt
from minicondor.config.scripts import FOR_CRON
from minicondor.config.source import read_file
from minicondor.config.spelling import did_you_mean
from minicondor.durations import format_duration
from minicondor.errors import UserError
from minicondor.sim.pool import HOST
from minicondor.site.listing import read_site
from minicondor.tools.launch import TOOLS

from . import dag_step, faults, machines
from .dag_step import DagStep
from .faults import Fault
from .swf import MAX_SECONDS, TraceJob, read_trace
from .toml_values import Table, blaming

_POOL_KEYS = ("profile", "nodes", "slots", "until", "config", "files", "latency")
_DEEDS = ("submit", "dag", "command", *faults.KEYS)
_GOES_WITH = {"nodes": "attributes", "schedd": "submit", "flags": "dag", "results": "dag"}
STEP_KEYS = ("at", "user", "can_run", *_GOES_WITH, *_DEEDS)
_QUOTED = r"""\\.|'[^']*'|"(?:\\.|[^"\\])*\""""
_WORKLOAD_KEYS = ("trace", "at", "jobs", "load", "multicore", "submit")


@dataclass(frozen=True, slots=True)
class SubmitStep:
    place: str
    at: float
    user: str
    text: str
    can_run: bool
    """False tells a check that its jobs can never run."""
    schedd: str = ""
    """As a tool's `-name` takes it. Empty for the pool's first."""


@dataclass(frozen=True, slots=True)
class CommandStep:
    place: str
    at: float
    user: str
    text: str
    words: tuple[str, ...]
    tool: str
    """Its key in TOOLS, such as `q`."""
    can_run: bool


Step = SubmitStep | DagStep | CommandStep | Fault


@dataclass(frozen=True, slots=True)
class Check:
    """How to play a scenario that is held against the invariants of chaos testing."""

    seed: int
    strict: bool


@dataclass(frozen=True, slots=True)
class Workload:
    place: str
    jobs: Sequence[TraceJob] = ()
    """With times of submission on the scenario's clock."""
    submit: str = ""
    """Lines for every job's submit file."""
    multicore: int = 1
    """The most processors of a job that takes them from one machine, and is not a gang."""
    trace: str | None = None
    """The file that the jobs came from."""


@dataclass(frozen=True, slots=True)
class Scenario:
    path: str
    profile: str
    nodes: int | None
    slots: str | None
    files: Sequence[str]
    config_text: str
    latency: float
    until: float | None
    """None runs the workload to its end."""
    steps: Sequence[Step]
    """In order of time, and then as written."""
    workload: Workload
    warnings: Sequence[str]
    check: Check | None
    machines: Sequence[MachineFiles] = ()
    gives_attributes: bool = False

    @property
    def name(self) -> str:
        return os.path.basename(self.path).removesuffix(".toml")

    def inputs(self) -> list[str]:
        """The files and folders that it names."""
        named = [self.path, self.slots, self.workload.trace, *self.files, *self.files_in_commands()]
        dags = (step.file for step in self.steps if isinstance(step, DagStep))
        named += (os.path.join(os.path.dirname(self.path), name) for name in dags)
        named += (path for machine in self.machines for path in machine.files)
        return [path for path in named if path and os.path.exists(path)]

    def files_in_commands(self) -> list[str]:
        folder = os.path.dirname(self.path)
        commands = [step for step in self.steps if isinstance(step, CommandStep)]
        words = [os.path.join(folder, word) for step in commands for word in step.words[1:]]
        return list(filter(os.path.isfile, dict.fromkeys(words)))

    def config(self, profile: str | None = None, settings: Sequence[str] = ()) -> Config:
        with blaming(self.path):
            config = load_pool_config(
                host=HOST,
                environ={},
                profile=profile or self.profile,
                files=self.files,
                extra=self.config_text,
                settings=settings,
                nodes=self.nodes,
                site=None if self.slots is None else read_site(self.slots),
                machines=self.machines,
            )
        if self.gives_attributes:
            config.warnings[:] = (each for each in config.warnings if FOR_CRON not in each)
        return config


def examples() -> dict[str, str]:
    """The path of each scenario that is installed with the package, by name."""
    folder = import_module("minicondor.examples").__path__[0]
    names = sorted(name[:-5] for name in os.listdir(folder) if name.endswith(".toml"))
    return {name: os.path.join(folder, f"{name}.toml") for name in names}


def find_scenario(name: str) -> str:
    """A file of that name comes before an example."""
    if os.path.exists(name) and not os.path.isdir(name):
        return name
    shipped = examples()
    if path := shipped.get(name.removesuffix(".toml")):
        return path
    raise UserError(
        f"{name} is neither a file nor an example; `minicondor sim` lists the examples."
        + did_you_mean(name, shipped)
    )


def read_scenario(path: str) -> Scenario:
    return scenario_of(path, _parse(path))


def scenario_of(path: str, tables: Mapping[str, object]) -> Scenario:
    top = Table(path, tables, ("pool", "machine", "workload", "step", "check"))
    pool = top.table("pool", _POOL_KEYS)
    folder = os.path.dirname(path)
    if "workload" not in top:
        pool.require("until", '"2h"')
    until = pool.seconds("until") if "until" in pool else None
    profile = pool.text("profile", "fast")
    if profile not in PROFILES:
        raise pool.invalid("profile", f"one of {', '.join(PROFILES)}")
    nodes, config_text = pool.count("nodes", machines.MAX_NODES), pool.text("config")
    described: Sequence[MachineFiles] = ()
    if kinds := top.tables("machine", machines.KEYS):
        if nodes:
            raise UserError(f"{pool.place}: leave nodes out, as each [[machine]] has a count")
        if "slots" in pool:
            raise UserError(f"{pool.place}: give either slots or [[machine]] tables, and not both")
        nodes, lines, described = machines.describe_machines(kinds, folder)
        config_text += f"\n\n{lines}"
    step_tables = top.tables("step", STEP_KEYS)
    steps = [read_step(table, until) for table in step_tables]
    workload, warnings = Workload(path), list[str]()
    if "workload" in top:
        workload, warnings = _workload(top.table("workload", _WORKLOAD_KEYS), folder, until)
    check = top.table("check", ("seed", "strict"))
    if "check" in top and "workload" in top:
        raise UserError(f"{check.place}: only steps can be checked, so leave [workload] out")
    return Scenario(
        path=path,
        profile=profile,
        nodes=nodes,
        slots=os.path.join(folder, pool.text("slots")) if "slots" in pool else None,
        files=[os.path.join(folder, name) for name in pool.texts("files")],
        config_text=config_text,
        latency=pool.seconds("latency"),
        until=until,
        steps=sorted(steps, key=lambda step: step.at),
        workload=workload,
        warnings=warnings,
        check=Check(check.integer("seed"), check.flag("strict")) if "check" in top else None,
        machines=described,
        gives_attributes=any("attributes" in table for table in step_tables),
    )


def _parse(path: str) -> dict[str, object]:
    text = read_file(path, ".")
    if "\0" in text:
        raise UserError(f"{path} holds NUL bytes, as UTF-16 text does: save it as UTF-8 text")
    try:
        return tomllib.loads(text.removeprefix("\ufeff"))
    except RecursionError:
        raise UserError(f"{path} nests its values too deeply") from None
    except ValueError as error:
        hint = ""
        if line := re.search(r"at line (\d+)", str(error)):
            row = text.split("\n")[int(line[1]) - 1].strip()
            hint = f" in {excerpt(row)}. Text and durations need quotes, and a comment a #"
        raise UserError(f"{path} is not valid TOML: {error}{hint}") from None


def read_step(table: Table, until: float | None) -> Step:
    table.require("at", '"100s"')
    at, user = table.seconds("at"), table.text("user", "user")
    if until is not None and at > until:
        raise table.invalid("at", f"no later than the pool's until, {format_duration(until)}")
    if not re.fullmatch(r"\w[\w.-]*", user):
        raise table.invalid("user", "a login name, of letters, digits, `_`, `.` and `-`")
    deeds = [key for key in _DEEDS if key in table]
    if len(deeds) != 1:
        raise UserError(f"{table.place}: give one, and only one, of {', '.join(_DEEDS)}")
    if stray := [key for key, deed in _GOES_WITH.items() if key in table and deed not in table]:
        raise UserError(f"{table.place}: {stray[0]} goes only with {_GOES_WITH[stray[0]]}")
    if "dag" in table:
        return dag_step.read_dag_step(table, at, user)
    if deeds[0] in faults.KEYS:
        return faults.read_fault(table, deeds[0], at)
    can_run = table.flag("can_run", default=True)
    if "submit" in table:
        if re.fullmatch(r"[^\s=]+", table.text("submit")):
            raise table.invalid(
                "submit", 'a submit file\'s text; for a file, use command = "mc_submit FILE"'
            )
        schedd = table.text("schedd")
        return SubmitStep(f"{table.place}: submit", at, user, table.text("submit"), can_run, schedd)
    place, text = f"{table.place}: command", table.text("command")
    try:
        words = shlex.split(text)
    except ValueError:
        raise table.invalid("command", "words as a shell splits them, with quotes closed") from None
    if operator := re.search(r"[|&;<>]+", re.sub(_QUOTED, "", text)):
        raise table.invalid(
            "command", f"one command, as no shell runs it: quote or drop the {operator[0]}"
        )
    with blaming(place):
        tool = _tool(words[0] if words else "")
    return CommandStep(place, at, user, text, tuple(words), tool, can_run)


def _tool(name: str) -> str:
    names = {known: tool for tool, condor in TOOLS.items() for known in (f"mc_{tool}", condor)}
    if name not in names:
        raise UserError(
            f"there is no tool {excerpt(name)}; a step can run "
            f"{', '.join(f'mc_{tool}' for tool in TOOLS)}.{did_you_mean(name, names)}"
        )
    return names[name]


def _workload(table: Table, folder: str, until: float | None) -> tuple[Workload, list[str]]:
    table.require("trace", '"jobs.swf"')
    path, start = os.path.join(folder, table.text("trace")), table.seconds("at")
    limit, load = table.count("jobs", 10**9), table.factor("load")
    multicore = table.bound("multicore", 10**9)
    with blaming(f"{table.place}: trace"):
        traced, warnings = read_trace(path)
    first = traced[0].submitted
    jobs = [
        job._replace(submitted=round((job.submitted - first) / load + start, 6))
        for job in traced[:limit]
    ]
    if until is None and jobs[-1].submitted > MAX_SECONDS:
        raise UserError(f"{table.place}: trace: job {jobs[-1].number} comes over 10 years late")
    kept = [job for job in jobs if until is None or job.submitted <= until]
    if late := len(jobs) - len(kept):
        warnings.append(f"{path}: left out {late:,} job(s) that come after the pool's until")
    return Workload(table.place, kept, table.text("submit"), multicore, path), warnings
