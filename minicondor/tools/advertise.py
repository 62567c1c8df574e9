"""mc_advertise: gives the collector ads from a file, or takes such ads away."""

import sys

from minicondor.ad_files import merged, read_ads
from minicondor.classad import Ad, parse, quote
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.folder import LOOPBACK
from minicondor.protocol.admin import Advertise, Invalidate
from minicondor.protocol.ads import COLLECTOR_AD, MACHINE, NEGOTIATOR_AD, SCHEDULER, SUBMITTER

from . import locate
from .options import Command, Flag

_TYPES = {
    "STARTD": MACHINE,
    "SCHEDD": SCHEDULER,
    "MASTER": "DaemonMaster",
    "SUBMITTOR": SUBMITTER,
    "COLLECTOR": COLLECTOR_AD,
    "NEGOTIATOR": NEGOTIATOR_AD,
    "LICENSE": "License",
    "STORAGE": "Storage",
    "GRID": "Grid",
    "ACCOUNTING": "Accounting",
    "HAD": "HAD",
    "CKPT_SRVR": "CkptServer",
}
# With None, the ad itself says what type it is about.
_COMMANDS: dict[str, str | None] = {
    **{f"UPDATE_{word}_AD": my_type for word, my_type in _TYPES.items()},
    **{f"INVALIDATE_{word}_ADS": my_type for word, my_type in _TYPES.items()},
    "UPDATE_STARTD_AD_WITH_ACK": MACHINE,
    "UPDATE_AD_GENERIC": None,
    "INVALIDATE_ADS_GENERIC": None,
}
_GENERIC = "Generic"
_ADS_IN_A_MESSAGE = 500

COMMAND = Command(
    "mc_advertise",
    "[FLAGS] COMMAND [FILE]",
    "Send the collector the ad in FILE, or on standard input. COMMAND is UPDATE_AD_GENERIC,\n"
    "INVALIDATE_ADS_GENERIC, UPDATE_TYPE_AD or INVALIDATE_TYPE_ADS, where TYPE is one of\n"
    + " ".join(_TYPES),
    [
        Flag("m|ultiple", "", "blank lines separate several ads"),
        Flag("t|cp", "", "send by TCP, as is always done"),
        Flag("u|dp", "", "send by UDP", ignored=True),
        locate.POOL,
        Flag("d|ebug", "", "print diagnostics", ignored=True),
    ],
    version="version",
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    if options is None:
        return 0
    if len(options.positionals) not in (1, 2):
        raise UserError("give a command, such as UPDATE_AD_GENERIC, and at most one file")
    typed, *files = options.positionals
    name = files[0] if files else "-"
    command = typed.upper()
    if command not in _COMMANDS:
        raise UserError(f"Unknown command name {typed}. See mc_advertise -help.")
    ads = read_ads(name, session.cwd)
    if "multiple" not in options and len(ads) > 1:
        _warn(f"without -multiple, the {len(ads)} ads are merged into one")
        ads = [merged(ads)]

    locate.check_destination(options, session)
    send = _update if command.startswith("UPDATE") else _invalidate
    send(ads, _COMMANDS[command], session)
    print(f"Sent {len(ads)} of {len(ads)} ad{'' if len(ads) == 1 else 's'} to {LOOPBACK}.")
    return 0


def _update(ads: list[Ad], my_type: str | None, session: Session) -> None:
    named = []
    for number, ad in enumerate(ads, 1):
        ad["MyType"] = my_type or ad.string("MyType") or _GENERIC
        if name := ad.string("Name") or (my_type and ad.string("Machine")):
            ad["Name"] = name
            named.append(ad)
        else:
            _warn(f'ad {number} has no Name = "...", so the collector drops it')
    for start in range(0, len(named), _ADS_IN_A_MESSAGE):
        session.call(Advertise(tuple(named[start : start + _ADS_IN_A_MESSAGE])))


def _invalidate(queries: list[Ad], my_type: str | None, session: Session) -> None:
    for number, query in enumerate(queries, 1):
        # HTCondor looks a Name up, whatever the Requirements say.
        if name := query.string("Name"):
            query["Requirements"] = parse(f"TARGET.Name == {quote(name)}")
        if not session.call(Invalidate(my_type or query.string("TargetType", _GENERIC), query)):
            _warn(f"no advertised ad fits the Name or Requirements of query {number}")


def _warn(text: str) -> None:
    print(f"WARNING: {text}", file=sys.stderr)
