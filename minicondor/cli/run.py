"""minicondor run"""

import os
import signal
import tempfile
from argparse import Namespace
from contextlib import ExitStack, suppress

from minicondor.client.environment import UNSET, variables
from minicondor.client.waiting import Patience
from minicondor.errors import UserError
from minicondor.folder import PoolFolder, is_too_long
from minicondor.runtime.live import family
from minicondor.runtime.live.removal import remove_tree
from minicondor.store_formats import check_formats

from .command import AWAITED, run_command
from .interrupts import catch_interrupts
from .setup import lock_folder, read_config, require_linux, write_pool_files


def main(options: Namespace) -> int:
    require_linux()
    words = options.words[1:] if options.words[:1] == ["--"] else options.words
    if not words:
        raise UserError("name a command to run, as in `minicondor run -- mc_status`")
    catch_interrupts()
    with ExitStack() as stack:
        path = options.dir or _temporary_folder(stack)
        folder = PoolFolder(path)
        config = read_config(options, folder)
        check_formats(folder.spool)
        family.adopt_orphans()
        stack.callback(family.kill_children)
        with lock_folder(folder):
            if folder.is_running():
                folder.require_here()
                raise UserError(f"a pool is already running in {folder.path}")
            # From here on a signal is ours to pass on, so that the pool is always taken down.
            signal.pthread_sigmask(signal.SIG_BLOCK, AWAITED)
            write_pool_files(folder, config)
            if not options.no_pool:
                from .start import start_pool

                stack.callback(_stop, start_pool(folder, config, dies_with_us=True))
        os.environ.update(variables(folder, os.environ))
        os.environ.pop(UNSET, None)
        return run_command(words, lambda: None if options.dir else _remove_when_down(folder))


def _temporary_folder(stack: ExitStack) -> str:
    too_long = is_too_long(os.path.join(tempfile.gettempdir(), "minicondor-XXXXXXXX"))
    path = tempfile.mkdtemp(prefix="minicondor-", dir="/tmp" if too_long else None)
    stack.callback(remove_tree, path)
    return path


def _stop(master: int) -> None:
    os.kill(master, signal.SIGTERM)
    os.kill(master, signal.SIGCONT)
    os.waitpid(master, 0)


def _remove_when_down(folder: PoolFolder) -> None:
    """Remove a temporary folder once its master, which is stopping by itself, has exited."""
    wait = Patience("the pool to stop", verbose=False)
    with suppress(UserError):
        while folder.is_running():
            wait.pause(0.01)
    remove_tree(folder.path)
