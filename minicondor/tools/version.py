"""mc_version: prints the version of HTCondor that is emulated, and minicondor's own."""

from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.version import CONDOR_VERSION, condor_platform

from .options import Command, Flag

COMMAND = Command(
    "mc_version",
    "[FLAGS]",
    "Print the version of HTCondor that is emulated, minicondor's own, and the platform.",
    [Flag("a|rch", "", "only the architecture"), Flag("o|psys", "", "only the operating system")],
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    if options.positionals:
        raise UserError(f"invalid argument: {options.positionals[0]!r}. See mc_version -help.")
    platform = {name: session.config.text(name.upper()) for name in ("arch", "opsys")}
    asked = [value for name, value in platform.items() if name in options]
    print(*asked or (CONDOR_VERSION, condor_platform(**platform)), sep="\n")
    return 0
