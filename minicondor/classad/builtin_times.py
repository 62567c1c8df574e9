"""Built-in functions that read the clock, and make, print and take apart times."""

import time
from functools import partial

from .ad import Ad
from .conversions import as_real
from .functions import builtin
from .operators import duration
from .run import Evaluation
from .times import local, write_duration
from .values import ERROR, UNDEFINED, AbsTime, RelTime, Value, bad_arguments, narrow, truncate

_DAY = 86400
_LONGEST_FORMAT = 1024
_ABSOLUTE_FIELDS = "Year", "Month", "DayOfMonth", "Hours", "Minutes", "Seconds"

builtin("time", 0)(Evaluation.now)


@builtin("interval", 1)
def _interval(run: Evaluation, value: Value) -> Value:
    if (number := as_real(value)) is None:
        return ERROR
    seconds = narrow(value if isinstance(value, int) else truncate(number))
    sign = "-" if seconds < 0 else ""
    return sign + write_duration(abs(seconds), padded=False)


def _wall_clock(instant: AbsTime) -> time.struct_time | None:
    try:
        return time.gmtime(instant.seconds + instant.offset)
    except (OverflowError, OSError):
        return None


@builtin("formatTime", 0, 2)
def _format_time(run: Evaluation, when: Value | None = None, form: Value = "%c") -> Value:
    if when is None:
        when = run.now()
    if not isinstance(form, str) or len(form) > _LONGEST_FORMAT or isinstance(when, bool):
        return ERROR
    try:
        if isinstance(when, int | float):
            return time.strftime(form, time.localtime(int(when)))
        if isinstance(when, AbsTime):
            return time.strftime(form, time.gmtime(when.seconds + when.offset)[:9])
    except (OverflowError, OSError, ValueError):
        pass
    return ERROR


def _seconds(value: Value) -> int | None:
    if isinstance(value, RelTime):
        return truncate(value.seconds)
    return truncate(value) if type(value) is int or type(value) is float else None


@builtin("absTime", 0, 2)
def _absolute(run: Evaluation, when: Value | None = None, offset: Value | None = None) -> Value:
    east = None if offset is None else _seconds(offset)
    if offset is not None and (east is None or abs(east) >= _DAY):
        return ERROR
    if isinstance(when, str | AbsTime):
        # Only the parser reads a time from a string. HTCondor hands a computed one back.
        return when
    if (seconds := run.now() if when is None else _seconds(when)) is None:
        return UNDEFINED if when is UNDEFINED else ERROR
    return AbsTime(seconds, east) if east is not None else local(seconds) or ERROR


@builtin("relTime", 1)
def _relative(run: Evaluation, value: Value) -> Value:
    if isinstance(value, str):
        return RelTime(0.0)
    if isinstance(value, AbsTime | RelTime):
        return duration(value.seconds)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return duration(value)
    return bad_arguments(value)


def _fields(value: Value) -> dict[str, int]:
    if isinstance(value, RelTime):
        sign = -1 if value.seconds < 0 else 1
        total = abs(int(value.seconds))
        parts = total // _DAY, total // 3600 % 24, total // 60 % 60, total % 60
        units = "Days", "Hours", "Minutes", "Seconds"
        return {name: sign * part for name, part in zip(units, parts, strict=True)}
    if not (isinstance(value, AbsTime) and (wall := _wall_clock(value))):
        return {}
    fields = dict(zip(_ABSOLUTE_FIELDS, wall, strict=False))
    return fields | {"DayOfWeek": (wall.tm_wday + 1) % 7, "DayOfYear": wall.tm_yday - 1}


def _field(name: str, run: Evaluation, value: Value) -> Value:
    return _fields(value).get(name, ERROR)


for _name in (*_ABSOLUTE_FIELDS, "DayOfYear", "DayOfWeek", "Days"):
    builtin(f"get{_name}", 1)(partial(_field, _name))


@builtin("splitTime", 1)
def _split_time(run: Evaluation, value: Value) -> Value:
    if type(value) is int or type(value) is float:
        value = local(truncate(value)) or ERROR
    if not (fields := _fields(value)):
        return bad_arguments(value)
    ad = Ad({name: part for name, part in fields.items() if not name.startswith("DayOf")})
    if isinstance(value, AbsTime):
        ad.update(Type="AbsoluteTime", Day=fields["DayOfMonth"], Offset=value.offset)
    else:
        ad.update(Type="RelativeTime", Seconds=float(fields["Seconds"]))
    return ad


builtin("currentTime", 0)(_absolute)


@builtin("timeZoneOffset", 0)
def _zone_offset(run: Evaluation) -> Value:
    return RelTime(time.localtime(run.now()).tm_gmtoff)


@builtin("dayTime", 0)
def _day_time(run: Evaluation) -> Value:
    now = run.now()
    return RelTime((now + time.localtime(now).tm_gmtoff) % _DAY)
