"""The statements that config and submit files share: assignments, includes, `use`, `error`."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager

from minicondor.errors import UserError

from .conditions import Conditions
from .macros import NAME, Macros, TooBigError, unexpandable
from .source import BLANKS, Place, Source, read_command, read_file

MAX_INCLUDE_DEPTH = 20
MAX_INCLUDES = 2_000
MAX_ERRORS = 20

_ASSIGNMENT = re.compile(rf"(\+(?!{NAME}+\s*@){NAME}+|{NAME}+)[ \t]*(@?=)[ \t]*(.*)", re.S)
_DIRECTIVE = re.compile(r"@?(include|use|error|warning)\b([^:=]*):(.*)", re.I | re.S)
_INVISIBLE = "\xa0\u200b\u202f\ufeff"
_PASTED = f"^[{_INVISIBLE}\u2018\u201c]|[{_INVISIBLE}]$"
"""What word processors and web pages leave at the ends of a value."""


class PlacedError(UserError):
    """An error that already names its file and line."""


class _PlacedTooBigError(PlacedError):
    """A TooBigError that has been given its file and line."""


class TooManyErrors(PlacedError):
    """So many mistakes, or so costly a one, that the rest of the file is not read."""


def listed_errors(errors: list[str]) -> str:
    """One message for all of a config's mistakes."""
    distinct = list(dict.fromkeys(errors))
    if len(distinct) == 1:
        return distinct[0]
    count = f"more than {MAX_ERRORS}" if len(distinct) > MAX_ERRORS else len(distinct)
    return "\n  ".join([f"the config has {count} errors:", *distinct[:MAX_ERRORS]])


def placed(error: UserError, place: object) -> PlacedError:
    """The error with a place in front, unless it has one."""
    if isinstance(error, PlacedError):
        return error
    kind = _PlacedTooBigError if isinstance(error, TooBigError) else PlacedError
    return kind(f"{place}: {error}")


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put a place in front of any error that has none."""
    try:
        yield
    except UserError as error:
        raise placed(error, place) from None


def excerpt(text: str) -> str:
    """Quote a user's text, cut short for a one-line message."""
    return repr(text if len(text) <= 80 else text[:77] + "...")


