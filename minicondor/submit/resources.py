"""Rules for what a job asks of a slot: cores, memory, disk, GPUs and custom resources."""

import re
from collections.abc import Iterable

from minicondor.classad import Stored
from minicondor.config.expressions import expression, operand
from minicondor.config.spelling import nearest
from minicondor.errors import UserError

from .draft import Draft, Rule

KIB, MIB = 1 << 10, 1 << 20
_SIZE = re.compile(r"([-+]?)([0-9]{0,18})(?:\.([0-9]{0,3})[0-9]*)?\s*(?:([KMGT])B?)?", re.I)
_SCALES = {"K": KIB, "M": MIB, "G": 1 << 30, "T": 1 << 40}
_STANDARD = {"cpus": "Cpus", "memory": "Memory", "disk": "Disk", "gpus": "GPUs"}
_MISTAKES = ("cpu", "gpu", "gpu_memory", "gpus_memory")
UNITS = {"Memory": MIB, "Disk": KIB}
_GPU_BOUNDS = (
    ("gpus_minimum_capability", "GPUsMinCapability", "Capability >="),
    ("gpus_maximum_capability", "GPUsMaxCapability", "Capability <="),
    ("gpus_minimum_memory", "GPUsMinMemory", "GlobalMemoryMb >="),
    ("gpus_minimum_runtime", "GPUsMinRuntime", "MaxSupportedVersion >="),
)


def size(text: str, unit: int) -> int | None:
    """Convert a size such as `1.5GB` to whole units, rounded up. None if it is not a size.

    A bare number is in those units already. HTCondor reads only three decimals.
    """
    match = _SIZE.fullmatch(text)
    if not match or not (match[2] or match[3]):
        return None
    sign, whole, fraction, letter = match.groups("")
    scale = _SCALES[letter.upper()] if letter else unit
    numerator, denominator = int(whole + fraction) * scale, unit * 10 ** len(fraction)
    units: int = (numerator + denominator - 1) // denominator
    return 0 if sign == "-" else min(units, 2**63 - 1)


def sizes(text: str, unit: int) -> tuple[list[int], str]:
    """The sizes at the start of a list with commas, and the text that follows them."""
    found = []
    while (amount := size(text.partition(",")[0].strip(), unit)) is not None:
        found.append(amount)
        text = text.partition(",")[2]
    return found, text.strip()


def custom_tags(names: Iterable[str], prefix: str) -> list[str]:
    """The X of each name such as `request_X` that is not a standard resource."""
    tags = (name[len(prefix) :] for name in names if name.lower().startswith(prefix))
    return [
        tag
        for tag in tags
        if len(tag) > 1 and tag[0] != "_" and tag.lower() not in (*_STANDARD, *_MISTAKES)
    ]


def standard(tag: str) -> Rule:
    attribute = f"Request{tag}"
    names = f"request_{tag.lower()}", attribute

    def rule(job: Draft) -> None:
        text = job.text(*names)
        if text is None and not job.cluster:
            text = job.config.text(f"JOB_DEFAULT_{attribute.upper()}")
        if text and text.lower() != "undefined":
            listed = sizes(text, UNITS[tag])[0] if tag in UNITS else []
            job[attribute] = listed[0] if listed else _amount(text, UNITS.get(tag))
            if tag in UNITS and text.replace(".", "").isdigit():
                _check_missing_unit(job, "MiB" if tag == "Memory" else "KiB")

    return rule


def _check_missing_unit(job: Draft, unit: str) -> None:
    if verdict := job.config.text("SUBMIT_REQUEST_MISSING_UNITS"):
        problem = f"it has no unit, so it is in {unit}: end it with K, M or G"
        if verdict.lower() == "error":
            raise UserError(problem)
        job.warn(problem)


def custom(tag: str) -> Rule:
    def rule(job: Draft) -> None:
        meant = nearest(tag, _STANDARD) or _shortened(tag.lower())
        hint = f"it asks for a custom resource, {tag}. Did you mean request_{meant}?"
        try:
            job.put(f"Request{tag}", job.expr(f"request_{tag}"))
        except UserError as error:
            raise UserError(hint if meant else error) from None
        if meant:
            job.warn(hint)

    return rule


def _shortened(tag: str) -> str | None:
    """The standard resource that a tag such as `mem` or `dsk` abbreviates, if any."""
    pattern = re.compile(".*".join(map(re.escape, tag[:7])))
    return next(filter(pattern.match, _STANDARD), None)


def gpu_properties(job: Draft) -> None:
    job.asked.update(["require_gpus", *(command for command, _, _ in _GPU_BOUNDS)])
    if job.get("RequestGPUs") is None:
        return
    required = job.expr("require_gpus", "RequireGPUs")
    clauses = []
    for command, attribute, test in _GPU_BOUNDS:
        if not (text := job.text(command)):
            continue
        version = re.fullmatch(r"(\d{1,3})(?:\.(\d{1,2}))?", text)
        if version and attribute == "GPUsMinRuntime":
            job[attribute] = int(version[1]) * 1000 + int(version[2] or 0) * 10
        else:
            job[attribute] = _amount(text, MIB if attribute == "GPUsMinMemory" else None)
        if not required or test.split()[0].lower() not in required.references():
            clauses.append(f"{test} {attribute}")
    if required and clauses:
        clauses.insert(0, operand(required, "&&"))
    job.put("RequireGPUs", expression(" && ".join(clauses)) if clauses else required)


def cuda_version(job: Draft) -> None:
    if text := job.text("cuda_version", "CUDAVersion"):
        match = re.fullmatch(r"([0-9]{1,9})(?:\.([0-9]{1,9}))?", text)
        if not match:
            raise UserError("it must be a version, such as 11 or 11.2")
        major = int(match[1])
        is_coded = major >= 1000 and not match[2]
        job["CUDAVersion"] = major if is_coded else major * 1000 + int(match[2] or 0) % 100


def _amount(text: str, unit: int | None) -> Stored:
    if unit is None:
        return expression(text)
    amount = size(text, unit)
    if amount is None:
        return expression(text, "a size such as 512MB or 2GB, or a ClassAd expression")
    return amount
