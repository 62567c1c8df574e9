"""The environment variables that point tools and the bindings at a live pool."""

import os
from collections.abc import Mapping

from minicondor.folder import VARIABLE, PoolFolder

UNSET = "CONDOR_CONFIG"
"""The variable to unset: it would point the tools at a real HTCondor's config."""


def variables(folder: PoolFolder, environ: Mapping[str, str]) -> dict[str, str]:
    return {
        VARIABLE: folder.path,
        "PATH": _ahead(folder.bin, environ.get("PATH", os.defpath)),
        "PYTHONPATH": _ahead(folder.python, environ.get("PYTHONPATH", "")),
    }


def _ahead(first: str, path: str) -> str:
    # An empty entry would stand for the current folder.
    others = (each for each in path.split(":") if path and each != first)
    return ":".join([first, *others])
