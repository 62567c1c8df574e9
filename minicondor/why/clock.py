"""Evaluating expressions as of one moment."""

from contextlib import AbstractContextManager

from minicondor.classad import sources


def clock_stopped_at(moment: float) -> AbstractContextManager[object]:
    """Meanwhile time() gives this moment, and random() the middle of its range."""
    return sources(lambda: moment, lambda: 0.5)
