"""Holds the forecast against a trace of real jobs in the Standard Workload Format.

The trace's machine is one partitionable slot, and a job asks for its processors as cores. At even
intervals the pool is captured, with a week's history, and each user's newest idle job is forecast.
That is done for two accounts of when the jobs started:

    played     the trace's jobs, played under HTCondor's rules. It tests the guessing of lengths
               and arrivals, which is all that a forecast of an HTCondor pool has to guess.
    recorded   the starts in the trace, which some other scheduler decided.

The rival is the guess that a job waits as long as its user's last job did.
"""

import argparse
import gc
import math
from collections.abc import Iterator, Sequence
from statistics import fmean, median
from typing import NamedTuple

from minicondor.capture.folder import MINICONDOR, About, Taken, as_read
from minicondor.capture.site import CapturedSite
from minicondor.classad import Ad, parse
from minicondor.durations import format_duration
from minicondor.forecast.outlook import HORIZON
from minicondor.forecast.question import named
from minicondor.forecast.runs import forecast
from minicondor.scenario.replay import Replay

DAY, WEEK, BEGAN = 86400, 7 * 86400, 1_767_571_200
# The traces' waits are hours, so the timers are left out: a cycle runs when a job comes or ends.
KNOBS = {"CLAIM_WORKLIFE": "0", "NEGOTIATOR_INTERVAL": "3600", "SCHEDD_INTERVAL": "3600"}


class Job(NamedTuple):
    number: int
    user: str
    cores: int
    limit: int
    queued: int
    started: float
    length: int

    def ad(self, now: float) -> Ad:
        """As a capture at that time shows it."""
        ad = Ad({"ClusterId": self.number, "ProcId": 0, "Owner": self.user, "QDate": self.queued})
        ad.update(RequestCpus=self.cores, MaxRuntime=self.limit, Requirements=True, JobStatus=1)
        if self.started <= now:
            ad.update(JobStatus=2, JobCurrentStartDate=int(self.started), RemoteHost="slot1_1@m")
        if self.started + self.length <= now:
            ad.update(JobStatus=4, CompletionDate=int(self.started) + self.length)
        return ad


class Trial(NamedTuple):
    """Seconds from the capture."""

    truth: float
    earliest: float
    middle: float
    latest: float
    rival: float

    def error(self, guess: float) -> float:
        """Any two times beyond the forecast's horizon count as the same."""
        return abs(min(guess, HORIZON) - min(self.truth, HORIZON))


def read_jobs(path: str, cores: int, first_day: int, days: int) -> list[Job]:
    with open(path, encoding="utf-8", errors="replace") as file:
        rows = [
            [int(float(word)) for word in line.split()[:12]]
            for line in file
            if line.partition(";")[0].strip()
        ]
    zero = min(row[1] for row in rows) + first_day * DAY
    rows = [row for row in rows if 0 <= row[1] - zero < days * DAY and 0 < row[4] <= cores]
    jobs = []
    for number, (_, submitted, wait, run, size, *_, limit, _, _, user) in enumerate(
        sorted((row for row in rows if row[2] >= 0 and row[3] > 0), key=lambda row: row[1]), 1
    ):
        queued = BEGAN + submitted - zero
        jobs.append(Job(number, f"user{user}", size, limit, queued, queued + wait, run))
    return jobs


def site_at(jobs: Sequence[Job], cores: int, now: float, since: float) -> CapturedSite:
    slot = Ad({"Name": "slot1@m", "Cpus": cores, "Memory": 2**24, "Disk": 2**30, "Start": True})
    slot.update(PartitionableSlot=True, Requirements=parse("TARGET.RequestCpus <= MY.Cpus"))
    seen = [job for job in jobs if job.queued <= now and job.started + job.length >= since]
    ads = [job.ad(now) for job in seen]
    listings = {
        "slots": [slot],
        "jobs": [ad for ad in ads if ad["JobStatus"] != 4],
        "history": [ad for ad in ads if ad["JobStatus"] == 4],
        "priorities": list(_accounts(jobs, now)),
    }
    knobs = {**KNOBS, "UID_DOMAIN": "site"}
    return CapturedSite(as_read("trace", Taken(About(MINICONDOR, now, since), listings, knobs)))


