"""minicondor sim"""

import gc
import json
import os
import re
import sys
import time
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from minicondor.config import Config
from minicondor.config.macros import NAME
from minicondor.config.reader import excerpt
from minicondor.errors import UserError
from minicondor.report import narrative
from minicondor.report.figures import Report, write_csv
from minicondor.scenario.play import play
from minicondor.scenario.reading import Scenario, examples, find_scenario, read_scenario

_PATIENCE = 1.0
"""Seconds that a run takes before it counts as long."""


def main(options: Namespace) -> int:
    if options.chaos:
        from . import chaos

        return chaos.main(options)
    if options.seeds is not None:
        raise UserError("--seeds goes with --chaos; a scenario takes one --seed")
    if options.scenario is None:
        _print(_listing())
        return 0
    scenario = read_scenario(find_scenario(options.scenario))
    knob, configs = _configs(scenario, options)
    _check_outputs(options)
    _warn([*scenario.warnings, *(w for c in configs.values() for w in c.warnings)])
    reports: dict[str, Report] = {}
    problems: dict[str, str | None] = {}
    # A run keeps most of what it makes, so a search for garbage costs a tenth and finds none.
    gc.disable()
    with _progress_bar(scenario.name, len(configs)) as progress:
        for value, config in configs.items():
            if reports:
                gc.collect()  # The pool of the run before.
            if scenario.check:
                from minicondor.chaos.checking import play_checked

                playback, problems[value] = play_checked(scenario, config, options.seed)
            else:
                seed = options.seed or 0
                playback = play(scenario, config, seed, partial(progress, len(reports)))
            reports[value] = Report(playback)
    _warn(w for report in reports.values() for w in report.playback.warnings)
    _save(scenario, knob, reports, options)
    if options.json:
        print(_json(knob, reports, problems, options))
    else:
        _print(_story(scenario, knob, reports, options))
        for value, problem in problems.items():
            verdict = f"The check fails: {problem}" if problem else "The check passes."
            print(f"\n{knob} = {value}: {verdict}" if knob else f"\n{verdict}")
    return int(any(problems.values()))


def _listing() -> Iterator[str]:
    yield "Give a scenario file, or one of these examples:\n"
    shipped = examples()
    for name, path in shipped.items():
        with open(path, encoding="utf-8") as file:
            yield f"  {name:{max(map(len, shipped))}}  {file.readline().strip('# ').rstrip()}"


def _configs(scenario: Scenario, options: Namespace) -> tuple[str | None, dict[str, Config]]:
    """The knob that varies, if any, and the config for each of its values."""
    if not options.vary:
        return None, {"": scenario.config(options.profile, options.set)}
    if len(options.vary) > 1:
        raise UserError("--vary takes one knob; fix the others with --set")
    knob, _, listed = map(str.strip, options.vary[0].partition("="))
    values = _split_values(listed)
    if not (re.fullmatch(f"{NAME}+", knob) and all(values)):
        raise UserError(f"--vary needs KNOB=VALUE,VALUE..., not {excerpt(options.vary[0])}")
    return knob, {
        value: scenario.config(options.profile, [*options.set, f"{knob}={value}"])
        for value in values
    }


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


def _json(
    knob: str | None,
    reports: dict[str, Report],
    problems: dict[str, str | None],
    options: Namespace,
) -> str:
    data = {value: report.data(logs=options.logs) for value, report in reports.items()}
    for value, problem in problems.items():
        data[value]["problem"] = problem
    runs = [{"value": value, **run} for value, run in data.items()]
    return json.dumps({"knob": knob, "runs": runs} if knob else data[""])


def _story(
    scenario: Scenario, knob: str | None, reports: dict[str, Report], options: Namespace
) -> Iterator[str]:
    for value, report in reports.items() if options.logs else ():
        if knob:
            yield f"{knob} = {value}"
        yield from narrative.log_lines(report)
        yield ""
    if knob:
        yield from narrative.compare(knob, reports)
    else:
        yield from narrative.tell(scenario.name, reports[""])


def _save(
    scenario: Scenario, knob: str | None, reports: dict[str, Report], options: Namespace
) -> None:
    if options.csv:
        with open(options.csv, "w", encoding="utf-8", errors="replace", newline="") as file:
            write_csv(file, reports, knob)
    if options.plot:
        from minicondor.timeline.plot import plot

        plot(reports[""].playback.whole_timeline(), options.plot, scenario.name)


def _print(lines: Iterable[str]) -> None:
    for line in lines:
        print(line)
