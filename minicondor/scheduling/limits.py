"""Concurrency limits: pool-wide counts, such as licences, of which each claim takes some."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import lru_cache


@lru_cache(maxsize=1024)
def units(text: str) -> Mapping[str, float]:
    """Reads `db, licence:2`."""
    wanted: defaultdict[str, float] = defaultdict(float)
    for name, amount in re.findall(r"([^\s,:]+)(?::(\d*\.?\d+))?", text.lower()):
        wanted[name] += float(amount or 1) or 1
    return dict(wanted)


class Limits:
    def __init__(self, maximum: Callable[[str], float], in_use: Mapping[str, float]) -> None:
        self.maximum = maximum
        self.in_use = defaultdict(float, in_use)

    def charge(self, text: str) -> None:
        for name, amount in units(text).items():
            self.in_use[name] += amount

    def exceeded(self, text: str) -> str | None:
        """The first limit that one more such claim would pass."""
        over = (n for n, more in units(text).items() if self.in_use[n] + more > self.maximum(n))
        return next(over, None)
