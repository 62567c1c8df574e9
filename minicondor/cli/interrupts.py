"""What Ctrl-C does to the minicondor command.

By default it exits at once. A KeyboardInterrupt can surface anywhere, as in an import or a
finalizer, where Python prints a traceback whatever we catch.
"""

import os
import signal
import sys

INTERRUPTED = 128 + signal.SIGINT


def exit_on_interrupt() -> None:
    """Have Ctrl-C end the process, unless whoever started it has it ignored."""
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _exit)


def catch_interrupts() -> None:
    """Have Ctrl-C raise KeyboardInterrupt, for a subcommand that has something to undo."""
    if signal.getsignal(signal.SIGINT) is _exit:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def _exit(*_: object) -> None:
    try:
        sys.stdout.flush()
    finally:
        os._exit(INTERRUPTED)
