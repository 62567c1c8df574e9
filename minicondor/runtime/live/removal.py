"""Removing a folder that a job has had its way with.

`shutil.rmtree` will not do: it recurses once for each level, and stops at a read-only folder.
"""

import os
import stat
from contextlib import suppress
from typing import NamedTuple

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


class _Level(NamedTuple):
    name: str
    info: os.stat_result
    left: list[str]


def remove_tree(path: str) -> None:
    """Remove all that can be removed, at any depth and whatever its modes. It raises nothing.

    It follows no link, and stays out of any other file system that is mounted inside.
    """
    path = os.path.normpath(path)
    if not os.path.lexists(path):  # Most jobs have no spool folder.
        return
    parent, name = os.path.split(path)
    with suppress(OSError):
        # Only one folder is open at a time, so neither paths nor descriptors limit the depth.
        here = os.open(parent or ".", os.O_PATH)
        try:
            levels = [_Level(parent, os.fstat(here), [name])]
            while levels[-1].left or len(levels) > 1:
                here = _take_next(here, levels) if levels[-1].left else _leave(here, levels)
        finally:
            os.close(here)


def _take_next(here: int, levels: list[_Level]) -> int:
    """Remove the next file or enter the next folder. Return the folder that is open then."""
    name = levels[-1].left.pop()
    try:
        info = os.lstat(name, dir_fd=here)
        if not stat.S_ISDIR(info.st_mode):
            os.unlink(name, dir_fd=here)
            return here
        if info.st_dev != levels[-1].info.st_dev:
            return here
        if info.st_mode & stat.S_IRWXU != stat.S_IRWXU:
            os.chmod(name, stat.S_IRWXU, dir_fd=here)
        inner = os.open(name, _FOLDER, dir_fd=here)
    except OSError:
        return here
    os.close(here)
    levels.append(_Level(name, info, []))
    with suppress(OSError):
        levels[-1].left.extend(os.listdir(inner))
    return inner


def _leave(here: int, levels: list[_Level]) -> int:
    """Go up, and remove the folder that has been emptied. Return the folder that is open then."""
    name = levels.pop().name
    if not os.path.samestat(os.stat("..", dir_fd=here), levels[-1].info):
        raise OSError(f"{name} has been moved")
    outer = os.open("..", os.O_PATH, dir_fd=here)
    os.close(here)
    with suppress(OSError):
        os.rmdir(name, dir_fd=outer)
    return outer
