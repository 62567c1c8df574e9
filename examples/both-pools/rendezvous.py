#!/usr/bin/env python3
"""The nodes of a parallel job find each other through chirp, and add up their numbers.

Node 0 listens on a free port, and puts its address in the job's ad. The others read it there.
PyTorch's MASTER_ADDR and MASTER_PORT, or a Dask or Ray head's address, can travel the same way.
"""

import os
import re
import socket
import subprocess
import time
from pathlib import Path

NODE, NODES = int(os.environ["_CONDOR_PROCNO"]), int(os.environ["_CONDOR_NPROCS"])


def run(*command: str) -> str:
    return subprocess.check_output(command, text=True).strip()


def own_address() -> str:
    """The IPv4 address at which the pool reaches this slot, which the other nodes can reach too."""
    slot = Path(os.environ["_CONDOR_MACHINE_AD"]).read_text()
    return str(re.findall(r'^MyAddress = "<([\d.]+):', slot, re.MULTILINE)[0])


def lead(chirp: str, attribute: str) -> None:
    with socket.create_server((own_address(), 0)) as server:
        host, port = server.getsockname()
        run(chirp, "set_job_attr", attribute, f'"{host}:{port}"')
        others = [server.accept()[0].makefile("rw") for _ in range(NODES - 1)]
    total = sum(int(other.readline()) for other in others)
    for other in others:
        print(total, file=other, flush=True)
    print(f"node 0 of {NODES}: the sum is {total}")


def follow(chirp: str, attribute: str) -> None:
    while (address := run(chirp, "get_job_attr", attribute)) == "UNDEFINED":
        time.sleep(0.5)
    host, port = address.strip('"').split(":")
    with socket.create_connection((host, int(port))).makefile("rw") as leader:
        print(NODE, file=leader, flush=True)
        print(f"node {NODE} of {NODES}: the sum is {int(leader.readline())}")


def main() -> None:
    chirp = run(os.environ["_CONDOR_BIN"] + "/condor_config_val", "LIBEXEC") + "/condor_chirp"
    # The count keeps this run from reading the address that an evicted one has left.
    attribute = "Leader" + run(chirp, "get_job_attr", "NumShadowStarts")
    (follow if NODE else lead)(chirp, attribute)


main()
