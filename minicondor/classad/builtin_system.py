"""Built-in functions about a job's arguments, its environment and its user."""

import pwd
import re

from .functions import bad_arguments, builtin
from .run import Evaluation
from .values import ERROR, INFINITY, UNDEFINED, ListValue, Value
from .world import MAPS


def _environment(entries: list[str], run: Evaluation) -> Value:
    """NAME=value entries in the new syntax, sorted by name. The last of a name wins."""
    run.spend(sum(map(len, entries)))
    if any(entry.find("=") < 1 for entry in entries):
        return ERROR
    by_name = {entry.partition("=")[0]: entry for entry in entries}
    return " ".join(_quoted(by_name[name]) for name in sorted(by_name))


def _quoted(word: str) -> str:
    return re.sub(r"[ \t\r\n']+", lambda found: "'" + found[0].replace("'", "''") + "'", word)


def _words(text: str) -> list[str]:
    return [
        re.sub("'((?:[^']|'')*+)'", lambda quoted: quoted[1].replace("''", "'"), word)
        for word in re.findall(r"(?:[^ \t\r\n']|'[^']*')+", text)
    ]


@builtin("argsToList", 1, 2)
def _split_arguments(run: Evaluation, text: Value, syntax: Value = 2) -> Value:
    if not isinstance(text, str) or syntax not in (1, 2) or (syntax == 2 and text.count("'") % 2):
        return ERROR
    run.spend(len(text))
    return ListValue(_words(text) if syntax == 2 else re.findall(r"[^ \t\r\n]+", text))


@builtin("listToArgs", 1, 2)
def _join_arguments(run: Evaluation, listed: Value, syntax: Value = 2) -> Value:
    if not isinstance(listed, ListValue) or syntax not in (1, 2):
        return ERROR
    words = [word for word in run.members(listed) if isinstance(word, str)]
    run.spend(sum(map(len, words)))
    if len(words) < len(listed) or (syntax == 1 and re.search(r"[ \t\r\n]", "".join(words))):
        return ERROR
    return " ".join(words if syntax == 1 else (_quoted(word) or "''" for word in words))


@builtin("envV1ToV2", 1)
def _convert_environment(run: Evaluation, text: Value) -> Value:
    if not isinstance(text, str):
        return bad_arguments(text)
    run.spend(len(text))
    # Punctuation at the start names the delimiter.
    delimiter = text[0] if text.startswith(tuple("!#$%&*+,-/:<>?@^`|~")) else ";"
    entries = text.replace("\n", delimiter).split(delimiter)
    return _environment([each.lstrip() for each in entries if each.strip()], run)


@builtin("mergeEnvironment", 0, INFINITY)
def _merge_environments(run: Evaluation, *texts: Value) -> Value:
    entries = []
    for text in texts:
        if text is UNDEFINED:
            continue
        if not isinstance(text, str) or text.count("'") % 2:
            return ERROR
        run.spend(len(text))
        entries += _words(text)
    return _environment(entries, run)


@builtin("userHome", 1, 2)
def _user_home(run: Evaluation, user: Value, default: Value = UNDEFINED) -> Value:
    fallback = default if isinstance(default, str) and default else None
    if not isinstance(user, str):
        return fallback or bad_arguments(user)
    run.spend(1000)
    try:
        return pwd.getpwnam(user).pw_dir
    except (KeyError, ValueError):
        return fallback or UNDEFINED


@builtin("userMap", 2, 4)
def _user_map(run: Evaluation, name: Value, user: Value, *choices: Value) -> Value:
    """`choices` are the item that is preferred, and the result for a user who is not in the map."""
    if name is ERROR or user is ERROR:
        return ERROR
    default = choices[1] if len(choices) == 2 else UNDEFINED
    if not (isinstance(name, str) and isinstance(user, str)):
        return default
    name, _, method = name.partition(".")
    if (found := MAPS.get()(name)) is None:
        return default
    run.volatile = True  # A reconfig can change the map.
    value = found.look_up(method or "*", user, run)
    if value is None or not choices:
        return value or default
    items = [item.strip() for item in value.split(",") if item.strip()]
    preferred = choices[0].lower() if isinstance(choices[0], str) else None
    return next((item for item in items if item.lower() == preferred), [*items, default][0])
