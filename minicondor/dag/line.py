"""One line of a DAG file, taken word by word."""

import re
from typing import NoReturn

from minicondor.config.reader import excerpt
from minicondor.config.source import Place
from minicondor.errors import UserError

FORMS = {
    "JOB": "JOB name submit-file [DIR folder] [NOOP] [DONE]",
    "SUBDAG": "SUBDAG EXTERNAL name dag-file [DIR folder] [NOOP] [DONE]",
    "FINAL": "FINAL name submit-file [DIR folder] [NOOP]",
    "SERVICE": "SERVICE name submit-file [DIR folder] [NOOP]",
    "PROVISIONER": "PROVISIONER name submit-file",
    "SUBMIT-DESCRIPTION": "SUBMIT-DESCRIPTION name { , then its lines, and then }",
    "SPLICE": "SPLICE name dag-file [DIR folder]",
    "INCLUDE": "INCLUDE file",
    "PARENT": "PARENT name... CHILD name...",
    "CONNECT": "CONNECT splice splice",
    "PIN_IN": "PIN_IN name number",
    "PIN_OUT": "PIN_OUT name number",
    "SCRIPT": "SCRIPT [DEFER status seconds] [DEBUG file STDOUT|STDERR|ALL] PRE|POST|HOLD name "
    "program [argument...]",
    "VARS": 'VARS name [PREPEND|APPEND] macro="value"...',
    "RETRY": "RETRY name count [UNLESS-EXIT code]",
    "ABORT-DAG-ON": "ABORT-DAG-ON name code [RETURN code]",
    "PRE_SKIP": "PRE_SKIP name code",
    "PRIORITY": "PRIORITY name number",
    "CATEGORY": "CATEGORY name category",
    "SAVE_POINT_FILE": "SAVE_POINT_FILE name [file]",
    "DONE": "DONE name",
    "MAXJOBS": "MAXJOBS category number",
    "CONFIG": "CONFIG file",
    "SET_JOB_ATTR": "SET_JOB_ATTR attribute = value",
    "ENV": "ENV GET variable... or ENV SET name=value;...",
    "DOT": "DOT file [UPDATE|DONT-UPDATE] [OVERWRITE|DONT-OVERWRITE] [INCLUDE file]",
    "NODE_STATUS_FILE": "NODE_STATUS_FILE file [seconds] [ALWAYS-UPDATE]",
    "JOBSTATE_LOG": "JOBSTATE_LOG file",
    "REJECT": "REJECT",
}
"""Every command, and how it is written."""

_WORD = re.compile(r"[ \t]*([^ \t]+)")
_QUOTED = re.compile(r'[ \t]*"([^"]*)"')
_NUMBER = re.compile(r"([-+]?[0-9]{1,9})(?:\.0*)?")  # Programs that write DAGs often print 3.0.


class Line:
    __slots__ = ("_at", "_text", "keyword", "place")

    def __init__(self, place: Place, text: str) -> None:
        self.place = place
        self._text = text
        self._at = 0
        self.keyword = self.optional().upper()

    def optional(self) -> str:
        """The next word, or "" at the end."""
        match = _WORD.match(self._text, self._at)
        if not match:
            return ""
        self._at = match.end()
        return match[1]

    def word(self, what: str) -> str:
        return self.optional() or self.fail(f"{what} is missing")

    def path(self, what: str) -> str:
        """A word, or a text in double quotes."""
        if match := _QUOTED.match(self._text, self._at):
            self._at = match.end()
            return match[1]
        return self.word(what)

    def takes(self, keyword: str) -> bool:
        """Pass over the next word if it is this one, in any case."""
        match = _WORD.match(self._text, self._at)
        if match and match[1].upper() == keyword:
            self._at = match.end()
            return True
        return False

    def choice(self, *keywords: str) -> str:
        word = self.word(" or ".join(keywords))
        if word.upper() not in keywords:
            self.fail(f"{excerpt(word)} stands where {' or '.join(keywords)} should")
        return word.upper()

    def number(self, what: str, least: int | None = None, most: int | None = None) -> int:
        word = self.word(what)
        match = _NUMBER.fullmatch(word)
        if not match:
            self.fail(f"{what} must be a whole number of up to nine digits, not {excerpt(word)}")
        value = int(match[1])
        if (least is not None and value < least) or (most is not None and value > most):
            allowed = f"at least {least}" if most is None else f"from {least} to {most}"
            self.fail(f"{what} must be {allowed}, not {word}")
        return value

    @property
    def is_over(self) -> bool:
        return not _WORD.match(self._text, self._at)

    def rest(self, what: str) -> str:
        text, self._at = self._text[self._at :].strip(" \t"), len(self._text)
        return text or self.fail(f"{what} is missing")

    def words(self, what: str) -> list[str]:
        return re.split(r"[ \t]+", self.rest(what))

    def end(self) -> None:
        if word := self.optional():
            hint = "a comment needs a line of its own, and " if word[0] == "#" else ""
            self.fail(f"{hint}{excerpt(word)} does not belong here")

    def skip_rest(self) -> None:
        """HTCondor reads no further than it needs to in some commands."""
        self._at = len(self._text)

    def fail(self, problem: str) -> NoReturn:
        raise UserError(f"{problem}. Write: {FORMS[self.keyword]}")
