"""Reads the lists in a job ad's strings: arguments, environment, file names and remaps."""

import re
from collections.abc import Iterable, Mapping

from minicondor.classad import Ad
from minicondor.classad.words import (
    BLANKS,
    join_words,
    old_entries,
    split_new_words,
    split_old_words,
)
from minicondor.errors import UserError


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
    return [name for piece in re.split("[,\n]", text) if (name := piece.strip(BLANKS))]


def output_remaps(text: str) -> dict[str, str]:
    """Read `old = new; old = new`, where a backslash protects `=` or `;`."""
    remaps = {}
    for entry in re.split(r"(?<!\\);", text):
        names = re.split(r"(?<!\\)=", entry, maxsplit=1)
        if len(names) == 2:
            old, new = (re.sub(r"\\([=;])", r"\1", name.strip(BLANKS)) for name in names)
            remaps[old] = new
    return remaps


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
    """Split text in the new syntax."""
    if (words := split_new_words(text)) is None:
        raise UserError("a single quote is never closed; write '' inside quotes for a literal one")
    return words


def split_command(text: str) -> list[str]:
    """The words of a knob's command line: in the new syntax if it starts with a double quote."""
    return split_words(unquote(text)) if text.startswith('"') else split_old_words(text)


def typed_environment(text: str) -> dict[str, str]:
    """Read variables as a submit file or a knob has them: in the new syntax, if in quotes."""
    return split_environment(unquote(text)) if text[:1] == '"' else split_old_environment(text)


def split_environment(text: str) -> dict[str, str]:
    return _variables(split_words(text))


def split_old_environment(text: str) -> dict[str, str]:
    return _variables(old_entries(text))


def join_environment(variables: Mapping[str, str]) -> str:
    return join_words(f"{name}={value}" for name, value in sorted(variables.items()))


def _variables(entries: Iterable[str]) -> dict[str, str]:
    variables = {}
    for entry in entries:
        name, equals, value = entry.partition("=")
        if not (name and equals):
            raise UserError(f"{entry!r} is not of the form NAME=value")
        variables[name] = value
    return variables
