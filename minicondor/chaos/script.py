"""A chaos run written down: the tables of a scenario file, as plain data."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from minicondor.scenario.reading import Scenario, scenario_of

Values = dict[str, Any]
"""One TOML table."""


@dataclass(frozen=True, slots=True)
class Script:
    pool: Values
    check: Values
    steps: Sequence[Values] = ()

    def scenario(self) -> Scenario:
        tables = {"pool": self.pool, "check": self.check, "step": list(self.steps)}
        return scenario_of(f"/seed {self.check['seed']}", tables)

    def toml(self, comment: str) -> str:
        tables = [("[pool]", self.pool), ("[check]", self.check)]
        tables += (("[[step]]", step) for step in self.steps)
        lines = [f"# {line}" for line in comment.splitlines()]
        for heading, table in tables:
            lines += ["", heading, *(f"{key} = {_toml(value)}" for key, value in table.items())]
        return "\n".join([*lines, ""])


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {_toml(each)}" for key, each in value.items()) + " }"
    if isinstance(value, str) and "\n" in value and "''" not in value:
        return f"'''\n{value}'''"
    return json.dumps(value, ensure_ascii=False)
