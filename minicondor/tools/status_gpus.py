"""`mc_status -gpus`: the slots that have GPUs, or with `-compact` a line for each machine's."""

from collections.abc import Sequence

from minicondor.classad import Ad
from minicondor.protocol.ads import MACHINE

from . import status_totals
from .print_as import readable_size
from .status_compact import GROUPING, groups
from .status_views import StatusView, activity_letter, short_platform
from .table import Column, lay_out, whole

_HAS_GPUS = "TotalSlotGPUs > 0"
_ATTRIBUTES = (
    *(*GROUPING, "State", "Activity", "RemoteUser", "Arch", "OpSys", "OpSysAndVer"),
    *("GPUs", "TotalSlotGPUs", "GPUs_Capability", "GPUs_GlobalMemoryMb", "GPUs_DeviceName"),
)


def _properties(slot: Ad) -> list[str]:
    """The capability, memory and name of a slot's GPUs, with `*` where they differ."""
    capability, megabytes = slot.number("GPUs_Capability"), slot.number("GPUs_GlobalMemoryMb")
    return [
        f"{capability:.1f}" if capability else "*",
        readable_size(megabytes * 1024**2) if megabytes else "*",
        slot.string("GPUs_DeviceName", "*"),
    ]


def _slot_lines(slots: Sequence[Ad], now: float) -> list[str]:
    columns = [*map(Column, ("Name", "ST", "User")), Column("GPUs", right=True)]
    rows = [
        [
            *(slot.string("Name"), slot.string("State")[:1] + activity_letter(slot)),
            *(slot.string("RemoteUser", "_"), whole(slot, "GPUs"), *_properties(slot)[1:]),
        ]
        for slot in slots
    ]
    return lay_out([*columns, Column("GPU-Memory"), Column("GPU-Name")], rows)


def _machine_lines(slots: Sequence[Ad], now: float) -> list[str]:
    figures = ("Slots", "FreGPU", "TotGPUs", "Capability", "GPUsMemory")
    columns = [Column("Machine"), Column("Platform"), *(Column(x, right=True) for x in figures)]
    rows = []
    for group in groups(slots):
        first = group[0]
        counts = (
            len(group) - first.boolean("PartitionableSlot"),
            sum(slot.integer("GPUs") for slot in group if slot.string("State") == "Unclaimed"),
            sum(slot.integer("GPUs") for slot in group),
        )
        machine = first.string("Machine"), short_platform(first)
        rows.append([*machine, *map(str, counts), *_properties(first)])
    return lay_out([*columns, Column("DeviceNames")], rows)


def _gpus_by_kind(slots: Sequence[Ad]) -> list[str]:
    return status_totals.by_state(
        (
            (f"Capability {', '.join(_properties(group[0]))}", slot)
            for group in groups(slots)
            for slot in group
            for _ in range(slot.integer("GPUs"))
        ),
        status_totals.ACTIVITY_ORDER,
    )


VIEW = StatusView(MACHINE, _ATTRIBUTES, _slot_lines, status_totals.by_activity, _HAS_GPUS)
COMPACT_VIEW = StatusView(MACHINE, _ATTRIBUTES, _machine_lines, _gpus_by_kind, _HAS_GPUS)
