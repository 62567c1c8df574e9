"""mc_release: lets held jobs run again."""

from minicondor.client.session import Session
from minicondor.jobs.actions import Action

from .act import act, command

COMMAND = command("mc_release", "Let held jobs run again.")


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    return 0 if options is None else act(Action.RELEASE, options, session)
