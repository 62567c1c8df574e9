"""Resources that have ids, as GPUs do.

`AssignedGPUs` holds a slot's ids. If the devices are described, each has an ad of properties such
as `GPUs_GPU_1a2b`, and `AvailableGPUs` lists the ads of those that are free.
"""

import re
from collections.abc import Mapping, Sequence

from minicondor.classad import Ad, Expr, evaluate, parse
from minicondor.classad.tree import Attribute, ListOf


def assigned(slot: Ad, resource: str) -> list[str]:
    """An id may stand twice."""
    return re.findall(r"[^,\s]+", slot.string(f"Assigned{resource}"))


def properties_name(resource: str, device: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", f"{resource}_{device}")


def describe(slot: Ad, resource: str, properties: Mapping[str, Ad]) -> None:
    """Give a slot the ads of its devices and, as `GPUs_Capability`, what they all share."""
    ads = {each: properties[each] for each in assigned(slot, resource) if each in properties}
    for device, ad in ads.items():
        slot[properties_name(resource, device)] = Expr(Ad({"Id": device}, ad).tree)
    for name, value in next(iter(ads.values()), Ad()).items():
        if name.lower() != "id" and all(ad.get(name) == value for ad in ads.values()):
            slot[f"{resource}_{name}"] = value


def offer(slot: Ad, resource: str, free: Sequence[str]) -> None:
    if f"Available{resource}" in slot:
        slot[f"Available{resource}"] = _listed(resource, free)


def suits(slot: Ad, resource: str, device: str, job: Ad) -> bool:
    """Whether the device is as the job's `require_gpus` wants it."""
    if (wanted := job.get(f"Require{resource}")) is None:
        return True
    alone = Ad({"TheDevice": _listed(resource, [device])}, slot)
    test = parse("countMatches(MY.TheRequirement, TARGET.TheDevice)")
    return evaluate(test, Ad({"TheRequirement": wanted}, job), alone) == 1


def requirement(slot: Ad, job: Ad) -> Expr:
    """For the job's ad: whether the slot has enough free devices of the kinds that it wants."""
    tests = [
        f"countMatches(MY.Require{name}, TARGET.Available{name}) >= MY.Request{name}"
        for name in slot.string("MachineResources").split()
        if f"Require{name}" in job and job.integer(f"Request{name}", 0, slot)
    ]
    return parse(" && ".join(tests) or "true")


def _listed(resource: str, ids: Sequence[str]) -> Expr:
    return Expr(ListOf(tuple(Attribute(properties_name(resource, each)) for each in ids)))
