"""mc_userprio: shows and changes the submitters' priorities and usage."""

import math
import sys
import time
from collections.abc import Sequence

from minicondor.classad import Ad, evaluate, format_long, is_true
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.protocol.admin import ChangeAccount, QueryAccounts
from minicondor.streams import printable_lines, warn

from . import locate, output
from .choice import all_of, constraints
from .options import Command, Flag, Options
from .table import print_lines
from .userprio_table import lines

COMMAND = Command(
    "mc_userprio",
    "[FLAGS] [USER@DOMAIN]...",
    "Show or change user priorities. A lower priority gets a larger share of the pool.",
    [
        Flag("setp|rio", "USER N", "set the real priority"),
        Flag("setf|actor", "USER N", "set the priority factor, 1 or more"),
        Flag("setc|eiling", "USER N", "the most cores that the user may have; -1 for no limit"),
        Flag("setfl|oor", "USER N", "the cores up to which the user is served first; 0 for none"),
        Flag("seta|ccum", "USER SECONDS", "set the accumulated usage"),
        Flag("resetu|sage", "USER", "zero the user's accumulated usage"),
        Flag("reseta|ll", "", "zero everyone's"),
        Flag("del|ete", "USER", "forget the user"),
        Flag("all", "", "every column"),
        Flag("allu|sers", "", "also those with no usage in the last day"),
        Flag("ac|tivefrom", "MONTH DAY YEAR", "those with usage since this date"),
        Flag("pr|iority", "", "the priority columns"),
        Flag("u|sage", "", "the usage columns"),
        Flag("mos|t", "", "the usual columns"),
        Flag("q|uotas", "", "the groups alone, with their quotas and demand"),
        Flag("fl|at", "", "list groups and users together, by priority"),
        Flag("hi|erarchical", "", "list users under their groups: the default"),
        Flag("ne|gotiator", "", "ask the negotiator, as is always done"),
        Flag("con|straint", "EXPR", "with -af or -modular, only accounts that satisfy EXPR"),
        Flag("mod|ular", "", "with -long, an ad for each account"),
        Flag("leg|acy", "", "with -long, one ad with numbered attributes: the default"),
        *(flag for flag in output.FLAGS if flag.name in ("autoformat", "long", "debug")),
        locate.POOL,
    ],
)

_SETTERS = ("setprio", "setfactor", "setceiling", "setfloor", "setaccum")
_EDITS = (*_SETTERS, "resetusage", "resetall", "delete")
_DAY = 86400


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    edits = [_edit(use.name, use.values) for use in options.uses if use.name in _EDITS]
    if len(edits) > 1:
        raise UserError("mc_userprio makes one change at a time")
    locate.check_destination(options, session)
    if edits:
        change, report = edits[0]
        session.call(change)
        print(report)
    else:
        _show(options, session)
    return 0


def _edit(flag: str, values: Sequence[str]) -> tuple[ChangeAccount, str]:
    """The change that a flag asks for, and what to say when it is made."""
    if flag == "resetall":
        report = "The accumulated usage was reset for all users"
        return ChangeAccount(None, accumulated_usage=0.0), report
    user = values[0]
    if "@" not in user:
        raise UserError(f"-{flag} needs a submitter's full name, such as {user}@example.org")
    if flag == "delete":
        return ChangeAccount(user, delete=True), f"The accountant record named {user} was deleted"
    if flag == "resetusage":
        report = f"The accumulated usage of {user} was reset"
        return ChangeAccount(user, accumulated_usage=0.0), report
    value = _number(flag, values[1], {"setfactor": 1, "setceiling": -1}.get(flag, 0))
    if flag == "setceiling":
        report = f"The ceiling of {user} was set to {int(value)}"
        return ChangeAccount(user, ceiling=int(value)), report
    if flag == "setfloor":
        return ChangeAccount(user, floor=int(value)), f"The floor of {user} was set to {int(value)}"
    change, what = {
        "setprio": (ChangeAccount(user, real_priority=value), "priority"),
        "setfactor": (ChangeAccount(user, factor=value), "priority factor"),
        "setaccum": (ChangeAccount(user, accumulated_usage=value), "Accumulated Usage"),
    }[flag]
    return change, f"The {what} of {user} was set to {value:f}"


def _number(flag: str, text: str, least: int) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not least <= value <= 1e18:
        raise UserError(f"-{flag} needs a number from {least} to 1e18, not {text[:60]!r}")
    return value


def _show(options: Options, session: Session) -> None:
    constraint = all_of(constraints(options))
    since = _since(options, session.now())
    accounts = list(session.call(QueryAccounts()))
    modular = options.last("modular", "legacy") == "modular"
    if "autoformat" in options or ("long" in options and modular):
        names = options.positionals
        accounts = [ad for ad in accounts if not names or ad.string("Name") in names]
        accounts = [ad for ad in accounts if not constraint or is_true(evaluate(constraint, ad))]
        if "long" in options:
            sys.stdout.writelines(f"\n{printable_lines(format_long(ad))}" for ad in accounts)
        elif fields := output.choose_output(options, jobs=False):
            fields.write(accounts)
        return
    if constraint or options.positionals:
        warn("names and -constraint narrow only -af and -long -modular")
    updated = max((ad.integer("LastUpdate") for ad in accounts), default=int(session.now()))
    if "long" in options:
        sys.stdout.write(printable_lines(format_long(_numbered(accounts, updated))))
    else:
        print_lines(lines(accounts, {use.name for use in options.uses}, updated, since))


def _since(options: Options, now: float) -> float | None:
    """The time of last usage before which an account is left out of the table, if any."""
    chosen = options.last("allusers", "activefrom")
    if chosen != "activefrom":
        return None if chosen else int(now) - _DAY + 1
    typed = " ".join(options.values("activefrom")[-3:])
    try:
        return time.mktime(time.strptime(typed, "%m %d %Y"))
    except (ValueError, OverflowError):
        raise UserError(f"-activefrom needs a date such as 12 31 2024, not {typed!r}") from None


def _numbered(accounts: Sequence[Ad], updated: int) -> Ad:
    whole = Ad({"LastUpdate": updated, "NumSubmittors": len(accounts)})
    for number, account in enumerate(accounts, 1):
        for name in set(account) - {"LastUpdate", "MyType"}:
            whole[f"{name}{number}"] = account[name]
    return whole
