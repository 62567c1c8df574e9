"""The minicondor command's arguments."""

import argparse
from functools import partial
from typing import NoReturn

from minicondor.errors import UserError
from minicondor.version import __version__

from . import site_arguments


class _ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UserError(f"{message}; see `{self.prog} --help`")


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1 on")
    return int(text)


def _path(text: str) -> str:
    if not text:
        raise argparse.ArgumentTypeError("the name is empty")
    return text


def make_parser() -> argparse.ArgumentParser:
    folder = _ArgumentParser(add_help=False)
    folder.add_argument(
        "--dir", help="the pool's folder (default: $MINICONDOR_DIR, else ~/.local/state/minicondor)"
    )
    pool = _ArgumentParser(add_help=False)
    pool.add_argument(
        "--profile", default="fast", help="timers: fast, htcondor-23, condor-6.7 or condor-6.6"
    )
    _config_arguments(pool, "describe the pool with this HTCondor config file or folder")
    pool.add_argument(
        "--no-shared-files",
        action="append_const",
        dest="set",
        const="SUBMIT.FILESYSTEM_DOMAIN=unshared.$(FULL_HOSTNAME)",
        help="as on most campuses, run each job in a scratch folder with only what it transfers",
    )
    # For Pool.live, whose config comes as text.
    pool.add_argument("--config-text", default="", help=argparse.SUPPRESS)
    pool.add_argument("--gpus", type=int, metavar="N", help="give each node N pretend GPUs")
    pool.add_argument("--nodes", type=int, metavar="N", help="run N startds, node1 to nodeN")
    pool.add_argument(
        "--slots",
        type=_path,
        metavar="FILE",
        help="copy the machines in a saved `condor_status -long` or -json",
    )

    parser = _ArgumentParser(prog="minicondor", description="A pool that behaves as HTCondor does.")
    parser.add_argument("--version", action="version", version=f"minicondor {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, text: str, *parents: _ArgumentParser) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=text, description=text, parents=parents)

    command("up", "start a pool in the background; return when a job can run", pool, folder)
    command("down", "stop the pool and its jobs; the queue and the history are kept", folder)
    run = command("run", "run a command beside a throw-away pool; exit with its status", pool)
    run.add_argument("--dir", help="keep the pool in this folder (default: a temporary one)")
    run.add_argument("--no-pool", action="store_true", help="start no daemons")
    run.add_argument("words", nargs=argparse.REMAINDER, metavar="COMMAND...")
    ps = command("ps", "list the pool's daemons", folder)
    ps.add_argument("--json", action="store_true", help="print JSON")
    logs = command("logs", "show what the daemons did, and why, in order of time", folder)
    logs.add_argument(
        "about", nargs="*", metavar="ABOUT", help="a job (44.1), a cluster, a daemon or a node"
    )
    logs.add_argument("-f", "--follow", action="store_true", help="go on printing new lines")
    logs.add_argument("--json", action="store_true", help="print JSON lines")
    command("env", "print shell lines that put the condor_* names on PATH, for eval", folder)
    command("top", "watch the slots, the queue and the next negotiation cycle", folder)
    timeline = command("timeline", "draw what the pool's slots and jobs have done", folder)
    timeline.add_argument(
        "file", nargs="?", default="timeline.png", help="a .png, .svg or .pdf (timeline.png)"
    )
    timeline.add_argument("--last", metavar="DURATION", help="draw only the end, such as 10m")
    _sim_arguments(command("sim", "play a scenario in virtual time, and say who waited for what"))
    site_arguments.capture_arguments(
        command("capture", "save a pool's slots, jobs, history and policy", folder)
    )
    replay = command("replay", "play a capture's history, under its own policy or another")
    site_arguments.replay_arguments(replay)
    add_study_arguments(replay)
    site_arguments.forecast_arguments(command("forecast", "say when idle jobs will start", folder))
    return parser


def _config_arguments(command: argparse.ArgumentParser, file_help: str) -> None:
    add = partial(command.add_argument, action="append", default=[])
    add("-c", "--config", type=_path, metavar="FILE", help=f"{file_help} (repeatable)")
    add("--set", metavar="KNOB=VALUE", help="set a knob (repeatable)")


def _sim_arguments(sim: argparse.ArgumentParser) -> None:
    add = sim.add_argument
    add("scenario", nargs="?", metavar="SCENARIO", help="a file or an example; none lists those")
    add("--chaos", action="store_true", help="check random pools, jobs and faults, not a scenario")
    add("--seeds", type=int, metavar="N", help="with --chaos, how many runs, from --seed on")
    add("--profile", help="use this profile in place of the scenario's")
    add_study_arguments(sim)


def add_study_arguments(command: argparse.ArgumentParser) -> None:
    """The options of a command that calls `study.run_study`. It reads `--seed` itself."""
    add = command.add_argument
    _config_arguments(command, "add this config file to the pool's")
    add("--vary", action="append", metavar="KNOB=A,B", help="compare a knob's values (repeatable)")
    add("--seed", type=int, metavar="N", help="the seed of all chance (default: 0)")
    add("--json", action="store_true", help="print JSON")
    add("--logs", action="store_true", help="print the daemons' logs too")
    add("--report", metavar="FILE.html", help="write the results as one page for a browser")
    add("--plot", metavar="FILE", help="draw the run to a .png, .svg or .pdf")
    add("--csv", metavar="FILE", help="write a row for each job")
    add("--cores", type=_count, metavar="N", help="play at most N runs at once (default: all)")
    add("--on", choices=["htcondor"], help="play each run as a job on a real pool")
    add(
        "--append",
        action="append",
        default=[],
        metavar="LINE",
        help="with --on, add a line to the jobs' submit file (repeatable)",
    )
    # The job that `--on` submits plays the run with this number, and prints its packed report.
    add("--play-run", type=int, help=argparse.SUPPRESS)
