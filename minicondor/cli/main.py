"""The minicondor command. Each subcommand is a module with `main(options) -> int`."""

import gc
import os
import signal
import sys
from importlib import import_module

from minicondor.errors import UserError
from minicondor.streams import note, ready_streams

from .interrupts import INTERRUPTED, exit_on_interrupt


def main() -> int:
    exit_on_interrupt()
    # Imported late, because until now a Ctrl-C would print a traceback.
    from .arguments import make_parser

    ready_streams(None, "backslashreplace")
    # At its default, the garbage collector would walk a big queue or simulation again and again.
    gc.set_threshold(200_000)
    try:
        options = make_parser().parse_args()
        status: int = import_module(f"minicondor.cli.{options.command}").main(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (UserError, OSError) as error:
        note(f"ERROR: {error}")
        return 1
    finally:
        exit_on_interrupt()
        _flush_or_drop_output()
    gc.freeze()  # The interpreter exits sooner when it has no garbage to look for.
    return status


def _flush_or_drop_output() -> None:
    """Python would otherwise try a closed pipe or a full disk again as it exits, and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
