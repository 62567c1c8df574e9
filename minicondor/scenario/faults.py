"""A scenario's steps that change its world: daemons, machines, network, clock, disk and config."""

from collections.abc import Callable
from dataclasses import dataclass

from minicondor.classad import Ad, ParseError, parse_ads
from minicondor.daemons.startd.slot_ad import BOOKS
from minicondor.folder import MASTER
from minicondor.runtime.simulated.disk import PARTS
from minicondor.runtime.simulated.network import NetworkQuality
from minicondor.sim.pool import SimulatedPool

from .toml_values import Table

KEYS = ("crash", "restart", "partition", "network", "clock", "disk", "reconfig", "attributes")


@dataclass(frozen=True, slots=True)
class Fault:
    place: str
    at: float
    names: list[str]
    """The daemons and nodes that it concerns."""
    strike: Callable[[SimulatedPool], None]


def read_fault(step: Table, key: str, at: float) -> Fault:
    place = f"{step.place}: {key}"
    if key == "network":
        table = step.table(key, ("delay", "jitter", "drop", "repeat"))
        times, chances = (
            map(table.seconds, ("delay", "jitter")),
            map(table.chance, ("drop", "repeat")),
        )
        quality = NetworkQuality(*times, *chances)
        return Fault(place, at, [], lambda pool: pool.set_network(quality))
    if key == "clock":
        seconds = step.signed_seconds(key)
        return Fault(place, at, [], lambda pool: pool.step_clock(seconds))
    if key == "reconfig":
        text = step.text(key)
        return Fault(place, at, [], lambda pool: pool.reconfigure(text))
    if key == "attributes":
        nodes, attributes = step.texts("nodes"), _attributes(step)
        return Fault(place, at, nodes, lambda pool: pool.describe(nodes, attributes))
    if key == "disk":
        return Fault(place, at, [], _disk_failure(step))
    return _fault_of_daemons(place, at, key, step.texts(key))


def _attributes(step: Table) -> Ad:
    try:
        ads = parse_ads(step.text("attributes"))
    except ParseError as error:
        raise step.invalid("attributes", f"lines of Name = expression ({error})") from None
    attributes = Ad({name: value for ad in ads for name, value in ad.items()})
    if kept := [name for name in attributes if name.lower() in BOOKS]:
        raise step.invalid("attributes", f"without {kept[0]}, which the startd itself keeps")
    return attributes


def _disk_failure(step: Table) -> Callable[[SimulatedPool], None]:
    table = step.table("disk", PARTS)
    times = {part: table.seconds(part) for part in PARTS if part in table}
    if not times:
        raise step.invalid("disk", 'what fails and for how long, as in { logs = "30s" }')

    def strike(pool: SimulatedPool) -> None:
        for part, seconds in times.items():
            pool.fail_disk(part, seconds)

    return strike


def _fault_of_daemons(place: str, at: float, key: str, names: list[str]) -> Fault:
    daemons = [name for name in names if key == "partition" or name.lower() != MASTER]

    def strike(pool: SimulatedPool) -> None:
        if key == "partition":
            pool.partition(names)
            return
        if daemons != names:
            (pool.crash_master if key == "crash" else pool.restart_master)()
        for name in daemons:
            (pool.crash if key == "crash" else pool.restart)(name)

    return Fault(place, at, daemons, strike)
