"""The part of a slot's ad that the config, or a listing, fixes."""

from contextlib import suppress

from minicondor.classad import UNDEFINED, Ad, Expr, parse
from minicondor.config import Config
from minicondor.config.host import PLATFORM
from minicondor.config.layout import SlotPlan, machine_resources, plan_slots
from minicondor.config.resources import STANDARD, custom_resources
from minicondor.errors import UserError
from minicondor.jobs import containers
from minicondor.protocol.ads import MACHINE
from minicondor.protocol.claims import with_alias
from minicondor.runtime.interface import Runtime
from minicondor.runtime.roster import Role
from minicondor.sandbox import container, plugins
from minicondor.sandbox.environment import SCRATCH_PLACEHOLDER
from minicondor.scheduling import devices
from minicondor.scheduling.carving import is_partitionable, resources

from ..identity import daemon_ad

_POLICY = {
    "Start": "START",
    "Rank": "RANK",
    "SlotWeight": "SLOT_WEIGHT",
    "MachineMaxVacateTime": "MachineMaxVacateTime",
    "MaxJobRetirementTime": "MAXJOBRETIREMENTTIME",
}

# The startd keeps its books in these, so STARTD_ATTRS cannot set them.
BOOKS = ("name", "mytype", "state", "activity", "slotid", "startdipaddr", "cpus", "memory", "disk")

# Nobody sits at these machines. Expressions stay true without an update every few seconds.
_SURROUNDINGS = {
    "KeyboardIdle": "time() - MY.DaemonStartTime",
    "ConsoleIdle": "time() - MY.DaemonStartTime",
    "ClockMin": "splitTime(absTime(time())).Hours * 60 + splitTime(absTime(time())).Minutes",
    "ClockDay": 'int(formatTime(time(), "%w"))',
    "LoadAvg": "0.0",
    "CondorLoadAvg": "0.0",
    "TotalLoadAvg": "0.0",
    "TotalCondorLoadAvg": "0.0",
    "CpuBusy": "false",
}

# A job that asks for encryption is warned by submit, and then runs without it.
_ABILITIES = (
    "HasFileTransfer",
    "HasIOProxy",
    "HasJobDeferral",
    "HasMPI",
    "HasPerFileEncryption",
    "HasReconnect",
    "HasSelfCheckpointTransfers",
)


def machine_ad(runtime: Runtime, role: Role) -> Ad:
    config = role.config
    ad = daemon_ad(runtime, config, MACHINE, role.machine)
    ad.update({name: parse(text) for name, text in _SURROUNDINGS.items()})
    address = with_alias(runtime.address, role.machine)
    host = role.machine if role.listed else role.machine.rpartition("@")[2]
    ad.update(Machine=host, TargetType="Job", MyAddress=address, StartdIpAddr=address)
    ad["CondorScratchDir"] = SCRATCH_PLACEHOLDER
    if config.boolean(containers.ON_HOST_KNOB):
        ad[containers.ON_HOST_ATTRIBUTE] = True
    if role.listed:
        return ad
    totals = machine_resources(config)
    for prefix in "Total", "Detected":
        ad.update({prefix + name: amount for name, amount in totals.items()})
    del ad["DetectedDisk"]
    ad.update(
        Arch=config.text("ARCH"),
        OpSys=config.text("OPSYS"),
        UidDomain=config.text("UID_DOMAIN"),
        FileSystemDomain=config.text("FILESYSTEM_DOMAIN"),
        DetectedCpus=config.integer("DETECTED_CPUS"),
        DetectedMemory=config.integer("DETECTED_MEMORY"),
        MachineResources=" ".join(totals),
        **dict.fromkeys(_ABILITIES, True),
        **container.abilities(config),
        **plugins.abilities(config),
        HasVM=False,
    )
    for resource in custom_resources(config).values():
        ad.update(resource.attributes)
    for name in PLATFORM:
        if text := config.text(name):
            ad[name] = int(text) if text.isdecimal() else text
    return ad


