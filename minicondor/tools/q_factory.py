"""`mc_q -factory`: a line for each cluster that is materialized late."""

from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.protocol.late_jobs import QueryFactories
from minicondor.protocol.queue import QueryQueue, QueueListing, Selection

from .job_fields import short_owner
from .q_views import QueueView
from .table import Column, date, lay_out

_FIGURES = {
    " LIMIT": "JobMaterializeLimit",
    "PRESNT": "JobsPresent",
    "  RUN ": "JobsRunning",
    "  IDLE": "JobsIdle",
    "  HOLD": "JobsHeld",
    "NEXTID": "JobMaterializeNextProcId",
}


def factories(query: QueryQueue, session: Session) -> QueueListing:
    """The answer to a query, with the factories' ads in place of the jobs'."""
    empty = session.call(QueryQueue(Selection(), (), 0))
    ads = session.call(QueryFactories(query.selection, query.attributes, query.limit))
    return QueueListing(empty.schedd, empty.address, ads, empty.totals)


def _lines(factories: Sequence[Ad], now: float) -> list[str]:
    columns = [
        *(Column(" ID", 8), Column("OWNER", 14), Column("  SUBMITTED")),
        *(Column(heading, right=True) for heading in _FIGURES),
        *(Column("MODE"), Column("DIGEST")),
    ]
    rows = [
        [
            f"{each.integer('ClusterId'):4}.",
            short_owner(each),
            date(each.integer("QDate")),
            *(str(each.integer(name)) for name in _FIGURES.values()),
            _mode(each),
            each.string("JobSubmitFile"),
        ]
        for each in factories
    ]
    return lay_out(columns, rows)


def _mode(factory: Ad) -> str:
    if factory.integer("JobMaterializePaused"):
        return "Held"
    return "Norm" if factory.integer("JobsUnmaterialized") else "Done"


_ATTRIBUTES = ("ClusterId", "Owner", "QDate", "JobSubmitFile", "JobsUnmaterialized")
VIEW = QueueView((*_ATTRIBUTES, "JobMaterializePaused", *_FIGURES.values()), _lines, totalled=False)
