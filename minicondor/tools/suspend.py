"""mc_suspend: stops running jobs where they are."""

from minicondor.client.session import Session
from minicondor.jobs.actions import Action

from .act import act, command

COMMAND = command(
    "mc_suspend", "Stop running jobs' processes until mc_continue. The jobs keep their slots."
)


def main(arguments: list[str], session: Session) -> int:
    return act(Action.SUSPEND, COMMAND.parse(arguments), session)
