"""mc_status: lists the ads in the collector: slots, unless a flag asks for others."""

import re
import struct
import sys
from collections.abc import Callable, Sequence
from functools import partial

from minicondor.classad import Ad
from minicondor.client.hosts import is_host
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import job_id
from minicondor.protocol.ads import MACHINE, QueryAds

from . import locate, output, status_compact
from .choice import all_of, constraints, equals, positive_limit
from .options import Command, Flag, Options
from .printed_expr import PrintedExpr
from .status_views import VIEWS, StatusView
from .table import line_limit, print_lines

COMMAND = Command(
    "mc_status",
    "[FLAGS] [NAME | MACHINE]...",
    "List the pool's slots, or its other ads.",
    [
        Flag("con|straint", "EXPR", "only ads that satisfy EXPR"),
        Flag("av|ail", "", "only unclaimed slots that have CPUs and memory left"),
        Flag("cl|aimed", "", "only claimed slots, and who has them"),
        Flag("stat|e", "", "how long each slot has been in its state and activity"),
        Flag("gp|us", "", "only slots that have GPUs, and what those are"),
        Flag("com|pact", "", "a line for each machine's slots of one type"),
        Flag("subm|itters", "", "the submitters"),
        Flag("sc|hedd", "", "the schedd"),
        Flag("r|un", "", "the schedd, if it is running jobs"),
        Flag("n|egotiator", "", "the negotiator"),
        Flag("col|lector", "", "the collector"),
        Flag("ge|neric", "", "the generic ads that mc_advertise has sent"),
        Flag("an|y", "", "ads of every type"),
        Flag("so|rt", "EXPR", "sort by this value"),
        Flag("li|mit", "N", "at most N ads"),
        Flag("t|otal", "", "only the totals"),
        Flag("for", "JOB|FILE", "only slots that would take this job or submit file now"),
        Flag("ads", "FILE", "read the ads from a -long listing, and ask no collector"),
        *output.FLAGS,
        output.PRINT_FORMAT,
        Flag("slot", "", "the slots, as by default"),
        Flag("nat|ural", "", "sort numbers in names by their value, as by default"),
        Flag("dir|ect", "HOST", "only this machine's slots"),
        locate.POOL,
    ],
    version="ve|rsion",
)

_MODES = (*VIEWS, "gpus")
_Source = Callable[[QueryAds], Sequence[Ad]]


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(_format_spelt_out(arguments))
    view = _view(options)
    clauses = constraints(options) + ([view.constraint] if view.constraint else [])
    sorts = [PrintedExpr("sort", text) for text in options.values("sort")]
    limit = positive_limit(options)
    custom = output.choose_output(options, jobs=False)
    if "compact" in options:
        clauses.append(status_compact.WHOLE_SLOTS)
    compact = _is_compact(options, view)
    if compact and "gpus" not in options:
        view = status_compact.VIEW
    if (name := options.value("print-format")) is not None:
        view = _own_view(name, session.cwd, view, clauses)
    attributes = custom.attributes if custom else view.attributes
    if attributes is not None:
        attributes += ("Name", "Machine", *(name for term in sorts for name in term.references))
        attributes += status_compact.GROUPING if compact else ()

    locate.check_destination(options, session)
    ask = _source(options, session)
    for names in filter(None, (options.positionals, options.values("direct"))):
        clauses.append(_named(names, ask))
    query = QueryAds(view.my_type, all_of(clauses), attributes, None if "for" in options else limit)
    ads = _accepting_job(ask(query), options, view, session)[:limit]
    ads.sort(key=lambda ad: _order(ad, sorts))

    if custom:
        custom.write([group[0] for group in status_compact.groups(ads)] if compact else ads)
    elif ads:
        if compact:
            ads += ask(status_compact.DYNAMIC_SLOTS)
        _print_table(view, ads, options, session.now())
    return 0


def _source(options: Options, session: Session) -> _Source:
    """What answers the queries: the collector, or the file of `-ads`."""
    if (name := options.value("ads")) is None:
        return session.call
    if "for" in options:
        raise UserError("-ads asks no pool, so it cannot go with -for. See mc_why --slots.")
    from minicondor.ad_files import read_listing
    from minicondor.daemons.listing import listing, tester

    ads = [ad for _, ad in read_listing(name, session.cwd, may_be_empty=True)]

    def answer(query: QueryAds) -> Sequence[Ad]:
        # A listing that was made with -attributes may lack MyType.
        kind = query.my_type
        typed = (ad for ad in ads if kind is None or ad.string("MyType", kind) == kind)
        return listing(filter(tester(query.constraint), typed), query.attributes, query.limit)

    return answer


