"""mc_continue: lets suspended jobs go on."""

from minicondor.client.session import Session
from minicondor.jobs.actions import Action

from .act import act, command

COMMAND = command("mc_continue", "Let suspended jobs go on.")


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    return 0 if options is None else act(Action.CONTINUE, options, session)
