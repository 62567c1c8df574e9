"""minicondor down"""

import os
from argparse import Namespace

from minicondor.folder import PoolFolder

from .setup import lock_folder
from .stop import end_leftovers, stop_master


def main(options: Namespace) -> int:
    folder = PoolFolder.find(os.environ, options.dir)
    folder.check_owner()
    was_running = folder.is_running()
    if was_running or (folder.published() and not folder.elsewhere(processes=True)):
        with lock_folder(folder):
            if folder.is_running():
                stop_master(folder)
            end_leftovers(folder)
    if was_running:
        print(f"The pool in {folder.path} is down.")
    else:
        print(f"No pool is running in {folder.path}.")
    return 0
