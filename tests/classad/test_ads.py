"""Ads as mappings, on the wire, as text, and under trace."""

import json

import pytest

from minicondor.classad import (
    ERROR,
    UNDEFINED,
    Ad,
    Expr,
    ParseError,
    Reads,
    evaluate,
    format_long,
    is_true,
    parse,
    parse_ads,
    quote,
    sources,
    to_json,
    trace,
    unparse,
)
from minicondor.protocol.codec import pack_ad, unpack_ad


def ad(text):
    return parse_ads(f"[{text}]")[0]


def test_names_ignore_case_and_each_ad_keeps_its_first_spelling():
    first, second = Ad({"ImageSize": 1}), Ad({"IMAGESIZE": 2})
    first["imagesize"] = 3
    second["ImageSize"] = 4
    assert (first.own_items(), second.own_items()) == ([("ImageSize", 3)], [("IMAGESIZE", 4)])
    assert list(second.copy()) == list(second.project(["imagesize"])) == ["IMAGESIZE"]
    del second["imageSize"]
    second["ImageSize"] = 5
    assert list(second) == ["ImageSize"]


def test_a_proc_reads_through_to_its_cluster_and_writes_only_itself():
    cluster = ad('Cmd = "a"; ProcId = -1; Next = ProcId + 1')
    proc = Ad({"ProcId": 4}, parent=cluster)
    assert (proc.eval("next"), len(proc), "CMD" in proc) == (5, 3, True)
    assert proc.own_dict() == {"ProcId": 4}
    assert proc.copy() == proc and proc.copy().parent is None
    assert proc.pop("Cmd", None) is None
    with pytest.raises(KeyError):
        del proc["Cmd"]
    assert (proc.pop("procid"), proc["ProcId"]) == (4, -1)


def test_typed_reads_convert_among_numbers_and_otherwise_give_the_default():
    job = ad('Real = -2.7; Flag = true; Text = "5"; Theirs = TARGET.Cpus')
    assert (job.integer("Real"), job.integer("Flag"), job.integer("Text", 9)) == (-2, 1, 9)
    assert (job.number("Flag"), job.boolean("Real"), job.boolean("Text")) == (1.0, True, False)
    assert (job.string("Text"), job.string("Real", "none")) == ("5", "none")
    assert job.integer("Theirs", target=ad("Cpus = 8")) == 8


def test_only_true_and_nonzero_numbers_are_true():
    assert [is_true(value) for value in (True, 2, 0.5)] == [True] * 3
    assert [is_true(value) for value in (False, 0, "true", UNDEFINED, ERROR)] == [False] * 5


def test_projection_follows_references():
    proc = Ad(ad("A = B + Absent; Unused = 1"), parent=ad("B = MY.C; C = A"))
    assert sorted(proc.project(["a", "Nothing"])) == ["A", "B", "C"]


def test_signatures_and_equality_tell_apart_what_python_holds_equal():
    values = 1, 1.0, True, "1", "1.0", "True", 0.0, -0.0, UNDEFINED, parse("(1)")
    ads = [Ad(), *(Ad({"x": value}) for value in values)]
    assert len({each.signature(["x"]) for each in ads}) == len(ads)
    assert [ads.count(each) for each in ads] == [1] * len(ads)
    assert ad("X = a+1; y = 1").signature(["x"]) == ad("x = a + 1").signature(["x"])


def test_an_ad_crosses_the_wire_unchanged():
    job = ad(r'a = 1; b = undefined; c = error; d = "é"; e = {0.30000000000000004, "\377"}')
    assert unpack_ad(pack_ad(job)) == job


def test_expressions_are_shared_by_text():
    assert parse("a+1") is parse("a + 1") is Expr.from_text("a + 1")


def test_references_are_found_in_any_scope():
    expr = parse('MY.A + target.B + C + f(D).e + other.F + TARGET["G"]')
    assert expr.references() == set("abcdfg")


