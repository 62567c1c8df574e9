"""minicondor up"""

import os
import shlex
import sys
from argparse import Namespace
from pathlib import Path

from minicondor.config import Config
from minicondor.config.file_sharing import shares_files
from minicondor.errors import UserError
from minicondor.folder import PoolFolder
from minicondor.store_formats import check_formats

from .setup import lock_folder, read_config, require_linux, write_pool_files
from .start import start_pool


def main(options: Namespace) -> int:
    require_linux()
    folder = PoolFolder.find(os.environ, options.dir)
    config = read_config(options, folder)
    check_formats(folder.spool)
    with lock_folder(folder):
        if folder.is_running():
            _check_running_pool(folder, config)
        else:
            write_pool_files(folder, config)
            start_pool(folder, config, dies_with_us=False)
            print(f"The pool is up in {folder.path}.")
            if sys.stdout.isatty() and shares_files(config):
                print("Its jobs share your files. Most campuses' do not: try --no-shared-files.")
    if folder.path != PoolFolder.find(os.environ).path:
        print(f"Point the tools at it with: export MINICONDOR_DIR={shlex.quote(folder.path)}")
    return 0


def _check_running_pool(folder: PoolFolder, config: Config) -> None:
    """Say that the pool is already up, or raise UserError if it is not the one asked for."""
    folder.require_here()
    if Path(folder.config_file).read_bytes().decode("utf-8", "surrogateescape") != config.dump():
        raise UserError(
            f"a pool with another config is running in {folder.path}; "
            "have it read its files again with `mc_reconfig`, stop it with `minicondor down`, "
            "or choose another folder with --dir"
        )
    print(f"The pool is already up in {folder.path}.")
    if off := folder.off():
        print(f"Switched off: {', '.join(off)}. Start them with `mc_on`.")
