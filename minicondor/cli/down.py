"""minicondor down"""

import fcntl
import os
import signal
from argparse import Namespace
from contextlib import suppress

from minicondor.folder import MASTER, PoolFolder

from .setup import lock_folder


def main(options: Namespace) -> int:
    folder = PoolFolder.find(os.environ, options.dir)
    folder.check_owner()
    if not folder.is_running():
        print(f"No pool is running in {folder.path}.")
        return 0
    with lock_folder(folder):
        with suppress(FileNotFoundError, ProcessLookupError):
            os.kill(folder.locate(MASTER)[0], signal.SIGTERM)
        # The master holds its lock until it exits, which is after everything else has.
        with open(folder.lock_file, "r+b") as lock:
            fcntl.lockf(lock, fcntl.LOCK_EX)
    print(f"The pool in {folder.path} is down.")
    return 0
