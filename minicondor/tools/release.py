"""mc_release: lets held jobs run again."""

from minicondor.protocol.queue import Action

from .act import act, command
from .session import Session

COMMAND = command("mc_release", "Let held jobs run again.")


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    return 0 if options is None else act(Action.RELEASE, options, session)
