"""The config lines that a copy of a site has beyond the site's own."""

import re
from collections.abc import Iterator, Sequence
from statistics import median

from minicondor.classad import Ad

DONE_ALREADY = """
JOB_TRANSFORM_NAMES =
SUBMIT_REQUIREMENT_NAMES =
MAX_JOBS_PER_SUBMISSION = 2000000000
MAX_JOBS_PER_OWNER = 2000000000
SYSTEM_PERIODIC_HOLD =
SYSTEM_PERIODIC_RELEASE =
SYSTEM_PERIODIC_REMOVE =
SYSTEM_PERIODIC_HOLD_NAMES =
SYSTEM_PERIODIC_RELEASE_NAMES =
SYSTEM_PERIODIC_REMOVE_NAMES =
"""
"""Captured jobs have been admitted, and their lengths show what the schedd's policy did to them."""

_MOST_SCHEDDS = 100


def daemon_list(*, has_defrag: bool) -> str:
    return f"DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD{' DEFRAG' * has_defrag}"


def schedd_lines(names: Sequence[str], ads: Sequence[Ad], first: str) -> Iterator[str]:
    """A schedd for each name, with the limit that its ad shows.

    `first` is the name of the pool's first schedd, if its slots or its config give it one. That
    one also gets the jobs of any schedd whose name is no plain word.
    """
    limits = {ad.string("Name"): min(ad.integer("MaxJobsRunning"), 2**31 - 1) for ad in ads}
    names = [name for name in names if re.fullmatch(r"[\w.@-]+", name, re.ASCII)]
    if names and not first:
        first = names[0]
        yield f"SCHEDD_NAME = {first}"
    usual = limits.get(first) or max(limits.values(), default=0)
    if usual > 0:
        yield f"MAX_JOBS_RUNNING = {usual}"
    for number, name in enumerate([name for name in names if name != first][:_MOST_SCHEDDS], 2):
        yield f"SCHEDD{number} = $(SCHEDD)"
        yield f"DAEMON_LIST = $(DAEMON_LIST) SCHEDD{number}"
        yield f"SCHEDD{number}.SCHEDD_NAME = {name}"
        if 0 < limits.get(name, usual) != usual:
            yield f"SCHEDD{number}.MAX_JOBS_RUNNING = {limits[name]}"


def cycle_lines(negotiator: Ad) -> Iterator[str]:
    """A simulated cycle takes no time, so the minutes that a big pool's takes go between two."""
    duration = median(negotiator.integer(f"LastNegotiationCycleDuration{age}") for age in range(3))
    if 1 < duration < 86400:
        apart = f"{duration} + $(NEGOTIATOR_CYCLE_DELAY:20)"
        yield f"NEGOTIATOR_MIN_INTERVAL = max({{$(NEGOTIATOR_MIN_INTERVAL), {apart}}})"
