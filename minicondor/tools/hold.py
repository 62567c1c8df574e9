"""mc_hold: puts jobs on hold."""

from minicondor.client.session import Session
from minicondor.jobs.actions import Action

from .act import act, command
from .options import Flag

COMMAND = command(
    "mc_hold",
    "Keep jobs from running until they are released, ending those that run.",
    Flag("s|ubcode", "N", "set HoldReasonSubCode"),
)


def main(arguments: list[str], session: Session) -> int:
    return act(Action.HOLD, COMMAND.parse(arguments), session)