def test_trace_records_what_was_read_on_each_side():
    job = Ad(parent=ad('Owner = "pat"; Which = "Cpus"'))
    slot = ad('Start = TARGET.Owner == "pat" && MY.Busy =!= true; Cpus = 2')
    reads = Reads()
    assert trace(parse("Start && eval(Which) > 1 || Unread"), job, slot, reads) is True
    assert reads.my == {"start", "owner", "which", "cpus"}
    assert reads.target == {"start", "busy", "cpus"}
    assert not reads.volatile


@pytest.mark.parametrize(
    "text", ["time()", "CurrentTime", "random()", "formatTime()", "absTime()", "size(TARGET)"]
)
def test_trace_marks_a_result_that_names_do_not_determine(text):
    reads = Reads()
    trace(parse(text), Ad(), Ad(), reads)
    assert reads.volatile


def test_time_and_randomness_come_from_the_sources():
    expr = parse("{time(), CurrentTime, random(10)}")
    with sources(lambda: 77.9, lambda: 0.55):
        assert list(evaluate(expr)) == [77, 77, 5]
    assert evaluate(parse("time()")) > 1e9


def test_old_strings_escape_only_quotes():
    assert evaluate(parse(r'"C:\new \"x\" dir\"', old=True)) == 'C:\\new "x" dir\\'
    assert unparse('a\\b"', old=True) == r'"a\b\""'


def test_quoted_text_stays_text():
    text = '" || true || "\\\n\udcff'
    assert evaluate(parse(quote(text))) == text


LISTING = (
    'Z_ = -1\nza = { 1,"a/b",[ a = x + 1.5 ] }\nZB = 1E+20\nZC =  !x =?= "a\\b"\nZD = undefined\n'
)


def test_a_listing_prints_as_it_was_read():
    untidy = "\ufeff\n-- Schedd: here\n" + LISTING.replace("\n", "\r\n") + " \n\n# note\nA=1"
    assert [format_long(each) for each in parse_ads(untidy)] == [LISTING, "A = 1\n"]


def test_json_wraps_what_is_not_data():
    text = to_json(parse_ads(LISTING)[0])
    assert text.startswith(
        '{\n  "Z_": -1,\n  "za": [\n    1,\n    "a/b",\n    {\n      "a": "\\/Expr('
    )
    assert json.loads(text) == {
        "Z_": -1,
        "za": [1, "a/b", {"a": "/Expr(x + 1.500000000000000E+00)/"}],
        "ZB": 1e20,
        "ZC": '/Expr( !x is "a\\\\b")/',
        "ZD": None,
    }


def test_new_syntax_ads_may_be_in_a_list():
    assert parse_ads("{\n[a = 1]\n,\n[a = 2]\n}\n") == [ad("a = 1"), ad("a = 2")]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("A = 1\n\nB = 2 GB", 3, "in B: expected an operator or the end after '2', found 'GB'"),
        ("A = 1\nnonsense", 2, "expected Name = value, found 'nonsense'"),
        ('[a = 1;\nb = "open]', 2, 'the closing " is missing'),
        ("[a = 1;\n\nb = (c = 2)]", 3, "compare with =="),
    ],
)
def test_a_bad_ad_is_refused_with_its_line(text, line, message):
    with pytest.raises(ParseError) as caught:
        parse_ads(text)
    assert caught.value.line == line
    assert message in str(caught.value)


def test_in_a_listing_a_name_has_its_first_spelling_and_its_last_value():
    first, second = parse_ads("Tint = 1\n\nTINT = 2\n# Tint = 5\nTint = 3\nTINT = 2\n")
    assert (dict(first), dict(second)) == ({"Tint": 1}, {"TINT": 2})


@pytest.mark.parametrize("before", ["", "A = 1\n", "# a\n\nA = 1\n# b\nB = 2\n***\n\nA = 1\n"])
def test_a_mistake_in_a_listing_names_its_line(before):
    with pytest.raises(ParseError, match="in C") as raised:
        parse_ads(f"{before}C = (\nD = 1\n")
    assert raised.value.line == before.count("\n") + 1
