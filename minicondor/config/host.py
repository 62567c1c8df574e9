"""The machine that a pool runs on, as the config language sees it."""

import os
from typing import NamedTuple

_ARCHES = {"x86_64": "X86_64", "i386": "INTEL", "i686": "INTEL"}


class Host(NamedTuple):
    name: str
    cpus: int
    memory: int
    """In MiB."""
    arch: str
    opsys: str

    @classmethod
    def detect(cls) -> "Host":
        system = os.uname()
        return cls(
            name=system.nodename,
            cpus=len(os.sched_getaffinity(0)),
            memory=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20,
            arch=_ARCHES.get(system.machine, system.machine),
            opsys=system.sysname.upper(),
        )
