"""Runs mc_submit in a scratch folder, against a schedd that only records what it is sent."""

import io
import os
import sys
from functools import cached_property
from itertools import count

import pytest

from minicondor.classad import Ad
from minicondor.config import Host, load_config
from minicondor.dag.files import Files
from minicondor.protocol.ads import QueryProspects
from minicondor.protocol.queue import NewCluster, QueryQueue, QueueListing
from minicondor.tools import launch


class Desk:
    user = "ann"
    schedd = "schedd"
    has_job_files = True
    files = Files()

    def __init__(self, folder, capsys, monkeypatch):
        self.folder, self.cwd = folder, str(folder)
        self.environ = {"PATH": os.environ["PATH"], "PWD": self.cwd}
        self.clusters = []
        self._numbers = count(1)
        self._capsys, self._monkeypatch = capsys, monkeypatch
        self.write({"run.sh": "#!/bin/sh\n"})

    @cached_property
    def config(self):
        host = Host("head.example.org", 2, 4096, "X86_64", "LINUX")
        return load_config(None, host=host, environ=self.environ)

    def now(self):
        return 1000.0

    def call(self, request):
        if isinstance(request, NewCluster):
            return next(self._numbers)
        if isinstance(request, QueryQueue):
            return QueueListing("head.example.org", "", (), ())
        if isinstance(request, QueryProspects):
            return ()
        self.clusters += request.clusters
        return ()

    def write(self, files):
        for name, text in files.items():
            path = self.folder / name
            (path if name.endswith("/") else path.parent).mkdir(parents=True, exist_ok=True)
            if not name.endswith("/"):
                path.write_bytes(text.encode())

    def run(self, arguments, stdin=""):
        self._monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode())))
        status = launch.run(["mc_submit", *arguments], self)
        self.out, self.err = self._capsys.readouterr()
        return status

    def submit(self, text, *flags):
        """The text follows an `executable` line, so it starts on line 2."""
        self.write({"job.sub": f"executable = run.sh\n{text}\n"})
        return self.run([*flags, "job.sub"])

    def values(self, name):
        return [Ad(proc, c.ad).get(name) for c in self.clusters for proc in c.procs]


@pytest.fixture
def desk(tmp_path, capsys, monkeypatch):
    return Desk(tmp_path, capsys, monkeypatch)
