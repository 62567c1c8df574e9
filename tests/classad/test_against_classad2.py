"""Seeded random expressions have the same value here as in HTCondor's own evaluator.

`classad2` is from HTCondor 25, where `?:` binds more tightly than in 23.9: `1 ?: 7 * 64` is 64
there and 1 here. So its operands are bracketed.
"""

import random

import classad2
import htcondor2  # noqa: F401  (it registers the functions on string lists)
import pytest

from minicondor.classad import ERROR, UNDEFINED, ListValue, evaluate, parse, parse_ads

SCOPE = '[a = 3; r = 2.5; s = "Ab,c"; list = {1, a, 2.5}; inner = [a = 7; b = a + 1]; u = missing]'
ATOMS = """
    0 1 2 7 (-1) (-3) 64 9223372036854775807 2.5 0.0 (-0.5) 1e10 true false undefined error
    "" "a" "A" "a,b" "1,2.5" "10" "1.5" "true" "b+" a r s list inner.b u missing {} {"a","B"}
""".split()  # noqa: SIM905
OPERATORS = "+ - * / % < <= > >= == != =?= =!= & | ^ << >> >>> && ||".split()  # noqa: SIM905
FUNCTIONS = {
    1: """isUndefined isError isString isInteger isReal isBoolean isList int real bool string floor
        ceiling round size sum avg min max toUpper toLower strcat stringListSize stringListSum
        stringListAvg stringListMin stringListMax split splitUserName splitSlotName interval""",
    2: """pow quantize member identicalMember strcat strcmp stricmp substr join regexp versioncmp
        stringListMember stringListIMember stringListsIntersect split""",
    3: "ifThenElse substr regexps strcat join",
}


def expression(rng, depth):
    if depth == 0:
        return rng.choice(ATOMS)
    x, y, z = operands = [expression(rng, rng.randrange(depth)) for _ in range(3)]
    count = rng.choice([1, 1, 2, 2, 3])
    call = f"{rng.choice(FUNCTIONS[count].split())}({', '.join(operands[:count])})"
    binary = f"{x} {rng.choice(OPERATORS)} {y}"
    others = (
        f"({x} ? {y} : {z})",
        f"(({x}) ?: ({y}))",
        f"{{{x}, {y}}}[{z}]",
        f"({rng.choice('-+!~')}{x})",
    )
    return rng.choice([call] * 4 + [binary, f"({binary})"] * 2 + list(others))


def comparable(value):
    """The same form for the values of either evaluator."""
    if value is UNDEFINED or value is classad2.Value.Undefined:
        return "undefined"
    if value is ERROR or value is classad2.Value.Error:
        return "error"
    if isinstance(value, classad2.ExprTree):
        return comparable(value.eval(classad2.ClassAd(SCOPE)))
    if isinstance(value, list | ListValue):
        return [comparable(member) for member in value]
    return type(value).__name__, repr(value)


@pytest.mark.parametrize("seed", range(3))
def test_values_agree(seed):
    rng = random.Random(seed)
    ours, theirs = parse_ads(SCOPE)[0], classad2.ClassAd(SCOPE)
    for _ in range(1000):
        text = expression(rng, rng.randint(1, 3))
        expected = comparable(classad2.ExprTree(text).eval(theirs))
        assert comparable(evaluate(parse(text), ours)) == expected, text
