"""minicondor timeline"""

import os
import time
from argparse import Namespace

from minicondor.durations import format_duration, parse_duration
from minicondor.errors import UserError
from minicondor.events.log_files import LogFiles
from minicondor.events.records import Logged
from minicondor.events.rendering import events_in
from minicondor.folder import PoolFolder
from minicondor.timeline.plot import check_plot, plot
from minicondor.timeline.reading import read_timeline

_MARGIN = 0.05


def main(options: Namespace) -> int:
    last = None if options.last is None else parse_duration(options.last)
    if last == 0:
        raise UserError(f"--last {options.last} leaves nothing to draw; try --last 10m")
    check_plot(options.file)
    folder = PoolFolder.find(os.environ, options.dir)
    folder.check_owner()
    story = list(events_in(LogFiles(folder.logs).read())) if os.path.isdir(folder.logs) else []
    if not story:
        raise UserError(f"no pool has run in {folder.path}; start one with `minicondor up`")
    end = time.time() if folder.is_running() else story[-1].time
    if last is None:
        start, end = _busy_period(story, end)
    else:
        start = max(end - last, story[0].time)
    began = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(start))
    period = f"{format_duration(end - start)} from {began}"
    plot(read_timeline(story, start, end), options.file, f"The pool, for {period}")
    print(f"Drew {period} in {options.file}")
    return 0


def _busy_period(story: list[Logged], end: float) -> tuple[float, float]:
    """Since the pool last came up, less the time before its first job and after its last."""
    start = story[0].time
    whole = read_timeline(story, start, end)
    start += max((up for _, up in whole.outages if up < whole.duration), default=0)
    timeline = read_timeline(story, start, end)
    if not timeline.jobs:
        return start, end
    first = min(job.submitted for job in timeline.jobs)
    last = max(timeline.duration if job.finished is None else job.finished for job in timeline.jobs)
    margin = max((last - max(first, 0)) * _MARGIN, 0.01)
    return start + max(first - margin, 0), min(start + last + margin, end)
