"""mc_transfer_data: fetches the outputs of jobs that were submitted with -spool."""

from minicondor.client.session import Session
from minicondor.client.spooling import fetch_outputs
from minicondor.errors import UserError
from minicondor.streams import warn

from . import locate
from .choice import constraints, select_jobs
from .options import DEBUG, Command, Flag

COMMAND = Command(
    "mc_transfer_data",
    "[FLAGS] [CLUSTER | CLUSTER.PROC | OWNER]...",
    "Copy the outputs and event logs of spooled jobs to the folders that they were submitted in.\n"
    "The jobs stay in the queue until mc_rm.",
    [
        Flag("c|onstraint", "EXPR", "the jobs that satisfy EXPR"),
        Flag("a|ll", "", "every job"),
        locate.NAME,
        locate.POOL,
        DEBUG,
    ],
    version="v|ersion",
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    words, clauses = options.positionals, constraints(options)
    if ("all" in options) == bool(words or clauses):
        raise UserError("name the jobs, by ids, owners or -constraint, or else give -all alone")
    locate.check_destination(options, session)
    print("Fetching data files...")
    if not fetch_outputs(session, select_jobs(words, clauses)):
        warn("no such job in the queue was submitted with -spool")
    return 0
