"""Input that would take for ever is refused at once."""

import os

import pytest

from minicondor.bindings import htcondor2


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("mc_wait /dev/zero", "not a plain file"),
        ("mc_wait fifo", "not a plain file"),
        ("mc_classad_eval -file /dev/zero A", "longer than the limit"),
        ("minicondor up --slots /dev/zero", "NUL bytes"),
        ("minicondor up -c /dev/null --set NUM_CPUS=2000000000", "at most 100,000 cores"),
        ("minicondor up --set node2.NUM_CPUS=100001", "at most 100,000 cores"),
    ],
)
def test_a_command_refuses_it(rig, command, message):
    os.mkfifo(rig.cwd / "fifo")
    assert message in rig.refusal(command)


def test_the_bindings_refuse_an_endless_log():
    with (
        htcondor2.JobEventLog("/dev/zero") as log,
        pytest.raises(htcondor2.HTCondorException, match="does not start an event"),
    ):
        next(log)
