"""Runs one submit file on a throw-away pool and shows what came of each job."""

import sys
import warnings
from contextlib import chdir
from pathlib import Path

from minicondor import Job, SyncPool, UserError

_STUCK = 5.0
"""Seconds for which nothing runs before the idle jobs are given up."""
_SHOWN = 2000


def main(file: Path) -> int:
    warnings.showwarning = lambda message, *_: print(f"WARNING: {message}", file=sys.stderr)
    if not file.is_file():
        raise UserError(f"there is no file {file}")
    with chdir(file.parent), SyncPool.live() as pool:
        ids = pool.submit(Path(file.name))
        print(f"Submitted {len(ids)} job(s) from {file.name} to {len(pool.slots())} nodes.")
        _drain(pool)
        jobs = [pool.job(job) for job in ids]
        for job in jobs:
            _show(pool, job)
    return int(any(job.status != "completed" or job.get("ExitCode") != 0 for job in jobs))


def _drain(pool: SyncPool) -> None:
    busy_at = pool.time()
    while (active := pool.jobs("JobStatus <= 2")) and pool.time() - busy_at < _STUCK:
        if any(job.status == "running" for job in active):
            busy_at = pool.time()
        pool.advance(0.1)


def _show(pool: SyncPool, job: Job) -> None:
    if job.status != "completed":
        print(f"\nJob {job.id} is {job.status}. The daemons' logs say:\n{pool.story(job.id)}")
        return
    how = f"signal {job['ExitSignal']}" if job["ExitBySignal"] else f"exit code {job['ExitCode']}"
    print(f"\nJob {job.id} ended with {how}.")
    nodes = [event.node for event in pool.events(job.id) if event.code == 14] or [0]
    names = (
        job[stream].replace("#MpInOdE#", str(node)).replace("#pArAlLeLnOdE#", str(node))
        for node in nodes
        for stream in ("Out", "Err")
    )
    for name in dict.fromkeys(names):
        path = Path(job["Iwd"], name)
        if path.is_file() and path.stat().st_size:
            with path.open(errors="replace") as output:
                print(f"  {name}: {output.read(_SHOWN).rstrip()}")


if __name__ == "__main__":
    try:
        sys.exit(main(Path(sys.argv[1])))
    except UserError as error:
        sys.exit(f"ERROR: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
