"""The table of knobs agrees with the code that reads them, and with its page."""

import re
import subprocess
import sys
from pathlib import Path

from minicondor.config import Host, load_config
from minicondor.config.knobs import KNOBS

ROOT = Path(__file__).parents[2]
SOURCE = "\n".join(
    path.read_text("utf-8")
    for package in ("minicondor", "daemons")
    for path in (ROOT / package).rglob("*.py")
)


def test_the_page_is_current():
    script = [sys.executable, ROOT / "scripts/knobs_page.py"]
    page = subprocess.run(script, capture_output=True, text=True, check=True).stdout
    assert (ROOT / "docs/knobs.md").read_text() == page, "run scripts/knobs_page.py > docs/knobs.md"


def test_every_name_that_is_read_is_a_knob_or_predefined():
    host = Host("head.example.org", 2, 4096, "X86_64", "LINUX")
    known = {*KNOBS, *map(str.lower, load_config(None, host=host, environ={}).known())}
    read = re.findall(r'config\.(?:text|names|integer|number|boolean|expr)\("([A-Z_]+)"', SOURCE)
    assert "NEGOTIATOR_INTERVAL" in read
    assert [name for name in read if name.lower() not in known] == []
