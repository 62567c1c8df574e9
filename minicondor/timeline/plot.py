"""A timeline as a picture in a file. Importing this needs no matplotlib."""

import os
from importlib.util import find_spec

from minicondor.errors import UserError

from .reading import Timeline

_SUFFIXES = (".png", ".svg", ".pdf")


def check_plot(path: str | os.PathLike[str]) -> None:
    """Raise UserError if no picture can be drawn to `path`, before a long run is wasted."""
    if os.path.splitext(path)[1].lower() not in _SUFFIXES:
        raise UserError(f"cannot draw {path}: end its name with .png, .svg or .pdf")
    folder = os.path.dirname(path) or "."
    if not os.path.isdir(folder):
        raise UserError(f"cannot write {path}: there is no folder {folder}")
    if not find_spec("matplotlib"):
        raise UserError(
            "drawing needs matplotlib: install the plot extra, or `pip install matplotlib`"
        )


def plot(timeline: Timeline, path: str | os.PathLike[str], title: str) -> None:
    check_plot(path)
    from .figure import save

    try:
        save(timeline, path, title)
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from error
