"""`mc_submit -dry-run` against job ads recorded from HTCondor."""

import json
from pathlib import Path

import pytest

from minicondor.classad import UNDEFINED, Ad, parse, parse_ads
from minicondor.jobs.words import job_environment

LINES = [
    line
    for path in sorted(Path(__file__).parent.glob("*.jsonl"))
    for line in path.read_bytes().splitlines()
]


def dry_run_jobs(text):
    jobs, first = {}, Ad()
    for ad in parse_ads(text):
        if "ClusterId" in ad:
            first = ad
        job = Ad(ad, first)
        jobs[f"{job['ClusterId']}.{job['ProcId']}"] = job
    return jobs


@pytest.mark.parametrize("case", list(map(json.loads, LINES)), ids=lambda case: case["id"])
def test_recorded_case(case, desk):
    desk.write(case["files"])
    desk.environ.update(case.get("env", {}))
    status = desk.run(["-dry-run", "ads", *case.get("args", ["job.sub"])], case.get("stdin", ""))
    if case["expected"] == "refused":
        assert (status, desk.out, desk.err.count("\n")) == (1, "", 1)
        assert not (desk.folder / "ads").exists()
        return
    assert status == 0, desk.err
    jobs = dry_run_jobs((desk.folder / "ads").read_text().replace(desk.cwd, "$DIR"))
    assert list(jobs) == list(case["expected"])
    for job, attributes in zip(jobs.values(), case["expected"].values(), strict=True):
        for name, text in attributes.items():
            if name.startswith("Environment."):
                assert job_environment(job)[name.partition(".")[2]] == text
            else:
                expected = UNDEFINED if text is None else parse(text, old=True).stored()
                assert job.get(name, UNDEFINED) == expected, name
