"""A progress bar, for work that turns out to be long and is watched on a terminal."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_PATIENCE = 1.0
"""Seconds that work takes before it counts as long."""
_REDRAW = 0.1


@contextmanager
def progress_bar(title: str, runs: int) -> Iterator[Callable[[float], None]]:
    """Gives a function that takes how many runs are done, with the fractions of those under way."""
    due = time.monotonic() + _PATIENCE if sys.stderr.isatty() else float("inf")
    bar = None

    def update(done: float) -> None:
        nonlocal bar, due
        if time.monotonic() < due:
            return
        if bar is None:
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            # Steps capture sys.stderr, so the bar is given the stream itself and left unhooked.
            # It has no thread to redraw it, since runs are forked while it shows.
            bar = Progress(
                console=Console(file=sys.stderr),
                auto_refresh=False,
                transient=True,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            label = f"{title}, {runs} runs" if runs > 1 else title
            stack.enter_context(bar).add_task(escape(label), total=runs)
        bar.update(bar.task_ids[0], completed=done, refresh=True)
        due = time.monotonic() + _REDRAW

    with ExitStack() as stack:
        yield update
