"""The job that is being described, as the rules see it.

A rule is a function that reads commands and sets attributes. Every rule runs for the first job of
a `queue` statement. For each further job, a rule runs again only if it read something that varies,
such as `$(Process)`, or an attribute that has just changed. So ten thousand jobs that differ in
their output file cost ten thousand runs of one rule. Each node of a DAG is a submission of its own,
but its draft can likewise reuse the results of the rules from the node before.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Protocol

from minicondor.classad import Ad, Expr, Stored
from minicondor.config import Config, functions, newer
from minicondor.config.expressions import expression
from minicondor.config.macros import MAX_REFERENCES, Definition, Macros
from minicondor.config.reader import excerpt, placed
from minicondor.config.source import Place
from minicondor.errors import UserError
from minicondor.jobs.universes import Traits, traits_of_universe

from .file_checks import FileChecks

MAX_TOTAL_LENGTH = 512 << 20
"""The most characters in all the expanded values of one submission."""
MAX_REFERENCES_PER_JOB = 500
"""The most macros that a job may expand on average, after a first `2 * MAX_REFERENCES`."""

# Any other command, once emptied, leaves a later job with the value of its cluster's first.
_RESET_WHEN_EMPTY = {"requirements", "rank", "initialdir", "hold", "getenv"}
_OF_ONE_CLUSTER = {"cluster", "clusterid", "node"}
"""The constants that can differ between two submissions of one file in one second.

