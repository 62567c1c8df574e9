"""A script that a daemon has run, and the messages in which the Runtime tells it of the output."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from minicondor.classad import Ad


class Script(NamedTuple):
    name: str
    command: Sequence[str]
    environment: Mapping[str, str]
    """What it has beyond the daemon's."""
    folder: str


class ScriptPrinted(NamedTuple):
    name: str
    lines: Sequence[str]
    """Up to and with a line that starts with `-`, or else up to the end of the output."""


class ScriptEnded(NamedTuple):
    name: str
    trouble: str = ""
    """Why it could not be started, or had to be killed."""


class Described(NamedTuple):
    """For a startd whose Runtime runs no script: what its scripts are taken to have printed."""

    ad: Ad
