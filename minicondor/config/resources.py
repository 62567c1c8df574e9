"""A machine's custom resources, such as GPUs: counted, listed, or found by an inventory script."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from minicondor.classad import Ad, Stored
from minicondor.classad.long_listing import printed_attributes

from .source import split_list
from .values import Config, remembered

STANDARD = ("Cpus", "Memory", "Disk")
SCRIPT = "MACHINE_RESOURCE_INVENTORY_"
PRINTED = "MINICONDOR_INVENTORY_"
"""With a resource's name after it, the knob that holds what its inventory script prints."""

_KNOB = re.compile(rf"(?i)(?:{SCRIPT}|{PRINTED}|MACHINE_RESOURCE_(?!NAMES$))([a-z]\w*)")
_PRETEND_GPU: dict[str, Stored] = {
    "DeviceName": "Pretend GPU",
    "Capability": 8.0,
    "GlobalMemoryMb": 40960,
    "DriverVersion": 12.4,
    "MaxSupportedVersion": 12040,
}


class Resource(NamedTuple):
    amount: int
    ids: Sequence[str] = ()
    properties: Mapping[str, Ad] = {}
    """By id, of the devices that are described."""
    attributes: Mapping[str, Stored] = {}
    """What else the inventory says, for the machine's ad."""


@remembered
def custom_resources(config: Config) -> dict[str, Resource]:
    names = {
        match[1].lower(): match[1]
        for match in filter(None, map(_KNOB.fullmatch, config.in_scope()))
        if config.text(match[0]) and match[1].capitalize() not in STANDARD
    }
    allowed = set(map(str.lower, config.names("MACHINE_RESOURCE_NAMES"))) or names.keys()
    pretend = config.integer("MINICONDOR_GPUS")
    found = {
        name: _online(config, name, _resource(config, name))
        for key, name in names.items()
        if key in allowed and not (pretend and key == "gpus")
    }
    if pretend:
        ids = [f"GPU-{number:08x}" for number in range(pretend)]
        cuda = {"CUDAMaxSupportedVersion": _PRETEND_GPU["MaxSupportedVersion"]}
        found["GPUs"] = Resource(pretend, ids, dict.fromkeys(ids, Ad(_PRETEND_GPU)), cuda)
    return found


def _resource(config: Config, name: str) -> Resource:
    if printed := config.text(PRINTED + name):
        return _from_inventory(name, Ad(printed_attributes(printed.split("\n"))))
    knob = f"MACHINE_RESOURCE_{name}"
    if not re.search(r"[A-Za-z_/,]", config.text(knob).replace(" / ", "")):
        return Resource(max(config.integer(knob, 0), 0))
    ids = [word.strip('"') for word in config.names(knob)]
    return Resource(len(ids), ids)


def _from_inventory(name: str, printed: Ad) -> Resource:
    """Each ad in the output describes one device, except that `Common` describes them all."""
    ids = split_list(printed.string(f"Detected{name}"))
    ads = {key: ad.copy() for key in printed if isinstance(ad := printed.eval(key), Ad)}
    common = next((ad for key, ad in ads.items() if key.lower() == "common"), Ad())
    own = {ad.string("id") or key: ad for key, ad in ads.items()}
    properties = {each: Ad(own.get(each), common).copy() for each in ids if ads}
    others = {key: value for key, value in printed.items() if key not in ads and key != name}
    return Resource(len(ids) or max(printed.integer(f"Detected{name}"), 0), ids, properties, others)


def _online(config: Config, name: str, resource: Resource) -> Resource:
    listed = Ad(resource.attributes).string(f"Offline{name}")
    offline = split_list(listed or config.text(f"OFFLINE_MACHINE_RESOURCE_{name}").strip('"'))
    ids = [each for each in resource.ids if each not in offline]
    return resource._replace(amount=len(ids), ids=ids) if resource.ids else resource
