"""A job's text cannot drive a terminal, add a line, or spoil a listing."""

import json
import re
from xml.etree import ElementTree

import pytest
from helpers import job

from minicondor.ad_files import read_listing
from minicondor.classad import Ad, format_long, parse_ads

ESCAPES = "a\x1b[2Jb\x9b1m\x07"
REASON = f"{ESCAPES}\nForged = 1\r\u2028\udcff é"
SHOWN = "a?[2Jb?1m? Forged = 1  ? é"


@pytest.fixture
def pool(simulate):
    pool = simulate()
    extra = f"batch_name = {ESCAPES}\narguments = 60 {ESCAPES}\nrequirements = false\nlog = log"
    pool.submit(job(extra=extra, count=2))
    pool.run(["mc_hold", "1.0", "-reason", REASON])
    pool.run(["mc_rm", "1.1", "-reason", REASON])
    return pool


@pytest.mark.parametrize(
    "command",
    [
        "mc_q",
        "mc_q -nobatch",
        "mc_q -hold",
        "mc_q -why",
        "mc_q -analyze",
        "mc_q -long",
        "mc_q -json",
        "mc_q -xml",
        "mc_q -long:new",
        "mc_q -af HoldReason",
        "mc_q -af:V HoldReason",
        "mc_q -af:r HoldReason",
        "mc_q -format %s HoldReason",
        "mc_history",
        "mc_history -jsonl",
        "mc_wait -echo -wait 0 log",
    ],
)
def test_no_tool_prints_a_control_character(pool, command):
    printed = pool.run(command).stdout
    assert "[2Jb" in printed
    assert not re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028]", printed)
    assert "\nForged" not in printed


def test_long_is_utf8_and_reads_back(pool, tmp_path):
    (tmp_path / "jobs").write_bytes(pool.run("mc_q -long").stdout.encode())
    [(_, ad)] = read_listing("jobs", str(tmp_path))
    assert ad.string("HoldReason").startswith(SHOWN)
    assert "Forged" not in ad


def test_json_keeps_every_character_and_marks_a_stray_byte(pool):
    [ad] = json.loads(pool.run("mc_q -json").stdout.encode())
    assert ad["HoldReason"].startswith(REASON.replace("\udcff", "\ufffd"))


def test_the_new_syntax_and_xml_lose_nothing(pool):
    [ad] = parse_ads(pool.run("mc_q -long:new").stdout)
    assert ad.string("HoldReason").startswith(REASON)
    xml = ElementTree.fromstring(pool.run("mc_q -xml").stdout.encode())
    assert r"\nForged = 1\r\342\200\250\377" in xml.findtext("c/a[@n='HoldReason']/s")


def test_af_keeps_the_bytes_of_a_file_name_and_format_its_own_escapes(pool):
    assert "\udcff é" in pool.run("mc_q -af HoldReason").stdout
    assert pool.run(["mc_q", "-format", r"\033[1m%d\n", "ProcId"]).stdout == "\x1b[1m0\n"


def test_the_ad_that_a_job_reads_has_a_line_for_each_attribute():
    assert format_long(Ad({"A": "x\nB = 1\r\0\udcff"})) == 'A = "x B = 1  \udcff"\n'