class Reader:
    """Reads the shared statements. A subclass for each language handles the others."""

    def __init__(self, macros: Macros, cwd: str, warnings: list[str]) -> None:
        self.macros = macros
        self.cwd = cwd
        self.warnings = warnings
        self.errors: list[str] | None = None
        """If this is a list, mistakes go into it and the reading goes on."""
        self.depth = 0
        self._includes = 0

    def read(self, name: str, text: str) -> None:
        source = Source(name, text, self.warnings)
        conditions = Conditions(self.macros)
        for place, line in source:
            try:
                if conditions.take(line, place):
                    continue
            except UserError as error:  # After a bad `if`, nobody can say which lines count.
                raise placed(error, place) from None
            try:
                self._read_statement(line, place, source, conditions)
            except UserError as error:
                self._note_error(placed(error, place))
        self.warnings += (
            f"{place}: the comment is skipped, but HTCondor would end the continued line "
            "here: end the comment with a backslash too"
            for place in source.inner_comments
        )
        if conditions.open_at:
            self.unclosed_if(conditions.open_at)

    def _read_statement(
        self, line: str, place: Place, source: Source, conditions: Conditions
    ) -> None:
        if match := _ASSIGNMENT.fullmatch(line):
            key, sign, value = match.groups()
            if sign == "@=":
                value = _read_block(source, value)
            if not conditions.skipping:
                self._warn_of_traps(value, place)
                self.assign(key, value, place)
        elif conditions.skipping:
            return
        elif match := _DIRECTIVE.fullmatch(line):
            self._direct(match[1].lower(), match[2].split(), match[3].strip(BLANKS), place)
        else:
            _refuse_invisible(line)
            self.other(line, place, source, conditions)

    @contextmanager
    def noting_errors(self) -> Iterator[None]:
        """Go on after a mistake, if this reader gathers them and has not met too many."""
        try:
            yield
        except UserError as error:
            self._note_error(error)

    def _note_error(self, error: UserError) -> None:
        if self.errors is None or isinstance(error, TooManyErrors):
            raise error from None
        self.errors.append(str(error))
        if len(self.errors) > MAX_ERRORS or isinstance(error, _PlacedTooBigError):
            raise TooManyErrors(listed_errors(self.errors)) from None

    def read_nested(self, name: str, text: str) -> None:
        self._includes += 1
        if self.depth >= MAX_INCLUDE_DEPTH or self._includes > MAX_INCLUDES:
            raise UserError(
                f"including {name} passes the limit of {MAX_INCLUDE_DEPTH} levels or "
                f"{MAX_INCLUDES:,} files: look for a file that includes itself"
            )
        self.depth += 1
        try:
            self.read(name, text)
        finally:
            self.depth -= 1

    def located(self, name: str) -> str:
        """Where a file that a line names is to be found."""
        return name

    def fetch(self, name: str) -> str:
        """A file's text or, if the name ends with `|`, a command's output."""
        if name.endswith("|"):
            command = name[:-1].strip()
            if not command.startswith('"') and set(command) & set("'\""):
                self.warnings.append(
                    f"no shell runs {command!r}, so its quotes are ordinary characters. To keep "
                    "words together, write \"program 'two words'\""
                )
            return read_command(command, self.cwd, self.macros.environ, self.warnings)
        return read_file(name, self.cwd)

    def assign(self, name: str, value: str, place: Place) -> None:
        raise NotImplementedError

    def use(self, category: str, choices: str, place: Place) -> None:
        raise NotImplementedError

    def other(self, line: str, place: Place, source: Source, conditions: Conditions) -> None:
        """A line that is none of the shared statements."""
        raise NotImplementedError

    def unclosed_if(self, place: Place) -> None:
        raise PlacedError(f"{place}: this `if` has no `endif`")

    def _direct(self, keyword: str, words: list[str], text: str, place: Place) -> None:
        if keyword == "include":
            self._include(words, self.macros.expand(text))
        elif keyword == "use":
            self.use(" ".join(words), text, place)
        elif keyword == "error":
            raise UserError(self.macros.expand(text))
        else:
            self.warnings.append(f"{place}: {self.macros.expand(text)}")

    def _include(self, words: list[str], target: str) -> None:
        match = re.fullmatch(
            r"(ifexists? ?)?(?:(command|output)(?: into (.+))?)?", " ".join(words), re.I
        )
        if not match or not target:
            raise UserError("write `include [ifexist] [command [into FILE]] : FILE or COMMAND`")
        optional, command, cache = match.groups()
        target = target.removesuffix("|") + "|" if command else self.located(target)
        if cache:
            target = self._cached(target, self.macros.expand(cache))
        if not optional or target.endswith("|") or os.path.exists(os.path.join(self.cwd, target)):
            self.read_nested(target, self.fetch(target))

    def _cached(self, command: str, cache: str) -> str:
        path = os.path.join(self.cwd, cache)
        if not os.path.exists(path):
            text = self.fetch(command)
            try:
                with open(path, "w", encoding="utf-8", errors="surrogateescape") as file:
                    file.write(text)
            except OSError as error:
                raise UserError(f"cannot write {cache}: {error.strerror}") from None
        return cache

    def _warn_of_traps(self, value: str, place: Place) -> None:
        if "#" in value and (comment := trailing_comment(value)):
            self.warnings.append(
                f"{place}: {excerpt(comment)} is part of the value: a comment needs its own line"
            )
        if not value.isascii() and (pasted := re.search(_PASTED, value)):
            self.warnings.append(
                f"{place}: {_name_of(pasted[0])} is an ordinary character here, not a quote or a "
                "blank: if the text was pasted, type it again"
            )
        if stuck := unexpandable(value):
            self.warnings.append(
                f"{place}: {excerpt(stuck)} is not expanded, because of the punctuation in its "
                "default: put the default in a macro of its own"
            )


def _refuse_invisible(line: str) -> None:
    name = re.split(r"[=:(]|\s(?:in|from|matching)\b", line, maxsplit=1, flags=re.I)[0]
    if not name.isascii() and (found := re.search(f"[{_INVISIBLE}]", name)):
        raise UserError(f"{excerpt(line)} holds {_name_of(found[0])}: type the line again")


def _name_of(character: str) -> str:
    import unicodedata

    return f"a {unicodedata.name(character).lower()} (U+{ord(character):04X})"


def trailing_comment(value: str) -> str | None:
    for match in re.finditer(r"""("[^"]*"|'[^']*')|(?<!\S)#.*""", value):
        if not match[1]:
            return match[0]
    return None


def _read_block(source: Source, tag: str) -> str:
    lines: list[str] = []
    for _, line in source:
        if line == "@" + tag:
            return "\n".join(lines)
        lines.append(line)
    raise UserError(f"the value that starts with `@={tag}` has no closing line `@{tag}`")
