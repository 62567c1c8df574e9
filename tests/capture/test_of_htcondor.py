"""What `capture --htcondor` saves, with scripts in the place of HTCondor's commands."""

import json
import os
from pathlib import Path

import pytest
from helpers import script

from minicondor.capture.folder import read_capture

ANSWERS = {
    "condor_status": """case "$*" in
        -schedd*) printf 'MyType = "Scheduler"\\nName = "%s"\\n\\n' here.lab far.lab shut.lab ;;
        -negotiator*) printf 'MyType = "Negotiator"\\nName = "cm.lab"\\n' ;;
        -long) printf '%s = 1\\n' Cpus Memory Disk
            printf 'Name = "slot1@m"\\nPublicClaimId = "s3cret"\\n' ;;
    esac""",
    "condor_q": """[ "$2" = shut.lab ] && { echo "permission denied" >&2; exit 1; }
        printf 'GlobalJobId = "%s#2.0#1"\\nEnvironment = "KEY=s3cret"\\n' "$2" """,
    "condor_history": """[ "$4" = shut.lab ] && exit 1
        printf 'GlobalJobId = "%s#1.0#1"\\nClaimId = "s3cret"\\n' "${4:-here.lab}" """,
    "condor_userprio": "echo 'Name = \"ann@lab\"'",
    "condor_config_val": """case "$*" in
        *-negotiator*) printf 'MINUTE = 60\\nNEGOTIATOR_INTERVAL = 2 * $(MINUTE)\\n'
            echo 'MAX_JOBS_RUNNING = 1' ;;
        *-schedd*) printf 'MAX_JOBS_RUNNING = 7\\nSEC_PASSWORD_FILE = s3cret\\n'
            echo 'ALLOW_WRITE = s3cret' ;;
        *-startd*) printf 'CLAIM_WORKLIFE = 5\\nSTART = false\\nPREEMPT = False\\n' ;;
    esac""",
}


@pytest.fixture
def real(cli, tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    for name, body in ANSWERS.items():
        script(tmp_path / "bin" / name, body)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")


def test_it_covers_every_schedd_and_says_what_it_could_not_see(cli, real):
    told = cli.text("capture", "site", "--htcondor")
    capture = read_capture("site")
    for listing, cluster in ("jobs", 2), ("history", 1):
        ids = [ad["GlobalJobId"] for ad in capture.ads(listing)]
        assert ids == [f"here.lab#{cluster}.0#1", f"far.lab#{cluster}.0#1"]
    denied = "The queue of shut.lab could not be seen: condor_q failed: permission denied."
    assert denied in told
    assert denied in json.loads(Path("site/capture.json").read_text())["unseen"]


def test_it_keeps_no_secret_and_each_knob_is_from_its_own_daemon(cli, real):
    cli.text("capture", "site", "--htcondor")
    assert not any("s3cret" in path.read_text() for path in Path("site").iterdir())
    assert Path("site/config.txt").read_text().splitlines() == [
        "CLAIM_WORKLIFE = 5",
        "MAX_JOBS_RUNNING = 7",
        "NEGOTIATOR_INTERVAL = 2 * 60",
    ]


def test_it_overwrites_nothing(cli, real):
    cli.text("capture", "site", "--htcondor")
    assert "site exists already" in cli.error("capture", "site", "--htcondor")


def test_without_htcondor_it_says_so_and_leaves_no_folder(cli, monkeypatch):
    monkeypatch.setenv("PATH", "/nowhere")
    assert "cannot run condor_status" in cli.error("capture", "site", "--htcondor")
    assert not Path("site").exists()
