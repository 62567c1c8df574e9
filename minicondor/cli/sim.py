"""minicondor sim"""

from argparse import Namespace
from collections.abc import Callable, Iterator
from functools import partial

from minicondor.config import Config
from minicondor.errors import UserError
from minicondor.scenario.play import play
from minicondor.scenario.reading import Scenario, examples, find_scenario, read_scenario

from .study import Played, Study, run_study


def main(options: Namespace) -> int:
    if options.chaos:
        from . import chaos

        return chaos.main(options)
    if options.seeds is not None:
        raise UserError("--seeds goes with --chaos; a scenario takes one --seed")
    if options.scenario is None:
        print(*_listing(), sep="\n")
        return 0
    scenario = read_scenario(find_scenario(options.scenario))
    warnings = list(scenario.warnings)
    if options.on:
        warnings += (
            f"{path} is sent with each job, but no file that it names"
            for path in scenario.files_in_commands()
        )
    study = Study(
        name=scenario.name,
        config=partial(scenario.config, options.profile),
        play=partial(_play, scenario, options.seed),
        inputs=scenario.inputs(),
        warnings=warnings,
        is_checked=scenario.check is not None,
    )
    return run_study(study, options)


def _play(
    scenario: Scenario, seed: int | None, config: Config, progress: Callable[[float], None]
) -> Played:
    if scenario.check:
        from minicondor.chaos.checking import play_checked

        playback, problem = play_checked(scenario, config, seed)
        return Played(playback, problem=problem)
    return Played(play(scenario, config, seed or 0, progress))


def _listing() -> Iterator[str]:
    yield "Give a scenario file, or one of these examples:\n"
    shipped = examples()
    for name, path in shipped.items():
        with open(path, encoding="utf-8") as file:
            yield f"  {name:{max(map(len, shipped))}}  {file.readline().strip('# ').rstrip()}"
