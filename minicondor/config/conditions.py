"""`if`, `elif`, `else` and `endif`, and the few conditions that they take."""

import operator
import re

from minicondor.errors import UserError
from minicondor.version import EMULATED

from . import templates
from .macros import Macros
from .source import Place

_WORDS = {"true": True, "t": True, "yes": True, "false": False, "f": False, "no": False}
_NUMBER = r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?"
_KEYWORD = re.compile(r"(if|elif|else\s+if|else|endif)(?:\s+(.*))?", re.I | re.S)
_COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}


class _Block:
    def __init__(self, place: Place, settled: bool) -> None:
        self.place = place
        self.settled = settled
        """Whether no later branch may be taken: one has been, or the whole block is skipped."""
        self.taking = False
        self.in_else = False
        self.interrupted_at: Place | None = None


class Conditions:
    """The `if` blocks that are open in one file."""

    def __init__(self, macros: Macros) -> None:
        self._macros = macros
        self._blocks: list[_Block] = []

    @property
    def skipping(self) -> bool:
        return bool(self._blocks) and not self._blocks[-1].taking

    @property
    def open_at(self) -> Place | None:
        return self._blocks[-1].place if self._blocks else None

    def interrupt(self, place: Place) -> None:
        """Note a `queue` statement. HTCondor forgets the open `if` blocks there."""
        for block in self._blocks:
            block.interrupted_at = place

    def take(self, line: str, place: Place) -> bool:
        """Act on a line if it is one of the four statements, and say whether it was."""
        match = _KEYWORD.fullmatch(line)
        if not match:
            return False
        keyword = match[1].lower()
        if keyword == "if":
            self._blocks.append(_Block(place, settled=self.skipping))
        elif not self._blocks:
            raise UserError(f"`{keyword}` has no `if` before it")
        block = self._blocks[-1]
        if block.interrupted_at:
            raise UserError(
                f"the `queue` on line {block.interrupted_at.line} cannot be inside an `if`: set a "
                "macro there, and write `queue $(N)` after the `endif`"
            )
        if keyword == "endif":
            self._blocks.pop()
        elif block.in_else:
            raise UserError(f"`{keyword}` comes after the `else` of line {block.place.line}'s `if`")
        else:
            block.in_else = keyword == "else"
            block.taking = not block.settled and (block.in_else or self._holds(match[2] or ""))
            block.settled |= block.taking
        return True

    def _holds(self, written: str) -> bool:
        text = self._macros.expand(written).strip().lower()
        value = self._test(text.removeprefix("!").lstrip()) if written else None
        if value is None:
            raise UserError(
                f"`if {written}` is not a condition that HTCondor takes: use true or false, a "
                "number, `defined NAME` or `version >= 8.2`. To compare values, put the comparison "
                "in a macro and write `if $INT(NAME)`"
            )
        return not value if text.startswith("!") else value

    def _test(self, text: str) -> bool | None:
        if not text:
            return False
        if match := re.fullmatch(r"defined\s+use\s+(\w+)\s*(?::\s*(\w*))?", text):
            return templates.exists(match[1], match[2])
        if match := re.fullmatch(r"defined(?:\s+(\S+))?", text):
            name = match[1] or ""
            return bool(self._macros.raw(name)) or _literal(name) is not None
        if match := re.fullmatch(r"version\s*([<>=]=?|!=)\s*(\d{1,4}(?:\.\d{1,4}){1,2})", text):
            theirs = [int(part) for part in match[2].split(".")]
            ours = [int(part) for part in EMULATED.split(".")]
            return bool(_COMPARISONS[match[1]](ours[: len(theirs)], theirs))
        return _literal(text)


def _literal(text: str) -> bool | None:
    return float(text) != 0 if re.fullmatch(_NUMBER, text) else _WORDS.get(text)
