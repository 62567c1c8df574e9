"""-print-format: a file that gives a table's columns, and which ads it lists."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from minicondor.classad import Ad
from minicondor.config.reader import at
from minicondor.config.source import Place, read_file, split_rows
from minicondor.errors import UserError
from minicondor.streams import warn

from . import print_as
from .choice import expression
from .printed_expr import PrintedExpr
from .printf import MAX_WIDTH, Format, unescaped

_FLAG = "print-format"
_WORD = re.compile(r"""'[^']*'|"[^"]*"|\S+""")
_WITH_A_VALUE = ("AS", "PRINTF", "PRINTAS", "WIDTH", "OR")
_ALONE = ("NOPREFIX", "NOSUFFIX", "LEFT", "RIGHT", "FIT", "TRUNCATE", "ALWAYS")
_SEPARATORS = {
    "SEPARATOR": " = ",
    "RECORDPREFIX": "",
    "RECORDSUFFIX": "\n",
    "FIELDPREFIX": "",
    "FIELDSUFFIX": " ",
}
_SWITCHES = ("BARE", "NOTITLE", "NOHEADER", "NOSUMMARY", "LABEL")


def _settings(text: str, with_a_value: Sequence[str], alone: Sequence[str]) -> dict[str, str]:
    """Read keywords, each with the word that follows it if it takes one."""
    found = {}
    words: Iterator[str] = iter(_WORD.findall(text))
    for word in words:
        if word.startswith("#"):
            break
        if word in alone:
            found[word] = ""
        elif word not in with_a_value:
            raise UserError(f"{word} is not one of {', '.join([*with_a_value, *alone])}")
        elif (value := next(words, None)) is None:
            raise UserError(f"nothing follows {word}")
        else:
            found[word] = value[1:-1] if value[1:] and value[0] == value[-1] in "'\"" else value
    return found


class _Column:
    def __init__(self, line: str) -> None:
        keywords = (word for word in _WORD.finditer(line) if word[0] in (*_WITH_A_VALUE, *_ALONE))
        end = next((word.start() for word in keywords), len(line))
        text = line[:end].strip()
        self.term = PrintedExpr(_FLAG, text)
        self.settings = settings = _settings(line[end:], _WITH_A_VALUE, _ALONE)
        self.heading = unescaped(settings.get("AS", text))
        self._format = Format(settings["PRINTF"]) if "PRINTF" in settings else None
        self._function = print_as.named(settings["PRINTAS"]) if "PRINTAS" in settings else None
        width = settings.get("WIDTH", "AUTO")
        if width != "AUTO" and not re.fullmatch(r"-?[0-9]{1,4}", width):
            raise UserError(f"WIDTH takes AUTO or a number up to {MAX_WIDTH}, not {width}")
        self._width = 0 if width == "AUTO" else int(width)

    def cells(self, ads: Sequence[Ad], now: float, *, headed: bool) -> list[str]:
        """The heading, and then the cell of each ad."""
        texts = [self._text(ad, now) for ad in ads]
        width = abs(self._width)
        if headed and not width:
            width = max(len(text or "") for text in [self.heading, *texts])
        cells = [self._missing(width) if text is None else text for text in texts]
        if self._width and not self._format:
            cells = [cell[:width] for cell in cells]
        align = str.rjust if self._width > 0 else str.ljust
        return [self.heading.ljust(width), *(align(cell, width) for cell in cells)]

    def _text(self, ad: Ad, now: float) -> str | None:
        if self._function:
            return self._function(self.term.value(ad), ad, now)
        return self._format.convert(self.term, ad) if self._format else self.term.plain(ad)

    def _missing(self, width: int) -> str:
        """What `OR` puts in place of a value. A doubled character fills the column."""
        mark = self.settings.get("OR", "")
        return f"[{mark[0] * (width - 2)}]" if mark[1:] and width > 2 else mark[:1]


class SortKey(NamedTuple):
    term: PrintedExpr
    descending: bool


class PrintFormat:
    def __init__(self, name: str, cwd: str) -> None:
        self.constraints: list[str] = []
        self.sort_keys: list[SortKey] = []
        """The keys of GROUP BY, by which only condor_status sorts."""
        self.settings = dict(_SEPARATORS)
        """The keywords of the SELECT line."""
        self.has_summary = False
        self._columns: list[_Column] = []
        self._section = ""
        warnings: list[str] = []
        for number, line in enumerate(split_rows(name, read_file(name, cwd), warnings), 1):
            if line and not line.startswith("#"):
                with at(Place(name, number)):
                    self._read(line)
        if not self._section:
            raise UserError(f"{name} is empty: a print format starts with a line that says SELECT")
        for warning in warnings:
            warn(warning)

    def _read(self, line: str) -> None:
        match = re.fullmatch(r"(SELECT|WHERE|AND|GROUP(?:\s+BY)?|SUMMARY)(?:\s+(.*))?", line)
        if not self._section and not (match and match[1] == "SELECT"):
            raise UserError("a print format starts with SELECT, and its keywords are in capitals")
        if match:
            self._section, line = match[1].split()[0], match[2] or ""
        if match and self._section == "SELECT":
            self.settings |= _settings(line, tuple(_SEPARATORS), _SWITCHES)
        elif self._section == "SELECT":
            self._columns.append(_Column(line))
        elif self._section == "SUMMARY":
            self.has_summary = "NONE" not in _settings(line, (), ("STANDARD", "NONE"))
        elif line and self._section == "GROUP":
            text = re.sub(r"\s+(A|DE)SCENDING$", "", line)
            self.sort_keys.append(SortKey(PrintedExpr(_FLAG, text), line.endswith("DESCENDING")))
        elif line:
            self.constraints.append(expression(_FLAG, line).text)

    @property
    def attributes(self) -> tuple[str, ...]:
        terms = [each.term for each in self._columns] + [key.term for key in self.sort_keys]
        names = [name for term in terms for name in term.references]
        uses_functions = any("PRINTAS" in column.settings for column in self._columns)
        return ("MyType", *names, *(print_as.ATTRIBUTES if uses_functions else ()))

    @property
    def has_title(self) -> bool:
        return self._lacks("BARE", "NOTITLE")

    def lines(self, ads: Sequence[Ad], now: float) -> list[str]:
        labelled = "LABEL" in self.settings
        columns = [column.cells(ads, now, headed=not labelled) for column in self._columns]
        rows = list(zip(*columns, strict=True))
        if not self._lacks("BARE", "NOHEADER", "LABEL"):
            rows = rows[1:]
        text = "".join(map(self._record, rows))
        return text.removesuffix("\n").split("\n") if text else []

    def _lacks(self, *keywords: str) -> bool:
        return self.settings.keys().isdisjoint(keywords)

    def _record(self, cells: Sequence[str]) -> str:
        between = {name: unescaped(self.settings[name]) for name in _SEPARATORS}
        text = between["RECORDPREFIX"]
        for number, (column, cell) in enumerate(zip(self._columns, cells, strict=True), 1):
            if number > 1 and "NOPREFIX" not in column.settings:
                text += between["FIELDPREFIX"]
            if "LABEL" in self.settings:
                text += column.heading + between["SEPARATOR"]
            text += cell
            if number < len(cells) and "NOSUFFIX" not in column.settings:
                text += between["FIELDSUFFIX"]
        return text + between["RECORDSUFFIX"]
