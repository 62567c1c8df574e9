"""Plays a workload under each variant of a config, and tells how the runs compare.

`sim` and `replay` each describe a `Study`, and hand it to `run_study` with the options of
`arguments.add_study_arguments`.
"""

import gc
import json
import os
import re
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import NamedTuple

from minicondor.config import Config
from minicondor.config.loading import amended
from minicondor.config.macros import NAME
from minicondor.config.reader import excerpt
from minicondor.errors import UserError
from minicondor.report import narrative
from minicondor.report.figures import RealJob, Report, write_csv
from minicondor.report.section import Section
from minicondor.scenario.play import Playback

_PATIENCE = 1.0
"""Seconds that a run takes before it counts as long."""


class Played(NamedTuple):
    playback: Playback
    real: Mapping[str, RealJob] | None = None
    """In a replay, by its id in the simulated pool, the job that each one stands for."""
    problem: str | None = None
    """The invariant that broke, in a study that is checked."""


class Study(NamedTuple):
    name: str
    config: Callable[[Sequence[str]], Config]
    """Loads the pool's config by `load_pool_config`, with these KNOB=VALUE settings."""
    play: Callable[[Config, Callable[[float], None]], Played]
    """Plays one run, and reports what fraction is done. It may be called in a forked process."""
    inputs: Sequence[str] = ()
    """The files and folders that a run reads, which `--on htcondor` sends with it."""
    warnings: Sequence[str] = ()
    has_present: bool = False
    """Whether the unchanged config is played too, for any change to be compared with."""
    preface: Callable[[Report], Section] | None = None
    """What the text and the page begin with. It is given the first run: the present, if any."""
    is_checked: bool = False


def run_study(study: Study, options: Namespace) -> int:
    """Play the runs, print and write what the options ask for, and give the exit status."""
    knob, configs = _configs(study, options)
    present = None
    if study.has_present and (options.set or options.config or options.vary):
        present = study.config([])
    _check_outputs(options)
    _warn([*study.warnings, *(w for c in configs.values() for w in c.warnings)])
    runs: list[Report] = []
    problems: list[str | None] = []
    every = [*([present] if present else []), *configs.values()]
    # A run keeps most of what it makes, so a search for garbage costs a tenth and finds none.
    gc.disable()
    with _progress_bar(study.name, len(every)) as progress:
        for config in every:
            if runs:
                gc.collect()  # The pool of the run before.
            played = study.play(config, partial(progress, len(runs)))
            runs.append(Report(played.playback, played.real))
            problems.append(played.problem)
    _warn(w for report in runs for w in report.playback.warnings)
    reports = dict(zip(configs, runs[bool(present) :], strict=True))
    checks = dict(zip(configs, problems, strict=True)) if study.is_checked else {}
    _save(study, knob, reports, options)
    if options.json:
        data = _data(knob, reports, checks, options)
        print(json.dumps(data | {"present": runs[0].data(logs=False)} if present else data))
        return int(any(problems))
    if study.preface:
        _print([*study.preface(runs[0]).lines(), ""])
    if present:
        reports = {"present": runs[0], **{value or "proposal": r for value, r in reports.items()}}
    _print(_story(study, knob, reports, options))
    for value, problem in checks.items():
        verdict = f"The check fails: {problem}" if problem else "The check passes."
        print(f"\n{knob} = {value}: {verdict}" if knob else f"\n{verdict}")
    return int(any(problems))


def _configs(study: Study, options: Namespace) -> tuple[str | None, dict[str, Config]]:
    """The knob that varies, if any, and the config for each of its values."""

    def load(*settings: str) -> Config:
        config = study.config([*options.set, *settings])
        lines = "".join(f"include : {path}\n" for path in options.config)
        return amended(config, lines) if lines else config

    if not options.vary:
        return None, {"": load()}
    if len(options.vary) > 1:
        raise UserError("--vary takes one knob; fix the others with --set")
    knob, _, listed = map(str.strip, options.vary[0].partition("="))
    values = _split_values(listed)
    if not (re.fullmatch(f"{NAME}+", knob) and all(values)):
        raise UserError(f"--vary needs KNOB=VALUE,VALUE..., not {excerpt(options.vary[0])}")
    return knob, {value: load(f"{knob}={value}") for value in values}


def _split_values(text: str) -> list[str]:
    """At each comma that is outside brackets and quotes, so that a value may be an expression."""
    values, depth = [""], 0
    for token in re.findall(r'"(?:\\.|[^"\\])*"|.', text, re.S):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if token == "," and not depth:
            values.append("")
        else:
            values[-1] += token
    return [value.strip() for value in values]


def _check_outputs(options: Namespace) -> None:
    """Before the run, which may be long."""
    for flag, path in ("--csv", options.csv), ("--plot", options.plot):
        if path is not None and (os.path.isdir(path or ".") or not _is_writable(path)):
            raise UserError(f"{flag}: cannot write {path!r}; name a file in a folder of yours")
    if options.plot and options.vary:
        raise UserError("--plot draws one run; use --set in place of --vary")
    if options.plot:
        from minicondor.timeline.plot import check_plot

        check_plot(options.plot)


def _is_writable(path: str) -> bool:
    return os.access(path if os.path.exists(path) else os.path.dirname(path) or ".", os.W_OK)


def _warn(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        print(f"WARNING: {warning}", file=sys.stderr)


@contextmanager
def _progress_bar(title: str, runs: int) -> Iterator[Callable[[int, float], None]]:
    """Gives a function that takes how many runs are done, and what fraction of the next."""
    due = time.monotonic() + _PATIENCE if sys.stderr.isatty() else float("inf")
    bar = None

    def update(done: int, fraction: float) -> None:
        nonlocal bar
        if bar is None and time.monotonic() >= due:
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            # Steps capture sys.stderr, so the bar is given the stream itself and left unhooked.
            console = Console(file=sys.stderr)
            bar = Progress(
                console=console, transient=True, redirect_stdout=False, redirect_stderr=False
            )
            stack.enter_context(bar).add_task(escape(title), total=runs)
        if bar:
            bar.update(bar.task_ids[0], completed=done + fraction)

    with ExitStack() as stack:
        yield update


def _data(
    knob: str | None,
    reports: dict[str, Report],
    problems: dict[str, str | None],
    options: Namespace,
) -> dict[str, object]:
    data = {value: report.data(logs=options.logs) for value, report in reports.items()}
    for value, problem in problems.items():
        data[value]["problem"] = problem
    runs = [{"value": value, **run} for value, run in data.items()]
    return {"knob": knob, "runs": runs} if knob else data[""]


def _story(
    study: Study, knob: str | None, reports: dict[str, Report], options: Namespace
) -> Iterator[str]:
    for value, report in reports.items() if options.logs else ():
        if knob:
            yield f"{knob} = {value}"
        yield from narrative.log_lines(report)
        yield ""
    if knob or len(reports) > 1:
        yield from narrative.compare(knob or "", reports)
    else:
        yield from narrative.tell(study.name, reports[""])


def _save(study: Study, knob: str | None, reports: dict[str, Report], options: Namespace) -> None:
    if options.csv:
        with open(options.csv, "w", encoding="utf-8", errors="replace", newline="") as file:
            write_csv(file, reports, knob)
    if options.plot:
        from minicondor.timeline.plot import plot

        plot(reports[""].playback.whole_timeline(), options.plot, study.name)


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        print(line)
