"""mc_rm: removes jobs from the queue."""

from minicondor.client.session import Session
from minicondor.jobs.actions import Action

from .act import act, command
from .options import Flag

COMMAND = command(
    "mc_rm",
    "Remove jobs from the queue, ending those that run.",
    Flag("f|orcex", "", "drop jobs that are already removed but still in the queue"),
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    return act(Action.FORCE_REMOVE if "forcex" in options else Action.REMOVE, options, session)
