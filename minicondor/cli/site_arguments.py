"""The arguments of the commands that work on a site."""

from argparse import ArgumentParser

_CAPTURE = "a capture's folder, or `campus` for the example"
_HTCONDOR = "ask a real pool, through the condor_* commands on the PATH"


def capture_arguments(command: ArgumentParser) -> None:
    add = command.add_argument
    add("capture", metavar="DIR", help="a new folder to save it in")
    add("--htcondor", action="store_true", help=_HTCONDOR)
    add("--since", default="7d", metavar="DURATION", help="how much history to save (default: 7d)")
    add("--anonymize", action="store_true", help="replace the names of users, hosts and paths")


def replay_arguments(command: ArgumentParser) -> None:
    command.add_argument("capture", metavar="DIR", help=_CAPTURE)


def forecast_arguments(command: ArgumentParser) -> None:
    add = command.add_argument
    add("capture", nargs="?", metavar="DIR", help=f"{_CAPTURE} (default: the running pool)")
    add("job", nargs="?", metavar="JOB", help="a job or a cluster (default: every idle job)")
    add("--htcondor", action="store_true", help=_HTCONDOR)
    add("--submit", metavar="FILE", help="forecast this file's jobs, without queueing them")
    add("--user", metavar="NAME", help="with --submit, who would submit it (default: you)")
    add(
        "--runtime", metavar="EXPR", help="a ClassAd expression for each job's seconds, not a guess"
    )
    add("--runs", type=int, metavar="N", help="how many (default: 19, or 9 for a long queue)")
    add("--cores", type=int, metavar="N", help="how many runs to play at once (default: all cores)")
    add("--seed", type=int, default=0, metavar="N", help="the seed of all chance (default: 0)")
    add("--json", action="store_true", help="print JSON")
