"""mc_vacate_job: sends running jobs back to the queue."""

from minicondor.client.session import Session
from minicondor.jobs.actions import Action

from .act import act, command
from .options import Flag

COMMAND = command(
    "mc_vacate_job",
    "Ask running jobs to exit, and leave them idle in the queue.",
    Flag("f|ast", "", "kill them at once"),
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    return act(Action.VACATE_FAST if "fast" in options else Action.VACATE, options, session)
