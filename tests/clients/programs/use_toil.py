import os
import sys

from toil.common import Toil
from toil.job import Job


def where(job):
    return os.environ["BATCH_SYSTEM"]


if __name__ == "__main__":
    # Toil looks for its worker on PATH, and keeps its settings under HOME.
    os.environ["PATH"] += os.pathsep + os.path.dirname(sys.executable)
    os.environ["HOME"] = os.getcwd()
    options = Job.Runner.getDefaultOptions(os.path.abspath("store"))
    options.batchSystem, options.workDir = "htcondor", os.getcwd()
    with Toil(options) as toil:
        assert toil.start(Job.wrapJobFn(where, cores=1, memory="200M", disk="10M")) == "HTCondor"
