"""The configs that `--set`, `-c` and `--vary` ask for."""

import math
import os
import re
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import NamedTuple

from minicondor.config import Config
from minicondor.config.loading import amended
from minicondor.config.macros import NAME, literal
from minicondor.config.reader import excerpt
from minicondor.errors import UserError

_MOST_RUNS = 256


class Variant(NamedTuple):
    label: str
    settings: Mapping[str, str]
    """The value of each knob that varies."""
    config: Config
    is_present: bool = False


def variants(load: Callable[[Sequence[str]], Config], options: Namespace) -> list[Variant]:
    """One for each combination of the values, with the last knob's changing fastest."""
    varied = _varied(options.vary or [])
    if (runs := math.prod(map(len, varied.values()))) > _MOST_RUNS:
        raise UserError(f"--vary asks for {runs:,} runs, and the limit is {_MOST_RUNS}")
    for path in options.config:
        if not os.path.isfile(path):
            raise UserError(f"-c: {path!r} is not a file")
    includes = "".join(f"include : {literal(path)}\n" for path in options.config)
    made = []
    for values in product(*varied.values()):
        settings = dict(zip(varied, values, strict=True))
        config = load([*options.set, *map("=".join, settings.items())])
        config = amended(config, includes) if includes else config
        made.append(Variant(", ".join(values) or "proposal", settings, config))
    return made


def _varied(flags: Sequence[str]) -> dict[str, list[str]]:
    varied: dict[str, list[str]] = {}
    for flag in flags:
        knob, _, listed = map(str.strip, flag.partition("="))
        values = _split_values(listed)
        if not (re.fullmatch(f"{NAME}+", knob) and all(values)):
            raise UserError(f"--vary needs KNOB=VALUE,VALUE..., not {excerpt(flag)}")
        if knob.lower() in map(str.lower, varied):
            raise UserError(f"--vary names {knob} twice; list all of its values in one place")
        varied[knob] = list(dict.fromkeys(values))
    return varied


def _split_values(text: str) -> list[str]:
    """At each comma that is outside brackets and quotes, so that a value may be an expression."""
    values, depth = [""], 0
    for token in re.findall(r'"(?:\\.|[^"\\])*"|.', text, re.S):
        depth += (token in ("(", "[", "{")) - (token in (")", "]", "}"))
        if token == "," and not depth:
            values.append("")
        else:
            values[-1] += token
    return [value.strip() for value in values]
