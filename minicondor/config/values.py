"""A config that has been read: its values as text, numbers, lists and expressions."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Concatenate, ParamSpec, TypeVar

from minicondor.classad import Expr, ParseError, parse
from minicondor.errors import UserError

from . import functions
from .dumps import read_dump, write_dump
from .knobs import KNOBS, TICK, Kind
from .macros import Definition, Macros
from .predefined import DEFAULT, DEFAULTS, DETECTED
from .reader import PlacedError, at, excerpt, trailing_comment
from .scopes import SUBSYSTEMS, Readings, Scopes
from .source import BLANKS, split_list

_OFF_IF_NEGATIVE = ("PERIODIC_EXPR_INTERVAL", "UNUSED_CLAIM_TIMEOUT", "JOB_START_DELAY")

DISPENSABLE = re.compile(
    r"(?i)(system_periodic|submit_requirement|modify_request_expr)_.*(?<!_names)(?<!_is_warning)"
)
"""The knobs that HTCondor's daemons ignore if they are no expressions."""


P = ParamSpec("P")
R = TypeVar("R")


def remembered(
    read: "Callable[Concatenate[Config, P], R]",
) -> "Callable[Concatenate[Config, P], R]":
    """Cache what a function reads from a config, until the next reconfig.

    Daemons with the same settings share the cached value, so it must not be changed, unless it
    is a cache itself.
    """

    def reader(config: "Config", /, *args: P.args, **kwargs: P.kwargs) -> R:
        key = (read, args, *kwargs.values()) if kwargs else (read, args)
        try:
            value: R = config._read[key]
        except KeyError:
            value = config._read[key] = read(config, *args, **kwargs)
        return value

    return reader


