"""mc_advertise: gives the collector ads from a file, or takes such ads away."""

from minicondor.ad_files import merged, read_ads
from minicondor.client.advertising import COMMANDS, TYPES, advertise
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.folder import LOOPBACK
from minicondor.streams import warn

from . import locate
from .options import DEBUG, Command, Flag

COMMAND = Command(
    "mc_advertise",
    "[FLAGS] COMMAND [FILE]",
    "Send the collector the ad in FILE, or on standard input. COMMAND is UPDATE_AD_GENERIC,\n"
    "INVALIDATE_ADS_GENERIC, UPDATE_TYPE_AD or INVALIDATE_TYPE_ADS, where TYPE is one of\n"
    + " ".join(TYPES),
    [
        Flag("m|ultiple", "", "blank lines separate several ads"),
        Flag("t|cp", "", "send by TCP, as is always done"),
        Flag("u|dp", "", "send by UDP", ignored=True),
        locate.POOL,
        DEBUG,
    ],
    version="version",
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    if len(options.positionals) not in (1, 2):
        raise UserError("give a command, such as UPDATE_AD_GENERIC, and at most one file")
    typed, *files = options.positionals
    name = files[0] if files else "-"
    command = typed.upper()
    if command not in COMMANDS:
        raise UserError(f"Unknown command name {typed}. See mc_advertise -help.")
    ads = read_ads(name, session.cwd)
    if "multiple" not in options and len(ads) > 1:
        warn(f"without -multiple, the {len(ads)} ads are merged into one")
        ads = [merged(ads)]

    locate.check_destination(options, session)
    for warning in advertise(command, ads, session.call):
        warn(warning)
    print(f"Sent {len(ads)} of {len(ads)} ad{'' if len(ads) == 1 else 's'} to {LOOPBACK}.")
    return 0
