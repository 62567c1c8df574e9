"""The macro functions, such as `$INT(N,%03d)` and `$Fn(PATH)`."""

import math
import os
import re
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Protocol

from minicondor.classad import ParseError, evaluate, parse, unparse
from minicondor.errors import UserError

from .source import BLANKS

if TYPE_CHECKING:
    from random import Random


class RandomDraws:
    """The random numbers of `$RANDOM_*`: seeded, so that a simulation replays, and made lazily."""

    def __init__(self, seed: str) -> None:
        self._seed = seed

    @cached_property
    def random(self) -> "Random":
        from random import Random

        return Random(self._seed.encode(errors="replace"))


class MacroTable(Protocol):
    """What a macro function needs of the `Macros` that calls it."""

    cwd: str
    draws: RandomDraws
    live: dict[str, str]
    varied: bool

    def find(self, name: str) -> object: ...
    def value(self, name: str) -> str | None: ...


def constant(text: str) -> object:
    """The value of a ClassAd expression that needs no ad; None if the text is not an expression."""
    if text.isascii() and text.isdigit() and len(text) < 19:
        return int(text)
    try:
        return evaluate(parse(text, old=True))
    except ParseError:
        return None


def number(text: str) -> float | None:
    """Evaluate text as a number, as HTCondor does for a knob. None if it is not one."""
    value = constant(text)
    if isinstance(value, int):
        return int(value)
    return value if isinstance(value, float) and math.isfinite(value) else None


def boolean(text: str) -> bool | None:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    value = number(text)
    return None if value is None else value != 0


def exists(function: str) -> bool:
    return function in _FUNCTIONS or (
        function[0] == "F" and not function[1:].lower().strip("fpdnxbqauw")
    )


def call(function: str, body: str, macros: MacroTable) -> str:
    try:
        if "(" in body:
            raise ValueError(
                "HTCondor ends it at the first `)`. Put the inner part in a macro of its own, "
                f"and pass the bare name, as in ${function}(NAME)"
            )
        if function in _FUNCTIONS:
            return _FUNCTIONS[function](body, macros)
        return file_parts(function[1:], _operand(body, macros), macros.cwd)
    except ValueError as error:
        raise UserError(f"${function}({body}): {error}") from None


def file_parts(letters: str, path: str, cwd: str) -> str:
    """Apply `$F`. In `letters`, p is the folder, d its last part, n the name, x the extension.

    f makes the path absolute, w and u choose the slashes, and q adds quotes.
    """
    letters = letters.lower()
    if len(path) > 1 and path[0] == path[-1] and path[0] in "\"'":
        path = path[1:-1]
    if "f" in letters:
        path = os.path.join(cwd, path)
    if set(letters) & set("pdnx"):
        path = _choose_parts(letters, path)
    if "w" in letters:
        path = path.replace("/", "\\")
    elif "u" in letters:
        path = path.replace("\\", "/")
    if "q" not in letters:
        return path
    quote = "'" if "a" in letters else '"'
    return quote + path + quote


def _choose_parts(letters: str, path: str) -> str:
    cut = path.rfind("/") + 1
    folder, (stem, extension) = path[:cut], os.path.splitext(path[cut:])
    if "d" in letters:
        folder = "/".join(folder.split("/")[-1 - letters.count("d") :])
    elif "p" not in letters:
        folder = ""
    if "n" in letters:
        return folder + stem + (extension if "x" in letters else "")
    if "x" not in letters:
        return folder.removesuffix("/") if "b" in letters else folder
    if "d" in letters or "p" in letters:
        return folder + stem + extension
    return extension[1:] if "b" in letters else extension


def _operand(word: str, macros: MacroTable) -> str:
    """The value of a function's argument: that of the macro so named, or else the word itself."""
    value = macros.value(word)
    if value is None and macros.find(word) is None and word.lower() not in macros.live:
        return word
    return value or ""


def _number(word: str, macros: MacroTable) -> float:
    text = _operand(word, macros)
    value = number(text)
    if value is None:
        raise ValueError(f"{text!r} is not a number")
    return value


