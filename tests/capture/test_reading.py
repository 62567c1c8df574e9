"""Captures as people make them by hand."""

import json
from pathlib import Path

import pytest
from helpers import script


@pytest.fixture
def history(hand):
    return [hand.job(2, 30, 120, 50), hand.job(1, 0, 0, 100)]


def waits(cli, folder):
    return {name: (j["wait"], j["real_wait"]) for name, j in cli.jobs("replay", folder).items()}


FORMS = {
    "json": lambda hand, ads: json.dumps(ads, indent=2),
    "raw file": lambda hand, ads: hand.long(ads, "*** Offset = 0 ClusterId = 1 ProcId = 0\n"),
    "windows": lambda hand, ads: "\ufeff" + hand.long(ads).replace("\n", "\r\n"),
    "banner": lambda hand, ads: "\n\n-- Schedd: ap.lab : <10.0.0.1:9618>\n" + hand.long(ads),
    "lower case": lambda hand, ads: hand.long(ads).lower(),
    "saved twice": lambda hand, ads: hand.long(ads * 2),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_a_history_plays_the_same(cli, hand, history, form):
    folder = hand.write(history=FORMS[form](hand, history))
    assert waits(cli, folder) == {"1.0": (0.2, 0), "2.0": (70.2, 90)}


@pytest.mark.parametrize("name", ["history", "History.JSON"])
def test_a_listing_may_have_another_suffix(cli, hand, history, name):
    Path(hand.write(), name).write_text(json.dumps(history))
    assert waits(cli, "site").keys() == {"1.0", "2.0"}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"QDate": None}, "line 1: this ad has no QDate: save whole ads"),
        ({"QDate": "today"}, "QDate is '\"today\"', but must be a number"),
        ({"Owner": None}, "has no Owner or User"),
        ({"CompletionDate": None}, "does not say how long the job ran"),
        ({"MyType": "Machine"}, "this is a 'Machine' ad"),
    ],
)
def test_an_ad_that_is_trimmed_too_far_is_refused(cli, hand, history, change, cause):
    ad = {name: value for name, value in (history[0] | change).items() if value is not None}
    assert cause in cli.error("replay", hand.write(history=[ad]))


def test_what_a_trimmed_ad_lacks_is_said(cli, hand):
    ad = {"ClusterId": 1, "ProcId": 0, "Owner": "ann", "QDate": 10**9, "RemoteWallClockTime": 60}
    told = cli.text("replay", hand.write(history=[ad]))
    assert told.startswith("The capture shows no real waits")
    assert "RequestCpus is missing from 1 job" in told
    assert "1 completed" in told


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"history": '<?xml version="1.0"?>\n<classads>'}, "history.txt, line 1"),
        ({"history": ""}, "has no job that ran on a slot"),
        ({}, "has no history.txt"),
        ({"priorities": [{"Name1": "ann@lab", "Priority1": 500}]}, "-modular -long"),
        ({"slots": ""}, "slots.txt is empty"),
    ],
)
def test_a_file_that_will_not_do_is_named(cli, hand, files, cause):
    assert cause in cli.error("replay", hand.write(**files))


def test_a_folder_that_is_no_capture(cli):
    assert "cannot read the capture nowhere" in cli.error("replay", "nowhere")
    assert "has no slots.txt" in cli.error("forecast", ".")


@pytest.mark.parametrize(
    ("text", "cause"), [('{"format": 2}', "needs a later minicondor"), ("[1", "is damaged")]
)
def test_a_later_format_is_refused(cli, hand, history, text, cause):
    Path(hand.write(history=history), "capture.json").write_text(text)
    assert cause in cli.error("replay", "site")


def test_reading_a_capture_runs_nothing_and_reads_no_other_file(cli, hand, history, tmp_path):
    touch = script(tmp_path / "touch", f"touch {tmp_path}/ran")
    (tmp_path / "other").write_text("START = false\n")
    config = f"""
        include command : {touch}
        include : {touch} |
        include command into {tmp_path}/ran : {touch}
        include : {tmp_path}/other
        LOCAL_CONFIG_FILE = {touch} |
        LOCAL_CONFIG_DIR = {tmp_path}
        STARTD_CRON_JOBLIST = probe
        STARTD_CRON_probe_EXECUTABLE = {touch}
        STARTD_CRON_probe_PERIOD = 1
        MACHINE_RESOURCE_INVENTORY_GPUs = {touch}
        USER_JOB_WRAPPER = {touch}
    """
    folder = hand.write(history=history, jobs=[hand.job(3, 200)], config=config)
    Path("more.config").write_text("CLAIM_WORKLIFE = 0\n")
    assert cli.jobs("replay", folder, "-c", "more.config")["1.0"]["status"] == "completed"
    assert "config.txt, line 2: an include is not followed" in cli.stderr
    assert cli.jobs("forecast", folder)["3.0"]["starts_in"] is not None
    assert not (tmp_path / "ran").exists()


def test_an_empty_history_is_said_to_be(cli, hand):
    folder = hand.write(history="", jobs=[hand.job(1, -60, -60)])
    assert "The history is empty" in cli.text("replay", folder)
