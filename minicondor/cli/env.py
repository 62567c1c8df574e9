"""minicondor env"""

import os
import shlex
from argparse import Namespace

from minicondor.client.environment import UNSET, variables
from minicondor.folder import PoolFolder


def main(options: Namespace) -> int:
    folder = PoolFolder.find(os.environ, options.dir)
    folder.require_running()
    for name, value in variables(folder, os.environ).items():
        print(f"export {name}={shlex.quote(value)}")
    print(f"unset {UNSET}")
    return 0
