"""minicondor run"""

import os
import signal
import sys
import tempfile
from argparse import Namespace
from contextlib import ExitStack

from minicondor.client.environment import UNSET, variables
from minicondor.errors import UserError
from minicondor.folder import PoolFolder, is_too_long
from minicondor.runtime.live import family
from minicondor.store_formats import check_formats

from .setup import lock_folder, read_config, require_linux, write_pool_files

_FORWARDED = {signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT}
_EXIT_TIMEOUT = 10.0


def main(options: Namespace) -> int:
    require_linux()
    words = options.words[1:] if options.words[:1] == ["--"] else options.words
    if not words:
        raise UserError("name a command to run, as in `minicondor run -- mc_status`")
    with ExitStack() as stack:
        path = options.dir or stack.enter_context(_temporary_folder())
        folder = PoolFolder(path)
        config = read_config(options, folder)
        check_formats(folder.spool)
        family.adopt_orphans()
        stack.callback(family.kill_children)
        with lock_folder(folder):
            if folder.is_running():
                raise UserError(f"a pool is already running in {folder.path}")
            # From here on a signal is ours to pass on, so that the pool is always taken down.
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGCHLD, *_FORWARDED})
            write_pool_files(folder, config)
            if not options.no_pool:
                from .start import start_pool

                stack.callback(_stop, start_pool(folder, config, dies_with_us=True))
        return _run(words, folder)


def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    too_long = is_too_long(os.path.join(tempfile.gettempdir(), "minicondor-XXXXXXXX"))
    return tempfile.TemporaryDirectory(prefix="minicondor-", dir="/tmp" if too_long else None)


def _run(words: list[str], folder: PoolFolder) -> int:
    os.environ.update(variables(folder, os.environ))
    os.environ.pop(UNSET, None)
    try:
        pid = os.posix_spawnp(
            words[0], words, os.environ, setsigmask=(), setsigdef=(signal.SIGPIPE, signal.SIGXFSZ)
        )
    except OSError as error:
        print(f"ERROR: cannot run {words[0]}: {error.strerror}", file=sys.stderr)
        return 127 if isinstance(error, FileNotFoundError) else 126
    awaited = {signal.SIGCHLD, *_FORWARDED}
    ending = False
    while not (ended := os.waitpid(pid, os.WNOHANG))[0]:
        info = (
            signal.sigtimedwait(awaited, _EXIT_TIMEOUT) if ending else signal.sigwaitinfo(awaited)
        )
        if info is None:
            os.kill(pid, signal.SIGKILL)
        elif info.si_signo != signal.SIGCHLD and info.si_pid:
            # A terminal's Ctrl-C, which has no sender, has reached the command already.
            os.kill(pid, info.si_signo)
            ending = True
    status = os.waitstatus_to_exitcode(ended[1])
    return 128 - status if status < 0 else status


def _stop(master: int) -> None:
    os.kill(master, signal.SIGTERM)
    os.waitpid(master, 0)
