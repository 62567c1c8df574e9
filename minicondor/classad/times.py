"""Reads and writes the text of absolute and relative times."""

import re
import time

from .values import AbsTime, RelTime

_DAY = 86400
_ABSOLUTE = r"\D*(\d{4})(?:\D*(\d\d)(?:\D*(\d\d)(?:\D*(\d\d)(?:\D*(\d\d)(?:\D*(\d\d))?)?)?)?)?\D*"
_RELATIVE = r"(-?)(?:(\d*)[+d])?(?:(\d*)(?:h|:(?=\d*[:m])))?(?:(\d*)[:m])?(\d+\.?\d*|\.\d+)?s?"
_LONGEST_TEXT = 100


def local(seconds: int) -> AbsTime | None:
    """An instant with the offset that this machine's zone had then."""
    try:
        return AbsTime(seconds, time.localtime(seconds).tm_gmtoff)
    except (OverflowError, OSError):
        return None


def read_absolute(text: str) -> AbsTime | None:
    from calendar import timegm

    if len(text := text.strip()) > _LONGEST_TEXT:
        return None
    zone = re.search(r"([-+])(\d\d):?(\d\d)$|[zZ]$", text[-6:], re.ASCII)
    match = re.fullmatch(_ABSOLUTE, text.removesuffix(zone[0]) if zone else text, re.ASCII)
    if not match:
        return None
    year, month, day, hour, minute, second = (int(field or 0) for field in match.groups())
    year, month = divmod(year * 12 + (month - 1 if match[2] else 0), 12)
    if not 1 < year < 9999:
        return None
    wall = timegm((year, month + 1, day, hour, minute, second))
    if not zone:
        offset = time.localtime(wall).tm_gmtoff
    elif zone[0] in "zZ":
        offset = 0
    else:
        sign = -1 if zone[1] == "-" else 1
        offset = sign * (int(zone[2]) * 3600 + int(zone[3]) * 60)
    return AbsTime(wall - offset, offset) if abs(offset) < _DAY else None


def read_relative(text: str) -> RelTime | None:
    if len(text) > _LONGEST_TEXT:
        return None
    compact = re.sub(r" *([-+:dhms]) *", r"\1", text.strip().lower())
    if not (match := re.fullmatch(_RELATIVE, compact, re.ASCII)):
        return None
    days, hours, minutes, seconds = (float(field or 0) for field in match.groups()[1:])
    total = round(days * _DAY + hours * 3600 + minutes * 60 + seconds, 3)
    return RelTime(-total if match[1] else total) if total < 2**40 else None


def write_time(value: AbsTime | RelTime) -> str:
    if isinstance(value, RelTime):
        sign = "-" if value.seconds <= -1 else ""
        return sign + write_duration(abs(int(value.seconds)), padded=True)
    # Python's calendar ends; the Gregorian one repeats every 400 years.
    eras, seconds = divmod(value.seconds + value.offset, 146097 * _DAY)
    wall = time.gmtime(seconds)
    hours, minutes = divmod(abs(value.offset) // 60, 60)
    zone = f"{'+' if value.offset > 0 else '-'}{hours:02}:{minutes:02}"
    return f"{wall.tm_year + 400 * eras:04}{time.strftime('-%m-%dT%H:%M:%S', wall)}{zone}"


def write_duration(total: int, padded: bool) -> str:
    """`days+hh:mm:ss`, less the leading parts that are zero."""
    days, rest = divmod(total, _DAY)
    clock = f"{rest // 3600:02}:{rest // 60 % 60:02}:{rest % 60:02}"
    if days:
        return f"{days}+{clock}"
    clock = clock.removeprefix("00:").removeprefix("00:")
    return clock if padded else clock.removeprefix("0")
