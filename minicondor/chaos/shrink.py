"""Makes a failing run small, by dropping steps for as long as it fails in the same way."""

import re
from dataclasses import replace

from .checking import Checker
from .script import Script


def shrink(script: Script) -> tuple[Script, str]:
    """A script with the same kind of problem that can lose no one step more, and its problem."""
    config = script.scenario().config()

    def problem_of(attempt: Script) -> str:
        checker = Checker(attempt.scenario(), config)
        return checker.problem_in(checker.play) or ""

    problem = problem_of(script)
    size = max(len(script.steps) // 2, 1)
    while problem and size:
        before = len(script.steps)
        for start in reversed(range(0, before, size)):
            steps = [*script.steps[:start], *script.steps[start + size :]]
            attempt = replace(script, steps=steps)
            if _kind(found := problem_of(attempt)) == _kind(problem):
                script, problem = attempt, found
        if size > 1 or len(script.steps) == before:
            size //= 2
    return script, problem


def _kind(problem: str) -> str:
    """Times and the numbers of jobs and slots change as steps are dropped."""
    return re.sub(r"\d[\d._]*", "N", problem)
