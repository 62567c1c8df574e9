"""minicondor replay"""

import gc
from argparse import Namespace
from collections.abc import Callable

from minicondor.capture.folder import find_capture, read_capture
from minicondor.capture.site import CapturedSite
from minicondor.config import Config
from minicondor.report.job_figures import RealJob
from minicondor.report.nearness import nearness
from minicondor.scenario.replay import Replay

from .study import Played, Study, run_study


def main(options: Namespace) -> int:
    gc.disable()  # A capture's ads are many, and none is garbage.
    folder = find_capture(options.capture)
    site = CapturedSite(read_capture(folder))
    replay = Replay(site)
    notes = list(replay.notes())

    def play(config: Config, progress: Callable[[float], None]) -> Played:
        playback, real = replay.play(config, options.seed or 0, progress)
        return Played(playback, {job: RealJob(*facts) for job, facts in real.items()})

    study = Study(
        site.capture.name,
        site.config,
        play,
        inputs=[folder],
        warnings=notes if options.json else (),
        has_present=True,
        preface=lambda report: nearness(report, notes),
    )
    return run_study(study, options)
