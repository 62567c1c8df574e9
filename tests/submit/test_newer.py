"""The syntax of HTCondor 24 and 25. newer.jsonl has what 25.7.2's condor_submit makes of it."""

import pytest
from helpers import job, script

from minicondor.config import Host, load_pool_config

HOST = Host("head.example.org", 2, 4096, "X86_64", "LINUX")


@pytest.mark.parametrize(
    "text",
    [
        "shell = date\nqueue",
        "notification = start\nqueue",
        "request_memory = 1G, 2G\nqueue",
        "retry_request_disk = 2G\nqueue",
        "project_name = sky\nqueue",
        "arguments = $BASENAME(a.gz,.gz)\nqueue",
        "arguments = $(JobListId)\nqueue",
        "arguments = $(a)\nqueue from TABLE (\na\n1\n)",
    ],
)
@pytest.mark.parametrize("warns", [True, False])
def test_it_is_accepted_and_a_knob_asks_for_a_warning(desk, text, warns):
    desk.environ["_CONDOR_WARN_OF_NEWER_SYNTAX"] = str(warns)
    assert desk.submit(text) == 0
    assert ("is newer than HTCondor 23" in desk.err) == warns


@pytest.mark.parametrize("profile", ["fast", "htcondor-23"])
def test_newer_templates(profile):
    text = "use SECURITY : recommended\nuse POLICY : DESKTOP_HOURS(9, 17)"
    config = load_pool_config(host=HOST, profile=profile, extra=text, environ={})
    assert config.text("START") == "(ClockMin < 510 || ClockMin > 1020)"
    warned = any("use SECURITY:recommended is newer" in each for each in config.warnings)
    assert warned == (profile == "htcondor-23")


@pytest.mark.parametrize("table", ["\ufeffa,b\r\n1, 2\r\n", "A , B\n\n1,2\n\n"])
def test_a_table_from_a_spreadsheet(desk, table):
    desk.write({"t.csv": table})
    assert desk.submit("arguments = $(a) $(b)\nqueue from TABLE t.csv") == 0
    assert desk.values("Args") == ["1 2"]


def test_a_heading_that_names_no_variable_is_an_error(desk):
    desk.write({"t.csv": "My results\na,b\n1,2\n"})
    assert desk.submit("queue from TABLE t.csv") == 1
    assert "t.csv, line 1: the heading 'My results'" in desk.err


@pytest.mark.parametrize(
    ("lines", "starts", "last"),
    [
        ("retry_request_memory = 200, 300", 3, 300),
        ("retry_request_memory_increase = 50\nretry_request_memory_max = 220", 4, 220),
        ("retry_request_disk = 1G", 1, 100),
    ],
)
def test_a_job_asks_for_more_until_it_may_not(simulate, lines, starts, last):
    pool = simulate(config="TOO_BIG = true\nuse POLICY : Want_Hold_If(TOO_BIG, 102, too big)")
    [submitted] = pool.submit(job(1000, f"request_memory = 100\n{lines}"))
    held = pool.wait(submitted, "held")
    assert (held["NumJobStarts"], held["RequestMemory"]) == (starts, last)


def test_outputs_go_to_the_output_directory(start_live, tmp_path):
    script(tmp_path / "job.sh", "echo made >result")
    pool = start_live(nodes=1)
    pool.submit("""
        shell = ./job.sh && cat result | wc -c
        transfer_input_files = job.sh
        should_transfer_files = yes
        output = out
        output_directory = runs/$(JobId)
        queue
    """)
    pool.wait("1.0")
    found = {path.name: path.read_text() for path in (tmp_path / "runs/1.0").iterdir()}
    assert found == {"result": "made\n", "out": "5\n"}


def test_hold_codes_and_added_columns(simulate):
    pool = simulate()
    pool.submit(job(extra="hold = true", count=2))
    row = pool.run("mc_q -hold-codes").stdout.splitlines()[-1]
    assert row.split()[1:4] == ["15/0", "2", "1.0"]
    lines = pool.run("mc_q 1.1 -aaf ProcId*7").stdout.splitlines()
    assert [line.split()[-1] for line in lines[3:5]] == ["ProcId*7", "7"]


def test_a_row_of_only_commas_draws_a_warning(desk):
    desk.write({"t.csv": "a,b\n1,2\n,\n"})
    assert desk.submit("arguments = $(a) $(b)\nqueue from TABLE t.csv") == 0
    assert "t.csv, line 3: this row has no values" in desk.err


def test_desktop_idle_keeps_a_slot_for_an_owner_at_the_keyboard(simulate):
    pool = simulate(config="use POLICY : DESKTOP_IDLE")
    pool.submit(job(10))
    pool.advance(14 * 60)
    assert [each.status for each in pool.jobs()] == ["idle"]
    assert pool.wait("1.0")["ExitCode"] == 0


def test_a_map_assigns_the_project_name(simulate, tmp_path):
    (tmp_path / "projects").write_text("* user sky,sea\n")
    pool = simulate(config=f"use FEATURE : AssignProjectName(Projects, {tmp_path}/projects)")
    for line in "", "project_name = sea", "project_name = land":
        pool.submit(job(extra=line))
    assert [each["ProjectName"] for each in pool.jobs()] == ["sky", "sea", "sky"]


def test_on_success_without_its_exit_code_draws_a_warning(desk):
    assert desk.submit("when_to_transfer_output = on_success\nqueue") == 0
    assert "line 2: when_to_transfer_output = 'on_success': as on HTCondor 23" in desk.err
    assert desk.submit("when_to_transfer_output = on_success\nsuccess_exit_code = 0\nqueue") == 0
    assert desk.err == ""