`node` is the $(Node) of a parallel job, which follows from the universe."""


class Submitter(Protocol):
    """Who submits, from where, and when."""

    @property
    def config(self) -> Config: ...
    @property
    def user(self) -> str: ...
    @property
    def cwd(self) -> str: ...
    @property
    def environ(self) -> Mapping[str, str]: ...
    @property
    def has_job_files(self) -> bool: ...
    def now(self) -> float: ...


Rule = Callable[["Draft"], None]


class _RuleState:
    """A rule, and what it read and wrote the last time that it ran."""

    __slots__ = ("macros", "order", "read", "rule", "varies", "wrote")

    def __init__(self, order: int, rule: Rule) -> None:
        self.order = order
        self.rule = rule
        self.varies = True
        self.macros: set[str] = set()
        self.read: set[str] = set()
        self.wrote: dict[str, Stored] = {}


class _Constants(dict[str, str]):
    """The predefined macros that hold for a whole cluster, by lower-case name."""

    place = Place("")
    """Where the `queue` statement is."""

    def definition(self, key: str) -> Definition | None:
        return Definition(key, self[key], self.place) if key in self else None


class Draft:
    def __init__(self, submitter: Submitter, warnings: list[str], salt: str = "") -> None:
        """`salt` gives it other random numbers than the user's other drafts of this moment."""
        self.submitter = submitter
        self.constants = constants = _Constants()
        seed = f"{submitter.user} {submitter.now()}{salt}"
        self.macros = Macros(constants.definition, submitter.environ, seed=seed, cwd=submitter.cwd)
        self.config = submitter.config.scoped("SUBMIT")
        self.cluster = Ad()
        """The first job's ad, which later ones inherit; empty until that job is made."""
        self.asked: set[str] = set()
        """Every command that a rule has looked for."""
        self.checks_executable = True
        self._warnings = warnings
        self._warned: set[tuple[Place, str]] = set()
        self._given_first: set[str] = set()
        self._rules: list[_RuleState] = []
        self._jobs_made = 0
        """By the present `queue` statement."""
        self._definitions: dict[str, str] = {}
        """The macros, unexpanded, as that statement found them."""
        self._variables: set[str] = set()
        """Its own variables."""
        self._current: _RuleState
        self._command = ""
        self._value = ""
        self._length = 0
        self._allowance = 2 * MAX_REFERENCES
        self._spelling: dict[str, str] = {}
        self._written: dict[str, dict[int, Stored]] = {}
        self._read: set[str] = set()
        """The attributes that any rule has read. Most of those that vary are not among them."""
        self._differences = Ad()

    @property
    def place(self) -> Place:
        return self.constants.place

    @cached_property
    def file_checks(self) -> FileChecks:
        return FileChecks(real=self.submitter.has_job_files)

    def start_cluster(self) -> None:
        self.cluster = Ad()
        self._given_first.clear()

    def start_statement(self, rules: Sequence[Rule], place: Place, earlier: "Draft | None") -> None:
        """If it can, it reuses the rules' results from `earlier`, which must not be used again.

        A rule whose result is reused gives no warning, and looks at no file.
        """
        self.constants.place = place
        self._definitions = {key: found.raw for key, found in self.macros.table.items()}
        self._variables, self._jobs_made = set(self.macros.live), 0
        self._differences.clear()
        if earlier and self._is_like(earlier, rules):
            self._reuse_results(earlier)
        else:
            self._rules = [_RuleState(order, rule) for order, rule in enumerate(rules)]
            self._written.clear()

    def _is_like(self, earlier: "Draft", rules: Sequence[Rule]) -> bool:
        """Whether it has made one job, of the same commands, in the same folder and second."""
        differing = {key for key, _ in earlier.constants.items() ^ self.constants.items()}
        return (
            earlier._jobs_made == 1
            and earlier.macros.cwd == self.macros.cwd
            and earlier._definitions.keys() == self._definitions.keys()
            and earlier._variables == self._variables
            and [state.rule for state in earlier._rules] == list(rules)
            and differing <= _OF_ONE_CLUSTER
        )

    def _reuse_results(self, earlier: "Draft") -> None:
        """A rule runs again if it read a macro that has changed, or that may call random()."""
        changed = _OF_ONE_CLUSTER | {
            key
            for key, raw in self._definitions.items()
            if raw != earlier._definitions[key] or "random" in raw.lower()
        }
        self.constants.update(earlier.constants | self.constants)
        self._rules, self._written = earlier._rules, earlier._written
        self._read, self._spelling = earlier._read, earlier._spelling
        for state in self._rules:
            if not changed.isdisjoint(state.macros):
                state.varies = True

    def next_job(self) -> Ad:
        """Run the rules for the next job, and return how it differs from its cluster's first."""
        self._allowance += MAX_REFERENCES_PER_JOB
        if self.macros.references > self._allowance:
            raise UserError(
                f"each job expands more than {MAX_REFERENCES_PER_JOB} macros, the limit"
            )
        if self._jobs_made == 1:
            self._rules = _may_run_again(self._rules)
        self._jobs_made += 1
        changed: set[str] = set()
        is_read = False
        for state in self._rules:
            if state.varies or (is_read and not changed.isdisjoint(state.read)):
                self._apply(state, changed)
                is_read = not changed.isdisjoint(self._read)
        inherited = self.cluster.table
        if not inherited:
            last = {self._spelling[key]: by[max(by)] for key, by in self._written.items() if by}
            self.cluster = Ad({name: last[name] for name in sorted(last)})
            return Ad()
        for key in sorted(changed):
            values = self._written[key]
            if values and not _same(value := values[max(values)], inherited.get(key)):
                self._differences[self._spelling[key]] = value
            else:
                self._differences.pop(self._spelling[key], None)
        return self._differences.copy()

    def _apply(self, state: _RuleState, changed: set[str]) -> None:
        before, state.wrote, state.read = state.wrote, {}, set()
        self._current, self._command = state, ""
        macros, used = self.macros, self.macros.used
        macros.varied, macros.used = False, set()
        try:
            state.rule(self)
        except UserError as error:
            raise placed(error, self._describe_command()) from None
        state.varies, state.macros = macros.varied, macros.used
        used |= state.macros
        macros.used = used
        for key, value in state.wrote.items():
            if key not in before or not _same(value, before.pop(key)):
                self._written.setdefault(key, {})[state.order] = value
                changed.add(key)
        for key in before:
            del self._written[key][state.order]
            changed.add(key)

    # Attributes

    def __setitem__(self, name: str, value: Stored) -> None:
        key = name.lower()
        if key not in self._spelling:
            self._spelling[key] = name
        self._current.wrote[key] = value.stored() if type(value) is Expr else value

    @property
    def traits(self) -> Traits:
        number = self.get("JobUniverse")
        return traits_of_universe(number if isinstance(number, int) else 0)

    def get(self, name: str) -> Stored | None:
        """An attribute, as this rule or an earlier one set it, or else as the cluster has it."""
        key, state = name.lower(), self._current
        if key in state.wrote:
            return state.wrote[key]
        state.read.add(key)
        self._read.add(key)
        latest, found = -1, self.cluster.table.get(key)
        for order, value in self._written.get(key, {}).items():
            if latest < order < state.order:
                latest, found = order, value
        return found

    def default(self, name: str, value: Stored) -> None:
        if self.get(name) is None:
            self[name] = value

    def put(self, name: str, value: Stored | None) -> None:
        if value is not None:
            self[name] = value

    # Commands. Each reader takes a command's names, and gives None if it is absent or empty.

    def text(self, *names: str) -> str | None:
        """A command's expanded value. Errors and warnings that follow name this command's line."""
        macros = self.macros
        self.asked.add(names[0])
        for name in names:
            key = name.lower()
            if key not in macros.table and key not in macros.live:
                continue
            self._command, self._value = key, ""
            if value := (macros.value(key) or "").strip(" \t"):
                self._value = value
                self._length += len(value)
                if self._length > MAX_TOTAL_LENGTH:
                    raise UserError(f"the jobs pass the limit of {MAX_TOTAL_LENGTH >> 20} MiB")
                if not self.cluster.table:
                    self._given_first.add(key)
                return value
            is_reset = names[0] in _RESET_WHEN_EMPTY or key.startswith("my.")
            if key in self._given_first and not is_reset:
                self.warn("it is empty, so the job keeps the value of its cluster's first job")
        return None

    def expr(self, *names: str) -> Expr | None:
        text = self.text(*names)
        return None if text is None else expression(text)

    def boolean(self, *names: str) -> bool | None:
        text = self.text(*names)
        value = None if text is None else functions.boolean(text)
        if text and value is None:
            raise UserError("it must be true or false")
        return value

    def integer(self, *names: str) -> int | None:
        text = self.text(*names)
        value = None if text is None else functions.number(text)
        if text and (value is None or abs(value) >= 2**31):
            raise UserError("it must be a whole number that fits in 32 bits")
        return None if value is None else int(value)

    def warn(self, message: str, kind: str = "") -> None:
        """Add a warning, once for each line and `kind`, however many jobs it holds for."""
        found = self.macros.table.get(self._command)
        key = (found.place if found else self.place, kind or message)
        if key not in self._warned:
            self._warned.add(key)
            self._warnings.append(f"{self._describe_command()}: {message}")

    def is_newer(self, what: str = "this", effect: str = "refuse") -> None:
        """Note that the command just read uses syntax of HTCondor 24 or 25."""
        if self.config.boolean(newer.KNOB):
            self.warn(newer.warning(what, effect))

    def _describe_command(self) -> str:
        key, macros = self._command, self.macros
        if not key:
            return str(self.place)
        if key in macros.live:
            return f"{self.place}: {key} = {excerpt(self._value)}"
        name, raw, place = macros.table[key]
        return f"{place}: {name.replace('MY.', '+', 1)} = {excerpt(self._value or raw)}"


def _may_run_again(states: list[_RuleState]) -> list[_RuleState]:
    """The rules that vary, and those that read an attribute which such a rule could change."""
    if not any(state.varies for state in states):
        return []
    return [state for state in states if state.varies or state.read]


def _same(one: Stored, other: Stored | None) -> bool:
    """Python holds 1, 1.0 and True to be equal, and 0.0 and -0.0."""
    if type(one) is float:
        return repr(one) == repr(other)
    return type(one) is type(other) and one == other
