"""A job's attributes in the words of a submit file, and the slips that are made in writing one."""

import re
from collections.abc import Iterator

from minicondor.classad import UNDEFINED, Ad, Expr, Stored
from minicondor.config import Config
from minicondor.config.source import read_file
from minicondor.streams import printable

from .terms import term_of
from .wording import shown

_GPU_BOUND = re.compile(r"GPUs(Min|Max)(\w+)", re.I)
_SIZE_UNITS = {"memory": 1 << 20, "disk": 1 << 10}
_MACRO = re.compile(r"(?<!\$)\$\((\w+)\)")
_ON_MATCHING = re.compile(r"\s*(\+|my\.|require|request|gpus_)", re.I)
_SET_BY_SUBMIT = {"cluster", "clusterid", "process", "procid", "node", "step", "row", "dollar"}
_SET_BY_SUBMIT |= {"item", "itemindex", "submit_file", "submit_time", "year", "month", "day"}


def command_for(attribute: str) -> str:
    """The submit command that sets an attribute."""
    if bound := _GPU_BOUND.fullmatch(attribute):
        return f"gpus_{bound[1]}imum_{bound[2]}".lower()
    if attribute.lower().startswith("request"):
        return f"request_{attribute.lower().removeprefix('request')}"
    return f"+{attribute}"


def unquoted_text(stored: Stored | None, job: Ad, slot: Ad) -> str | None:
    """The string that was meant, if this is bare words such as `north` or `node1.lab`."""
    if not isinstance(stored, Expr):
        return None
    text = stored.text.replace(" ", "")
    is_words = re.fullmatch(r"(?!my\.|target\.)[a-z][\w.-]*", text, re.I)
    is_known = any(name in job or name in slot for name in stored.references())
    return text if is_words and not is_known else None


def quoted_size(job: Ad, resource: str) -> int | None:
    """The amount that a request in quotes, such as "4GB", was meant to be."""
    text = job.get(f"Request{resource}")
    if not isinstance(text, str):
        return None
    from minicondor.submit.resources import size

    return size(text.strip(), _SIZE_UNITS.get(resource.lower(), 1))


def request_slip(job: Ad, resource: str, slot: Ad) -> str | None:
    """What is wrong with a request that is not a number."""
    name = f"Request{resource}"
    written = f"{command_for(name)} = {shown(job.get(name, UNDEFINED))}"
    if isinstance(job.get(name), str):
        meant = quoted_size(job, resource)
        slip = f"{written} is text, not a number, because of its quotes"
        return f"{slip}: without them it is {meant}" if meant else slip
    word = unquoted_text(job.get(name), job, slot)
    if word and re.fullmatch(r"[KMGT]B?", word, re.I):
        return f"{written} has a unit and no number, which a $(macro) leaves if nothing sets it"
    return f"{written} is not a number: nothing sets {word}" if word else None


def unset_macros(name: str, cwd: str, config: Config) -> list[str]:
    """A sentence for each macro that a line on matching uses, and that nothing sets."""
    lines = read_file(name, cwd).splitlines()
    code = [(n, line) for n, line in enumerate(lines, 1) if not line.lstrip().startswith("#")]
    # To be set, by an assignment or by `queue`, a name must stand somewhere outside $().
    words = {word for _, line in code for word in re.findall(r"\w+", _MACRO.sub("", line).lower())}
    if "include" in words:
        return []
    return [
        printable(f"In {name}, line {number}, $({macro}) is empty: nothing sets {macro}.")
        for number, line in code
        if _ON_MATCHING.match(line)
        for macro in dict.fromkeys(_MACRO.findall(line))
        if macro.lower() not in words | _SET_BY_SUBMIT and not config.definition(macro)
    ]


def gpu_bounds(job: Ad) -> Iterator[tuple[Expr, str, str]]:
    """For each command such as gpus_minimum_memory: its test, the GPU's property, its attribute."""
    for test in term_of(job.get("RequireGPUs", True)).conjuncts():
        for attribute, _, other in test.comparisons():
            if _GPU_BOUND.fullmatch(other.expr.text):
                yield test.expr, attribute.name, other.expr.text


def gpu_commands(job: Ad) -> dict[str, str]:
    """The commands that RequireGPUs was made of, each with its words for an answer."""
    bounds = {test: bound for test, _, bound in gpu_bounds(job)}
    tests = [test.expr for test in term_of(job.get("RequireGPUs", True)).conjuncts()]
    commands = {}
    if written := " && ".join(shown(test) for test in tests if test not in bounds):
        commands["require_gpus"] = f"{written} (require_gpus)"
    for bound in bounds.values():
        command = command_for(bound)
        commands[command] = f"{command} = {as_written(bound, job.get(bound, UNDEFINED))}"
    return commands


def as_written(attribute: str, value: Stored) -> str:
    """A value as its submit command takes it. An ad holds the runtime 12.4 as 12040."""
    if attribute.lower() == "gpusminruntime" and type(value) is int and value >= 1000:
        return f"{value // 1000}.{value % 1000 // 10}"
    return shown(value)