class Config:
    def __init__(
        self,
        table: dict[str, Definition],
        facts: dict[str, Definition],
        environ: Mapping[str, str],
        warnings: list[str],
        scope: tuple[str, ...] = ("TOOL",),
    ) -> None:
        """`table` is what files set, and `facts` what was detected."""
        self._scopes = Scopes(table)
        self.facts = facts
        self._environ = environ
        self.warnings = warnings
        self._scope = scope
        self._read: Readings = {}

    @property
    def table(self) -> dict[str, Definition]:
        return self._scopes.table

    def scoped(self, subsystem: str, local_name: str | None = None) -> "Config":
        """As one daemon sees it: `local_name.KNOB`, else `SUBSYSTEM.KNOB`, else `KNOB`.

        For a node that has files of its own, what they set comes second. A config that has
        a local name in this subsystem keeps it.
        """
        if not local_name and self._scope[-1] == subsystem:
            local_name = self.local_name
        scope: tuple[str, ...] = (subsystem,)
        if local_name:
            machine = self.table.get(f"{local_name.lower()}.minicondor_machine")
            scope = (local_name, machine.raw, subsystem) if machine else (local_name, subsystem)
        config = Config(self.table, self.facts, self._environ, self.warnings, scope)
        config._go_by(self._scopes)
        return config

    @property
    def local_name(self) -> str:
        return self._scope[0] if len(self._scope) > 1 else ""

    def _go_by(self, scopes: Scopes) -> None:
        self._scopes, self._read = scopes, scopes.readings(self._scope)

    def macros(self, seed: str = "") -> Macros:
        """Random draws depend on the seed and scope alone, so each reading of a knob agrees."""
        return Macros(
            self._predefined,
            self._environ,
            seed=" ".join((*self._scope, seed.lower())),
            prefixes=(*(f"{name.lower()}." for name in self._scope), ""),
            table=self.table,
        )

    def definition(self, name: str) -> Definition | None:
        return self.macros().find(name)

    def adopt(self, text: str, check: Callable[[], None] = lambda: None) -> None:
        """Go by this dump from now on, unless `check` then raises UserError."""
        before = self._scopes
        if before.successor is None or before.successor[0] != text:
            empty = Config({}, self.facts, self._environ, []).macros()
            before.successor = text, Scopes(read_dump(text, empty))
        self._go_by(before.successor[1])
        try:
            check()
        except UserError:
            self._go_by(before)
            raise

    @remembered
    def get(self, name: str) -> str | None:
        """The expanded value, as `condor_config_val` gives it; None if undefined or empty."""
        with at(f"{self.where(name)}: {name}"):
            return self.macros(name).value(name) or None

    def where(self, name: str) -> str:
        found = self.definition(name)
        return str(found.place if found else DEFAULT)

    def defined(self) -> Iterable[str]:
        """The names that were set, in order of first appearance, with any prefix."""
        return [definition.name for definition in self.table.values()]

    @remembered
    def in_scope(self) -> list[str]:
        """The names that were set for this daemon or for all, without their prefixes."""
        return [name for prefix in ("", *self._scope[::-1]) for name in self._scopes.own(prefix)]

    @remembered
    def is_set(self, name: str) -> bool:
        """Whether the name has more than a default."""
        found = self.definition(name)
        return found is not None and found.place != DEFAULT

    def known(self) -> Iterable[str]:
        """The names that were set, and those that are defined from the start."""
        return [found.name for found in (DEFAULTS | self.facts | self.table).values()]

    @remembered
    def text(self, name: str) -> str:
        return (self.get(name) or "").strip(BLANKS)

    @remembered
    def names(self, name: str) -> list[str]:
        return split_list(self.text(name))

    @remembered
    def integer(self, name: str, default: int | None = None) -> int:
        return int(self._number(name, default, Kind.INTEGER))

    @remembered
    def number(self, name: str, default: float | None = None) -> float:
        return float(self._number(name, default, Kind.NUMBER))

    @remembered
    def boolean(self, name: str, default: bool | None = None) -> bool:
        text = self._or_default(name, default)
        value = functions.boolean(text)
        if value is None:
            raise self._invalid(name, text, Kind.BOOLEAN.value)
        return value

    @remembered
    def expr(self, name: str) -> Expr | None:
        """None if it is empty, or is no expression and HTCondor would do without it."""
        try:
            return self.strict_expr(name)
        except UserError:
            if DISPENSABLE.fullmatch(name):
                return None
            raise

    def strict_expr(self, name: str) -> Expr | None:
        knob = KNOBS.get(name.lower())
        text = self._or_default(name, None) if knob and knob.hidden else self.text(name)
        if not text:
            if knob and knob.kind is Kind.POLICY:
                raise self._invalid(name, text, Kind.POLICY.value)
            return None
        try:
            return parse(text, old=True)
        except ParseError as error:
            raise self._invalid(name, text, f"{Kind.EXPR.value} ({error})") from None

    @remembered
    def dump(self) -> str:
        return write_dump(self.macros())

    def _predefined(self, key: str) -> Definition | None:
        if key in ("subsystem", "localname"):
            return Definition(key.upper(), self._scope[-1 if key == "subsystem" else 0], DETECTED)
        if key[:2] == "is" and key[2:] in SUBSYSTEMS:
            return Definition(key, str(key[2:] == self._scope[-1].lower()).lower(), DETECTED)
        return self.facts.get(key) or DEFAULTS.get(key)

    def _or_default(self, name: str, default: object) -> str:
        if text := self.text(name):
            return text
        if default is not None:
            return str(default)
        return self.macros().expand(KNOBS[name.lower()].default)

    def _number(self, name: str, default: float | None, kind: Kind) -> float:
        text = self._or_default(name, default)
        value = functions.number(text)
        if value is None:
            raise self._invalid(name, text, kind.value)
        knob = KNOBS.get(name.lower())
        if value < 0 and name.upper() in _OFF_IF_NEGATIVE:
            return 0
        if knob and not knob.least <= value <= knob.most:
            raise self._invalid(name, text, f"from {knob.least:,} to {knob.most:,}")
        # No clock is so fine, and a timer that took no time would repeat for ever.
        return 0 if knob and 0 < value < TICK else value

    def _invalid(self, name: str, text: str, wanted: str) -> UserError:
        found = self.definition(name)
        hint = ". A comment needs its own line" if trailing_comment(text) else ""
        macros = self.macros()
        macros.value(name)
        if unset := sorted(key for key in macros.used - {name.lower()} if not macros.find(key)):
            hint += f". Nothing sets $({unset[0].upper()})"
        return PlacedError(
            f"{self.where(name)}: {as_written(found.name) if found else name} is {excerpt(text)}, "
            f"but must be {wanted}{hint}"
        )


def as_written(name: str) -> str:
    """A name without the prefix under which the knobs of a machine's own files are kept."""
    return re.sub(r"^machine\d+\.", "", name)
