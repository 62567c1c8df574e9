"""mc_continue: lets suspended jobs go on."""

from minicondor.protocol.queue import Action

from .act import act, command
from .session import Session

COMMAND = command("mc_continue", "Let suspended jobs go on.")


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    return 0 if options is None else act(Action.CONTINUE, options, session)
