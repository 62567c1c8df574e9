"""The universes, and the traits in which their jobs differ. Code asks for a trait, not a number."""

from enum import IntEnum
from typing import NamedTuple

from minicondor.classad import Ad


class Universe(IntEnum):
    VANILLA = 5
    SCHEDULER = 7
    MPI = 8
    GRID = 9
    JAVA = 10
    PARALLEL = 11
    LOCAL = 12


class Traits(NamedTuple):
    name: str
    takes_slot: bool = True
    """Whether HTCondor matches the job to a slot. We give one to a grid job too."""
    runs_beside_schedd: bool = False
    """The schedd runs the job itself, in the job's own folder."""
    has_starter: bool = True
    """If not, the job is the schedd's own child. It gets no starter's variables or events."""
    is_gang: bool = False
    """The job has nodes that start together, and the dedicated scheduler places it."""
    procs_are_one_job: bool = False
    """All the procs of a cluster start, stop and end together, and proc 0 stands for them."""
    nodes_are_ranks: bool = False
    """Each node is an MPI rank, which its starter serves. The job ends when all of them have."""
    node_placeholder: str = ""
    """What submit stores for $(NODE), until the shadow knows the number."""
    reconnects: bool = False
    """Submit gives the job a lease."""
    has_allowed_durations: bool = True
    """The job is held when its allowed_job_duration or allowed_execute_duration has passed."""


# fmt: off
TRAITS: dict[int, Traits] = {
    Universe.VANILLA:   Traits("vanilla", reconnects=True),
    Universe.MPI:       Traits("mpi", is_gang=True, nodes_are_ranks=True,
                               node_placeholder="#MpInOdE#"),
    Universe.PARALLEL:  Traits("parallel", is_gang=True, procs_are_one_job=True,
                               node_placeholder="#pArAlLeLnOdE#", reconnects=True,
                               has_allowed_durations=False),
    Universe.SCHEDULER: Traits("scheduler", takes_slot=False, runs_beside_schedd=True,
                               has_starter=False),
    Universe.GRID:      Traits("grid", takes_slot=False),
    Universe.JAVA:      Traits("java", reconnects=True),
    Universe.LOCAL:     Traits("local", takes_slot=False, runs_beside_schedd=True),
}
# fmt: on

NODE_PLACEHOLDERS = tuple(row.node_placeholder for row in TRAITS.values() if row.is_gang)

_OTHER = Traits("unknown")


def traits_of_universe(number: int) -> Traits:
    return TRAITS.get(number, _OTHER)


def traits_of(job: Ad) -> Traits:
    """The traits of a job's universe. A slot's ad shows the universe of the job that it runs."""
    return traits_of_universe(job.integer("JobUniverse"))


def is_gang(job: Ad) -> bool:
    return traits_of(job).is_gang
