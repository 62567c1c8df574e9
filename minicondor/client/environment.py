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
    entries = path.split(":") if path else []  # An empty entry would mean the current folder.
    return ":".join([first, *(entry for entry in entries if entry != first)])
