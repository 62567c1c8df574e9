"""Concurrency limits: pool-wide counts, such as licences, of which each claim takes some."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache

from minicondor.classad import Ad


def limits_of(job: Ad, slot: Ad) -> str:
    """A job's limits on this slot, in lower case. They may be an expression that reads the slot."""
    return job.string("ConcurrencyLimits", "", slot).lower()


@lru_cache(maxsize=1024)
def units(text: str) -> Mapping[str, float]:
    """How much of each limit a text such as `db, licence:2` asks for."""
    wanted: defaultdict[str, float] = defaultdict(float)
    for name, amount in re.findall(r"([^\s,:]+)(?::(\d*\.?\d+))?", text.lower()):
        wanted[name] += float(amount or 1) or 1
    return dict(wanted)
