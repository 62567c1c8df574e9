"""Built-in functions that match and substitute with regular expressions."""

import re
from functools import partial

from .builtin_string_lists import items
from .functions import builtin
from .pcre import compile_regex, search
from .run import Evaluation
from .values import ERROR, UNDEFINED, ListValue, Value, bad_operands, from_bytes, to_bytes


@builtin("regexp", 2, 3)
def regexp(run: Evaluation, pattern: Value, text: Value, options: Value = "") -> Value:
    if not (isinstance(pattern, str) and isinstance(text, str) and isinstance(options, str)):
        return bad_operands(pattern, text, options)
    run.spend(len(pattern))
    regex = compile_regex(pattern, options)
    return ERROR if regex is None else search(regex, to_bytes(text), run) is not None


@builtin("regexpMember", 2, 3)
def _member(run: Evaluation, pattern: Value, texts: Value, options: Value = "") -> Value:
    if not (isinstance(pattern, str) and isinstance(texts, ListValue) and isinstance(options, str)):
        return bad_operands(pattern, texts, options)
    result: Value = False
    for text in run.members(texts):
        if text is UNDEFINED:
            result = UNDEFINED
        elif not isinstance(text, str):
            return ERROR
        elif regexp(run, pattern, text, options) is True:
            return True
    return result


@builtin("stringList_regexpMember", 2, 4)
def _string_list_member(
    run: Evaluation, pattern: Value, text: Value, delimiters: Value = ", ", options: Value = ""
) -> Value:
    if not (isinstance(text, str) and isinstance(delimiters, str) and isinstance(options, str)):
        return ERROR
    # This function alone takes its options in either case, as the manual says that all do.
    options = options.lower()
    if not isinstance(pattern, str) or compile_regex(pattern, options) is None:
        return ERROR
    words = items(text, delimiters, run)
    return any(regexp(run, pattern, word, options) for word in words) if words else UNDEFINED


def _substitute(
    implied: str, run: Evaluation, pattern: Value, text: Value, template: Value, options: Value = ""
) -> Value:
    if not (
        isinstance(pattern, str)
        and isinstance(text, str)
        and isinstance(template, str)
        and isinstance(options, str)
    ):
        return bad_operands(pattern, text, template, options)
    run.spend(len(pattern) + len(template))
    if (regex := compile_regex(pattern, options)) is None:
        return ERROR
    full, every = "f" in implied + options, "g" in implied + options
    data, pieces = to_bytes(text), re.split(rb"\\(\d)", to_bytes(template))
    parts: list[bytes] = []
    at = 0
    while match := search(regex, data, run, at):
        expanded = _expand(pieces, match, run)
        if expanded is None or (every and not match[0]):
            return ERROR
        parts += data[at : match.start()] if full else b"", expanded
        at = match.end()
        if not every:
            break
    return from_bytes(b"".join(parts) + (data[at:] if full else b""))


def _expand(pieces: list[bytes], match: re.Match[bytes], run: Evaluation) -> bytes | None:
    """Fill in a template split at each \\N. None if one is past the last group that matched."""
    groups = match[0], *match.groups()
    last = max(number for number, group in enumerate(groups) if group is not None)
    if any(int(number) > last for number in pieces[1::2]):
        return None
    parts = pieces.copy()
    parts[1::2] = [groups[int(number)] or b"" for number in pieces[1::2]]
    run.spend(len(parts) + len(groups))
    run.spend_on_text(sum(map(len, parts)))
    return b"".join(parts)


builtin("regexps", 3, 4)(partial(_substitute, ""))
builtin("replace", 3, 4)(partial(_substitute, "f"))
builtin("replaceAll", 3, 4)(partial(_substitute, "fg"))
