"""pycondor queues one job for each set of arguments."""

import subprocess
from pathlib import Path

from pycondor import Job
from pycondor.utils import get_condor_version, get_queue

assert get_condor_version() == (23, 9, 6)

WORDS = ("north", "south")
job = Job("say", "/bin/echo", submit=".", log=".", output=".")
for word in WORDS:
    job.add_arg(word, name=word)
job.build_submit(fancyname=False)

for word in WORDS:
    subprocess.run(["condor_wait", f"say_{word}.log"], check=True)
    assert Path(f"say_{word}.output").read_text() == f"{word}\n"
assert b"Total for query: 0 jobs" in get_queue()
