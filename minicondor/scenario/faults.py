"""A scenario's steps that break things: crashes, restarts, partitions and a bad network."""

from collections.abc import Callable
from dataclasses import dataclass

from minicondor.runtime.simulated.network import NetworkQuality
from minicondor.sim.pool import SimulatedPool

from .toml_values import Table

KEYS = ("crash", "restart", "partition", "network")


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
    names = step.texts(key)

    def strike(pool: SimulatedPool) -> None:
        if key == "partition":
            pool.partition(names)
            return
        for name in names:
            (pool.crash if key == "crash" else pool.restart)(name)

    return Fault(place, at, names, strike)
