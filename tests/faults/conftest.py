"""A live pool in a folder that the test can reach, driven as a user would."""

import os
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress

import pytest
from helpers import alive, eventually

from minicondor.client.live_session import LiveSession
from minicondor.folder import PoolFolder
from minicondor.jobs.log_reader import LogReader
from minicondor.protocol.queue import NewCluster, QueryHistory, QueryQueue, Selection, Submit
from minicondor.submit import Extras, read_submit_file


class Rig:
    def __init__(self, cwd):
        self.cwd = cwd
        self.use(cwd / "pool")

    def use(self, path):
        self.path, self.folder = path, PoolFolder(str(path))
        self.environ = {**os.environ, "MINICONDOR_DIR": str(path)}
        self.session = LiveSession(self.environ, cwd=str(self.cwd))

    def attempt(self, command):
        done = subprocess.run(
            command, shell=True, cwd=self.cwd, env=self.environ, capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr
        return done

    def sh(self, command):
        done = self.attempt(command)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def refusal(self, command):
        done = self.attempt(command)
        assert (done.returncode, done.stdout) == (1, "")
        return done.stderr

    def prepare(self, text):
        """The request that mc_submit would send."""
        extras = Extras(before=["log = jobs.log"])
        call = self.session.call
        clusters, _ = read_submit_file(text, None, self.session, lambda: call(NewCluster()), extras)
        return Submit(clusters)

    def submit(self, text):
        request = self.prepare(text)
        self.session.call(request)
        return request.clusters[0].number

    def queue(self, *attributes):
        ads = self.session.call(QueryQueue(Selection(), attributes)).jobs
        return [tuple(map(ad.eval, attributes)) for ad in ads]

    def history(self, *attributes):
        ads = self.session.call(QueryHistory(Selection(), attributes))
        return sorted(tuple(map(ad.eval, attributes)) for ad in ads)

    def drain(self):
        eventually(lambda: not self.queue("ProcId"))

    def events(self, *codes, log="jobs.log"):
        """How many events with these codes each job has."""
        events = LogReader(log).feed((self.cwd / log).read_bytes())
        return Counter((each.cluster, each.proc) for each in events if each.code in codes)

    def pid(self, daemon):
        return self.folder.locate(daemon)[0]

    def kill(self, daemon, after=0):
        """Waits until the master has it back from an earlier death, and then `after` seconds."""
        pid = eventually(lambda: alive(pid := self.pid(daemon)) and pid)
        time.sleep(after)
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
        eventually(lambda: not alive(pid))

    def log(self, daemon):
        return (self.path / "log" / f"{daemon}.log").read_text()

    def assert_no_crash(self):
        logs = self.path / "log"
        assert (logs / "stderr.txt").read_text() == ""
        assert [path.name for path in logs.glob("*.log") if '"crashed"' in path.read_text()] == []

    def assert_no_death(self):
        self.assert_no_crash()
        assert '"died"' not in self.log("master")


@pytest.fixture
def rig(tmp_path):
    rig = Rig(tmp_path)
    yield rig
    rig.attempt("minicondor down")
