"""Plays a workload under each variant of a config, and tells how the runs compare.

`sim` and `replay` each describe a `Study`, and hand it to `run_study` with the options of
`arguments.add_study_arguments`.
"""

import gc
import json
import os
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.report import narrative
from minicondor.report.export import report_data, write_csv
from minicondor.report.figures import Report, Run
from minicondor.report.job_figures import RealJob
from minicondor.report.section import Section
from minicondor.scenario.play import Playback
from minicondor.streams import printable_lines, warn

from .progress import progress_bar
from .variants import Variant, variants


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
    asked, present = variants(study.config, options), []
    if study.has_present and (options.set or options.config or options.vary):
        present = [Variant("present", {}, study.config([]), is_present=True)]
    every = [*present, *asked]
    # A run keeps most of what it makes, so a search for garbage costs a tenth and finds none.
    gc.disable()
    if options.play_run is not None:
        from .on_htcondor import print_report

        print_report(_play(study, every[options.play_run], options, lambda _: None))
        return 0
    _check_options(options)
    warnings = [*study.warnings, *(warning for each in every for warning in each.config.warnings)]
    _warn(warnings)
    reports = _play_all(study, every, options)
    _warn(later := [warning for report in reports for warning in report.warnings])
    runs = [Run(each.label, each.settings, r) for each, r in zip(every, reports, strict=True)]
    preface = study.preface(reports[0]) if study.preface else None
    if options.csv:
        with open(options.csv, "w", encoding="utf-8", errors="replace", newline="") as file:
            write_csv(file, runs[len(present) :])
    if options.report:
        from minicondor.report.page import write_page

        changes = [*options.config, *options.set]
        write_page(options.report, study.name, changes, preface, runs, [*warnings, *later])
    if options.json:
        data = _data(study, runs[len(present) :])
        print(json.dumps(data | {"present": report_data(reports[0])} if present else data))
    else:
        for line in _story(study, preface, runs):
            print(printable_lines(line))
    return int(any(report.problem for report in reports))


def _check_options(options: Namespace) -> None:
    """Before the runs, which may be long."""
    for flag, path in (
        ("--csv", options.csv),
        ("--plot", options.plot),
        ("--report", options.report),
    ):
        if path is not None and (os.path.isdir(path or ".") or not _is_writable(path)):
            raise UserError(f"{flag}: cannot write {path!r}; name a file in a folder of yours")
    if options.plot and options.vary:
        raise UserError("--plot draws one run; use --set in place of --vary, or --report")
    if options.plot and options.on:
        raise UserError("--plot draws a run that is played here; with --on, use --report")
    if options.append and not options.on:
        raise UserError("--append adds to the submit file of --on htcondor, and needs that flag")
    if options.plot:
        from minicondor.timeline.plot import check_plot

        check_plot(options.plot)
    if options.report:
        from minicondor.report.page import check_page

        check_page(options.report)


def _is_writable(path: str) -> bool:
    return os.access(path if os.path.exists(path) else os.path.dirname(path) or ".", os.W_OK)


def _warn(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        warn(warning)


def _play_all(study: Study, every: Sequence[Variant], options: Namespace) -> list[Report]:
    plays = [partial(_play, study, variant, options) for variant in every]
    with progress_bar(study.name, len(every)) as progress:
        if options.on:
            from .on_htcondor import play_as_jobs

            inputs = [*study.inputs, *options.config, *_files_read(every[-1].config)]
            return play_as_jobs(len(every), inputs, options.append, progress)
        if len(plays) == 1:
            return [plays[0](progress)]
        from minicondor.sim.forks import play_in_forks

        return play_in_forks(plays, options.cores, progress)


def _files_read(config: Config) -> set[str]:
    sources = {definition.place.source for definition in config.macros().table.values()}
    return set(filter(os.path.isfile, sources))


def _play(
    study: Study, variant: Variant, options: Namespace, progress: Callable[[float], None]
) -> Report:
    playback, real, problem = study.play(variant.config, progress)
    if options.plot and not variant.is_present:
        from minicondor.timeline.plot import plot

        plot(playback.whole_timeline(), options.plot, study.name)
    return Report(playback, real, logs=options.logs, problem=problem)


def _data(study: Study, runs: Sequence[Run]) -> dict[str, object]:
    def data(report: Report) -> dict[str, object]:
        return report_data(report) | ({"problem": report.problem} if study.is_checked else {})

    if not runs[0].settings:
        return data(runs[0].report)
    return {
        "knob": ", ".join(runs[0].settings),
        "runs": [
            {"value": run.label, "settings": run.settings, **data(run.report)} for run in runs
        ],
    }


def _story(study: Study, preface: Section | None, runs: Sequence[Run]) -> Iterator[str]:
    if preface:
        yield from (*preface.lines(), "")
    for run in runs:
        if run.report.logs:
            yield from [run.title] if len(runs) > 1 else []
            yield from (*narrative.log_lines(run.report), "")
    yield from narrative.compare(runs) if len(runs) > 1 else narrative.narrate(study.name, runs[0])
    for run in runs if study.is_checked else ():
        problem = run.report.problem
        verdict = f"The check fails: {problem}" if problem else "The check passes."
        yield f"\n{run.title}: {verdict}" if run.settings else f"\n{verdict}"
