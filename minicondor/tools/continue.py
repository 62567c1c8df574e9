"""mc_continue: lets suspended jobs go on."""

from minicondor.client.session import Session
from minicondor.jobs.actions import Action

from .act import act, command

COMMAND = command("mc_continue", "Let suspended jobs go on.")


def main(arguments: list[str], session: Session) -> int:
    return act(Action.CONTINUE, COMMAND.parse(arguments), session)
