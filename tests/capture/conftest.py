import gc
import json
import os
import signal
import sys
from itertools import count
from pathlib import Path

import pytest

from minicondor.capture.anonymize import anonymized
from minicondor.capture.folder import save_capture
from minicondor.capture.of_our_pool import capture_our_pool
from minicondor.cli.main import main
from minicondor.config import load_pool_config
from minicondor.protocol.queue import QueryHistory, Selection
from minicondor.sim.pool import HOST, SimulatedPool
from minicondor.sim.session import SimulatedSession
from minicondor.tools.captured import run_tool

NOW = 1_800_000_000


class Cli:
    """Runs `minicondor` in this process, in an empty folder."""

    def __init__(self, monkeypatch, capsys):
        self._monkeypatch = monkeypatch
        self._capsys = capsys
        self.stderr = ""

    def run(self, *words):
        self._monkeypatch.setattr(sys, "argv", ["minicondor", *map(str, words)])
        status = main()
        stdout, self.stderr = self._capsys.readouterr()
        return status, stdout

    def text(self, *words):
        status, stdout = self.run(*words)
        assert status == 0, self.stderr
        return stdout

    def json(self, *words):
        return json.loads(self.text(*words, "--json"))

    def jobs(self, *words):
        return {job["id"]: job for job in self.json(*words)["jobs"]}

    def error(self, *words):
        assert self.run(*words) == (1, "")
        return self.stderr


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    yield Cli(monkeypatch, capsys)
    signal.signal(signal.SIGINT, on_ctrl_c)
    gc.enable()


class Site:
    """A simulated pool that stands for a real one, so that its true future is known."""

    def __init__(self, config, profile="htcondor-23", nodes=1):
        pool = {"profile": profile, "files": [os.devnull], "extra": config, "nodes": nodes}
        loaded = load_pool_config(host=HOST, environ={}, **pool)
        self.pool = SimulatedPool(loaded, start=NOW)
        self.session = SimulatedSession(self.pool)
        self._captures = count(1)

    def at(self, seconds):
        self.pool.advance_to(seconds)
        return self

    def run(self, *words, user="ann"):
        with self.pool.sources():
            done = run_tool(SimulatedSession(self.pool, user), words)
        assert done.status == 0, done.stderr
        return done.stdout

    def submit(self, text, user="ann"):
        Path("job.sub").write_text(text)
        self.run("mc_submit", "job.sub", user=user)
        return self

    def capture(self, since=10**6, anonymize=False):
        folder = f"site{next(self._captures)}"
        with self.pool.sources():
            taken = capture_our_pool(self.session, since)
            save_capture(folder, anonymized(taken) if anonymize else taken)
        return folder

    def starts(self, schedd="schedd"):
        """By id, the pool's time at which each job in the history first started."""
        return {
            f"{ad['ClusterId']}.{ad['ProcId']}": ad["JobStartDate"] - NOW
            for ad in self.pool.call(QueryHistory(Selection()), schedd)
            if "JobStartDate" in ad
        }


@pytest.fixture
def site(cli):
    made = []
    yield lambda *args, **kwargs: made.append(Site(*args, **kwargs)) or made[-1]
    for each in made:
        each.pool.close()


class ByHand:
    """Writes captures of trimmed ads. Times are in seconds from NOW."""

    @staticmethod
    def slot(number=1, **more):
        return {"Name": f"slot{number}@m", "Cpus": 1, "Memory": 1024, "Disk": 10**6, **more}

    @staticmethod
    def job(cluster, queued, started=None, length=None, **more):
        ad = {"ClusterId": cluster, "ProcId": 0, "Owner": "ann", "QDate": NOW + queued}
        ad |= {"RequestCpus": 1, "Requirements": True, "JobStatus": 1}
        if started is not None:
            ad |= {"JobStatus": 2, "JobCurrentStartDate": NOW + started}
            ad["RemoteHost" if length is None else "LastRemoteHost"] = "slot1@m"
        if length is None:
            ad["ServerTime"] = NOW
        else:
            ad |= {"JobStatus": 4, "CompletionDate": NOW + started + length}
        return ad | more

    @staticmethod
    def long(ads, after="\n"):
        return "".join(
            "".join(f"{name} = {json.dumps(value)}\n" for name, value in ad.items()) + after
            for ad in ads
        )

    def write(self, folder="site", **files):
        Path(folder).mkdir(exist_ok=True)
        for name, content in ({"slots": [self.slot()]} | files).items():
            text = content if isinstance(content, str) else self.long(content)
            Path(folder, f"{name}.txt").write_bytes(text.encode())
        return folder


@pytest.fixture
def hand(cli):
    return ByHand()
