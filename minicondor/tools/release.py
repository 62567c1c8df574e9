"""mc_release: lets held jobs run again."""

from minicondor.client.session import Session
from minicondor.jobs.actions import Action

from .act import act, command

COMMAND = command("mc_release", "Let held jobs run again.")


def main(arguments: list[str], session: Session) -> int:
    return act(Action.RELEASE, COMMAND.parse(arguments), session)
