"""A Session that answers from canned ads, and a way to run a tool on it."""

import time
from collections import Counter
from typing import NamedTuple

import pytest

from minicondor.classad import evaluate, parse_ads
from minicondor.config import load_config
from minicondor.daemons.listing import scan_history
from minicondor.jobs.codes import id_of
from minicondor.protocol.ads import QueryAds
from minicondor.protocol.queue import Act, QueryHistory, QueryQueue, QueueListing
from minicondor.sim.pool import HOST
from minicondor.tools.launch import run


class Result(NamedTuple):
    status: int
    out: str
    err: str


def matching(ads, constraint):
    return [ad for ad in ads if constraint is None or evaluate(constraint, ad) is True]


def selected(jobs, selection):
    ids = set(selection.ids)
    return [
        job
        for job in matching(jobs, selection.constraint)
        if not ids or ids & {(job["ClusterId"], job["ProcId"]), (job["ClusterId"], -1)}
    ]


def answer(ads, request):
    """Only the attributes asked for, so that a tool which forgets one prints the wrong thing."""
    names = request.attributes
    return tuple(ad if names is None else ad.project(names) for ad in ads[: request.limit])


class CannedPool:
    user = "alice"
    cwd = "/home/alice"
    schedd = "schedd"

    def __init__(self, capsys):
        self._capsys = capsys
        self.config = load_config(None, host=HOST, environ={})
        self.queue, self.history, self.ads = [], [], []
        self.outcomes = {}
        self.requests = []
        self.clock = 1798196400.0  # 2026-12-25 11:00:00 UTC
        self.logs = {}
        self.rewrites = []
        """What the log will hold after each wait for it to change."""

    def __call__(self, *command):
        return Result(run(list(command), self), *self._capsys.readouterr())

    def out(self, *command):
        result = self(*command)
        assert (result.status, result.err) == (0, "")
        return result.out

    @staticmethod
    def parse(shared, *own):
        """An ad for each of `own`, with `shared` beneath it. Semicolons separate attributes."""
        return [parse_ads(f"[{shared}; {each}]")[0] for each in own]

    def call(self, request):
        self.requests.append(request)
        match request:
            case QueryQueue():
                jobs = answer(selected(self.queue, request.selection), request)
                totals = tuple(Counter(job["JobStatus"] for job in self.queue).items())
                return QueueListing("pool.example.org", "<127.0.0.1:9618>", jobs, totals)
            case QueryHistory():
                return scan_history(((id_of(ad), ad) for ad in self.history), request)
            case QueryAds():
                ads = [ad for ad in self.ads if request.my_type in (None, ad["MyType"])]
                return answer(matching(ads, request.constraint), request)
            case Act():
                jobs = selected(self.queue, request.selection)
                ids = [(job["ClusterId"], job["ProcId"]) for job in jobs]
                return tuple((job, self.outcomes[job]) for job in ids)

    def now(self):
        return self.clock

    def read_log(self, path, offset):
        if path not in self.logs:
            raise FileNotFoundError(2, "No such file or directory")
        return self.logs[path][offset:]

    def await_log(self, path, size, deadline):
        assert size == len(self.logs[path])
        if self.rewrites:
            self.logs[path] = self.rewrites.pop(0)
            return True
        assert deadline is not None, "the tool would wait for ever"
        self.clock = deadline
        return False


@pytest.fixture
def canned(capsys):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "UTC")
        time.tzset()
        yield CannedPool(capsys)
    time.tzset()
