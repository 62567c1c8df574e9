"""Runs the benchmarks, and prints a line for each figure."""

import argparse

import classads
import comparison
import cycle
import dags
import floor
import growth
import simulation
import sites
import why


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument(
        "groups",
        nargs="*",
        help="pool, dags, classads, simulation, floor, growth, cycle, why, replay, forecast (all)",
    )
    parser.add_argument(
        "--htcondor", action="store_true", help="run `pool` and `dags` on HTCondor too; needs root"
    )
    options = parser.parse_args()
    groups = {
        "pool": comparison.figures(htcondor=options.htcondor),
        "dags": dags.figures(htcondor=options.htcondor),
        "classads": classads.figures(),
        "simulation": simulation.figures(),
        "floor": floor.figures(),
        "growth": growth.figures(),
        "cycle": cycle.figures(),
        "why": why.figures(),
        "replay": sites.replay_figures(),
        "forecast": sites.forecast_figures(),
    }
    if unknown := set(options.groups) - set(groups):
        parser.error(f"there is no group named {' or '.join(unknown)}")
    for group in options.groups or groups:
        for name, value, unit in groups[group]:
            print(f"{group:<11}{name:<40}{value:>12,.3f} {unit}", flush=True)


if __name__ == "__main__":
    main()
