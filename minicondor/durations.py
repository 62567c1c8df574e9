"""Lengths of time as people write them: 90, "100s", "1h30m"."""

import re

from .errors import UserError

_UNITS = {"w": 604800, "d": 86400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_NUMBER = r"[0-9]+(?:\.[0-9]+)?|\.[0-9]+"
_PART = rf"({_NUMBER})\s*(ms|[wdhms])\s*"
_MOST_WEEKS = 1500


def parse_duration(value: str | int | float) -> float:
    """Read a duration as seconds.

    Raises UserError for anything else, a value of the wrong type from a TOML file included.
    """
    text = value.strip().lower() if isinstance(value, str) else ""
    seconds: float
    if type(value) in (int, float) and not isinstance(value, str) and value >= 0:
        seconds = value
    elif re.fullmatch(_NUMBER, text):
        seconds = float(text)
    elif re.fullmatch(f"(?:{_PART})+", text):
        seconds = sum(float(number) * _UNITS[unit] for number, unit in re.findall(_PART, text))
    else:
        raise UserError(
            f"{value!r} is not a duration; write a number of seconds, "
            "or use the units ms, s, m, h, d and w, as in 100s or 1h30m"
        )
    if seconds > _MOST_WEEKS * _UNITS["w"]:
        raise UserError(f"{value!r} is too long; the longest duration is {_MOST_WEEKS}w")
    return float(seconds)


def format_duration(seconds: float) -> str:
    """Write a duration: three digits under a minute, else its two largest units, as in 5m2s."""
    if round(seconds, 1) < 60:
        return f"{round(seconds, 3):.3g}s"
    for large, small in ("m", "s"), ("h", "m"), ("d", "h"):
        whole, rest = divmod(round(seconds / _UNITS[small]), int(_UNITS[large] / _UNITS[small]))
        if whole < (60 if large == "m" else 24):
            break
    return f"{whole}{large}{rest}{small}" if rest else f"{whole}{large}"
