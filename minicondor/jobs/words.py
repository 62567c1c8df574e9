"""The little languages inside a job ad's strings: arguments, environment, file lists and remaps.

Arguments and the environment each have an old syntax and a new. In the new one blanks separate
words, single quotes group, and a quote inside quotes is doubled.
"""

import re
from collections.abc import Iterable, Mapping

from minicondor.classad import Ad
from minicondor.errors import UserError

_BLANKS = " \t\r\n"


def job_arguments(ad: Ad) -> list[str]:
    # A proc with old-style arguments may inherit an empty `Arguments` from its cluster.
    if text := ad.string("Arguments"):
        return split_words(text)
    return split_old_words(ad.string("Args"))


def job_environment(ad: Ad) -> dict[str, str]:
    if text := ad.string("Environment"):
        return split_environment(text)
    return split_old_environment(ad.string("Env"))


def file_list(text: str) -> list[str]:
    """Split a list of files at commas and newlines. A name may hold blanks."""
    return [name for piece in re.split("[,\n]", text) if (name := piece.strip(_BLANKS))]


def output_remaps(text: str) -> dict[str, str]:
    """Reads `old = new; old = new`, where a backslash protects `=` or `;`."""
    remaps = {}
    for entry in re.split(r"(?<!\\);", text):
        names = re.split(r"(?<!\\)=", entry, maxsplit=1)
        if len(names) == 2:
            old, new = (re.sub(r"\\([=;])", r"\1", name.strip(_BLANKS)) for name in names)
            remaps[old] = new
    return remaps


def split_old_words(text: str) -> list[str]:
    return re.findall(r"[^ \t\r\n]+", text)


def unquote(text: str) -> str:
    """Remove the double quotes around a submit file's new-syntax value, and undouble the rest."""
    inner = text[1:-1]
    if len(text) < 2 or not text.endswith('"') or '"' in inner.replace('""', ""):
        raise UserError(
            "a value that starts with a double quote must end with the next one: "
            "write \"\" for a literal one, and keep words together with 'single quotes'"
        )
    return inner.replace('""', '"')


def split_words(text: str) -> list[str]:
    if "'" not in text:
        return split_old_words(text)
    if text.count("'") % 2:
        raise UserError("a single quote is never closed; write '' inside quotes for a literal one")
    return [
        re.sub(r"'((?:[^']|'')*+)'", lambda quoted: quoted[1].replace("''", "'"), word)
        for word in re.findall(r"(?:[^ \t\r\n']+|'[^']*')++", text)
    ]


def split_command(text: str) -> list[str]:
    """The words of a knob's command line: in the new syntax if it starts with a double quote."""
    return split_words(unquote(text)) if text.startswith('"') else split_old_words(text)


def join_words(words: Iterable[str]) -> str:
    """Join words in the new syntax. As in HTCondor, only blanks and quotes are put in quotes."""
    return " ".join(re.sub(r"[ \t\r\n']+", _quote, word) or "''" for word in words)


def typed_environment(text: str) -> dict[str, str]:
    """Read variables as a submit file or a knob has them: in the new syntax, if in quotes."""
    return split_environment(unquote(text)) if text[:1] == '"' else split_old_environment(text)


def split_environment(text: str) -> dict[str, str]:
    return _variables(split_words(text))


def split_old_environment(text: str) -> dict[str, str]:
    """Read an old-syntax environment. Punctuation at its start replaces `;` as the delimiter."""
    delimiter = text[0] if text.startswith(tuple("!#$%&*+,-/:<>?@^`|~")) else ";"
    entries = (entry.lstrip(_BLANKS) for entry in text.replace("\n", delimiter).split(delimiter))
    return _variables(filter(None, entries))


def join_environment(variables: Mapping[str, str]) -> str:
    return join_words(f"{name}={value}" for name, value in sorted(variables.items()))


def _quote(match: re.Match[str]) -> str:
    return "'" + match[0].replace("'", "''") + "'"


def _variables(entries: Iterable[str]) -> dict[str, str]:
    variables = {}
    for entry in entries:
        name, equals, value = entry.partition("=")
        if not (name and equals):
            raise UserError(f"{entry!r} is not of the form NAME=value")
        variables[name] = value
    return variables
