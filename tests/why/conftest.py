import json

import pytest


@pytest.fixture
def ask():
    """mc_why's JSON answer, with its summary and details together as `text`."""

    def run(pool, *arguments):
        done = pool.run(["mc_why", "--json", *arguments])
        assert done.status == 0, done.stderr
        answer = json.loads(done.stdout)
        return answer | {"text": "\n".join([answer["summary"], *answer["details"]])}

    return run


@pytest.fixture
def play(simulate):
    """A pool after these steps: submit files, commands, and seconds to wait. Also the last job."""

    def run(description, *steps, **options):
        pool, last = simulate(description, **options), None
        for step in steps:
            if isinstance(step, int):
                pool.advance(step)
                continue
            if step.startswith("mc_"):
                assert pool.run(step).status == 0
            else:
                last = pool.submit(step)[-1]
            pool.advance(3)
        return pool, last

    return run