def _accounts(jobs: Sequence[Job], now: float) -> Iterator[Ad]:
    """The priorities that HTCondor would show: each user's cores, with a half-life of a day."""
    usage: dict[str, float] = {}
    for job in (job for job in jobs if job.started < now):
        ages = max(now - job.started - job.length, 0), now - job.started
        faded = 0.5 ** (ages[0] / DAY) - 0.5 ** (ages[1] / DAY)
        usage[job.user] = usage.get(job.user, 0) + job.cores * faded
    for user, cores in usage.items():
        priority = 1000 * max(cores, 0.5)
        facts = {"Priority": priority, "PriorityFactor": 1000.0, "BeginUsageTime": BEGAN}
        yield Ad({"Name": f"{user}@site", **facts})


def played(jobs: Sequence[Job], cores: int) -> list[Job]:
    site = site_at(jobs, cores, max(job.started + job.length for job in jobs), 0)
    playback, real = Replay(site).play(site.config(), 0, lambda fraction: None)
    waits = {
        real[job.id][0]: job.starts[0] - job.submitted if job.starts else math.inf
        for job in playback.timeline.jobs
    }
    return [job._replace(started=job.queued + waits[f"{job.number}.0"]) for job in jobs]


def trials(jobs: Sequence[Job], cores: int, now: float, runs: int) -> Iterator[Trial]:
    past = sorted((job for job in jobs if job.started <= now), key=lambda job: job.started)
    last_wait = {job.user: job.started - job.queued for job in past}
    newest = {job.user: job for job in jobs if job.queued <= now < job.started}
    idle = [job for user, job in newest.items() if user in last_wait]
    if not idle:
        return
    site = site_at(jobs, cores, now, now - WEEK)
    asked = [named(site, str(job.number))[0] for job in idle]
    for job, told in zip(idle, forecast(site, asked, runs=runs, seed=int(now)).jobs, strict=True):
        range_ = (
            math.inf if t is None else t for t in (told.earliest, told.starts_in, told.latest)
        )
        earliest, middle, latest = range_
        rival = max(job.queued + last_wait[job.user] - now, 0)
        truth = job.started - now if job.started - now < HORIZON else math.inf
        yield Trial(truth, earliest, middle, latest, rival)


def summary(done: Sequence[Trial]) -> str:
    held = fmean(trial.earliest <= trial.truth <= trial.latest for trial in done)
    early = fmean(trial.truth < trial.earliest for trial in done)
    errors = [(trial.error(trial.middle), trial.error(trial.rival)) for trial in done]
    ours, rivals = (format_duration(median(side)) for side in zip(*errors, strict=True))
    away = format_duration(median(min(trial.truth, HORIZON) for trial in done))
    beyond = fmean(trial.truth > HORIZON for trial in done)
    return (
        f"{len(done)} jobs, a median of {away} away, {beyond:.0%} beyond the horizon; "
        f"the range held {held:.0%} "
        f"({early:.0%} started sooner); median error {ours}, the rival's {rivals}; "
        f"nearer than the rival for {fmean(a < b for a, b in errors):.0%}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("trace")
    parser.add_argument("cores", type=int, help="the processors of the trace's machine")
    parser.add_argument("--first-day", type=int, default=0, help="of the trace, to begin on")
    parser.add_argument("--captures", type=int, default=40, help="how many")
    parser.add_argument("--hours", type=int, default=31, help="from one capture to the next")
    parser.add_argument("--runs", type=int, default=9, help="for each forecast")
    parser.add_argument("--only", choices=["played", "recorded"])
    options = parser.parse_args()
    gc.disable()  # As in `minicondor forecast`.
    # A week to fill the pool and a week of history come first, and the last jobs get one to start.
    dates = [BEGAN + 2 * WEEK + options.hours * 3600 * n for n in range(options.captures)]
    days = (dates[-1] - BEGAN) // DAY + 8
    recorded = read_jobs(options.trace, options.cores, options.first_day, days)
    for name in [options.only] if options.only else ["played", "recorded"]:
        jobs = played(recorded, options.cores) if name == "played" else recorded
        done: list[Trial] = []
        for number, now in enumerate(dates, 1):
            done += trials(jobs, options.cores, now, options.runs)
            gc.collect()
            so_far = summary(done) if done else "no job waited"
            print(f"{name}, {number} of {len(dates)} captures: {so_far}", flush=True)


if __name__ == "__main__":
    main()
