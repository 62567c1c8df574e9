"""Guesses the submit machine's settings, which no listing holds, from what most machines have."""

import re
from collections import Counter
from collections.abc import Sequence

from minicondor.classad import Ad

WORD = r"[!-~]{1,255}"
_DEDICATED = "DedicatedScheduler@"

Machines = Sequence[Sequence[Ad]]
"""Each machine's slots."""


def typical_settings(machines: Machines) -> dict[str, str]:
    settings = {}
    if platforms := _tally(machines, "Arch", "OpSys"):
        commonest, _ = platforms[0]
        settings["ARCH"], settings["OPSYS"] = commonest
    for knob, attribute in ("UID_DOMAIN", "UidDomain"), ("FILESYSTEM_DOMAIN", "FileSystemDomain"):
        # By default each machine is a domain of its own, and shares nothing with the schedd's.
        if domains := _tally(machines, attribute):
            (domain,), count = domains[0]
            if count >= min(len(machines), 2):
                settings[knob] = domain
    if schedds := dedicated_schedds(machines):
        settings["SCHEDD_NAME"] = schedds[0]
    return settings


def dedicated_schedds(machines: Machines) -> list[str]:
    """The schedds that the slots name as their DedicatedScheduler, the commonest first."""
    return [
        name.removeprefix(_DEDICATED)
        for (name,), _ in _tally(machines, "DedicatedScheduler")
        if name.startswith(_DEDICATED)
    ]


def _tally(machines: Machines, *attributes: str) -> list[tuple[tuple[str, ...], int]]:
    """How many machines have each set of values, commonest first."""
    counts: Counter[tuple[str, ...]] = Counter()
    for slots in machines:
        counts.update(dict.fromkeys((tuple(map(slot.string, attributes)) for slot in slots), 1))
    return [
        (values, count)
        for values, count in counts.most_common()
        if all(re.fullmatch(WORD, value) for value in values)
    ]
