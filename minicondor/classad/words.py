"""The old and the new syntax of a job's arguments and environment.

In the new one blanks separate words, single quotes group, and a quote inside quotes is doubled.
"""

import re
from collections.abc import Iterable

BLANKS = " \t\r\n"
_OLD_WORD = re.compile(r"[^ \t\r\n]+")


def split_old_words(text: str) -> list[str]:
    return _OLD_WORD.findall(text)


def split_new_words(text: str) -> list[str] | None:
    """None if a quote is never closed."""
    if "'" not in text:
        return split_old_words(text)
    if text.count("'") % 2:
        return None
    return [
        re.sub(r"'((?:[^']|'')*+)'", lambda quoted: quoted[1].replace("''", "'"), word)
        for word in re.findall(r"(?:[^ \t\r\n']+|'[^']*')++", text)
    ]


def join_words(words: Iterable[str]) -> str:
    """As in HTCondor, only blanks and quotes are put in quotes."""
    return " ".join(re.sub(r"[ \t\r\n']+", _quote, word) or "''" for word in words)


def _quote(match: re.Match[str]) -> str:
    return "'" + match[0].replace("'", "''") + "'"


def old_entries(text: str) -> list[str]:
    """The entries of an old-syntax environment. Punctuation at its start replaces the `;`."""
    delimiter = text[0] if text.startswith(tuple("!#$%&*+,-/:<>?@^`|~")) else ";"
    entries = (entry.lstrip(BLANKS) for entry in text.replace("\n", delimiter).split(delimiter))
    return [entry for entry in entries if entry]
