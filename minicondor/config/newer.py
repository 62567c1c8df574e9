"""The syntax that came in HTCondor 24 and 25. It is accepted, and WARN_OF_NEWER_SYNTAX warns."""

import re
from collections.abc import Iterable, Iterator

from .macros import Definition

KNOB = "WARN_OF_NEWER_SYNTAX"

_TEMPLATES = (
    "FEATURE:AssignProjectName FEATURE:DefaultCheckpointDestination FEATURE:LIBRARIAN "
    "FEATURE:PelicanRetryPolicy FEATURE:POLICY_HOURS_TO_START POLICY:DESKTOP_HOURS "
    "POLICY:DESKTOP_IDLE SECURITY:recommended SECURITY:recommended_v24_0"
)
_MACROS = re.compile(r"\$BASENAME\([^()]*,[^()]*\)|\$\((?i:JobListId)\)")


def warning(what: str, effect: str = "refuse") -> str:
    return f"{what} is newer than HTCondor 23, which would {effect} it"


def is_newer_template(name: str) -> bool:
    return name.lower() in _TEMPLATES.lower().split()


def macro_warnings(definitions: Iterable[Definition]) -> Iterator[str]:
    for found in definitions:
        for use in _MACROS.findall(found.raw):
            yield f"{found.place}: {warning(use, 'misread')}"
