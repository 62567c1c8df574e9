"""Reads a trace of jobs in the Standard Workload Format, plain or gzipped.

A job is a line of 18 numbers, of which -1 means unknown. A line that starts with `;` is a comment.
"""

import gzip
import math
import zlib
from contextlib import suppress
from typing import NamedTuple

from minicondor.config.reader import excerpt
from minicondor.errors import UserError

MAX_BYTES = 128 << 20
MAX_SECONDS = 10 * 365 * 86400
_FIELDS = 18
_NUMBER, _SUBMITTED, _RUN_TIME, _ALLOCATED, _REQUESTED, _STATUS, _USER = 0, 1, 3, 4, 7, 10, 11
_FAILED = 0
_PARTIAL = (2, 3, 4)
"""The statuses of lines that detail one stretch of a job, which has a line of its own too."""


class TraceJob(NamedTuple):
    submitted: float
    number: int
    run_time: float
    processors: int
    user: str
    failed: bool


class Trace(NamedTuple):
    jobs: list[TraceJob]
    """In order of submission."""
    warnings: list[str]


def read_trace(path: str) -> Trace:
    jobs: list[TraceJob] = []
    warnings = []
    unusable, has_extras = 0, False
    for line, row in enumerate(_read(path).split("\n"), 1):
        words = row.partition(";")[0].split()
        if not words:
            continue
        if not (jobs or unusable or _looks_like_job(words[:_FIELDS])):
            warnings.append(f"{path}, line {line}: {excerpt(row.strip())} is taken for a title")
            continue
        if len(words) > _FIELDS and not has_extras:
            has_extras = True
            warnings.append(
                f"{path}, line {line}: what follows a job's {_FIELDS} numbers is ignored, "
                "here and on any later line"
            )
        fields = _fields(words[:_FIELDS], f"{path}, line {line}")
        if fields[_STATUS] in _PARTIAL:
            continue
        if job := _job(fields):
            jobs.append(job)
        else:
            unusable += 1
    if not jobs:
        raise UserError(
            f"{path} has no job that ran; a job is a line of {_FIELDS} numbers with blanks between"
        )
    if unusable:
        warnings.append(
            f"{path}: left out {unusable:,} job(s) with no submit time, run time or processors, "
            "as of those cancelled before they ran"
        )
    return Trace(sorted(jobs), warnings)


def _read(path: str) -> str:
    opener = gzip.open if path.lower().endswith(".gz") else open
    try:
        with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
            text: str = file.read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise UserError(f"cannot read {path}: {reason}") from None
    if len(text) > MAX_BYTES:
        raise UserError(f"{path} is longer than the limit of {MAX_BYTES >> 20} MiB; use a part")
    if "\0" in text:
        raise UserError(f"{path} is not UTF-8 text; save it so or, if it is gzipped, name it *.gz")
    return text


def _looks_like_job(words: list[str]) -> bool:
    return 2 * sum(math.isfinite(_number(word)) for word in words) > len(words)


def _number(word: str) -> float:
    try:
        return float(word)
    except ValueError:
        return math.nan


def _fields(words: list[str], place: str) -> list[float]:
    if len(words) < _FIELDS:
        raise UserError(
            f"{place}: a job has {_FIELDS} numbers, but this line has {len(words)}; "
            "write -1 for one that is unknown, and start a comment with `;`"
        )
    with suppress(ValueError):  # Nearly every line is of small whole numbers.
        if max(map(abs, whole := list(map(int, words)))) <= MAX_SECONDS:
            return list(map(float, whole))
    fields = list(map(_number, words))
    for index, value in enumerate(fields):
        if not math.isfinite(value):
            wanted = "a number, or -1 for unknown"
        elif index in (_NUMBER, _ALLOCATED, _REQUESTED, _USER) and not value.is_integer():
            wanted = "a whole number"
        elif index in (_RUN_TIME, _ALLOCATED, _REQUESTED, _USER) and value > MAX_SECONDS:
            wanted = f"at most {MAX_SECONDS:,}"
        else:
            continue
        raise UserError(f"{place}: field {index + 1} is {excerpt(words[index])}, not {wanted}")
    return fields


def _job(fields: list[float]) -> TraceJob | None:
    processors = fields[_ALLOCATED] if fields[_ALLOCATED] > 0 else fields[_REQUESTED]
    if fields[_SUBMITTED] < 0 or fields[_RUN_TIME] < 0 or processors < 1:
        return None
    return TraceJob(
        submitted=fields[_SUBMITTED],
        number=int(fields[_NUMBER]),
        run_time=fields[_RUN_TIME],
        processors=int(processors),
        user="unknown" if fields[_USER] < 0 else f"user{int(fields[_USER])}",
        failed=fields[_STATUS] == _FAILED,
    )
