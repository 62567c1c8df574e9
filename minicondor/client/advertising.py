"""Giving the collector ads, or taking them away, by the names of HTCondor's commands."""

from collections.abc import Callable, Iterator
from typing import Any

from minicondor.classad import Ad, parse, quote
from minicondor.protocol.admin import Advertise, Invalidate
from minicondor.protocol.ads import COLLECTOR_AD, MACHINE, NEGOTIATOR_AD, SCHEDULER, SUBMITTER
from minicondor.protocol.message import Request

TYPES = {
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
COMMANDS: dict[str, str | None] = {
    **{f"UPDATE_{word}_AD": my_type for word, my_type in TYPES.items()},
    **{f"INVALIDATE_{word}_ADS": my_type for word, my_type in TYPES.items()},
    "UPDATE_STARTD_AD_WITH_ACK": MACHINE,
    "UPDATE_AD_GENERIC": None,
    "INVALIDATE_ADS_GENERIC": None,
}
_GENERIC = "Generic"
_ADS_IN_A_MESSAGE = 500

_Call = Callable[[Request[Any]], Any]


def advertise(command: str, ads: list[Ad], call: _Call) -> list[str]:
    """Carry out one of COMMANDS, and return any warnings."""
    send = _update if command.startswith("UPDATE") else _invalidate
    return list(send(ads, COMMANDS[command], call))


def _update(ads: list[Ad], my_type: str | None, call: _Call) -> Iterator[str]:
    named = []
    for number, ad in enumerate(ads, 1):
        ad["MyType"] = my_type or ad.string("MyType") or _GENERIC
        if name := ad.string("Name") or (my_type and ad.string("Machine")):
            ad["Name"] = name
            named.append(ad)
        else:
            yield f'ad {number} has no Name = "...", so the collector drops it'
    for start in range(0, len(named), _ADS_IN_A_MESSAGE):
        call(Advertise(tuple(named[start : start + _ADS_IN_A_MESSAGE])))


def _invalidate(queries: list[Ad], my_type: str | None, call: _Call) -> Iterator[str]:
    for number, query in enumerate(queries, 1):
        # HTCondor looks a Name up, whatever the Requirements say.
        if name := query.string("Name"):
            query["Requirements"] = parse(f"TARGET.Name == {quote(name)}")
        if not call(Invalidate(my_type or query.string("TargetType", _GENERIC), query)):
            yield f"no advertised ad fits the Name or Requirements of query {number}"
