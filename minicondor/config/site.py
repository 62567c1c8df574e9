"""The machines that a pool copies from a listing. `minicondor.site` reads them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from minicondor.classad import Ad

from .macros import Definition


class ListedMachine(NamedTuple):
    name: str
    slots: Sequence[Ad]
    shared: Sequence[tuple[str, str]]
    """What each slot shows to the others: ("Slot", "State") stands for Slot1_State and so on."""


class Site(NamedTuple):
    machines: Sequence[ListedMachine]
    settings: Mapping[str, str]
    warnings: Sequence[str]
    definitions: Mapping[str, Definition] = {}
    """The site's own config, if it is known, as `read_as_data` gives it."""
