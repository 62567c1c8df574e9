"""Deep and huge input works up to a stated limit, and is refused past it."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from minicondor.classad import (
    ERROR,
    UNDEFINED,
    Ad,
    ParseError,
    evaluate,
    parse,
    parse_ads,
    sources,
    unparse,
)


def ladder(rung, height, last):
    """A0 refers to A1, and so on up to `last`."""
    rungs = {f"A{i}": parse(rung.replace("NEXT", f"A{i + 1}")) for i in range(height)}
    return Ad({**rungs, f"A{height}": parse(last)})


@pytest.mark.parametrize(
    ("operator", "term", "value"), [("+", "1", 10_000), ("&&", "true", True), ("||", "0", False)]
)
def test_a_long_chain_evaluates(operator, term, value):
    assert evaluate(parse(operator.join([term] * 10_000))) == value


def test_a_long_list_costs_little_to_refer_to():
    ad = Ad({"Long": parse("{" + "1," * 20_000 + "2}")})
    assert evaluate(parse("+".join(["Long[20000]"] * 100)), ad) == 200


NESTINGS = [("(", ")"), ("!!", ""), ("{", "}[0]"), ("[a=", "].a"), ("int(", ")"), ("0?0:", "")]


@pytest.mark.parametrize(("before", "after"), NESTINGS)
def test_deep_nesting_evaluates_and_prints(before, after):
    expr = parse(before * 240 + "1" + after * 240)
    assert evaluate(expr) == 1
    assert parse(unparse(expr)) == expr


@pytest.mark.parametrize(("before", "after"), [*NESTINGS, ("", "[0]"), ("(", "*1+1<1&&1||1)")])
def test_nesting_past_the_limit_is_refused(before, after):
    with pytest.raises(ParseError, match="nested more than 500 deep"):
        parse(before * 1000 + "1" + after * 1000)


def test_a_huge_expression_is_refused():
    with pytest.raises(ParseError, match="more than 500,000 tokens"):
        parse("1+" * 300_000 + "1")
    with pytest.raises(ParseError, match="longer than"):
        parse('"' + "x" * 2**24 + '"')


def test_references_lead_up_to_500_deep():
    assert ladder("int(NEXT) + 1", 490, "0").eval("A0") == 490
    assert ladder("NEXT + 1", 900, "0").eval("A0") is ERROR


@pytest.mark.parametrize(
    "text",
    ["[x = x + 1]", "[x = y; y = x]", '[x = eval("x")]', "[x = [n = x.n].n]", "[x = {x}[0]]"],
)
def test_a_circular_reference_is_undefined(text):
    assert parse_ads(text)[0].eval("x") is UNDEFINED


@pytest.mark.parametrize(
    ("rung", "last"),
    [
        ("NEXT + NEXT", "1"),
        ("NEXT + NEXT", "random()"),
        ("NEXT + NEXT", "isUndefined(A0)"),
        ("isError(NEXT) || isError(NEXT)", "1"),
        ("strcat(NEXT, NEXT)", '"ab"'),
        ('replaceAll("a", NEXT, "aaaaaaaa")', '"a"'),
        ('replace(".*", NEXT, "\\\\0\\\\0\\\\0\\\\0")', '"a"'),
        ("string(splitUserName(NEXT))", '"a"'),
        ("sum({NEXT, NEXT})", "1"),
    ],
)
def test_work_that_doubles_at_each_reference_is_an_error(rung, last):
    assert ladder(rung, 60, last).eval("A0") is ERROR


def test_each_reference_to_a_random_number_draws_anew_up_to_a_limit():
    draws = itertools.count()
    with sources(lambda: 0, lambda: next(draws) * 0):
        assert ladder("NEXT + NEXT", 9, "random()").eval("A0") == 0
        assert next(draws) == 512
        assert ladder("NEXT + NEXT", 60, "random()").eval("A0") is ERROR
        assert next(draws) < 2000


def test_runaway_backtracking_is_an_error():
    assert evaluate(parse(f'regexp("^(a+)+$", "{"a" * 60}b")')) is ERROR


def test_another_thread_stops_runaway_backtracking_too_and_finds_ordinary_matches():
    runaway = parse(f'regexp("^(c+)+$", "{"c" * 60}b")')
    ordinary = parse('regexps("(A|b)+(c)", "xabc", "\\\\0 \\\\2", "i")')
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(evaluate, [runaway, ordinary] * 2)) == [ERROR, "abc c"] * 2


def test_printing_one_long_value_many_times_is_an_error():
    ad = Ad({"Long": "x" * 100_000, "Ads": parse("{" + "[]," * 2000 + "[]}")})
    assert evaluate(parse("size(Ads.Long)"), ad) == 2001
    assert evaluate(parse("string(Ads.Long)"), ad) is ERROR
