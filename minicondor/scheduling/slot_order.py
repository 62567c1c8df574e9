"""The orders that decide between slots which a job and the pool rank alike."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain

_FIRST_BUCKETS, _MOST_LOAD = 7, 0.8


def natural_order(names: Iterable[str]) -> list[str]:
    """Sort names so that node2 comes before node10. Of free slots, the first is taken."""
    return sorted(sorted(names), key=len)


def collectors_order(names: Iterable[str]) -> list[str]:
    """As HTCondor's collector lists a pool's slots. Of claimed slots, the first is preempted.

    It walks a hash table of their names, in which a newcomer goes to the front of its bucket.
    """
    table: list[list[str]] = [[] for _ in range(_FIRST_BUCKETS)]
    for count, name in enumerate(natural_order(names), 1):
        _insert(table, name)
        if count / len(table) >= _MOST_LOAD:
            smaller, table = table, [[] for _ in range(2 * len(table) + 1)]
            for each in chain.from_iterable(smaller):
                _insert(table, each)
    return list(chain.from_iterable(table))


def _insert(table: list[list[str]], name: str) -> None:
    table[_hash(name) % len(table)].insert(0, name)


@lru_cache(2**17)
def _hash(name: str) -> int:
    """Chris Torek's function, in 64 bits."""
    value = 0
    for character in name:
        value = (33 * value + ord(character)) % 2**64
    return value
