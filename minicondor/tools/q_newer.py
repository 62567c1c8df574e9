"""The tables that mc_q has from HTCondor 24 and 25: -hold-codes and -aaf."""

from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.jobs.codes import format_id, id_of

from .job_fields import ID_ATTRIBUTES, short_owner
from .printed_expr import PrintedExpr
from .q_views import QueueView
from .table import Column, date, lay_out

_CODES = ("HoldReasonCode", "HoldReasonSubCode")


def _hold_code_lines(jobs: Sequence[Ad], now: float) -> list[str]:
    by_code: dict[tuple[int, ...], list[Ad]] = {}
    for job in jobs:
        by_code.setdefault(tuple(map(job.integer, _CODES)), []).append(job)
    columns = [Column("OWNER", 14), Column("CODE/SUB"), Column("   COUNT ", right=True)]
    columns += map(Column, ("OLDEST_JOB_ID", "HELD_SINCE ", "HOLD_REASON"))
    rows = [
        [
            *(short_owner(first), f"{code:4}/{subcode}", str(1 + len(others))),
            *(format_id(id_of(first)), date(first.integer("EnteredCurrentStatus"))),
            first.string("HoldReason"),
        ]
        for (code, subcode), (first, *others) in sorted(by_code.items())
    ]
    return lay_out(columns, rows)


HOLD_CODES = QueueView(
    (*ID_ATTRIBUTES, *_CODES, "Owner", "EnteredCurrentStatus", "HoldReason"),
    _hold_code_lines,
    totalled=False,
)


def with_columns(view: QueueView, texts: Sequence[str]) -> QueueView:
    """A view that has a line for each job, with these expressions as further columns."""
    terms = [PrintedExpr("aaf", text) for text in texts]

    def lines(jobs: Sequence[Ad], now: float) -> list[str]:
        rows = [[term.plain(job) for term in terms] for job in jobs]
        added = lay_out(list(map(Column, texts)), rows)
        return [" ".join(pair) for pair in zip(view.lines(jobs, now), added, strict=True)]

    names = (name for term in terms for name in term.references)
    return QueueView((*view.attributes, *names), lines, totalled=view.totalled)
