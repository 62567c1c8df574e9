"""Checks a whole config: for values that a daemon could not use, and for those it does without."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial

from minicondor.classad import ParseError
from minicondor.errors import UserError

from .expressions import transform_ad
from .knobs import KNOBS, PER_SLOT, SECTIONS, Kind
from .layout import backfill_types, plan_slots
from .reader import PlacedError, listed_errors
from .scripts import cron_warnings
from .user_maps import map_warnings
from .values import DISPENSABLE, Config

_OF_SUBMIT = {knob.name for knob in SECTIONS["Submit"]}
_ONLY_OF_THE_STARTD = {knob.name for knob in SECTIONS["The startd"]}
_OF_THE_STARTD = _ONLY_OF_THE_STARTD | {knob.name for knob in SECTIONS["URLs and containers"]}


def refuse_errors(config: Config, so_far: list[str]) -> None:
    """Raise one error for the mistakes found so far, and each value that no daemon could read."""
    errors = [*so_far, *_failures(_readings(config, of_submit=False))]
    if errors:
        # Alone, a bad layout is for the startd to report: a config may be meant for none.
        errors += _failures(partial(plan_slots, each) for each in _startds(config))
        raise PlacedError(listed_errors(errors))


def warnings(config: Config, *, runs_scripts: bool) -> Iterator[str]:
    """What is wrong in a config that a pool starts with all the same."""
    for error in _failures(_readings(config, of_submit=True)):
        yield f"{error}; a submit that needs it fails"
    yield from _dispensable_warnings(config)
    yield from _attribute_warnings(config)
    yield from map_warnings(config)
    yield from cron_warnings(config, may_run=runs_scripts)
    for startd in _startds(config):
        for knob in backfill_types(startd).values():
            yield f"{startd.where(knob)}: minicondor has no backfill slots, and leaves these out"


def _failures(readings: Iterable[Callable[[], object]]) -> Iterator[str]:
    for read in readings:
        try:
            read()
        except UserError as error:
            yield str(error)


def _readings(config: Config, *, of_submit: bool) -> Iterator[Callable[[], object]]:
    """For each knob that is set, a function that reads it as its daemon would."""
    for defined in config.defined():
        prefix, _, name = defined.upper().rpartition(".")
        plain = re.sub(r"^SLOT(_TYPE_)?\d+_|_VANILLA$", "", name)
        known = KNOBS.get(name.lower()) or (KNOBS[plain.lower()] if plain in PER_SLOT else None)
        if not known or (known.name in _OF_SUBMIT) != of_submit:
            continue
        if prefix and not _may_read(prefix, known.name):
            continue
        scoped = config.scoped("STARTD", prefix) if prefix else config
        readers: dict[Kind, Callable[[str], object]] = {
            Kind.BOOLEAN: scoped.boolean,
            Kind.INTEGER: scoped.integer,
            Kind.NUMBER: scoped.number,
            Kind.EXPR: scoped.expr,
            Kind.POLICY: scoped.expr,
        }
        yield partial(readers.get(known.kind, scoped.get), name)


def _may_read(daemon: str, knob: str) -> bool:
    if re.fullmatch(r"STARTD|(NODE|MACHINE)\d+", daemon):
        return knob in _OF_THE_STARTD
    return knob not in _ONLY_OF_THE_STARTD


def _startds(config: Config) -> Iterator[Config]:
    """The config as it is for each startd that has settings of its own, or else for all."""
    prefixes = {name.lower().rpartition(".")[0]: None for name in config.defined()}
    nodes = [prefix for prefix in prefixes if re.fullmatch(r"node\d+", prefix)]
    return (config.scoped("STARTD", node) for node in nodes or [""])


def _dispensable_warnings(config: Config) -> Iterator[str]:
    for defined in config.defined():
        prefix, _, knob = defined.rpartition(".")
        if DISPENSABLE.fullmatch(knob):
            scoped = config.scoped("SCHEDD", prefix or None)
            for error in _failures([partial(scoped.strict_expr, knob)]):
                yield f"{error}; as in HTCondor, the pool does without it"
    schedd = config.scoped("SCHEDD")
    for knob in (f"JOB_TRANSFORM_{name}" for name in schedd.names("JOB_TRANSFORM_NAMES")):
        found = schedd.definition(knob)
        is_ad = found is not None and found.raw.lstrip().startswith("[")
        if is_ad and isinstance(rules := transform_ad(schedd, knob), ParseError):
            yield (
                f"{schedd.where(knob)}: {knob} is no ClassAd ({rules}); "
                "as in HTCondor, the pool does without it"
            )


def _attribute_warnings(config: Config) -> Iterator[str]:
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
