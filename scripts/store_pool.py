"""Makes a small pool's databases, as SQL text, for tests/faults/test_stored_pools.py.

    python scripts/store_pool.py tests/faults/stored/NAME

Run it once for each new format, and never for a folder that a release has shipped. The pool is
simulated, so nothing of this machine is in it, and it is caught as a crash would leave it.
"""

import sqlite3
import sys
from pathlib import Path

from minicondor.config import load_pool_config
from minicondor.protocol.queue import NewCluster, Submit
from minicondor.sim.pool import HOST, SimulatedPool
from minicondor.sim.session import SimulatedSession
from minicondor.submit import read_submit_file
from minicondor.tools.captured import run_tool

_GANG = "universe = parallel\nmachine_count = 2"
_CLUSTERS = {
    "done": "queue 2",
    "removed": "hold = true\nqueue",
    "running": "+SimRunTime = 1000\nqueue",
    "running gang": f"+SimRunTime = 1000\n{_GANG}\nqueue",
    "held": 'hold = true\n+Note = "größe"\n+Twice = 2 * ProcId\nqueue 2',
    "idle": "accounting_group_user = ann\n+Ready = false\nqueue",
    "idle gang": f"{_GANG}\nqueue\nmachine_count = 1\nqueue",
}
_COMMON = """
executable = /bin/true
transfer_executable = false
requirements = MY.Ready =!= false && Arch =!= 0 && OpSys =!= 0
+SimRunTime = 5
"""
"""Naming Arch and OpSys keeps mc_submit from asking for the simulated machine's."""


def main(folder: Path) -> None:
    pool = SimulatedPool(load_pool_config(host=HOST, environ={}))
    session = SimulatedSession(pool, cwd="/")
    for number, (name, lines) in enumerate(_CLUSTERS.items(), 1):
        text = f"{_COMMON}batch_name = {name}\n{lines}"
        submission = read_submit_file(text, None, session, lambda: pool.call(NewCluster()))
        pool.call(Submit(submission.clusters))
        pool.advance_to(10 * number)
    for command in "mc_rm 2", "mc_userprio -setfactor ann@example.org 77":
        if run_tool(session, command.split()).status:
            sys.exit(f"{command} failed")
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in pool.world.disk.export().databases.items():
        database = sqlite3.connect(":memory:")
        database.deserialize(data)
        (version,) = database.execute("PRAGMA user_version").fetchone()
        statements = [*database.iterdump(), f"PRAGMA user_version = {version};\n"]
        (folder / f"{name}.sql").write_text("\n".join(statements))
    pool.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]))
