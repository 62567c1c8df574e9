"""Which ads a command line chooses: by constraint, job id and owner, up to a limit."""

from collections.abc import Iterable, Sequence

from minicondor.classad import Expr, ParseError, parse
from minicondor.errors import UserError
from minicondor.jobs.codes import constraint_for, job_id
from minicondor.protocol.queue import Selection

from .options import Options


def expression(flag: str, text: str) -> Expr:
    """Parse what the user gave to a flag."""
    try:
        return parse(text, old=True)
    except ParseError as error:
        raise UserError(f"-{flag} {text[:200]!r} is not a ClassAd expression: {error}") from None


def constraints(options: Options) -> list[str]:
    """The text of each `-constraint`. Each is parsed alone, so that it is safe in parentheses."""
    return [expression("constraint", text).text for text in options.values("constraint")]


def all_of(clauses: Sequence[str]) -> Expr | None:
    if not clauses:
        return None
    try:
        return parse(" && ".join(f"({clause})" for clause in clauses))
    except ParseError as error:
        raise UserError(f"the constraints, ids and names together are too much: {error}") from None


def equals(attribute: str, text: str) -> str:
    from minicondor.classad import quote

    return f"{attribute} == {quote(text)}"


def select_jobs(words: Iterable[str], clauses: Sequence[str]) -> Selection:
    """The jobs that any of the ids and owners names, and that satisfy all of the clauses."""
    named = {word: job_id(word) for word in words}
    ids = tuple(dict.fromkeys(job for job in named.values() if job))
    owners = [equals("Owner", word) for word, job in named.items() if not job]
    if not owners:
        return Selection(ids, all_of(clauses))
    jobs = list(map(constraint_for, ids))
    return Selection((), all_of([" || ".join(owners + jobs), *clauses]))


def positive_limit(options: Options) -> int | None:
    limit = options.integer("limit")
    if limit is not None and limit < 1:
        raise UserError(f"-limit must be 1 or more, not {limit}")
    return limit
