"""Reads HTCondor-style flags, and writes a tool's help, from one table.

A flag has one dash or two and may be abbreviated. Where an abbreviation fits several flags, the
first in the table has it, as in HTCondor.
"""

from collections.abc import Sequence

from minicondor.errors import UserError
from minicondor.streams import warn


class Flag:
    """One row of the table, such as `Flag("c|onstraint", "EXPR", "only jobs that satisfy EXPR")`.

    `spelling` is a name, then any aliases; `|` marks the shortest abbreviation of each, and
    without one it must be typed in full. `values` has a word for each value that follows the flag;
    one that ends in `...` takes every word up to the next flag. A flag with `modifiers` may be
    followed by a colon and more text, as in `-af:jr`. An `ignored` flag is accepted with a warning.
    """

    __slots__ = ("doc", "ignored", "modifiers", "name", "spellings", "values")

    def __init__(
        self, spelling: str, values: str, doc: str, *, modifiers: str = "", ignored: bool = False
    ) -> None:
        self.spellings = [
            (word.partition("|")[0], word.replace("|", "")) for word in spelling.split()
        ]
        self.name = self.spellings[0][1]
        self.values = values
        self.doc = doc
        self.modifiers = modifiers
        self.ignored = ignored

    def answers_to(self, typed: str) -> bool:
        return any(
            typed.startswith(shortest) and full.startswith(typed)
            for shortest, full in self.spellings
        )


class Use:
    """One appearance of a flag on a command line."""

    __slots__ = ("modifiers", "name", "values")

    def __init__(self, name: str, values: Sequence[str], modifiers: str) -> None:
        self.name = name
        self.values = values
        self.modifiers = modifiers


class Options:
    """A parsed command line. Flags are known by their full name, with no dash."""

    def __init__(self) -> None:
        self.uses: list[Use] = []
        self.positionals: list[str] = []

    def __contains__(self, name: str) -> bool:
        return any(use.name == name for use in self.uses)

    def values(self, name: str) -> list[str]:
        """The values of every use of a flag, in order."""
        return [value for use in self.uses if use.name == name for value in use.values]

    def value(self, name: str) -> str | None:
        """The last value given to a flag."""
        values = self.values(name)
        return values[-1] if values else None

    def integer(self, name: str) -> int | None:
        text = self.value(name)
        if text is None:
            return None
        digits = text.removeprefix("-")
        if not (digits.isascii() and digits.isdigit() and len(digits) <= 18):
            raise UserError(f"-{name} needs a whole number of at most 18 digits, not {text!r}")
        return int(text)

    def one_of(self, name: str, *choices: str) -> str:
        """A flag's value, which must be among `choices`. The first is the default."""
        if (chosen := self.value(name) or choices[0]) not in choices:
            raise UserError(f"-{name} takes {' or '.join(choices)}, not {chosen}")
        return chosen

    def last(self, *names: str) -> str | None:
        """Which of these flags was given last, if any was."""
        return next((use.name for use in reversed(self.uses) if use.name in names), None)


class Answered(Exception):
    """The help or the version was asked for and printed, so the tool has nothing left to do."""


DEBUG = Flag("d|ebug", "", "print diagnostics", ignored=True)
_HELP = Flag("h|elp", "", "show this help")


class Command:
    """A tool's name, such as `mc_q`; what follows it in a usage line; what it does; its flags.

    `version` is how the tool spells `-version`, if it has it. With `signed`, a word such as `-5`
    is a number and not a flag. With `flags_first`, the flags end at the first word that is not one,
    since the rest is a command to run.
    """

    def __init__(
        self,
        name: str,
        usage: str,
        summary: str,
        flags: Sequence[Flag],
        *,
        version: str = "",
        signed: bool = False,
        flags_first: bool = False,
    ) -> None:
        self.name = name
        self.usage = usage
        self.summary = summary
        self.flags = [*flags, _HELP]
        if version:
            self.flags.append(Flag(version, "", "show the version of HTCondor that is emulated"))
        self._signed = signed
        self._flags_first = flags_first

    def parse(self, arguments: Sequence[str]) -> Options:
        """Parse a command line. Raises Answered after printing the help or the version."""
        options = Options()
        position = 0
        while position < len(arguments):
            word = arguments[position]
            position += 1
            is_past_flags = self._flags_first and options.positionals
            if is_past_flags or not _is_flag(word) or (self._signed and word[1] in "0123456789.("):
                options.positionals.append(word)
                continue
            typed, colon, modifiers = word[1:].removeprefix("-").partition(":")
            flag = self._find(typed, word)
            if flag is _HELP:
                print(self.help())
                raise Answered
            if flag.name == "version":
                _print_version()
                raise Answered
            if colon and not flag.modifiers:
                raise UserError(f"-{flag.name} takes nothing after a colon, but got {word}")
            values = _take_values(flag, arguments, position)
            position += len(values)
            if flag.ignored:
                warn(f"minicondor accepts -{flag.name} but ignores it")
            options.uses.append(Use(flag.name, values, modifiers))
        return options

    def help(self) -> str:
        lines = [f"Usage: {self.name} {self.usage}", "", self.summary, ""]
        for flag in self.flags:
            form = ", ".join(f"-{full}" for _, full in flag.spellings)
            if flag.modifiers:
                form += f"[:{flag.modifiers}]"
            form = f"  {form} {flag.values}"
            doc = flag.doc + (" (accepted, but ignored)" if flag.ignored else "")
            if len(form) > 27:
                lines.append(form.rstrip())
                form = ""
            for line in doc.splitlines():
                lines.append(f"{form:<28}{line}")
                form = ""
        return "\n".join(lines)

    def _find(self, typed: str, word: str) -> Flag:
        for flag in self.flags:
            if flag.answers_to(typed):
                return flag
        from difflib import get_close_matches

        names = [full for flag in self.flags for _, full in flag.spellings]
        near = [name for name in names if typed and name.startswith(typed.lower())]
        near = near or get_close_matches(typed.lower(), names, n=1)
        hint = f" Did you mean {' or '.join(f'-{name}' for name in near)}?" if near else ""
        raise UserError(f"{self.name} has no flag {word}.{hint} See {self.name} -help.")


def _print_version() -> None:
    from minicondor.config import Host
    from minicondor.version import CONDOR_VERSION, condor_platform

    host = Host.detect()
    print(CONDOR_VERSION, condor_platform(host.arch, host.opsys), sep="\n")


def _is_flag(word: str) -> bool:
    return word.startswith("-") and word != "-"


def _take_values(flag: Flag, arguments: Sequence[str], start: int) -> Sequence[str]:
    needed = len(flag.values.split())
    end = start + needed
    if flag.values.endswith("..."):
        end -= 1
        while end < len(arguments) and not _is_flag(arguments[end]):
            end += 1
    values = arguments[start:end]
    if len(values) < needed:
        raise UserError(f"-{flag.name} must be followed by {flag.values}")
    return values
