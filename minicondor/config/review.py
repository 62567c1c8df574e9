"""Checks a whole config for values that a daemon could not use."""

import re
from collections.abc import Callable, Iterator

from minicondor.errors import UserError
from minicondor.jobs.usage import unmeasured

from .knobs import KNOBS, Kind
from .layout import plan_slots
from .values import Config

_EVICTING = ("SUSPEND", "PREEMPT", "SYSTEM_PERIODIC_HOLD", "SYSTEM_PERIODIC_REMOVE")
_DISPENSABLE = (
    "SYSTEM_PERIODIC_HOLD_REASON",
    "SYSTEM_PERIODIC_HOLD_SUBCODE",
    "SYSTEM_PERIODIC_REMOVE_REASON",
)
"""As in HTCondor, the policy acts even if these are no expressions."""


def check_values(config: Config) -> None:
    """Raise for the first value that some daemon could not read."""
    nodes: dict[str, set[str]] = {}
    for name in config.defined():
        prefix, _, knob = name.lower().rpartition(".")
        nodes.setdefault(prefix, set()).add(knob)
    for prefix, names in nodes.items():
        scoped = config.scoped("STARTD", prefix) if prefix else config
        readers: dict[Kind, Callable[[str], object]] = {
            Kind.BOOLEAN: scoped.boolean,
            Kind.INTEGER: scoped.integer,
            Kind.NUMBER: scoped.number,
            Kind.EXPR: scoped.expr,
            Kind.POLICY: scoped.expr,
        }
        for key, known in KNOBS.items():
            if (key in names or not prefix) and known.name not in _DISPENSABLE:
                readers.get(known.kind, scoped.get)(known.name)
    for name in config.names("SUBMIT_REQUIREMENT_NAMES"):
        config.expr(f"SUBMIT_REQUIREMENT_{name}")
        config.expr(f"SUBMIT_REQUIREMENT_{name}_REASON")


def unmeasured_policy_warnings(config: Config) -> Iterator[str]:
    for knob in _EVICTING:
        if warning := unmeasured(config.expr(knob)):
            yield f"{config.where(knob)}: {knob}: {warning}"


def unparsable_reason_warnings(config: Config) -> Iterator[str]:
    for knob in _DISPENSABLE:
        try:
            config.scoped("SCHEDD").expr(knob)
        except UserError as error:
            yield f"{error}; the policy acts without it"


def unparsable_attribute_warnings(config: Config) -> Iterator[str]:
    """Warn of each value that STARTD_ATTRS and its kin name, and no slot's ad can hold."""
    split = [name.lower().rpartition(".") for name in config.defined()]
    scopes = {prefix: config.scoped("STARTD", prefix or None) for prefix, _, _ in split}
    listed = set(map(str.lower, scopes.get("", config).names("SYSTEM_STARTD_ATTRS")))
    for prefix, _, knob in split:
        if knob.endswith(("startd_attrs", "startd_exprs")):
            listed.update(map(str.lower, scopes[prefix].names(knob)))
    for prefix, _, knob in split:
        if {knob, re.sub(r"^slot(_type_)?\d+_", "", knob)} & listed:
            try:
                scopes[prefix].expr(knob)
            except UserError as error:
                yield f"{error}; no slot advertises it. Does a string lack its quotes?"


def check_layout(config: Config, before: Config) -> Iterator[str]:
    """Raise if a startd could not start with its slots, and warn if they are no longer the same."""
    if "STARTD" not in map(str.upper, config.names("DAEMON_LIST")):
        return
    nodes = [f"node{number + 1}" for number in range(config.integer("MINICONDOR_NODES"))]
    plans = {node: plan_slots(config.scoped("STARTD", node)) for node in nodes or [""]}
    running = list(plans)[: before.integer("MINICONDOR_NODES") or 1]
    if any(plans[node] != plan_slots(before.scoped("STARTD", node)) for node in running):
        yield (
            "as in HTCondor, a machine keeps its slots until its startd restarts: "
            "run `mc_off -startd` and then `mc_on -startd`"
        )
