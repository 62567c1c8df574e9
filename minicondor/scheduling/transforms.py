"""The pool's say in a job as it is queued: JOB_TRANSFORM_*, and then SUBMIT_REQUIREMENT_*."""

import re
from collections.abc import Callable, Iterator

from minicondor.classad import UNDEFINED, Ad, Expr, Stored, Value, evaluate, is_true, unparse
from minicondor.config import Config
from minicondor.config.conditions import Conditions
from minicondor.config.expressions import Unparsable, expression, transform_ad
from minicondor.config.macros import Definition, Macros, literal
from minicondor.config.reader import Reader, at, excerpt
from minicondor.config.source import Place, Source
from minicondor.errors import UserError

Warn = Callable[[str], object]

_STATEMENT = re.compile(r"(\w+)(?:\s+(/.*?/|[^\s=]+)\s*(?:=\s*)?(.*))?", re.S)
_REQUIREMENTS = re.compile(r"^\s*requirements\s+(?!=)(.*)", re.I | re.M)
_IDENTITY = ("clusterid", "procid", "owner", "user", "globaljobid")
_RULES = ("copy_", "delete_", "set_", "eval_set_")
"""The prefixes of the rules of a transform in ClassAd form, in the order in which they act."""


def apply_transforms(job: Ad, config: Config, warn: Warn) -> None:
    """Change the job. Raises UserError for a transform that cannot be carried out."""
    for name in config.names("JOB_TRANSFORM_NAMES"):
        knob = f"JOB_TRANSFORM_{name}"
        found = config.definition(knob)
        if found and not found.raw.lstrip().startswith("["):
            _Transform(job, config, warn).apply(found)
        elif found and isinstance(rules := transform_ad(config, knob), Ad):
            with at(f"{found.place}, {found.name}"):
                _apply_ad(job, rules)


def apply_statements(job: Ad, text: str, config: Config) -> None:
    """Change a job by a transform of its own. Raises UserError if that cannot be carried out."""
    _Transform(job, config, lambda _: None).apply(Definition("a transform", text, Place("the job")))


def unmet_requirement(job: Ad, config: Config, warn: Warn) -> tuple[str, str] | None:
    """The knob of the first submit requirement that refuses the job, and what its user is told."""
    for name in config.names("SUBMIT_REQUIREMENT_NAMES"):
        knob = f"SUBMIT_REQUIREMENT_{name}"
        test = config.expr(knob)
        value = True if test is None else evaluate(test, job, job)
        if not isinstance(value, int | float):
            return knob, f"Submit requirement {name} evaluated to non-boolean."
        if not value:
            reason = evaluate(config.expr(f"{knob}_REASON") or UNDEFINED, job, job)
            if not isinstance(reason, str):
                reason = f"Submit requirement {name} not met."
            if not config.boolean(f"{knob}_IS_WARNING", False):
                return knob, reason
            warn(reason)
    return None


def _apply_ad(job: Ad, rules: Ad) -> None:
    """Apply a transform in ClassAd form. Its other attributes are variables for its rules."""
    names = sorted(rules, key=str.lower)
    plain = (name for name in names if not name.lower().startswith((*_RULES, "requirements")))
    variables = Ad({name: rules[name] for name in plain})
    scope = Ad(variables, job)
    if not is_true(evaluate(rules.get("Requirements", True), scope, job)):
        return
    for prefix in _RULES:
        for name in (name for name in names if name.lower().startswith(prefix)):
            attribute, rule = name[len(prefix) :], rules[name]
            if prefix == "copy_":
                if attribute in job and (copy := rules.string(name)):
                    _set(job, copy, job[attribute])
            elif prefix == "delete_":
                if attribute in job:
                    _set(job, attribute, UNDEFINED)
            elif prefix == "set_":
                _set(job, attribute, rule)
            else:
                # In HTCondor, TARGET is the job only in a rule that reads one of the variables.
                reads = rule.references() if isinstance(rule, Expr) else ()
                target = job if any(each in variables for each in reads) else None
                _set(job, attribute, _as_stored(evaluate(rule, scope, target)))


def _set(job: Ad, name: str, value: Stored) -> None:
    if not re.fullmatch(r"[A-Za-z_]\w*", name, re.A) or name.lower() in _IDENTITY:
        raise UserError(f"a transform cannot set {excerpt(name)}")
    job[name] = value


def _as_stored(value: Value) -> Stored:
    return value if isinstance(value, str) else expression(unparse(value, old=True))


class _Transform(Reader):
    """A transform that is written as statements."""

    def __init__(self, job: Ad, config: Config, warn: Warn) -> None:
        self._job = job
        self._config = config
        self._warn = warn
        super().__init__(Macros(self._predefined, {}, seed=job.string("GlobalJobId")), "", [])

    def apply(self, transform: Definition) -> None:
        name = f"{transform.place}, {transform.name}"
        # REQUIREMENTS is about the job as it came, wherever in the text it stands.
        for place, line in Source(name, transform.raw, []):
            with at(place):
                match = _REQUIREMENTS.match(line)
                try:
                    if match and not is_true(self._value(self.macros.expand(match[1]))):
                        return
                except Unparsable as error:
                    self._warn(f"{place}: {error}; the transform is skipped")
                    return
        self.read(name, transform.raw)

    def assign(self, name: str, value: str, place: Place) -> None:
        self.macros.define(name, value, place)

    def fetch(self, name: str) -> str:
        raise UserError("a transform cannot `include`")

    def use(self, category: str, choices: str, place: Place) -> None:
        raise UserError("a transform cannot `use` a template")

    def other(self, line: str, place: Place, source: Source, conditions: Conditions) -> None:
        try:
            self._carry_out(line, place)
        except Unparsable as error:
            self._warn(f"{place}: {error}; the statement is skipped")

    def _carry_out(self, line: str, place: Place) -> None:
        job = self._job
        match = _STATEMENT.fullmatch(self.macros.expand(line).strip())
        verb, name, rest = match.groups("") if match else ("", "", "")
        match verb.upper():
            case "REQUIREMENTS" | "NAME" | "UNIVERSE":  # Only the job router acts on UNIVERSE.
                pass
            case "TRANSFORM" if not name:
                pass
            case "SET":
                _set(job, name, expression(rest))
            case "DEFAULT":
                if job.get(name, UNDEFINED) is UNDEFINED:
                    _set(job, name, expression(rest))
            case "EVALSET":
                _set(job, name, _as_stored(self._value(rest)))
            case "EVALMACRO":
                self.macros.define(name, _as_macro(self._value(rest)), place)
            case "COPY" | "RENAME" | "DELETE" as verb:
                for old, new in list(self._chosen(name, rest)):
                    value = job[old]
                    if verb != "COPY":
                        _set(job, old, UNDEFINED)
                    if verb != "DELETE":
                        _set(job, new, value)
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
    return literal(text)
