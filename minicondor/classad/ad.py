"""An ad: names, in any letter case, bound to literals and expressions.

An ad is one dict keyed by lower-case name. How a name is spelt is kept once for the process, and
in the ad only where it differs, so that ten thousand jobs do not each hold the same names.
"""

from __future__ import annotations

from collections.abc import ItemsView, Iterable, Iterator, Mapping, MutableMapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

from .expr import Expr, Stored, stored_form
from .run import start
from .values import UNDEFINED, Value, from_bytes, to_bytes, truncate

if TYPE_CHECKING:
    from .tree import Record

T = TypeVar("T")

_MAX_SHARED_NAMES = 10_000
_KEY_OF: dict[str, str] = {}
_NAME_OF: dict[str, str] = {}
_PLAIN = frozenset({bool, int, float, str})


class _LowerCase(dict[str, str]):
    """Remembers the key for a name, since the same few names are looked up again and again."""

    def __missing__(self, name: str) -> str:
        key = name.lower()
        if len(self) < _MAX_SHARED_NAMES:
            self[name] = key
        return key


_LOWER = _LowerCase()


class Ad(MutableMapping[str, Stored]):
    """Reading sees through to `parent`; writing and deleting touch only this ad."""

    __slots__ = ("_spellings", "parent", "table")

    def __init__(self, mapping: Mapping[str, Stored] | None = None, parent: Ad | None = None):
        self.parent = parent
        self._spellings: dict[str, str] | None = None
        self.table: dict[str, Stored] = {}
        if mapping:
            try:
                self.table = {
                    _KEY_OF[name]: value.stored() if type(value) is Expr else value
                    for name, value in mapping.items()
                }
            except KeyError:
                self.update(mapping)

    def find(self, key: str) -> Stored | None:
        """What is stored under a lower-case name, here or up the chain."""
        while (value := self.table.get(key)) is None and self.parent is not None:
            self = self.parent
        return value

    def __getitem__(self, name: str) -> Stored:
        value = self.find(_LOWER[name])
        if value is None:
            raise KeyError(name)
        return value

    @overload
    def get(self, name: str, /) -> Stored | None: ...
    @overload
    def get(self, name: str, /, default: Stored | T) -> Stored | T: ...
    def get(self, name: str, /, default: object = None) -> object:
        value = self.find(_LOWER[name])
        return default if value is None else value

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.find(_LOWER[name]) is not None

    def __setitem__(self, name: str, value: Stored) -> None:
        key = _KEY_OF.get(name) or self._spell(name)
        self.table[key] = value.stored() if type(value) is Expr else value

    def update(self, other: Any = (), /, **more: Stored) -> None:
        table = self.table
        for pairs in other.items() if hasattr(other, "items") else other, more.items():
            for name, value in pairs:
                key = _KEY_OF.get(name) or self._spell(name)
                table[key] = value.stored() if type(value) is Expr else value

    def _spell(self, name: str) -> str:
        """The key for an unfamiliar spelling. As in HTCondor, an ad keeps the first it is given."""
        key = name.lower()
        if key in self.table:
            return key
        if len(_NAME_OF) < _MAX_SHARED_NAMES and _NAME_OF.setdefault(key, name) == name:
            _KEY_OF[name] = key
        elif self._spellings is None:
            self._spellings = {key: name}
        else:
            self._spellings[key] = name
        return key

    def __delitem__(self, name: str) -> None:
        del self.table[name.lower()]
        if self._spellings:
            self._spellings.pop(name.lower(), None)

    def pop(self, name: str, /, *default: Any) -> Any:
        if self._spellings:
            self._spellings.pop(name.lower(), None)
        return self.table.pop(_LOWER[name], *default)

    def clear(self) -> None:
        self.table.clear()
        self._spellings = None

    def _own_names(self) -> Iterator[str]:
        if not (spellings := self._spellings):
            return map(_NAME_OF.__getitem__, self.table)
        return (spellings[key] if key in spellings else _NAME_OF[key] for key in self.table)

    def own_items(self) -> list[tuple[str, Stored]]:
        return list(zip(self._own_names(), self.table.values(), strict=False))

    def copy(self) -> Ad:
        """A flat ad with all that this one shows."""
        if self.parent is None:
            flat = Ad()
            flat.table = self.table.copy()
        else:
            flat = self.parent.copy()
            flat.table.update(self.table)
        if self._spellings:
            flat._spellings = self._spellings | (flat._spellings or {})
        return flat

    def own_copy(self) -> Ad:
        """An ad with this one's own attributes, and no parent."""
        ad = Ad()
        ad.table, ad._spellings = self.table.copy(), self._spellings and self._spellings.copy()
        return ad

    @property
    def is_oddly_spelt(self) -> bool:
        """Whether it spells a name of its own otherwise than other ads do."""
        return bool(self._spellings)

    def overlaid(self, table: dict[str, Stored], spelling: Ad) -> Ad:
        """A copy of a flat ad with these attributes too, named as they are in `spelling`."""
        ad = Ad()
        ad.table = self.table | table
        if self._spellings or spelling._spellings:
            ad._spellings = (spelling._spellings or {}) | (self._spellings or {})
        return ad

    def _flat(self) -> Ad:
        return self if self.parent is None else self.copy()

    def __iter__(self) -> Iterator[str]:
        return self._flat()._own_names()

    def __len__(self) -> int:
        return len(self._flat().table)

    def __bool__(self) -> bool:
        return bool(self.table or self.parent)

    def items(self) -> ItemsView[str, Stored]:
        return self._flat().own_dict().items()

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Ad):
            return NotImplemented
        mine, theirs = self._flat(), other._flat()
        keys = list(mine.table)
        return len(keys) == len(theirs.table) and mine.signature(keys) == theirs.signature(keys)

    def __getstate__(self) -> tuple[object, ...]:
        """For pickle. Another process needs `shared_spellings` too, before it lists the names."""
        return self.table, self._spellings, self.parent

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.table, self._spellings, self.parent = state

    def __repr__(self) -> str:
        return f"Ad({dict(self.items())!r})"

    @property
    def tree(self) -> Record:
        from .tree import Literal, Record

        values = self._flat().table.values()
        nodes = (value.tree if isinstance(value, Expr) else Literal(value) for value in values)
        return Record(tuple(self), tuple(nodes))

    def eval(self, name: str, target: Ad | None = None) -> Value:
        key, ad = _LOWER[name], self
        while (value := ad.table.get(key)) is None:
            if ad.parent is None:
                return UNDEFINED
            ad = ad.parent
        if type(value) is Expr:
            return start(value, key, self, NO_AD if target is None else target)
        return value  # type: ignore[return-value]

    def integer(self, name: str, default: int = 0, target: Ad | None = None) -> int:
        value: Stored | Value | None = self.table.get(_LOWER[name])
        if type(value) is not int:
            value = self.eval(name, target)
        if type(value) is int:
            return value
        return truncate(value) if isinstance(value, (bool, float)) else default

    def number(self, name: str, default: float = 0.0, target: Ad | None = None) -> float:
        value = self.eval(name, target)
        return float(value) if isinstance(value, (int, float)) else default

    def boolean(self, name: str, default: bool = False, target: Ad | None = None) -> bool:
        value = self.eval(name, target)
        return value != 0 if isinstance(value, (int, float)) else default

    def string(self, name: str, default: str = "", target: Ad | None = None) -> str:
        value: Stored | Value | None = self.table.get(_LOWER[name])
        if type(value) is Expr or (value is None and self.parent is not None):
            value = self.eval(name, target)
        return value if type(value) is str else default

    def project(self, names: Iterable[str]) -> Ad:
        """A flat ad of these attributes, and of all in this ad that they lead to."""
        result = Ad()
        keys = [name.lower() for name in names]
        for key in keys:
            owner: Ad | None = self
            while owner is not None and key not in owner.table:
                owner = owner.parent
            if owner is None or key in result.table:
                continue
            if owner._spellings and key in owner._spellings:
                result._spell(owner._spellings[key])
            value = result.table[key] = owner.table[key]
            if isinstance(value, Expr):
                keys += sorted(value.references())
        return result

    def signature(self, lower_names: Sequence[str]) -> tuple[object, ...]:
        """Hashable, and equal for two ads only if they store the same under these names."""
        values = map(self.table.get if self.parent is None else self.find, lower_names)
        # Python holds 1, 1.0 and True to be equal, and 0.0 and -0.0.
        return tuple([(repr(v),) if type(v) is bool or type(v) is float else v for v in values])

    def own_dict(self) -> dict[str, Stored]:
        return dict(zip(self._own_names(), self.table.values(), strict=False))

    @staticmethod
    def from_tree(record: Record) -> Ad:
        return Ad(dict(zip(record.names, map(stored_form, record.members), strict=True)))

    @staticmethod
    def from_wire(data: Mapping[str, Any]) -> Ad:
        ad = Ad()
        try:
            ad.table = {
                _KEY_OF[name]: value if type(value) in _PLAIN else _from_wire(value)
                for name, value in data.items()
            }
        except KeyError:
            for name, value in data.items():
                ad[name] = value if type(value) in _PLAIN else _from_wire(value)
        return ad


NO_AD = Ad()
"""Stands for MY or TARGET where an evaluation has none."""


def shared_key(name: str) -> str | None:
    """A name in lower case, or None if ads spell it otherwise. A new name sets the spelling."""
    return _KEY_OF.get(name) or (None if Ad({name: 0}).is_oddly_spelt else _KEY_OF[name])


def shared_spellings() -> list[str]:
    """Every name whose spelling this process keeps for all its ads."""
    return list(_NAME_OF.values())


def learn_spellings(names: Iterable[str]) -> None:
    for name in names:
        if name not in _KEY_OF and _NAME_OF.setdefault(name.lower(), name) == name:
            _KEY_OF[name] = name.lower()


def to_wire(value: Stored) -> bytes | None:
    """Plain data for a value that is not: None is `undefined`, and bytes are an expression."""
    if value is UNDEFINED:
        return None
    return to_bytes(value.text) if type(value) is Expr else b"error"


def _from_wire(data: bytes | None) -> Stored:
    return UNDEFINED if data is None else Expr.from_text(from_bytes(data)).stored()
