"""Finding an installation of Open MPI, and telling its variables from others."""

import os
from collections.abc import Mapping

PRTERUN_VARIABLE = "OMPI_PRTERUN"
"""Names the program to which Open MPI 5's mpirun hands its work, in place of its own prterun."""

_PREFIXES = ("OMPI_", "OPAL_", "PMIX_", "PRTE_")
_DEEPEST_LIBRARY = 4
"""Debian's is in /usr/lib/ARCH/openmpi/lib, so many levels below its prefix."""


def mpirun_under(prefix: str) -> str | None:
    """The launcher of the Open MPI that is installed there, if one is."""
    return _mpirun_in(os.path.join(prefix, "bin"))


def mpirun_on(path: str) -> str | None:
    """The launcher of the first Open MPI in the folders of a PATH."""
    return next(filter(None, map(_mpirun_in, filter(os.path.isabs, path.split(":")))), None)


def mpirun_beside(libraries: str) -> str | None:
    """The launcher of the Open MPI whose libraries are in this folder."""
    prefix = os.path.realpath(libraries)
    for _ in range(_DEEPEST_LIBRARY):
        prefix = os.path.dirname(prefix)
        if found := mpirun_under(prefix):
            return found
    return None


def own_variables(environment: Mapping[str, str]) -> dict[str, str]:
    """The variables through which a launcher tells a rank who and where it is."""
    return {name: value for name, value in environment.items() if name.startswith(_PREFIXES)}


def _mpirun_in(folder: str) -> str | None:
    if not os.path.exists(os.path.join(folder, "ompi_info")):
        return None
    # On Debian, the plain name may belong to MPICH.
    paths = (os.path.join(folder, name) for name in ("mpirun.openmpi", "mpirun"))
    return next((path for path in paths if os.access(path, os.X_OK)), None)