def _own_view(name: str, cwd: str, usual: StatusView, clauses: list[str]) -> StatusView:
    """The view that a print format describes. Its WHERE joins `clauses`."""
    from .print_format import PrintFormat

    form = PrintFormat(name, cwd)
    clauses += form.constraints

    def lines(ads: Sequence[Ad], now: float) -> list[str]:
        for term, descending in reversed(form.sort_keys):
            ads = sorted(ads, key=partial(_sort_key, term), reverse=descending)
        return form.lines(ads, now)

    totals = usual.totals if form.has_summary else None
    return StatusView(usual.my_type, form.attributes + usual.attributes, lines, totals)


def _format_spelt_out(arguments: list[str]) -> list[str]:
    """Replace `-for` by `-format` where a printf format follows, as HTCondor would read it."""
    following = [*arguments[1:], ""]
    return [
        "-format" if word in ("-for", "--for") and "%" in after else word
        for word, after in zip(arguments, following, strict=False)
    ]


def _accepting_job(
    ads: Sequence[Ad], options: Options, view: StatusView, session: Session
) -> list[Ad]:
    if (job := options.value("for")) is None:
        return list(ads)
    if view.my_type != MACHINE:
        raise UserError("-for chooses among slots, so it cannot go with a flag for other ads")
    from .why import slots_for

    names = slots_for(job, session)
    if not names:
        ask = f"mc_why {job}" if job_id(job) else f"mc_why --submit {job}"
        print(f"No slot would take it now. For the reason: {ask}", file=sys.stderr)
    return [ad for ad in ads if ad.string("Name") in names]


def _print_table(view: StatusView, ads: Sequence[Ad], options: Options, now: float) -> None:
    if "total" not in options:
        lines = view.lines(ads, now)
        if "print-format" not in options:
            lines.insert(1, "")
        print_lines(lines, line_limit(options))
    if view.totals:
        print_lines(view.totals(ads))


def _view(options: Options) -> StatusView:
    modes = list(dict.fromkeys(use.name for use in options.uses if use.name in _MODES))
    if modes in (["schedd", "run"], ["run", "schedd"]):
        modes = ["run"]
    if len(modes) > 1:
        raise UserError(f"-{modes[1]} contradicts -{modes[0]}; give one of them")
    if modes == ["gpus"]:
        from . import status_gpus

        is_compact = "compact" in options and "total" not in options
        return status_gpus.COMPACT_VIEW if is_compact else status_gpus.VIEW
    return VIEWS[modes[0] if modes else None]


def _is_compact(options: Options, view: StatusView) -> bool:
    if "compact" not in options:
        return False
    if view.my_type != MACHINE:
        print("Warning: ignoring -compact option because it is only for slots", file=sys.stderr)
    elif "total" in options:
        print(
            "Warning: ignoring -compact option because -total option is also set", file=sys.stderr
        )
    else:
        return True
    return False


def _named(words: Sequence[str], ask: _Source) -> str:
    """A constraint for the ads with these names. Short host names are looked up in the pool."""
    ads = ask(QueryAds(None, attributes=("Name", "Machine")))
    known = {ad.string("Name").lower() for ad in ads}
    machines = sorted({ad.string("Machine") for ad in ads})
    names = []
    for word in words:
        local, at, host = word.rpartition("@")
        full = [local + at + machine for machine in machines if is_host(host, machine)]
        if not (full or at or word.lower() in known):
            raise UserError(f"unknown host {word}. See mc_status -any for the pool's names.")
        names += [word, *full]
    return " || ".join(f"{equals('Name', name)} || {equals('Machine', name)}" for name in names)


def _order(ad: Ad, sorts: Sequence[PrintedExpr]) -> list[list[tuple[str, int, str]]]:
    names = _natural(ad.string("Machine")), _natural(ad.string("Name"))
    return [*(_sort_key(term, ad) for term in sorts), *names]


def _sort_key(term: PrintedExpr, ad: Ad) -> list[tuple[str, int, str]]:
    """As in HTCondor, every value sorts as text, and a real as the number that its bits spell."""
    value = term.value(ad)
    if isinstance(value, float):
        return _natural(str(*struct.unpack("q", struct.pack("d", value))))
    return _natural(term.plain(ad))


def _natural(text: str) -> list[tuple[str, int, str]]:
    """A sort key that compares runs of digits as numbers, so slot2 comes before slot10."""
    return [
        ("0", len(run.lstrip("0")), run.lstrip("0")) if run[0].isdigit() else (run, 0, "")
        for run in re.findall(r"[0-9]+|[^0-9]", text)
    ]
