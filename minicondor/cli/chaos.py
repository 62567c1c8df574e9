"""minicondor sim --chaos"""

import json
import os
import shlex
import tempfile
from argparse import Namespace
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from minicondor.chaos.run import Result, run_chaos
from minicondor.chaos.shrink import shrink
from minicondor.errors import UserError
from minicondor.events.rendering import describe
from minicondor.runtime.simulated.world import EPOCH


def main(options: Namespace) -> int:
    outputs = options.plot or options.csv or options.report
    if options.scenario or outputs or options.vary or options.config or options.on:
        raise UserError(
            "--chaos draws its own scenarios, and takes no --plot, --csv, --vary, --report, -c "
            "or --on"
        )
    if options.seeds is not None and options.seeds < 1:
        raise UserError("--seeds must be at least 1")
    first = options.seed or 0
    seeds = range(first, first + (options.seeds or 1))
    run = partial(run_chaos, profile=options.profile, settings=options.set, logs=options.logs)
    # The first run is made here, so that a mistake in the options is reported once.
    results = [_report(run(seeds[0]), options)]
    with ProcessPoolExecutor(options.cores) as workers:
        results += (_report(result, options) for result in workers.map(run, seeds[1:], chunksize=4))
    failed = [result for result in results if result.problem]
    jobs, faults = sum(each.jobs for each in results), sum(each.faults for each in results)
    path = _save_shrunk(failed[0]) if failed else None
    if options.json:
        failures = [{"seed": result.seed, "problem": result.problem} for result in failed]
        if path:
            failures[0]["scenario"] = path
        print(
            json.dumps({"seeds": len(seeds), "jobs": jobs, "faults": faults, "failures": failures})
        )
    else:
        if path:
            print(f"Seed {failed[0].seed}, made small: minicondor sim {shlex.quote(path)}")
        print(f"{len(seeds):,} seed(s), {jobs:,} jobs, {faults:,} faults: {len(failed):,} failed")
    return int(bool(failed))


def _save_shrunk(result: Result) -> str:
    script, problem = shrink(result.script)
    path = os.path.join(tempfile.mkdtemp(prefix="minicondor-chaos-"), f"seed-{result.seed}.toml")
    with open(path, "w", encoding="utf-8") as file:
        file.write(script.toml(problem))
    return path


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
