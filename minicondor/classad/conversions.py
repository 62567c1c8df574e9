"""How built-in functions read any value as text or as a number."""

import re

from .ad import Ad
from .expr import Expr
from .printer import NEW
from .run import Evaluation
from .values import INFINITY, AbsTime, ListValue, RelTime, Value, from_bytes, to_bytes

_NUMBER = (
    r"(?ai)\s*+([-+]?)(?:(0x[\da-f]+(?:\.[\da-f]*)?(?:p[-+]?\d+)?)"
    r"|((?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|inf|nan))"
)


def as_text(value: Value, run: Evaluation) -> str:
    """Convert a value to text, as string() does. Callers deal with undefined and error first."""
    if isinstance(value, str):
        return value
    if isinstance(value, AbsTime | RelTime):
        from .times import write_time

        return write_time(value)
    return _printed(value, run) if isinstance(value, ListValue | Ad) else NEW.value(value)


def _printed(value: Value | Expr, run: Evaluation) -> str:
    """Print a list or an ad. Each member costs steps, as a list can repeat one long value."""
    if isinstance(value, ListValue):
        run.spend(1)
        return NEW.list([_printed(member, run) for member in value.members])
    text = NEW.value(value)
    run.spend(len(text))
    return text


def as_real(value: Value) -> float | None:
    """Convert a value as real() does. Of a string it reads the leading number, like strtod."""
    if isinstance(value, int | float):
        return float(value)
    if isinstance(value, AbsTime | RelTime):
        return float(int(value.seconds))
    if not (isinstance(value, str) and (match := re.match(_NUMBER, value))):
        return None
    try:
        size = float.fromhex(match[2]) if match[2] else float(match[3])
    except OverflowError:
        size = INFINITY
    return -size if match[1] == "-" else size


def concatenate(parts: list[str], separator: str, run: Evaluation) -> str:
    run.spend_on_text(sum(map(len, parts)) + len(separator) * len(parts))
    text = separator.join(parts)
    # The bytes of one UTF-8 character may have been in two parts, so decode again.
    return text if text.isascii() else from_bytes(to_bytes(text))