def _fields(body: str) -> list[str]:
    return [field.strip(BLANKS) for field in body.split(",")]


def _format(form: str, value: object, conversions: str) -> str:
    plain = r"(?:[^%]|%%)*"
    match = re.fullmatch(
        rf"({plain}%[-+ #0]*\d{{0,3}}(?:\.\d{{0,3}})?)l{{0,2}}([{conversions}]{plain})", form
    )
    if not match:
        raise ValueError(f"the format {form!r} needs one conversion, such as %{conversions[0]}")
    if isinstance(value, int) and value < 0 and match[2][0] in "uxXo":
        value %= 2**64 if "l" in form[match.end(1) : match.start(2)] else 2**32
    return (match[1] + match[2]) % value


def _basename(body: str, macros: MacroTable) -> str:
    word, ending = body.rsplit(",", 1) if "," in body else (body, "")
    name, ending = file_parts("nx", _operand(word, macros), ""), ending.lstrip()
    return name[: -len(ending)] if ending and name.lower().endswith(ending.lower()) else name


def _int(body: str, macros: MacroTable) -> str:
    word, _, form = body.partition(",")
    value = int(_number(word, macros))
    return _format(form, value, "diuxXo") if form else str(value)


def _real(body: str, macros: MacroTable) -> str:
    word, _, form = body.partition(",")
    text = _format(form or "%.16G", _number(word, macros), "feEgG")
    return text + ".0" if form and "." not in text else text


def _string(body: str, macros: MacroTable) -> str:
    word, _, form = body.partition(",")
    text = _operand(word, macros)
    value = constant(text)
    return _format(form or "%s", value if isinstance(value, str) else text, "s")


def _eval(body: str, macros: MacroTable) -> str:
    try:
        value = evaluate(parse(_operand(body, macros), old=True))
    except ParseError:
        return ""
    return value if isinstance(value, str) else unparse(value)


def _substr(body: str, macros: MacroTable) -> str:
    name, *bounds = _fields(body)
    if len(bounds) not in (1, 2):
        raise ValueError("it takes a macro's name, a start and perhaps a length")
    text = (macros.value(name) or "")[int(_number(bounds[0], macros)) :]
    if bounds[1:] and not re.fullmatch(r"[-+]?[0-9]{1,9}", bounds[1]):
        raise ValueError("the length must be written in digits")
    return text[: int(bounds[1])] if bounds[1:] else text


def _choices(fields: list[str], macros: MacroTable) -> list[str]:
    if len(fields) == 1:
        listed = macros.value(fields[0])
        if listed is None:
            raise ValueError(f"{fields[0]!r} is not a macro that holds a list")
        return _fields(listed)
    return fields


def _choice(body: str, macros: MacroTable) -> str:
    word, *fields = _fields(body)
    index, choices = int(_number(word, macros)), _choices(fields, macros)
    if not 0 <= index < len(choices):
        raise ValueError(f"there is no choice {index} among {len(choices)}, counting from 0")
    return choices[index]


def _random_choice(body: str, macros: MacroTable) -> str:
    macros.varied = True
    fields = _fields(body)
    if len(fields) == 1 and macros.value(fields[0]) is None:
        return fields[0]
    return macros.draws.random.choice(_choices(fields, macros))


def _random_integer(body: str, macros: MacroTable) -> str:
    macros.varied = True
    try:
        low, high, *steps = map(int, _fields(body))
        [step] = steps or [1]
        return str(macros.draws.random.randrange(low, high + 1, step))
    except ValueError:
        raise ValueError("it takes whole numbers: the least, the most and perhaps a step") from None


_FUNCTIONS: dict[str, Callable[[str, MacroTable], str]] = {
    "BASENAME": _basename,
    "CHOICE": _choice,
    "DIRNAME": lambda body, macros: file_parts("p", _operand(body, macros), ""),
    "EVAL": _eval,
    "INT": _int,
    "RANDOM_CHOICE": _random_choice,
    "RANDOM_INTEGER": _random_integer,
    "REAL": _real,
    "STRING": _string,
    "SUBSTR": _substr,
}
