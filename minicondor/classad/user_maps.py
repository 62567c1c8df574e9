"""The maps that `userMap()` looks a key up in, and the text that they are written as."""

import re

from .pcre import compile_regex, search
from .run import Evaluation
from .values import from_bytes, to_bytes

_WORD = r'"(?:\\.|[^"\\])*"|\S+'
_LINE = re.compile(rf"({_WORD})\s+(?:/((?:\\.|[^/\\])*)/([iU]*)|({_WORD}))\s+({_WORD})")

_Pattern = tuple[re.Pattern[bytes], str]


class UserMap:
    """Lines of `METHOD KEY VALUE`, of which the first that fits a key counts."""

    def __init__(self, text: str) -> None:
        self.bad_lines: list[int] = []
        # By method, in the order written. Plain keys that follow each other share a table.
        self._entries: dict[str, list[dict[str, str] | _Pattern]] = {}
        for number, line in enumerate(map(str.strip, text.split("\n")), 1):
            if line and not line.startswith("#") and not self._add(line):
                self.bad_lines.append(number)

    def _add(self, line: str) -> bool:
        match = _LINE.match(line)
        if not match:
            return False
        method, pattern, options, key, value = match.groups()
        entries = self._entries.setdefault(_unquoted(method).lower(), [])
        if key is None:
            regex = compile_regex(pattern.replace("\\\\", "\\"), options)
            if regex is None:
                return False
            entries.append((regex, _unquoted(value)))
        elif entries and isinstance(entries[-1], dict):
            entries[-1].setdefault(_unquoted(key), _unquoted(value))
        else:
            entries.append({_unquoted(key): _unquoted(value)})
        return True

    def look_up(self, method: str, key: str, run: Evaluation) -> str | None:
        for entry in self._entries.get(method.lower(), ()):
            if isinstance(entry, dict):
                if key in entry:
                    return _filled(entry[key], [key])
            elif found := search(entry[0], to_bytes(key), run):
                groups = found[0], *found.groups(b"")
                return _filled(entry[1], [from_bytes(group) for group in groups])
        return None


def _unquoted(word: str) -> str:
    is_quoted = len(word) > 1 and word[0] == word[-1] == '"'
    return re.sub(r'\\(["\\])', r"\1", word[1:-1]) if is_quoted else word


def _filled(value: str, groups: list[str]) -> str:
    r"""The value, with the pattern's groups in place of \1 and the like."""
    return re.sub(rf"\\([0-{min(len(groups) - 1, 9)}])", lambda m: groups[int(m[1])], value)
