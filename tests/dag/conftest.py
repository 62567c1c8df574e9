import re
import warnings

import pytest
from helpers import static


class Rehearsal:
    """A DAG on a simulated pool. `job.sub` runs for $(t) seconds and exits with $(code)."""

    def __init__(self, pool, folder):
        self.pool, self.folder = pool, folder

    def submit(self, text, *flags, **nodes):
        (self.folder / "x.dag").write_text(text)
        with warnings.catch_warnings(action="ignore"):
            self.id = self.pool.submit_dag("x.dag", *flags, results=nodes)
        return self

    def run(self, text, *flags, **nodes):
        return self.submit(text, *flags, **nodes).wait()

    def wait(self, status="completed"):
        self.job = self.pool.wait(self.id, status)
        self.pool._backend.pool.check()
        return self.job.get("ExitCode")

    def nodes(self):
        """The jobs of this DAG's nodes, in the order of their submits."""
        return self.pool.jobs(f"DAGManJobId == {self.id[:-2]}")

    def ran(self):
        return " ".join(job["DAGNodeName"] for job in self.nodes())

    def queued(self):
        waiting = (job for job in self.nodes() if job.status not in ("completed", "removed"))
        return " ".join(job["DAGNodeName"] for job in waiting)

    @property
    def files(self):
        return self.pool._backend.session.files

    def read(self, name):
        return self.files.read_from(str(self.folder / name), 0).decode()

    def exists(self, name):
        return self.files.exists(str(self.folder / name))

    def rescued(self, number=1):
        return " ".join(re.findall(r"^DONE (.*)", self.read(f"x.dag.rescue{number:03}"), re.M))


@pytest.fixture
def rehearse(simulate, tmp_path):
    (tmp_path / "job.sub").write_text(
        "executable = job\narguments = $(words)\n+SimRunTime = $(t:10)\n"
        "+SimExitCode = $(code:0)\nqueue $(n:1)\n"
    )

    def start(config="", **options):
        return Rehearsal(simulate(static(4) + config, **options), tmp_path)

    return start
