"""-af, -format, -long and its kin. The expected text is that of HTCondor 23.9.6."""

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


def test_new_classads(pool):
    assert pool.out("mc_q", "-long:new", "-attributes", "ProcId,L") == (
        '{\n[ L = { 1,"a" }; ProcId = 0 ]\n,\n[ L = { 1,"a" }; ProcId = 1 ]\n}\n'
    )


def test_xml(canned):
    canned.queue = canned.parse(
        "ClusterId = 1; ProcId = 0; JobStatus = 1",
        r"""I = strcat("a<", B); A = true; B = {1, "x", {2}, [q = 1]}; C = [z = 1.5; y = a + 1];
            D = undefined; E = error; F = "a<b&\"c\" \\d é"; G = 0.0; H = -3""",
    )
    assert canned.out("mc_q", "-xml", "-attributes", "A,B,C,D,E,F,G,H,I").splitlines() == [
        '<?xml version="1.0"?>',
        '<!DOCTYPE classads SYSTEM "classads.dtd">',
        "<classads>",
        "<c>",
        '    <a n="A"><b v="t"/></a>',
        '    <a n="B"><l><i>1</i><s>x</s><l><i>2</i></l><c>',
        '        <a n="q"><i>1</i></a>',
        "    </c></l></a>",
        '    <a n="C"><c>',
        '        <a n="y"><e>a + 1</e></a>',
        '        <a n="z"><r>1.500000000000000E+00</r></a>',
        "    </c></a>",
        '    <a n="D"><un/></a>',
        '    <a n="E"><er/></a>',
        r'    <a n="F"><s>a&lt;b&amp;"c" \\d \303\251</s></a>',
        '    <a n="G"><r>0.0</r></a>',
        '    <a n="H"><i>-3</i></a>',
        '    <a n="I"><e>strcat("a&lt;",B)</e></a>',
        "</c>",
        "</classads>",
    ]


@pytest.mark.parametrize("flags", ["-json", "-long", "-long:new", "-af S", "-format %d N"])
def test_an_absent_job_prints_nothing(pool, flags):
    assert pool.out("mc_q", "9.0", *flags.split()) == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-af", "1 +"], "-af '1 +' is not a ClassAd expression"),
        (["-constraint", "false) || (true"], "is not a ClassAd expression"),
        (["-format", "%d %d", "N"], "has several conversions"),
        (["-format", "%9999999999d", "N"], "above 9999"),
        (["-long:yaml"], "-long:yaml is not supported"),
        (["-limit", "0"], "-limit must be 1 or more"),
        (["-wide:x"], "needs a number of columns"),
        (["9" * 30], "too large to be a job id"),
    ],
)
def test_bad_input_is_refused_before_the_pool_is_asked(pool, arguments, message):
    status, out, err = pool("mc_q", *arguments)
    assert (status, out, pool.requests) == (1, "", [])
    assert message in err
