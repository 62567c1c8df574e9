"""The Python in the docs works as written, and their links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from minicondor.report.wait_kinds import Wait
from minicondor.scheduling.causes import Cause

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SAMPLES = [
    pytest.param(code, id=page.name)
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text(), re.S)
]


@pytest.mark.parametrize("code", SAMPLES)
def test_sample(code, tmp_path):
    (tmp_path / "test_sample.py").write_text(code)
    runner = ["-m", "pytest"] if "def test_" in code else []
    command = [sys.executable, *runner, "test_sample.py"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)]+)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings], link


def test_every_cause_and_every_wait_is_listed():
    causes, waits = ((ROOT / "docs" / page).read_text() for page in ("why.md", "scenarios.md"))
    assert [cause for cause in Cause if f"`{cause}`" not in causes] == [Cause.NO_MATCH]
    assert [wait for wait in Wait if f"`{wait.code}`" not in waits] == []
