"""Makes the example capture, `campus`, from a simulated pool.

    python scripts/store_capture.py FOLDER

The shipped one, in examples/scenarios/campus, is also the tests' stored capture of format 1, and
docs/your-site.md quotes its results. So leave it as it is, and store a new format beside it.
"""

import sys
from random import Random

from minicondor.capture.anonymize import anonymized
from minicondor.capture.folder import save_capture
from minicondor.capture.of_our_pool import capture_our_pool
from minicondor.config import load_pool_config
from minicondor.protocol.queue import NewCluster, Submit
from minicondor.sim.pool import HOST, SimulatedPool
from minicondor.sim.session import SimulatedSession
from minicondor.submit import read_submit_file

_HOUR, _DAY = 3600, 86400
_POOL = """
NUM_CPUS = 8
MEMORY = 32768
SLOT_TYPE_1 = 100%
SLOT_TYPE_1_PARTITIONABLE = true
NUM_SLOTS_TYPE_1 = 1
MAXJOBRETIREMENTTIME = 86400
GROUP_NAMES = physics, chemistry
GROUP_AUTOREGROUP = true
"""
_USERS = (
    # The name, the group, each job's cores, the jobs in a cluster, and the hours between clusters.
    ("a", "physics", 1, 57, 6),
    ("b", "chemistry", 1, 13, 3),
    ("c", "chemistry", 1, 13, 3),
    ("d", "physics", 8, 1, 6),
)
_JOB = """
executable = /bin/true
transfer_executable = false
accounting_group = {group}
request_cpus = {cores}
request_memory = {cores} * 2048
+SimRunTime = 3600 + random(7200)
queue {jobs}
"""
_KEPT = """
    ClusterId ProcId GlobalJobId Owner User AcctGroup AcctGroupUser AccountingGroup Cmd JobUniverse
    JobStatus QDate JobCurrentStartDate CompletionDate RemoteHost LastRemoteHost ServerTime
    RequestCpus RequestMemory RequestDisk DiskUsage Requirements
"""
"""Of a job's attributes, to keep the example small."""


def main(folder: str) -> None:
    config = load_pool_config(host=HOST, environ={}, profile="htcondor-23", nodes=5, extra=_POOL)
    pool, chance = SimulatedPool(config), Random(0)
    arrivals = sorted(
        (_HOUR * hour + chance.randrange(_HOUR) + _HOUR * (cores > 1), user, group, cores, jobs)
        for user, group, cores, jobs, hours in _USERS
        for hour in range(0, 24, hours)
    )
    for time, user, group, cores, jobs in arrivals:
        pool.advance_to(time)
        text = _JOB.format(group=group, cores=cores, jobs=jobs)
        session = SimulatedSession(pool, user, cwd="/")
        submission = read_submit_file(text, None, session, lambda: pool.call(NewCluster()))
        pool.call(Submit(submission.clusters))
    pool.advance_to(_DAY - _HOUR)
    with pool.sources():
        taken = anonymized(capture_our_pool(SimulatedSession(pool), _DAY))
    trimmed = {
        name: [ad.project(_KEPT.split()) for ad in taken.listings[name]]
        for name in ("jobs", "history")
    }
    save_capture(folder, taken._replace(listings={**taken.listings, **trimmed}))
    pool.close()


if __name__ == "__main__":
    main(sys.argv[1])
