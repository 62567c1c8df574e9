"""mc_qedit: sets attributes of jobs in the queue."""

from collections.abc import Sequence
from itertools import takewhile

from minicondor.classad import Ad, ParseError, parse
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import WHOLE_CLUSTER, JobId, format_id, id_of, job_id
from minicondor.protocol.queue import Edit, QueryQueue, Selection

from . import locate
from .choice import all_of, constraints, equals
from .job_fields import ID_ATTRIBUTES
from .options import DEBUG, Command, Flag, Options

COMMAND = Command(
    "mc_qedit",
    "[FLAGS] [JOB_ID... | OWNER] (NAME VALUE | NAME=VALUE)...",
    "Set attributes of jobs, all or none. A VALUE is an expression, so a string needs quotes.",
    [
        Flag("c|onstraint", "EXPR", "only jobs that satisfy EXPR"),
        Flag("o|wner", "OWNER", "only this user's jobs"),
        Flag("j|obids", "ID,ID", "only these jobs or clusters"),
        Flag("e|dits", "FILE", "set the attributes of the ad in FILE", modifiers="FORM"),
        Flag("dr|y-run", "", "count the jobs, and change nothing"),
        Flag("f|orward", "", "apply to running jobs too, as is always done"),
        locate.NAME,
        locate.POOL,
        DEBUG,
    ],
    signed=True,
)

_NOTHING_SET = "No attributes were set."


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    selection, words = _restriction(options)
    changes = Ad()
    for name in options.values("edits"):
        from minicondor.ad_files import merged, read_ads

        changes.update(merged(read_ads(name, session.cwd)))
    changes.update(_changes(words))
    if not changes:
        raise UserError("name an attribute and its value, as in `mc_qedit 1.0 JobPrio 5`")

    locate.check_destination(options, session)
    if procs := tuple(job for job in selection.ids if job[1] != WHOLE_CLUSTER):
        found = set(_find(Selection(procs), session))
        if missing := [job for job in procs if job not in found]:
            raise UserError(f"job {format_id(missing[0])} is not in the queue. {_NOTHING_SET}")
    dry = "dry-run" in options
    jobs = _find(selection, session) if dry else session.call(Edit(selection, changes))
    if not jobs:
        raise UserError(f"no job in the queue matches. {_NOTHING_SET}")
    for name in changes:
        print(f'{"Can " if dry else ""}Set attribute "{name}" for {len(jobs)} matching jobs.')
    return 0


def _find(selection: Selection, session: Session) -> Sequence[JobId]:
    return [id_of(job) for job in session.call(QueryQueue(selection, ID_ATTRIBUTES)).jobs]


def _restriction(options: Options) -> tuple[Selection, list[str]]:
    """The jobs to edit, and the words that are left for the edits."""
    words = options.positionals
    typed = list(takewhile(job_id, words))
    words = words[len(typed) :]
    for listed in options.values("jobids"):
        typed += listed.replace(",", " ").split() or [listed]
    ids = []
    for word in typed:
        if not (job := job_id(word)):
            raise UserError(f"-jobids needs ids such as 1.0,2 and not {word!r}")
        ids.append(job)
    clauses = constraints(options) + [equals("Owner", name) for name in options.values("owner")]
    if not (ids or clauses):
        if not words:
            raise UserError("You did not specify any jobs. Give ids, an owner or -constraint.")
        clauses, words = [equals("Owner", words[0])], words[1:]
    return Selection(tuple(dict.fromkeys(ids)), all_of(clauses)), words


def _changes(words: Sequence[str]) -> Ad:
    changes = Ad()
    rest = iter(words)
    for word in rest:
        name, joined, value = word.partition("=")
        name = name.strip()
        text = value if joined else next(rest, None)
        if text is None:
            raise UserError(f"{name} needs a value after it. The jobs come first, then NAME VALUE.")
        if not (name.isascii() and name.isidentifier()):
            raise UserError(
                f"{name[:200]!r} is not an attribute's name: use only letters, digits and `_`, "
                f"with no `+` or `MY.` in front. {_NOTHING_SET}"
            )
        try:
            changes[name] = parse(text, old=True)
        except ParseError as error:
            raise UserError(
                f"the value of {name}, {text[:200]!r}, is not a ClassAd expression: {error}. "
                f"Write a string as '\"text\"'. {_NOTHING_SET}"
            ) from None
    return changes
