"""The few sentences that a report begins with: who starves, and what a change does."""

from collections.abc import Iterator, Sequence

from minicondor.durations import format_duration
from minicondor.plurals import count
from minicondor.why.wording import listed

from .figures import Report, Run
from .job_classes import By, JobClass, worst_served_first
from .job_figures import NO_GROUP, Use, causes_of
from .section import Alarming, Section, percent
from .tables import dividing, shown_uses, wait_change

_MOST_NAMED = 3
"""Classes, and runs, that have a sentence or a part of one."""
_NOTICEABLE = 0.05
"""The part by which a class's mean wait must change to be named."""


def verdict(runs: Sequence[Run]) -> Section:
    if len(runs) == 1:
        report = runs[0].report
        return Section("Verdict", [*starvation(report), core_hours(report), *_waits(report)])
    return Section("Verdict", [*_starvation_compared(runs), *_changes(runs), *_unstarted(runs)])


def core_hours(report: Report) -> str:
    fractions = report.use_fractions()
    parts = [f"{percent(part)} {use.value}" for use, part in fractions.items() if round(part, 3)]
    hours = report.cores * report.duration / 3600
    whole = f"{hours:,.0f}" if hours >= 100 else f"{hours:.3g}"
    sentence = f"Core-hours: {whole}{'; ' if parts else ''}{', '.join(parts)}."
    return Alarming(sentence) if fractions[Use.LOST] > fractions[Use.USEFUL] else sentence


def starvation(report: Report) -> Iterator[str]:
    """A sentence for each way of classing jobs that shows a starved class."""
    for by in By:
        if starved := _starved(report, by):
            worst = starved[0]
            totals, cause = worst.totals, next(iter(causes_of(worst.jobs)))
            never = f", and {totals.never_started:,} never started" if totals.never_started else ""
            others = listed(each.name for each in starved[1:])
            yield Alarming(
                f"The {_jobs_of(worst)} starve. {count(totals.jobs, 'job')} waited "
                f"{format_duration(totals.mean_wait)} on average, mostly {cause.value}{never}."
                + (f" The jobs of {others} starve too." if others else "")
            )


def _starved(report: Report, by: By) -> list[JobClass]:
    """The worst first, and none that has the same jobs as a class of an earlier kind."""
    earlier = list(By)[: list(By).index(by)]
    named = [_ids(c) for kind in earlier for c in report.classes[kind].values() if c.is_starved]
    starved = [c for c in report.classes[by].values() if c.is_starved and _ids(c) not in named]
    return worst_served_first(starved)


def _ids(each: JobClass) -> set[str]:
    return {figures.job.id for figures in each.jobs}


def _jobs_of(each: JobClass) -> str:
    if each.by is By.GROUP and each.name == NO_GROUP:
        return "jobs in no group"
    return f"jobs of {each.name}" if each.by is By.SIZE else f"jobs of {each.by.value} {each.name}"


def _waits(report: Report) -> Iterator[str]:
    if not report.causes:
        yield "No job waited."
        return
    cause, wait = next(iter(report.causes)), format_duration(report.totals.mean_wait)
    yield f"Jobs waited {wait} on average, mostly {cause.value}."
    if len(users := report.classes[By.USER]) > 1:
        worst = worst_served_first(users.values())[0]
        wait = format_duration(worst.totals.mean_wait)
        yield f"The worst-served user is {worst.name}, with {wait} on average."


def _starvation_compared(runs: Sequence[Run]) -> Iterator[str]:
    for by in By:
        starved = {each.name: each for run in runs for each in _starved(run.report, by)[:1]}
        for name, each in list(starved.items())[:_MOST_NAMED]:
            fed = [run for run in runs if not _starves(run.report, by, name)]
            where = "in every run"
            if fed:
                hungry = [run for run in runs if _starves(run.report, by, name)]
                where = f"with {_titles(hungry)}, but not with {_titles(fed)}"
            yield Alarming(f"The {_jobs_of(each)} starve {where}.")


def _starves(report: Report, by: By, name: str) -> bool:
    return name in report.classes[by] and report.classes[by][name].is_starved


def _titles(runs: Sequence[Run]) -> str:
    if len(runs) > _MOST_NAMED:
        return f"{len(runs)} of the runs"
    return " or ".join(run.title for run in runs)


def _changes(runs: Sequence[Run]) -> Iterator[str]:
    """Each run against the first. Of many, only those that are best in some way."""
    first, *others = runs
    if len(others) > _MOST_NAMED:
        quickest = min(runs, key=lambda run: run.report.totals.mean_wait)
        fullest = max(runs, key=lambda run: _well_used(run.report))
        yield (
            f"Of {len(runs)} runs, the mean wait is shortest with {quickest.title}. "
            f"The {_well_used_part(runs)} is largest with {fullest.title}."
        )
        others = [run for run in others if run is quickest or run is fullest]
    for run in others:
        yield " ".join(_change(first, run))


def _change(first: Run, run: Run) -> Iterator[str]:
    old, new = first.report, run.report
    if [each.job.spans for each in old.jobs] == [each.job.spans for each in new.jobs]:
        yield f"With {run.title}, every job waits and runs just as with {first.title}."
        return
    waits = [format_duration(report.totals.mean_wait) for report in (old, new)]
    useful = [percent(_well_used(report)) for report in (old, new)]
    yield (
        f"With {run.title} in place of {first.title}, the mean wait {_goes(*waits)}, "
        f"and the {_well_used_part([first, run])} {_goes(*useful)}."
    )
    kinds = dividing([first, run])
    pairs = [
        (each, new.classes[by][name])
        for by in [by for by in kinds if by is not By.USER] or kinds
        for name, each in old.classes[by].items()
        if name in new.classes[by]
    ]
    pairs.sort(key=lambda pair: wait_change(*pair))
    for some_pairs, sign, verb in (pairs[:1], -1, "gain"), (pairs[-1:], 1, "lose"):
        for before, after in some_pairs:
            if sign * wait_change(before, after) > _NOTICEABLE * before.totals.mean_wait:
                waits = [format_duration(each.totals.mean_wait) for each in (before, after)]
                yield f"The {_jobs_of(after)} {verb} most: their mean wait {_goes(*waits)}."
    yield from _split(old, new)


def _well_used(report: Report) -> float:
    """With the runs that had not ended, or a policy would lose by starting long jobs late."""
    fractions = report.use_fractions()
    return fractions[Use.USEFUL] + fractions[Use.STILL_RUNNING]


def _well_used_part(runs: Sequence[Run]) -> str:
    if Use.STILL_RUNNING in shown_uses(runs):
        return "part of the core-hours that is useful or still running"
    return "useful part of the core-hours"


def _split(old: Report, new: Report) -> Iterator[str]:
    """How the largest groups share the pool while they compete for it."""
    parts = [
        f"of {name} {_goes(percent(each.contested_share), percent(after.contested_share))}"
        for name, each in list(old.classes[By.GROUP].items())[:_MOST_NAMED]
        if (after := new.classes[By.GROUP].get(name))
        and None not in (each.contested_share, after.contested_share)
    ]
    if parts:
        yield f"While groups compete, the share {'; that '.join(parts)}."


def _goes(old: str, new: str) -> str:
    return f"stays {old}" if old == new else f"goes from {old} to {new}"


def _unstarted(runs: Sequence[Run]) -> Iterator[str]:
    if most := max(run.report.totals.never_started for run in runs):
        yield (
            f"Up to {count(most, 'job')} in a run never started. "
            "Such a wait is counted only until the run ends."
        )
