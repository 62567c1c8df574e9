"""A compact form for many ads: each parent's attributes are held once, and each ad's in a row."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress
from operator import ne
from typing import Any, Self, overload

from .ad import NO_AD, Ad
from .expr import Expr, Stored

_Row = tuple[int, dict[str, Stored]]


class Rows(Sequence[Ad]):
    """A sequence of ads in that form. Reading one gives a flat ad, with no parent."""

    def __init__(self, spelling: Ad, bases: Sequence[Ad], rows: Sequence[_Row]) -> None:
        """Each row has the index of its base in `bases`, and its attributes by lower-case name.

        `spelling` is an ad that has those names in their proper letter case.
        """
        self.parts = spelling, bases, rows

    @classmethod
    def of(
        cls, ads: Iterable[Ad], names: Sequence[str] | None, extra: Mapping[str, Stored]
    ) -> Self:
        """Pack these ads, or only their `project(names)`, and add `extra` to each."""
        wanted = None if names is None else [name.lower() for name in names]
        bases: list[Ad] = []
        rows: list[_Row] = []
        parent: Ad | None = NO_AD
        keys: list[str] | None = None
        place = 0
        for ad in ads:
            if ad.parent is not parent:
                parent, place = ad.parent, len(bases)
                bases.append(_part(parent or NO_AD, wanted))
                keys = wanted and _with_references(wanted, bases[-1])
            table = ad.table
            own = table.copy() if keys is None else {k: table[k] for k in keys if k in table}
            if ad.is_oddly_spelt or (keys and Expr in map(type, own.values())):
                rows.append((len(bases), {}))
                bases.append(_part(ad, wanted))
            else:
                rows.append((place, own))
        for base in bases:
            base.update(extra)
        return cls(_spelling(rows), bases, rows)

    @classmethod
    def alike(cls, ads: Iterable[Ad]) -> Self:
        """Pack ads that have no parent in common, but mostly the same values, as slots do.

        The first ad with each sequence of names and types is the base of the later ones.
        """
        bases: list[Ad] = []
        rows: list[_Row] = []
        firsts: dict[object, tuple[int, list[object]]] = {}
        for ad in map(Ad.copy, ads):
            values = ad.table.values()
            shape = len(rows) if ad.is_oddly_spelt else (*ad.table, *map(type, values))
            if (first := firsts.get(shape)) is None:
                # Python holds 0.0 and -0.0 to be equal, so no real is taken from the base.
                shared: list[object] = [None if type(v) is float else v for v in values]
                first = firsts[shape] = len(bases), shared
                bases.append(ad)
            place, shared = first
            rows.append((place, dict(compress(ad.table.items(), map(ne, values, shared)))))
        return cls(_spelling(rows), bases, rows)

    def __len__(self) -> int:
        return len(self.parts[2])

    def __iter__(self) -> Iterator[Ad]:
        spelling, bases, rows = self.parts
        return (bases[place].overlaid(own, spelling) for place, own in rows)

    @overload
    def __getitem__(self, index: int) -> Ad: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Ad]: ...
    def __getitem__(self, index: Any) -> Any:
        spelling, bases, rows = self.parts
        if isinstance(index, slice):
            return tuple(Rows(spelling, bases, rows[index]))
        place, own = rows[index]
        return bases[place].overlaid(own, spelling)


def _spelling(rows: Sequence[_Row]) -> Ad:
    spelling = Ad()
    spelling.table = dict.fromkeys(sorted(set[str]().union(*[own for _, own in rows])), 0)
    return spelling


def _part(ad: Ad, keys: list[str] | None) -> Ad:
    return ad.copy() if keys is None else ad.project(keys)


def _with_references(keys: list[str], base: Ad) -> list[str]:
    references = (value.references() for value in base.table.values() if type(value) is Expr)
    return [*keys, *sorted(set[str]().union(*references).difference(keys))]
