"""A submission that goes on from the last one's work makes the same jobs as a fresh one."""

import pytest

from minicondor.errors import UserError
from minicondor.submit import Extras, read_submit_file
from minicondor.submit.reading import Burst

TEXTS = {
    "the same": "log = all.log",
    "a macro in a macro": "name = $(x).txt\noutput = $(name)\narguments = $(x:none) $(Cluster)",
    "what follows from it": "request_cpus = $(x:1)\n+RequestMemory = $(x:0)\nhold = $(x:0) > 1",
    "a rule that stops writing": "max_retries = $(x)\ntransfer_input_files = $(x)",
    "another universe": "universe = $CHOICE(n, local, vanilla, parallel)\nn = $(x:0)\n"
    "machine_count = 2\noutput = out.$(Node)",
    "other commands": "if $(x:0) > 1\nrank = Memory\nelse\npriority = 3\nendif",
    "a function": "+Kind = $INT(n)\nn = 2 * $(x:4)\nerror = $Fn(x).err",
    "several jobs": "output = $(Process).$(x)\nqueue $(x:1)",
    "items": "arguments = $(Item)\nqueue in (a$(x))",
    "a line after the queue": "output = $(y)\ny = $(x)\nqueue\ny = 1",
    "a mistake": "initialdir = in$(x)",
}


def jobs(desk, text, number, burst, **macros):
    text = f"executable = run.sh\n{text}\nqueue\n"
    extras = Extras(one_statement=True, defaults=macros, burst=burst)
    try:
        return read_submit_file(text, "node.sub", desk, lambda: number, extras).clusters
    except UserError as error:
        return str(error)


@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_the_jobs_are_those_of_a_fresh_submission(desk, text):
    desk.write({"1": "a" * 5000, "2": "", "in1/": "", "in/": ""})
    burst = Burst()
    for number, x in enumerate(["1", "1", "2", "", "1", "2", "2", "1", "", ""], 1):
        assert jobs(desk, text, number, burst, x=x) == jobs(desk, text, number, None, x=x)


def test_another_folder_and_another_second_are_seen(desk):
    desk.write({"b/run.sh": "#!/bin/sh\n"})
    burst = Burst()
    jobs(desk, "", 1, burst)
    desk.cwd += "/b"
    assert jobs(desk, "", 2, burst)[0].ad["Iwd"] == desk.cwd
    desk.now = lambda: 2000.0
    assert jobs(desk, "", 3, burst)[0].ad["QDate"] == 2000


@pytest.mark.parametrize("draw", ["$RANDOM_INTEGER(1, 999999999)", "random(999999999)"])
def test_each_node_draws_its_own_random_numbers(desk, draw):
    burst = Burst()
    nodes = [jobs(desk, f"priority = {draw}", 1, burst, JOB=name) for name in "ABC"]
    assert len({cluster.ad["JobPrio"] for (cluster,) in nodes}) == 3


def test_a_file_is_looked_at_once_in_a_burst(desk):
    burst = Burst()
    jobs(desk, "", 1, burst)
    desk.write({"run.sh": "#" * 10_240})
    assert jobs(desk, "", 2, burst)[0].ad["ExecutableSize"] == 1
    assert jobs(desk, "", 3, Burst())[0].ad["ExecutableSize"] == 10


@pytest.mark.parametrize(
    ("text", "one", "other", "name", "value"),
    [
        ("zz = 1\narguments = $(zz)\nqueue $(x)", "1", "zz in (7)", "Args", "'7'"),
        ("+Zero = $(x)", "0.0", "-0.0", "Zero", "-0.0"),
        ("include command : truncate -s $(x) run.sh", "1K", "9K", "ExecutableSize", "9"),
    ],
)
def test_a_difference_that_is_easy_to_miss(desk, text, one, other, name, value):
    burst = Burst()
    jobs(desk, text, 1, burst, x=one)
    assert repr(jobs(desk, text, 2, burst, x=other)[0].ad[name]) == value
