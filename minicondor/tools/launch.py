"""Finds a tool by any of its names, runs it, and reports a user's mistake without a traceback.

A tool is a module of this package with `main(arguments: list[str], session: Session) -> int`.
"""

import gc
import os
import signal
import sys
from importlib import import_module

from minicondor.errors import UserError
from minicondor.streams import note, ready_streams

from .options import Answered

TYPE_CHECKING = False
if TYPE_CHECKING:
    from minicondor.client.session import Session

TOOLS = {
    "advertise": "condor_advertise",
    "chirp": "condor_chirp",
    "classad_eval": "classad_eval",
    "config_val": "condor_config_val",
    "continue": "condor_continue",
    "drain": "condor_drain",
    "evicted_files": "condor_evicted_files",
    "history": "condor_history",
    "hold": "condor_hold",
    "htcondor": "htcondor",
    "off": "condor_off",
    "on": "condor_on",
    "prio": "condor_prio",
    "q": "condor_q",
    "qedit": "condor_qedit",
    "reconfig": "condor_reconfig",
    "release": "condor_release",
    "reschedule": "condor_reschedule",
    "rm": "condor_rm",
    "rsh": "mc_rsh",
    "run": "condor_run",
    "ssh_to_job": "condor_ssh_to_job",
    "status": "condor_status",
    "submit": "condor_submit",
    "submit_dag": "condor_submit_dag",
    "suspend": "condor_suspend",
    "tail": "condor_tail",
    "transfer_data": "condor_transfer_data",
    "userprio": "condor_userprio",
    "vacate": "condor_vacate",
    "vacate_job": "condor_vacate_job",
    "version": "condor_version",
    "wait": "condor_wait",
    "watch_q": "condor_watch_q",
    "why": "mc_why",
}
"""Each tool's module, and the name that HTCondor gives it, if any. Ours is `mc_` and the module."""

LIBEXEC = {
    "condor_dagman": "dagman",
    "condor_ssh": "ssh",
    "curl_plugin": "curl_plugin",
    "get_orted_cmd.sh": "get_orted_cmd",
    "orted_launcher.sh": "orted_launcher",
    "mc_contact": "contact",
    "mc_move_rank": "move_rank",
    "mc_plain_ssh": "plain_ssh",
    "mc_prted": "prted",
    "mc_prterun": "prterun",
}
"""The programs that only daemons or a gang's wrapper call, and their modules in `libexec`."""


def run(command: list[str], session: "Session") -> int:
    name = os.path.basename(command[0])
    module = name.removeprefix("mc_").removeprefix("condor_")
    schedd = session.schedd
    try:
        if name in LIBEXEC:
            module = f"libexec.{LIBEXEC[name]}"
        elif module not in TOOLS:
            raise UserError(f"there is no tool named {name}")
        status: int = import_module(f"minicondor.tools.{module}").main(command[1:], session)
    except Answered:
        return 0
    except UserError as error:
        sys.stdout.flush()
        note(f"ERROR: {error}")
        return 1
    finally:
        session.schedd = schedd
    return status


def main() -> None:
    # Nearly every object lives until the tool exits, so collecting garbage only wastes time.
    gc.set_threshold(1_000_000)
    # As with a C program, Ctrl-C and a closed pipe end the tool without a word.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    ready_streams("utf-8", "surrogateescape")
    from minicondor.client.live_session import LiveSession

    session = LiveSession(os.environ, verbose=True)

    def on_signal(number: int, _: object) -> None:
        """Die of the signal, but first say if the pool may have acted on a request."""
        signal.signal(number, signal.SIG_DFL)
        try:
            if session.doubt:
                os.write(2, f"Interrupted. {session.doubt}\n".encode())
        finally:
            signal.raise_signal(number)

    signal.signal(signal.SIGINT, on_signal)
    if signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
        signal.signal(signal.SIGTERM, on_signal)
    try:
        status = run(sys.argv, session)
        sys.stdout.flush()
    except OSError as error:  # Such as a full disk behind standard output.
        print(f"ERROR: {error}", file=sys.stderr)
        status = 1
    sys.stderr.flush()
    os._exit(status)  # Quicker than a normal exit, which frees every object.
