"""Draws workloads, records them on real HTCondor, and compares the simulator with that."""

import argparse
import subprocess
import sys
import time
from pathlib import Path

from compare import compare
from draw import draw

_HERE = Path(__file__).resolve().parent
_RECORDINGS = 2
_STAGGER = 2.5
"""Seconds between the starts of two pools, since starting is what loads the machine."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/calibrate", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    drawing = commands.add_parser("draw", help="write a folder for each seed")
    drawing.add_argument("parent", type=Path)
    drawing.add_argument("seeds", type=int, nargs="+")
    for name, text in ("record", "all at once; needs root"), ("compare", "print the errors"):
        commands.add_parser(name, help=text).add_argument("folders", type=Path, nargs="+")
    options = parser.parse_args()
    if options.command == "draw":
        for seed in options.seeds:
            print(draw(seed, options.parent))
        return 0
    return _record(options.folders) if options.command == "record" else _compare(options.folders)


def _record(folders: list[Path]) -> int:
    pools = []
    for number in range(1, _RECORDINGS + 1):
        for folder in map(Path.resolve, folders):
            command: list[str | Path] = [_HERE.parent / "with-htcondor"]
            command += ["-c", _HERE / "recording.config", "-c", folder / "pool.config"]
            command += [sys.executable, _HERE / "record.py", folder]
            pools.append(subprocess.Popen([*command, folder / f"recorded-{number}.json"]))
            time.sleep(_STAGGER)
    return max(abs(pool.wait()) for pool in pools)


def _compare(folders: list[Path]) -> int:
    print(f"{'':<24}{'mean wait':<35}makespan")
    agreeing = 0
    for folder in folders:
        wait, makespan = compare(folder)
        agrees = wait.agrees and makespan.agrees
        agreeing += agrees
        print(f"{folder.name:<24}{wait}   {makespan}{'' if agrees else '   differs'}")
    print(f"{agreeing} of {len(folders)} agree")
    return int(agreeing < len(folders))


if __name__ == "__main__":
    sys.exit(main())
