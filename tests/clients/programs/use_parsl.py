"""Parsl runs an app on a block of workers, and removes the block."""

import os
import shlex
import subprocess
import sysconfig
import time

import parsl
from parsl.executors import HighThroughputExecutor
from parsl.providers import CondorProvider


@parsl.python_app
def setting(name):
    import os

    return os.environ[name]


os.environ["PATH"] += os.pathsep + sysconfig.get_path("scripts")
provider = CondorProvider(
    environment={"COLOUR": "pale green"},
    worker_init=f"export PATH={shlex.quote(os.environ['PATH'])}",
)
executor = HighThroughputExecutor(provider=provider, address="127.0.0.1", max_workers_per_node=1)
with parsl.load(parsl.Config(executors=[executor], usage_tracking=0)):
    assert setting("COLOUR").result() == "pale green"
    assert setting("BATCH_SYSTEM").result() == "HTCondor"
    assert [each.state.name for each in provider.status(["1.0"])] == ["RUNNING"]

while not (statuses := subprocess.check_output(["condor_history", "-af", "JobStatus"])):
    time.sleep(0.05)
assert statuses == b"3\n"
