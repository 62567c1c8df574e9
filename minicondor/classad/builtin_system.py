"""Built-in functions about a job's arguments, its environment and its user."""

import pwd

from . import words
from .functions import builtin
from .run import Evaluation
from .values import ERROR, INFINITY, UNDEFINED, ListValue, Value, bad_arguments
from .world import MAPS


def _environment(entries: list[str], run: Evaluation) -> Value:
    """NAME=value entries in the new syntax, sorted by name. The last of a name wins."""
    run.spend(sum(map(len, entries)))
    if any(entry.find("=") < 1 for entry in entries):
        return ERROR
    by_name = {entry.partition("=")[0]: entry for entry in entries}
    return words.join_words(by_name[name] for name in sorted(by_name))


@builtin("argsToList", 1, 2)
def _split_arguments(run: Evaluation, text: Value, syntax: Value = 2) -> Value:
    if not isinstance(text, str) or syntax not in (1, 2):
        return ERROR
    run.spend(len(text))
    arguments = words.split_new_words(text) if syntax == 2 else words.split_old_words(text)
    return ERROR if arguments is None else ListValue(arguments)


@builtin("listToArgs", 1, 2)
def _join_arguments(run: Evaluation, listed: Value, syntax: Value = 2) -> Value:
    if not isinstance(listed, ListValue) or syntax not in (1, 2):
        return ERROR
    arguments = [each for each in run.members(listed) if isinstance(each, str)]
    run.spend(sum(map(len, arguments)))
    if len(arguments) < len(listed):
        return ERROR
    if syntax == 2:
        return words.join_words(arguments)
    has_blanks = any(blank in each for each in arguments for blank in words.BLANKS)
    return ERROR if has_blanks else " ".join(arguments)


@builtin("envV1ToV2", 1)
def _convert_environment(run: Evaluation, text: Value) -> Value:
    if not isinstance(text, str):
        return bad_arguments(text)
    run.spend(len(text))
    return _environment(words.old_entries(text), run)


@builtin("mergeEnvironment", 0, INFINITY)
def _merge_environments(run: Evaluation, *texts: Value) -> Value:
    entries = []
    for text in texts:
        if text is UNDEFINED:
            continue
        if not isinstance(text, str):
            return ERROR
        run.spend(len(text))
        if (more := words.split_new_words(text)) is None:
            return ERROR
        entries += more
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
    first = items[0] if items else default
    return next((item for item in items if item.lower() == preferred), first)
