"""minicondor sim --chaos"""

import json
import shlex
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from minicondor.chaos.run import Result, run_chaos
from minicondor.errors import UserError
from minicondor.events.rendering import describe
from minicondor.runtime.simulated.world import EPOCH


def main(options: Namespace) -> int:
    if options.scenario or options.plot or options.csv or options.vary:
        raise UserError("--chaos draws its own scenarios, and takes no --plot, --csv or --vary")
    if options.seeds is not None and options.seeds < 1:
        raise UserError("--seeds must be at least 1")
    seeds = range(options.seed, options.seed + (options.seeds or 1))
    run = partial(run_chaos, profile=options.profile, settings=options.set, logs=options.logs)
    # The first run is made here, so that a mistake in the options is reported once.
    results = [_report(run(seeds[0]), options)]
    with ProcessPoolExecutor() as workers:
        results += (_report(result, options) for result in workers.map(run, seeds[1:]))
    failed = [result for result in results if result.problem]
    jobs, faults = sum(each.jobs for each in results), sum(each.faults for each in results)
    if options.json:
        failures = [{"seed": result.seed, "problem": result.problem} for result in failed]
        print(
            json.dumps({"seeds": len(seeds), "jobs": jobs, "faults": faults, "failures": failures})
        )
    else:
        print(f"{len(seeds):,} seed(s), {jobs:,} jobs, {faults:,} faults: {len(failed):,} failed")
    return int(bool(failed))


def _report(result: Result, options: Namespace) -> Result:
    if options.json:
        return result
    for entry in result.story:
        print(f"{entry['time'] - EPOCH:12.3f} {describe(entry)}")
    if result.problem:
        flags = [f"--profile={options.profile}"] if options.profile else []
        flags += [f"--set={setting}" for setting in options.set]
        replay = shlex.join(["minicondor", "sim", "--chaos", "--seed", str(result.seed), *flags])
        print(f"Seed {result.seed}: {result.problem}\n  replay: {replay} --logs", flush=True)
    return result
