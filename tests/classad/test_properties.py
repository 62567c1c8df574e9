"""Seeded random expressions: printing loses nothing, and nothing unexpected is raised."""

import json
import random
import re
from pathlib import Path

import pytest

from minicondor.classad import (
    Ad,
    Expr,
    ParseError,
    evaluate,
    parse,
    parse_ads,
    sources,
    to_json,
    unparse,
)

SAMPLES = [
    json.loads(line)["expr"]
    for path in sorted(Path(__file__).parent.glob("*.jsonl"))
    for line in path.read_bytes().splitlines()
]
FUNCTIONS = sorted({name for text in SAMPLES for name in re.findall(r"(\w+)\(", text)})
ATOMS = r"""
    0 1 -1 7 64 9223372036854775807 -9223372036854775808 2.5 -0.0 0.30000000000000004 1e308 1e999
    5e-324 true false undefined error "" "a" "A,b" "1,2.5" "é\303" "\\1\"\n" "(a*)" "%Y" "==" "nan"
    a b list loop MY.a TARGET.a .a MY TARGET parent 'odd\tname' 'true' CurrentTime {} [] real("nan")
    relTime("1:00.25") relTime(90) absTime("2011-03-04T05:06:07+02:00") absTime(1e18,0)
""".split()  # noqa: SIM905
OPERATORS = "+ - * / % < <= > >= == != =?= isnt & | ^ << >> >>> && || ?:".split()  # noqa: SIM905
MY, TARGET = parse_ads('[a = 3; list = {a, "x", [b = a]}; loop = TARGET.loop] [b = a; loop = loop]')


def expression(rng, depth):
    if depth == 0:
        return rng.choice(ATOMS)
    x, y, z = (expression(rng, rng.randrange(depth)) for _ in range(3))
    call = f"{rng.choice(FUNCTIONS)}({', '.join([x, y, z][: rng.randint(1, 3)])})"
    binary = f"{x} {rng.choice(OPERATORS)} {y}"
    others = f"({x})", f"{x} ? {y} : {z}", f"{{{x}, {y}}}", f"[a = {x}; b = {y}]", f"{x}[{y}]"
    return rng.choice([call] * 6 + [binary] * 4 + [*others, f"{x} .b", f"{rng.choice('-+!~')} {x}"])


def parsed(texts, old=False):
    for text in texts:
        try:
            yield parse(text, old=old)
        except ParseError as error:
            assert str(error)


@pytest.mark.parametrize("seed", range(3))
def test_text_reads_back_as_the_same_tree(seed):
    rng = random.Random(seed)
    expressions = list(parsed(expression(rng, 4) for _ in range(400)))
    assert len(expressions) > 300
    for expr in expressions:
        again = parse(f"{expr.text} ")
        assert again == expr
        # The text of a parsed expression is shared, so a fresh one is made to read it.
        assert repr(Expr(None, expr.text).tree) == repr(expr.tree)


@pytest.mark.parametrize("seed", range(3))
def test_evaluation_raises_nothing_and_gives_a_value_that_prints(seed):
    rng = random.Random(seed)
    with sources(lambda: 1e9, rng.random):
        for expr in parsed(expression(rng, rng.randint(1, 3)) for _ in range(1500)):
            assert unparse(evaluate(expr, MY, TARGET)), expr
            assert "x" in json.loads(to_json(Ad({"x": expr})))


@pytest.mark.parametrize("old", [False, True])
def test_damaged_text_is_parsed_or_refused(old):
    rng = random.Random(0)

    def damaged():
        text = rng.choice(SAMPLES)
        at = rng.randint(0, len(text))
        noise = "".join(
            rng.choices("\"'\\()[]{}.,;?:-e09 /*=\0\n²é\udcff\ud800", k=rng.randint(0, 2))
        )
        return text[:at] + noise + text[at + rng.randint(0, 2) :]

    survivors = list(parsed((damaged() for _ in range(3000)), old))
    assert 300 < len(survivors) < 2700
    for expr in survivors:
        assert parse(expr.text) == expr
        assert unparse(evaluate(expr, MY, TARGET))
