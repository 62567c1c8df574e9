"""-af, -format, -long and -json. The expected text is that of HTCondor 23.9.6."""

import pytest

JOB = """ClusterId = 8; JobStatus = 5; S = "a \\"q\\""; R = 2.5; B = true; E = R + 1; N = -7;
    L = {1, "a"}; Err = 1 / "a"; U = undefined"""


@pytest.fixture
def pool(canned):
    canned.queue = canned.parse(JOB, "ProcId = 0", "ProcId = 1")
    return canned


@pytest.mark.parametrize(
    ("modifiers", "text"),
    [
        ("", 'a "q" 3.5 undefined\n'),
        (":j", '8.0 a "q" 3.5 undefined\n'),
        (":l", 'S = a "q" E = 3.5 Nope = undefined\n'),
        (":jl", 'ID = 8.0 S = a "q" E = 3.5 Nope = undefined\n'),
        (":V", '"a \\"q\\"" 3.5 undefined\n'),
        (":jr", '8.0 "a \\"q\\"" R + 1 undefined\n'),
        (":,", 'a "q", 3.5, undefined\n'),
        (":n,", 'a "q", 3.5, undefined\n'),
        (":t", 'a "q"\t3.5\tundefined\n'),
        (":n", 'a "q"\n 3.5\n undefined\n'),
        (":g", '\na "q"3.5undefined\n'),
        (":lng", '\nS = a "q"\nE = 3.5\nNope = undefined\n'),
        (":h", 'S     E                     Nope\na "q" 3.5                   undefined\n'),
        (":jhr", ' ID      S         E     Nope     \n   8.0   "a \\"q\\"" R + 1 undefined\n'),
    ],
)
def test_autoformat(pool, modifiers, text):
    assert pool.out("mc_q", "8.0", f"-af{modifiers}", "S", "E", "Nope") == text


def test_autoformat_takes_expressions_and_asks_only_for_what_they_mention(pool):
    text = pool.out("mc_q", "-af", "ProcId + R", "B", "L", "Err", "1e-7")
    assert text == '2.5 true { 1,"a" } error 1E-07\n3.5 true { 1,"a" } error 1E-07\n'
    assert sorted(pool.requests[0].attributes) == ["b", "err", "l", "procid", "r"]


@pytest.mark.parametrize(
    ("form", "cells"),
    [
        ("<%d>", "|<2>|<1>|<3>|<-7>||"),
        ("<%s>", '<a "q">|<2.5>|<true>|<R + 1>|<-7>|<undefined>|'),
        ("%.1f", "|2.5|1.0|3.5|-7.0||"),
        ("%v", 'a "q"|2.5|true|3.5|-7|undefined|undefined'),
        ("%V", '"a \\"q\\""|2.5|true|3.5|-7|undefined|undefined'),
        ("%03ld", "   |002|001|003|-07|   |   "),
        ("%x", "|2|1|3|fffffff9||"),
        ("%-3.2s", "a  |2. |tr |R  |-7 |un |   "),
        ("%T", "|  0+00:00:02|  0+00:00:01|  0+00:00:03|[?????]||"),
        ("x", "x|x|x|x|x|x|x"),
    ],
)
def test_format(pool, form, cells):
    names = ["S", "R", "B", "E", "N", "U", "Nope"]
    assert "|".join(pool.out("mc_q", "8.0", "-format", form, name) for name in names) == cells


def test_formats_make_one_row_and_read_escapes(pool):
    text = pool.out("mc_q", "-format", r"%d%%\t", "ProcId", "-format", r"\x41\\%s\n", "S")
    assert text == '0%\tA\\a "q"\n1%\tA\\a "q"\n'


def test_long_prints_the_attributes_named_and_not_those_they_refer_to(pool):
    assert pool.out("mc_q", "-l", "-attributes", "e,Nope", "-attributes", "ProcId") == (
        "E = R + 1\nProcId = 0\n\nE = R + 1\nProcId = 1\n\n"
    )


def test_json(pool):
    assert pool.out("mc_q", "-json", "-attributes", "ProcId, U") == (
        '[\n{\n  "ProcId": 0,\n  "U": null\n}\n,\n{\n  "ProcId": 1,\n  "U": null\n}\n]\n'
    )


@pytest.mark.parametrize("flags", ["-json", "-long", "-af S", "-format %d N"])
def test_an_absent_job_prints_nothing(pool, flags):
    assert pool.out("mc_q", "9.0", *flags.split()) == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-af", "1 +"], "-af '1 +' is not a ClassAd expression"),
        (["-constraint", "false) || (true"], "is not a ClassAd expression"),
        (["-format", "%d %d", "N"], "has several conversions"),
        (["-format", "%9999999999d", "N"], "above 9999"),
        (["-long:xml"], "-long:xml is not supported"),
        (["-limit", "0"], "-limit must be 1 or more"),
        (["-wide:x"], "needs a number of columns"),
        (["9" * 30], "too large to be a job id"),
    ],
)
def test_bad_input_is_refused_before_the_pool_is_asked(pool, arguments, message):
    status, out, err = pool("mc_q", *arguments)
    assert (status, out, pool.requests) == (1, "", [])
    assert message in err
