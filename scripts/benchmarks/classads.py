"""Two-way matches a second from Python: ours, with nothing remembered, and HTCondor's classad2."""

import random
import time
from collections.abc import Callable, Sequence
from importlib import import_module
from typing import Any

from workloads import Figures, expect, machine_ad

from minicondor.classad import Ad, parse_ads

JOBS, MACHINES, ROUNDS = 100, 1000, 5


def _job_ad(index: int, chance: random.Random) -> str:
    """Requirements as condor_submit completes them."""
    return f"""RequestCpus = {chance.choice([1, 2, 4])}
RequestMemory = {512 + 256 * index}
RequestDisk = {chance.randrange(10**6)}
Requirements = (Site != "site{chance.randrange(20)}") && (TARGET.Arch == "X86_64") \
&& (TARGET.OpSys == "LINUX") && (TARGET.Disk >= RequestDisk) && (TARGET.Memory >= RequestMemory) \
&& (TARGET.Cpus >= RequestCpus) && (TARGET.HasFileTransfer)
"""


def _matches(job: Ad, machine: Ad) -> bool:
    return job.eval("Requirements", machine) is True and machine.eval("Requirements", job) is True


def _round(
    match: Callable[[Any, Any], bool], jobs: Sequence[object], machines: Sequence[object]
) -> tuple[float, list[bool]]:
    began = time.process_time()
    results = [match(job, machine) for job in jobs for machine in machines]
    return len(results) / (time.process_time() - began), results


def figures() -> Figures:
    classad2, chance = import_module("classad2"), random.Random(0)
    texts = (
        [_job_ad(index, chance) for index in range(JOBS)],
        [machine_ad(index, chance) for index in range(MACHINES)],
    )
    our_ads = [[parse_ads(text)[0] for text in kind] for kind in texts]
    their_ads = [[classad2.parseOne(text) for text in kind] for kind in texts]
    ours = theirs = 0.0
    for _ in range(ROUNDS):
        rate, found = _round(_matches, *our_ads)
        their_rate, wanted = _round(classad2.ClassAd.symmetricMatch, *their_ads)
        expect("the matches", found, wanted)
        ours, theirs = max(ours, rate), max(theirs, their_rate)
    yield "matches", ours, "a second"
    yield "matches on classad2", theirs, "a second"
