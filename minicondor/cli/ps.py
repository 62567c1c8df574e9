"""minicondor ps. It only reads files, so it works on a full disk and when daemons hang."""

import json
import os
from argparse import Namespace
from contextlib import suppress

from minicondor.client.live_session import LiveSession
from minicondor.folder import PoolFolder

_ORDER = ("master", "collector", "negotiator", "schedd", "startd", "defrag")


def main(options: Namespace) -> int:
    folder = PoolFolder.find(os.environ, options.dir)
    folder.require_running()
    session = LiveSession(os.environ, folder)
    machines = {"": session.config.text("FULL_HOSTNAME")}
    with suppress(FileNotFoundError), open(folder.machines_file) as file:
        machines.update(json.load(file))
    rows = []
    for published in folder.published():
        daemon, _, node = published.partition(".")
        with suppress(FileNotFoundError):  # It has just been switched off.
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
