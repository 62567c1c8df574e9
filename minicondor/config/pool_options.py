"""What a pool's config was loaded from. It is kept, so that mc_reconfig can load it again."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .host import Host
from .machine_files import MachineFiles
from .site import Site
from .values import Config

PROFILES = ("fast", "htcondor-23", "condor-6.7", "condor-6.6")


class PoolOptions(NamedTuple):
    """The arguments of `load_pool_config`."""

    host: Host
    profile: str
    files: Sequence[str]
    extra: str
    settings: Sequence[str]
    nodes: int | None
    site: Site | None
    machines: Sequence[MachineFiles]
    paths: Mapping[str, str]
    environ: Mapping[str, str]
    cwd: str


class PoolConfig(Config):
    options: PoolOptions
