"""Rules for a job that asks for more memory or disk, in place of a hold for using too much.

Each becomes a transform in the job's ad, which `scheduling/on_evict.py` applies.
"""

from itertools import pairwise

from minicondor.classad import Ad, evaluate, unparse
from minicondor.config.expressions import expression
from minicondor.config.source import split_list
from minicondor.errors import UserError
from minicondor.jobs.on_evict import BODY_PREFIX, LINE_END, NAMES

from .draft import Draft, Rule
from .resources import UNITS, size, sizes

_SUBCODES = {"Memory": 102, "Disk": 104}


def larger_request(tag: str) -> Rule:
    attribute, command = f"Request{tag}", f"request_{tag.lower()}"

    def rule(job: Draft) -> None:
        first, rest = sizes(job.text(command, attribute) or "", UNITS[tag])
        if rest and not first:  # HTCondor retries no request that is an expression.
            return
        if first[1:] or rest:
            job.is_newer("a list of sizes")
            steps = _through_list(job, attribute, first[1:], rest)
        elif listed := job.text(f"retry_{command}"):
            job.is_newer(effect="ignore")
            steps = _through_list(job, attribute, *sizes(listed, UNITS[tag]))
        elif tag != "Memory" or not (steps := _by_increase(job)):
            return
        test = "(VacateReasonCode==21 || VacateReasonCode == 34) && VacateReasonSubCode == "
        lines = [f"REQUIREMENTS {test}{_SUBCODES[tag]}", *steps]
        job[BODY_PREFIX + attribute] = LINE_END.join(lines)
        job[NAMES] = " ".join(dict.fromkeys([*str(job.get(NAMES) or "").split(), attribute]))

    return rule


def _through_list(job: Draft, attribute: str, amounts: list[int], last: str) -> list[str]:
    """The statements that take the next of several sizes. The last may be an expression."""
    if any(one >= other for one, other in pairwise(amounts)):
        raise UserError("each size must be larger than the one before")
    values = [*map(str, amounts), *([unparse(expression(last), old=True)] if last else [])]
    if len(values) == 1:
        return [f"{'EVALSET' if last else 'SET'} {attribute} {values[0]}"]
    listed, index = f"Retry{attribute}", f"Retry{attribute}Index"
    job[listed] = expression(f"{{{','.join(values)}}}")
    return [
        f"EVALSET {attribute} {listed}[{index}?:0]",
        f"EVALSET {index} MIN({{size({listed})-1, ({index}?:0)+1}})",
    ]


def _by_increase(job: Draft) -> list[str]:
    """The statements for retry_request_memory_increase and retry_request_memory_max."""
    most = job.text("retry_request_memory_max")
    increase = job.text("retry_request_memory_increase")
    if not (most or increase):
        return []
    job.is_newer(effect="ignore")
    if not increase:
        return _through_list(job, "RequestMemory", *sizes(most or "", UNITS["Memory"]))
    step = size(increase, UNITS["Memory"])
    following = expression(f"RequestMemory + {step}" if step else increase)
    if "requestmemory" not in following.references():
        raise UserError("it must be a size above 0, or an expression of RequestMemory")
    if not most:
        once = evaluate(following, Ad({"RequestMemory": job.get("RequestMemory") or 0}))
        if not isinstance(once, int | float):
            raise UserError("without retry_request_memory_max, it must give a number now")
        return [f"SET RequestMemory {int(once)}"]
    job["MaxRequestMemory"] = size(most, UNITS["Memory"]) or expression(most)
    job["NextRequestMemory"] = following
    return ["EVALSET RequestMemory MIN({NextRequestMemory, MaxRequestMemory})"]


def checks(job: Draft) -> None:
    """The user's own transforms, each in a command `transform_body_NAME`."""
    if not (listed := job.text("on_evict_checks", NAMES)):
        return
    job.is_newer(effect="ignore")
    names = []
    for name in split_list(listed):
        body = job.text(f"transform_body_{name}", BODY_PREFIX + name)
        if body is None and job.get(BODY_PREFIX + name) is None:
            job.warn(f"there is no transform_body_{name}")
        elif body:
            lines = (line.strip() for line in body.splitlines())
            statements = (line for line in lines if line and not line.startswith("#"))
            job[BODY_PREFIX + name] = LINE_END.join(statements)
            names.append(name)
    job[NAMES] = " ".join(names)
