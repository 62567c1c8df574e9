"""What a simulated DAG's jobs and scripts come to, as its DAGMan job's SimNodes attribute says.

That is JSON: by a pattern for nodes' names, a list for each of `run_time`, `exit_code`, `pre` and
`post`. A list has a value for each try, and its last value holds for any further ones.
"""

import json
from fnmatch import fnmatchcase

from minicondor.classad import Ad
from minicondor.dag.model import ScriptKind

from ..program import ScriptRun

ATTRIBUTE = "SimNodes"
_OF_JOBS = {"run_time": "SimRunTime", "exit_code": "SimExitCode"}


class NodeResults:
    def __init__(self, dagman: Ad) -> None:
        self._text = dagman.string(ATTRIBUTE)
        self._by_pattern: dict[str, dict[str, list[float]]] = json.loads(self._text or "{}")

    def give_to(self, job: Ad) -> None:
        """Set what a node's job is to do. A sub-DAG's nodes go by the same patterns."""
        node, retry = job.string("DAGNodeName"), job.integer("DAGManNodeRetry")
        if "DAGNestingDepth" in job:
            if self._text:
                job[ATTRIBUTE] = self._text
            return
        for key, attribute in _OF_JOBS.items():
            if (value := self._value(node, key, retry)) is not None:
                job[attribute] = value

    def of_script(self, run: ScriptRun) -> int:
        """Unless it is given, a POST script agrees with the job, and any other succeeds."""
        value = self._value(run.node, run.kind.lower(), run.attempt)
        if value is None:
            return int(run.kind is ScriptKind.POST and run.job_result != 0)
        return int(value)

    def _value(self, node: str, key: str, attempt: int) -> float | None:
        """Of the patterns that fit, the last counts."""
        for pattern, settings in reversed(self._by_pattern.items()):
            if key in settings and (pattern == node or fnmatchcase(node, pattern)):
                return settings[key][min(attempt, len(settings[key]) - 1)]
        return None
