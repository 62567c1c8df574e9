"""What mc_rm, mc_hold and the like share: choosing jobs, acting on them, and reporting."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.actions import Action, Outcome
from minicondor.jobs.codes import WHOLE_CLUSTER, format_id, job_id
from minicondor.protocol.queue import Act, QueryQueue, Selection

from . import locate
from .choice import constraints, select_jobs
from .options import DEBUG, Command, Flag, Options


class _Wording(NamedTuple):
    tool: str
    verb: str
    done: str
    wrong_status: str
    already_done: str


_NOT_HELD = "Job {} not held to be released"
_MARKED = "Job {} already marked for removal"
_NOT_REMOVED = "Job {} not in `X' state to be forcibly removed"
_NOT_RUNNING = "Job {} not running to be vacated"
_NOT_RUNNING_FAST = "Job {} not running to be fast-vacated"
_NOT_SUSPENDABLE = "Job {} not running to be suspended"
_NOT_SUSPENDED = "Job {} not running to be continued"
_WORDINGS = {
    Action.SUSPEND: _Wording(
        "condor_suspend", "suspend", "suspended", _NOT_SUSPENDABLE, _NOT_SUSPENDABLE
    ),
    Action.CONTINUE: _Wording(
        "condor_continue", "continue", "continued", _NOT_SUSPENDED, _NOT_SUSPENDED
    ),
    Action.VACATE: _Wording("condor_vacate_job", "vacate", "vacated", _NOT_RUNNING, _NOT_RUNNING),
    Action.VACATE_FAST: _Wording(
        "condor_vacate_job", "fast-vacate", "fast-vacated", _NOT_RUNNING_FAST, _NOT_RUNNING_FAST
    ),
    Action.HOLD: _Wording(
        "condor_hold", "hold", "held", "Permission denied to hold job {}", "Job {} already held"
    ),
    Action.RELEASE: _Wording("condor_release", "release", "released", _NOT_HELD, _NOT_HELD),
    Action.REMOVE: _Wording("condor_rm", "remove", "marked for removal", _MARKED, _MARKED),
    Action.FORCE_REMOVE: _Wording(
        "condor_rm -forcex",
        "remove",
        "removed locally (remote state unknown)",
        _NOT_REMOVED,
        _NOT_REMOVED,
    ),
}


def command(name: str, summary: str, *own_flags: Flag) -> Command:
    flags = [
        Flag("c|onstraint", "EXPR", "the jobs that satisfy EXPR"),
        Flag("a|ll", "", "every job"),
        Flag("r|eason", "TEXT", "why, for the job's ad and event log"),
        *own_flags,
        locate.NAME,
        locate.POOL,
        DEBUG,
    ]
    return Command(
        name, "[FLAGS] [CLUSTER | CLUSTER.PROC | OWNER]...", summary, flags, version="v|ersion"
    )


def act(action: Action, options: Options, session: Session) -> int:
    words = list(dict.fromkeys(options.positionals))
    clauses = constraints(options)
    if "all" in options and words:
        raise UserError(f"-all means every job, so leave out either it or {words[0]}")
    if not (words or clauses or "all" in options):
        raise UserError("You did not specify any jobs. Give ids, owners, -constraint or -all.")
    # A script's "$CLUSTER.$PROC" with an empty variable must not take the whole cluster.
    for word in words:
        if not word or (word.endswith(".") and job_id(word)):
            raise UserError(f"{word!r} names no job. Give CLUSTER, CLUSTER.PROC or an owner.")
    named = {word: job_id(word) for word in words}
    procs = {word: job for word, job in named.items() if job and job[1] != WHOLE_CLUSTER}
    reason = options.value("reason") or f"via {_WORDINGS[action].tool}"
    request = partial(
        Act,
        action,
        reason=f"{reason} (by user {session.user})",
        subcode=options.integer("subcode") or 0,
    )

    locate.check_destination(options, session)
    succeeded = []
    if procs:
        if clauses:
            print("Warning, -constraint is ignored for fully qualified job ids", file=sys.stderr)
        succeeded.append(
            _act_on_procs(request(Selection(tuple(dict.fromkeys(procs.values())))), session)
        )
    group = [word for word in words if word not in procs]
    if group or not words:
        described = _describe(group, options.values("constraint"))
        selection = select_jobs(group, clauses)
        succeeded.append(_act_on_group(request(selection), described, session))
    return 0 if all(succeeded) else 1


def _act_on_procs(request: Act, session: Session) -> bool:
    """Act on jobs named by full id. As in HTCondor, it fails only if it could act on none."""
    wording = _WORDINGS[request.action]
    outcomes = dict(session.call(request))
    succeeded = Outcome.DONE in outcomes.values()
    complaints = {
        None: "Job {} not found",
        Outcome.WRONG_STATUS: wording.wrong_status,
        Outcome.ALREADY_DONE: wording.already_done,
    }
    if not succeeded:
        print(file=sys.stderr)
    for job in request.selection.ids:
        outcome = outcomes.get(job)
        if outcome is Outcome.DONE:
            print(f"Job {format_id(job)} {wording.done}")
        else:
            print(complaints[outcome].format(format_id(job)), file=sys.stderr)
    return succeeded


def _act_on_group(request: Act, described: str, session: Session) -> bool:
    wording = _WORDINGS[request.action]
    outcomes = session.call(request)
    if any(outcome is Outcome.DONE for _, outcome in outcomes):
        print(f"All jobs{described} have been {wording.done}")
        return True
    # In HTCondor, acting on an empty queue succeeds, which clean-up scripts rely on.
    if not outcomes and _queue_is_empty(session):
        print(f"{wording.tool.split()[0]}:0:There are no jobs in the queue", file=sys.stderr)
        return True
    print(f"\nCouldn't find/{wording.verb} all jobs{described}", file=sys.stderr)
    return False


def _queue_is_empty(session: Session) -> bool:
    return not session.call(QueryQueue(Selection(), ("ProcId",), 1)).jobs


def _describe(words: Sequence[str], typed_constraints: Sequence[str]) -> str:
    """What follows `all jobs` in a message about these clusters and owners."""
    clauses = list(typed_constraints)
    named = [(word, job_id(word)) for word in words]
    if len(named) == 1 and not clauses:
        [(word, job)] = named
        return f" in cluster {job[0]}" if job else f' of user "{word}"'
    if named:
        tests = (f"ClusterId == {job[0]}" if job else f'Owner == "{word}"' for word, job in named)
        clauses.append(" || ".join(tests))
    if len(clauses) > 1:
        clauses = [" && ".join(f"({clause})" for clause in clauses)]
    return f" matching constraint ({clauses[0]})" if clauses else ""
