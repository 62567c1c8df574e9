"""The pool's say in a job as it is queued: JOB_TRANSFORM_*, and then SUBMIT_REQUIREMENT_*."""

import re
from collections.abc import Iterator

from minicondor.classad import UNDEFINED, Ad, Stored, Value, evaluate, is_true, unparse
from minicondor.config import Config
from minicondor.config.conditions import Conditions
from minicondor.config.expressions import expression
from minicondor.config.macros import Definition, Macros
from minicondor.config.reader import Reader, at, excerpt
from minicondor.config.source import Place, Source
from minicondor.errors import UserError

_STATEMENT = re.compile(r"(\w+)(?:\s+(/.*?/|[^\s=]+)\s*(?:=\s*)?(.*))?", re.S)
_REQUIREMENTS = re.compile(r"^\s*requirements\s+(?!=)(.*)", re.I | re.M)
_IDENTITY = ("clusterid", "procid", "owner", "user", "globaljobid")


def apply_transforms(job: Ad, config: Config) -> None:
    """Change the job. Raises UserError for a transform that cannot be carried out."""
    for name in config.names("JOB_TRANSFORM_NAMES"):
        found = config.definition(f"JOB_TRANSFORM_{name}")
        if found and not found.raw.lstrip().startswith("["):
            _Transform(job, config).apply(found)


def unmet_requirement(job: Ad, config: Config) -> tuple[str, str] | None:
    """The knob of the first submit requirement that the job fails, and what its user is told."""
    for name in config.names("SUBMIT_REQUIREMENT_NAMES"):
        knob = f"SUBMIT_REQUIREMENT_{name}"
        test = config.expr(knob)
        if test is None or config.boolean(f"{knob}_IS_WARNING", False):
            continue
        value = evaluate(test, job, job)
        if not isinstance(value, int | float):
            return knob, f"Submit requirement {name} evaluated to non-boolean."
        if not value:
            reason = evaluate(config.expr(f"{knob}_REASON") or UNDEFINED, job, job)
            return knob, reason if isinstance(
                reason, str
            ) else f"Submit requirement {name} not met."
    return None


class _Transform(Reader):
    def __init__(self, job: Ad, config: Config) -> None:
        self._job = job
        self._config = config
        super().__init__(Macros(self._predefined, {}, seed=job.string("GlobalJobId")), "", [])

    def apply(self, transform: Definition) -> None:
        name = f"{transform.place}, {transform.name}"
        # REQUIREMENTS is about the job as it came, wherever in the text it stands.
        for place, line in Source(name, transform.raw, []):
            with at(place):
                match = _REQUIREMENTS.match(line)
                if match and not is_true(self._value(self.macros.expand(match[1]))):
                    return
        self.read(name, transform.raw)

    def assign(self, name: str, value: str, place: Place) -> None:
        self.macros.define(name, value, place)

    def fetch(self, name: str) -> str:
        raise UserError("a transform cannot `include`")

    def use(self, category: str, choices: str, place: Place) -> None:
        raise UserError("a transform cannot `use` a template")

    def other(self, line: str, place: Place, source: Source, conditions: Conditions) -> None:
        job = self._job
        match = _STATEMENT.fullmatch(self.macros.expand(line).strip())
        verb, name, rest = match.groups("") if match else ("", "", "")
        match verb.upper():
            case "REQUIREMENTS" | "NAME":
                pass
            case "TRANSFORM" if not name:
                pass
            case "SET":
                self._set(name, expression(rest))
            case "DEFAULT":
                if job.get(name, UNDEFINED) is UNDEFINED:
                    self._set(name, expression(rest))
            case "EVALSET":
                self._set(name, expression(unparse(self._value(rest), old=True)))
            case "EVALMACRO":
                self.macros.define(name, _as_macro(self._value(rest)), place)
            case "COPY" | "RENAME" | "DELETE" as verb:
                for old, new in list(self._chosen(name, rest)):
                    value = job[old]
                    if verb != "COPY":
                        self._set(old, UNDEFINED)
                    if verb != "DELETE":
                        self._set(new, value)
            case _:
                raise UserError(
                    f"{excerpt(line)} is not a statement that minicondor takes in a transform: "
                    "use REQUIREMENTS, SET, DEFAULT, EVALSET, EVALMACRO, COPY, RENAME or DELETE"
                )

    def _predefined(self, key: str) -> Definition | None:
        if not key.startswith("my."):
            return self._config.definition(key)
        value = self._job.get(key[3:], UNDEFINED)
        return None if value is UNDEFINED else Definition(key, _as_macro(value), Place("the job"))

    def _value(self, text: str) -> Value:
        return evaluate(expression(text), self._job)

    def _set(self, name: str, value: Stored) -> None:
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.A) or name.lower() in _IDENTITY:
            raise UserError(f"a transform cannot set {excerpt(name)}")
        self._job[name] = value

    def _chosen(self, wanted: str, new: str) -> Iterator[tuple[str, str]]:
        """The attributes that a name or a /pattern/ means, each with its new name."""
        if not wanted.startswith("/"):
            if wanted in self._job:
                yield wanted, new
            return
        try:
            pattern = re.compile(wanted[1:-1], re.I)
            for found in filter(None, map(pattern.search, self._job)):
                yield found.string, found.expand(new.replace("\\0", "\\g<0>"))
        except re.error as error:
            raise UserError(f"{excerpt(wanted)} is not a regular expression: {error}") from None


def _as_macro(value: Stored | Value) -> str:
    """A job's text is never expanded further."""
    text = value if isinstance(value, str) else unparse(value, old=True)
    return text.replace("$", "$(DOLLAR)")
