"""The shipped capture, which is also the stored one of format 1, and the page that is about it."""

import re
import shlex
from collections import Counter
from pathlib import Path

import pytest

from minicondor.capture.folder import MINICONDOR, About, find_capture, read_capture
from minicondor.capture.site import CapturedSite

PAGE = (Path(__file__).parents[2] / "docs" / "your-site.md").read_text()
FILES = re.findall(r"```\n# (\S+)\n(.*?)```", PAGE, re.S)
SESSIONS = re.findall(r"```console\n\$ minicondor (.*?)\n(.*?)```", PAGE, re.S)


def test_a_capture_of_format_1_opens_whole():
    capture = read_capture(find_capture("campus"))
    assert capture.about == About(MINICONDOR, 1_767_654_000, 1_767_567_600, [])
    sizes = {name: len(ads) for name, ads in capture.listings.items()}
    assert sizes == {"slots": 45, "jobs": 45, "history": 395, "priorities": 6, "daemons": 2}
    site = CapturedSite(capture)
    config = site.config()
    assert (site.notes, list(config.warnings)) == ([], [])
    assert config.text("GROUP_NAMES") == "physics, chemistry"
    assert Counter(job.cores for job in site.jobs) == {1: 436, 8: 4}


@pytest.mark.slow
@pytest.mark.parametrize(("command", "shown"), SESSIONS, ids=[words for words, _ in SESSIONS])
def test_the_page_shows_what_its_commands_print(cli, command, shown):
    for name, text in FILES:
        Path(name).write_text(text)
    printed = " ".join(cli.text(*shlex.split(command)).split())
    for part in shown.split("..."):
        assert " ".join(part.split()) in printed