def slot_ads(role: Role, machine: Ad) -> list[Ad]:
    if role.listed:
        return [_copied_ad(machine, listed) for listed in role.listed.slots]
    plans = plan_slots(role.config)
    return [_planned_ad(role, machine, slot_id, plan) for slot_id, plan in enumerate(plans, 1)]


def _copied_ad(machine: Ad, listed: Ad) -> Ad:
    """A listed slot's ad. Its policy goes in a parent ad, so that the config can override it."""
    ad = listed.copy()
    policy = [*_POLICY, *(f"Consumption{name}" for name in resources(ad))]
    ad.parent = Ad({name: ad.pop(name) for name in policy if name in ad}, machine)
    return ad


def _planned_ad(role: Role, machine: Ad, slot_id: int, plan: SlotPlan) -> Ad:
    ad, config = Ad(parent=machine), role.config
    for name, amount in plan.resources.items():
        ad[name] = ad[f"TotalSlot{name}"] = amount
    for name, ids in plan.assigned.items():
        if ids:
            ad.update({f"Assigned{name}": ",".join(ids), f"Available{name}": UNDEFINED})
            devices.offer(ad, name, ids)
            devices.describe(ad, name, custom_resources(config)[name].properties)
    ad.update(
        Name=f"slot{slot_id}@{role.machine}",
        SlotID=slot_id,
        SlotTypeID=plan.type_id,
        SlotType="Partitionable" if plan.partitionable else "Static",
        Requirements=parse("START && (WithinResourceLimits)" if plan.partitionable else "START"),
    )
    if plan.partitionable:
        limits = (
            f"MY.{name} > 0 && TARGET.Request{name} <= MY.{name}"
            if name in STANDARD
            else f"(TARGET.Request{name} =?= undefined || MY.{name} >= TARGET.Request{name})"
            for name in plan.resources
        )
        within = parse(f"({' && '.join(limits)})")
        ad.update(PartitionableSlot=True, NumDynamicSlots=0, WithinResourceLimits=within)
    return ad


def configured_attributes(config: Config, slot: Ad) -> dict[str, Expr]:
    """The slot's policy, and what STARTD_ATTRS names."""
    found: dict[str, Expr] = {}
    prefixes = slot_prefixes(slot)

    def take(name: str, knob: str) -> None:
        if _is_listed(config, slot, name, knob):
            return
        if value := slot_knob(config, prefixes, knob):
            found[name] = value

    for name, knob in _POLICY.items():
        take(name, knob)
    lists = (f"{prefix}STARTD_{kind}" for prefix in prefixes for kind in ("ATTRS", "EXPRS"))
    for name in (name for knob in ("SYSTEM_STARTD_ATTRS", *lists) for name in config.names(knob)):
        if name.lower() not in BOOKS:
            # As in HTCondor, a value that is no expression is left out. Loading has warned of it.
            with suppress(UserError):
                take(name, name)
    if is_partitionable(slot):
        for name in resources(slot):
            attribute, knob = f"Consumption{name}", f"MODIFY_REQUEST_EXPR_REQUEST{name}"
            if not _is_listed(config, slot, attribute, knob):
                found[attribute] = config.expr(knob) or parse(f"TARGET.Request{name}")
    return found


def _is_listed(config: Config, slot: Ad, attribute: str, knob: str) -> bool:
    """Whether the listing's value stands: it beats a knob's default, but not a knob that is set."""
    return (
        slot.parent is not None
        and attribute in slot.parent
        and not any(config.is_set(prefix + knob) for prefix in slot_prefixes(slot))
    )


def slot_knob(config: Config, prefixes: tuple[str, ...], knob: str) -> Expr | None:
    """A knob as it stands for one slot: SLOT2_X, else SLOT_TYPE_1_X, else X."""
    return next(filter(None, (config.expr(prefix + knob) for prefix in prefixes)), None)


def slot_prefixes(slot: Ad) -> tuple[str, ...]:
    return f"SLOT{slot.integer('SlotID')}_", f"SLOT_TYPE_{slot.integer('SlotTypeID')}_", ""
