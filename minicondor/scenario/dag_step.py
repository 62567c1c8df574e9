"""A scenario's step that submits a DAG, and the results that it sets for the DAG's nodes."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase

from minicondor.classad import unparse
from minicondor.config.macros import literal
from minicondor.dag.loading import load
from minicondor.dag.model import NodeKind
from minicondor.dag.options import from_words
from minicondor.errors import UserError
from minicondor.runtime.simulated.node_results import ATTRIBUTE
from minicondor.sim.session import SimulatedSession
from minicondor.tools.captured import run_tool

from .toml_values import Table

_RESULTS = ("run_time", "exit_code", "pre", "post")

Results = dict[str, dict[str, list[float]]]


@dataclass(frozen=True, slots=True)
class DagStep:
    place: str
    at: float
    user: str
    file: str
    text: str | None
    """The DAG itself, if the step holds it. It then gets a file on the simulated disk."""
    flags: tuple[str, ...]
    results: Results

    def rehearse(self, session: SimulatedSession) -> Iterator[str]:
        """Raise UserError for a mistake in the DAG, and warn of results that no node gets."""
        self._write(session)
        nodes = load(from_words([*self.flags, self.file]), session, session.files).dag.nodes
        if not any(node.kind is NodeKind.SUBDAG for node in nodes.values()):
            for pattern in self.results:
                if pattern not in nodes and not any(fnmatchcase(name, pattern) for name in nodes):
                    yield f"no node of the DAG fits {pattern!r}"

    def submit(self, session: SimulatedSession) -> list[str]:
        """Return the warnings. As after any second submit, a DAG goes on from its rescue file."""
        self._write(session)
        words = ["-update_submit", *self.flags, *result_flags(self.results), self.file]
        done = run_tool(session, ["mc_submit_dag", *words])
        if done.status:
            raise UserError(done.stderr.rpartition("ERROR: ")[2].strip())
        return [line.removeprefix("WARNING: ") for line in done.stderr.splitlines()]

    def _write(self, session: SimulatedSession) -> None:
        if self.text is not None:
            session.files.write(f"{session.cwd.rstrip('/')}/{self.file}", self.text)


def read_dag_step(table: Table, at: float, user: str) -> DagStep:
    given, number = table.text("dag"), table.place.rpartition(" ")[2]
    is_text = bool(re.search(r"\s", given)) and not re.fullmatch(r".*\.dag", given)
    file, text = (f"step{number}.dag", given) if is_text else (given, None)
    results = read_results(f"{table.place}: results", table.mapping("results"))
    return DagStep(
        f"{table.place}: dag", at, user, file, text, tuple(table.texts("flags")), results
    )


def read_results(place: str, nodes: Mapping[str, object]) -> Results:
    """`nodes` has a table of results for each pattern of names."""
    results: Results = {}
    for pattern, given in nodes.items():
        if not isinstance(given, Mapping):
            raise UserError(f"{place}: {pattern} must be a table, such as {{ exit_code = 1 }}")
        Table(f"{place}: {pattern}", given, _RESULTS)
        results[pattern] = {
            key: [_result(f"{place}: {pattern}", key, each) for each in _tries(value)]
            for key, value in given.items()
        }
    return results


def _tries(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple) and value else [value]


def _result(place: str, key: str, value: object) -> float:
    table = Table(place, {key: value}, _RESULTS)
    if key == "run_time":
        return table.seconds(key)
    if not 0 <= table.integer(key) <= 255:
        raise table.invalid(key, "an exit code, from 0 to 255")
    return table.integer(key)


def result_flags(results: Results) -> list[str]:
    """The flags of mc_submit_dag that give a simulated DAG these results."""
    value = literal(unparse(json.dumps(results), old=True))
    return ["-append", f"My.{ATTRIBUTE} = {value}"] if results else []
