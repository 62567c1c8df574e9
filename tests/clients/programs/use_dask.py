"""Dask starts a worker as a job, and gets it back after the job is vacated."""

import os
import subprocess

from dask_jobqueue import HTCondorCluster
from distributed import Client

LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}

with (
    HTCondorCluster(
        n_workers=1,
        cores=1,
        memory="300MiB",
        disk="1MiB",
        nanny=False,
        log_directory="logs",
        scheduler_options=LOCAL,
        worker_extra_args=["--host", "127.0.0.1", "--no-dashboard"],
    ) as cluster,
    Client(cluster) as client,
):
    first = client.submit(os.getpid, pure=False).result()
    assert client.submit(os.getenv, "BATCH_SYSTEM").result() == "HTCondor"
    subprocess.run(["condor_vacate_job", "-fast", "1.0"], check=True)
    while client.submit(os.getpid, pure=False).result() == first:
        pass
    assert (
        subprocess.check_output(["condor_q", "-af", "NumJobStarts", "RequestMemory"]) == b"2 300\n"
    )

subprocess.run(["condor_wait", "logs/worker-1.log"], check=True)
assert subprocess.check_output(["condor_history", "-af", "JobStatus"]) == b"3\n"
