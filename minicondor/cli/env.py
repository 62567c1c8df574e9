"""minicondor env"""

import os
import shlex
from argparse import Namespace
from collections.abc import Mapping

from minicondor.folder import VARIABLE, PoolFolder

UNSET = "CONDOR_CONFIG"
"""It would point the tools at a real HTCondor's config, not the pool's."""


def variables(folder: PoolFolder, environ: Mapping[str, str]) -> dict[str, str]:
    others = (each for each in environ.get("PATH", os.defpath).split(":") if each != folder.bin)
    return {VARIABLE: folder.path, "PATH": ":".join([folder.bin, *others])}


def main(options: Namespace) -> int:
    folder = PoolFolder.find(os.environ, options.dir)
    folder.require_running()
    for name, value in variables(folder, os.environ).items():
        print(f"export {name}={shlex.quote(value)}")
    print(f"unset {UNSET}")
    return 0
