import re
from pathlib import Path

import pytest

from minicondor.errors import UserError
from minicondor.tools.launch import TOOLS
from minicondor.tools.options import Answered, Command, Flag

COMMAND = Command(
    "mc_demo",
    "[FLAGS] JOB",
    "Show how flags are read.",
    [
        Flag("con|straint", "EXPR", "choose"),
        Flag("autof|ormat af", "EXPR...", "print\nvalues", modifiers="jr"),
        Flag("f|ormat", "FORMAT EXPR", "print one"),
        Flag("fo|rwards", "", "oldest first"),
        Flag("limit", "N", "at most N"),
        Flag("debug", "", "explain", ignored=True),
    ],
)


def uses(line):
    return [(use.name, list(use.values), use.modifiers) for use in COMMAND.parse(line.split()).uses]


@pytest.mark.parametrize("typed", ["-con", "--con", "-constr", "--constraint"])
def test_a_flag_has_one_dash_or_two_and_may_be_abbreviated(typed):
    assert uses(f"{typed} -x") == [("constraint", ["-x"], "")]


def test_the_first_flag_in_the_table_has_a_shared_abbreviation():
    assert uses("-for %d a -forw") == [("format", ["%d", "a"], ""), ("forwards", [], "")]


def test_a_run_of_words_ends_at_the_next_flag():
    line = "1.0 -af:jr a b -limit 2 bob -"
    assert uses(line) == [("autoformat", ["a", "b"], "jr"), ("limit", ["2"], "")]
    assert COMMAND.parse(line.split()).positionals == ["1.0", "bob", "-"]


def test_the_flags_of_a_command_to_run_are_not_the_tools():
    command = Command("mc_demo", "", "", [Flag("pool", "HOST", "where")], flags_first=True)
    options = command.parse(["-pool", "127.0.0.1", "1.0", "ls", "-l", "-pool"])
    assert (options.values("pool"), options.positionals) == (
        ["127.0.0.1"],
        ["1.0", "ls", "-l", "-pool"],
    )


def test_the_last_value_wins():
    options = COMMAND.parse(["-limit", "2", "-forw", "-limit", "-3"])
    assert (options.integer("limit"), options.last("forwards", "limit")) == (-3, "limit")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-co x", "no flag -co. Did you mean -constraint?"),
        ("-limti 1", "no flag -limti. Did you mean -limit?"),
        ("--", "no flag --. See mc_demo -help."),
        ("-format %d", "-format must be followed by FORMAT EXPR"),
        ("-af -limit 1", "-autoformat must be followed by EXPR..."),
        ("-limit:2", "-limit takes nothing after a colon"),
        ("-limit 1_0", "-limit needs a whole number"),
    ],
)
def test_a_mistake_is_named(line, message):
    with pytest.raises(UserError) as caught:
        COMMAND.parse(line.split()).integer("limit")
    assert message in str(caught.value)


def test_an_ignored_flag_says_so(capsys):
    COMMAND.parse(["-debug"])
    assert capsys.readouterr() == ("", "WARNING: minicondor accepts -debug but ignores it\n")


def test_help_comes_from_the_table(capsys):
    with pytest.raises(Answered):
        COMMAND.parse(["--help", "-bogus"])
    assert capsys.readouterr().out == (
        "Usage: mc_demo [FLAGS] JOB\n\nShow how flags are read.\n\n"
        "  -constraint EXPR          choose\n"
        "  -autoformat, -af[:jr] EXPR...\n"
        "                            print\n"
        "                            values\n"
        "  -format FORMAT EXPR       print one\n"
        "  -forwards                 oldest first\n"
        "  -limit N                  at most N\n"
        "  -debug                    explain (accepted, but ignored)\n"
        "  -help                     show this help\n"
    )


@pytest.mark.parametrize("tool", TOOLS)
def test_help_needs_no_pool(canned, tool):
    assert canned.out(f"mc_{tool}", "--help").lower().startswith(f"usage: mc_{tool} ")
    assert canned.requests == []


def test_the_manual_names_every_tool():
    manual = (Path(__file__).parents[2] / "docs/tools.md").read_text()
    assert set(re.findall(r"`mc_(\w+)", manual)) == set(TOOLS)
