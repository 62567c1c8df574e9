"""Counts, lists and values as they read in a sentence, short however large the pool is."""

from collections.abc import Iterable, Sequence

from minicondor.classad import Ad, Expr, Value, unparse
from minicondor.plurals import count

_NAMED = 4
_LONGEST = 200
_UNITS = {"memory": " MB", "disk": " KB"}


def verb(number: int, one: str, many: str) -> str:
    return one if number == 1 else many


def listed(words: Iterable[str], most: int = _NAMED) -> str:
    words = words if isinstance(words, list) else list(words)
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def names(slots: Sequence[Ad]) -> str:
    return listed(slot.string("Name") for slot in slots)


def shown(value: Value | Expr) -> str:
    text = unparse(value, old=True)
    return text if len(text) <= _LONGEST else text[:_LONGEST] + "..."


def spread(values: Iterable[Value]) -> str:
    """The values that an attribute has over some slots."""
    distinct = {
        (type(value), value if isinstance(value, int | float | str) else shown(value)): value
        for value in values
    }.values()
    numbers = [v for v in distinct if isinstance(v, int | float) and not isinstance(v, bool)]
    if len(numbers) == len(distinct) > 2:
        return f"{shown(min(numbers))} to {shown(max(numbers))}"
    texts = [shown(value) for value in list(distinct)[:_NAMED]]
    more = len(distinct) - len(texts)
    return " or ".join(texts) + (f" or {count(more, 'other value')}" if more else "")


def amount(number: float, resource: str) -> str:
    """As in "4096 MB of memory" and "2 cpus"."""
    resource = resource.lower()
    if resource in _UNITS:
        return f"{number:.15g}{_UNITS[resource]} of {resource}"
    if resource in ("cpus", "gpus"):
        return count(number, resource[:-1].upper())
    return f"{number:.15g} {resource}"


def sentence(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}."
