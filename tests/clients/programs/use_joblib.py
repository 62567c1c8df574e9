"""joblib submits through `htcondor2` from a thread of its own."""

import os

from joblib import Parallel, delayed, parallel_config
from joblib_htcondor import register_htcondor

register_htcondor()
with parallel_config(
    backend="htcondor", n_jobs=-1, request_cpus=1, request_memory="100MB", poll_interval=1
):
    assert Parallel()(delayed(os.getenv)("BATCH_SYSTEM") for _ in range(3)) == ["HTCondor"] * 3
