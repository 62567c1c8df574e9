"""A job's ad as one node sees it, with $(NODE) and $$() filled in."""

import re

from minicondor.classad import ERROR, UNDEFINED, Ad, ParseError, evaluate, parse, unparse
from minicondor.jobs.universes import NODE_PLACEHOLDERS

_MATCH_MACRO = re.compile(r"\$\$\((?:\[(.*?)\]|([^():]*)(?::([^()]*))?)\)")


class UnexpandableError(Exception):
    pass


def node_ad(job: Ad, slot: Ad, node: int | None) -> Ad:
    ad = job.copy()
    if node is not None:
        ad["Node"] = node
    texts = "".join([value for value in ad.table.values() if type(value) is str])
    has_node_macro = node is not None and any(mark in texts for mark in NODE_PLACEHOLDERS)
    if not (has_node_macro or "$$(" in texts):
        return ad
    for name, value in ad.own_items():
        if type(value) is not str:
            continue
        if node is not None and "#" in value:
            for placeholder in NODE_PLACEHOLDERS:
                ad[name] = value = value.replace(placeholder, str(node))
        if "$$(" in value and not name.endswith("HoldReason"):
            ad[name] = _MATCH_MACRO.sub(lambda macro: _expand(macro, job, slot), value)
    return ad


def _expand(macro: re.Match[str], job: Ad, slot: Ad) -> str:
    expression, name, default = macro.groups()
    if expression is None and name.upper() == "DOLLARDOLLAR":
        return "$$"
    if expression is None:
        value = slot.eval(name, job) if name in slot else job.eval(name, slot)
    else:
        try:
            value = evaluate(parse(expression, old=True), job, slot)
        except ParseError:
            value = ERROR
    if value is not UNDEFINED and value is not ERROR:
        return value if isinstance(value, str) else unparse(value, old=True)
    if default is None:
        raise UnexpandableError(f"Cannot expand $$ expression {macro[0][2:]}.")
    return default
