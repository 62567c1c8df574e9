"""minicondor ps"""

import json
import os
from argparse import Namespace

from minicondor.client.live_session import LiveSession
from minicondor.folder import PoolFolder
from minicondor.protocol.master import QueryMachines

_ORDER = ("master", "collector", "negotiator", "schedd", "startd")


def main(options: Namespace) -> int:
    folder = PoolFolder.find(os.environ, options.dir)
    folder.require_running()
    session = LiveSession(os.environ, folder)
    machines = {"": session.config.text("FULL_HOSTNAME"), **session.call(QueryMachines())}
    rows = []
    for published in folder.published():
        daemon, _, node = published.partition(".")
        rows.append((_ORDER.index(daemon), len(node), node, folder.locate(published)[0]))
    listed = [
        {"daemon": _ORDER[at], "name": machines.get(node, node), "pid": pid}
        for at, _, node, pid in sorted(rows)
    ]
    if options.json:
        print(json.dumps(listed, indent=2))
    else:
        print(f"{'DAEMON':<11} {'PID':>8}  NAME")
        for row in listed:
            print("{daemon:<11} {pid:>8}  {name}".format_map(row))
        for name in folder.off():
            daemon, _, node = name.partition(".")
            print(f"{daemon:<11} {'off':>8}  {machines.get(node, node)}")
    return 0
