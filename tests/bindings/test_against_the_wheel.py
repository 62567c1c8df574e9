"""Signatures and job events are those of PyPI's `htcondor`."""

import enum
import inspect

import htcondor2
import pytest
from helpers import gang, job

from minicondor.bindings import htcondor2 as our_htcondor
from minicondor.jobs.log_reader import LogReader


@pytest.mark.parametrize("name", our_htcondor.__all__)
def test_same_members_and_parameters(name):
    ours, theirs = getattr(our_htcondor, name), getattr(htcondor2, name)
    if isinstance(ours, enum.EnumType):
        assert {each.name: theirs[each.name] for each in ours} == {e.name: e for e in ours}
    elif isinstance(ours, type):
        for member, method in vars(ours).items():
            if inspect.isfunction(method) and member[0] != "_" and hasattr(theirs, member):
                mine = list(inspect.signature(method).parameters)
                real = list(inspect.signature(getattr(theirs, member)).parameters)
                assert mine == real[: len(mine)], member
    else:
        assert callable(ours) == callable(theirs)


def test_events_have_the_same_attributes(simulate, tmp_path):
    pool = simulate(config="PREEMPT = TARGET.Unwanted =?= true\nWANT_HOLD = true")
    [rerun] = pool.submit(job(5, "on_exit_remove = NumJobStarts > 1\n+SimExitCode = 3"))
    [parallel] = pool.submit(gang(2, 5))
    [held] = pool.submit(job(1000, '+SubmitEventNotes = "a note"'))
    pool.submit(job(1000, "+Unwanted = true"))
    pool.wait(rerun)
    pool.wait(parallel)
    for tool in "mc_suspend", "mc_continue":
        pool.run([tool, held])
        pool.advance(5)
    for act in pool.hold, pool.release, pool.remove:
        act(held)
        pool.advance(5)
    data = pool._backend.session.read_log(pool.job(held)["UserLog"], 0)
    (tmp_path / "log").write_bytes(data)

    def read(module):
        return [
            (int(each.type), each.cluster, each.proc, each.timestamp, comparable(each))
            for each in module.JobEventLog(str(tmp_path / "log")).events(0)
        ]

    def comparable(event):
        # For a node that exited, HTCondor gives a signal of -1.
        return {
            name: sorted(value.items()) if name == "ExecuteProps" else repr(value)
            for name, value in event.items()
            if value != -1
        }

    codes = {each.code for each in LogReader("log").feed(data)}
    assert codes == {0, 1, 4, 5, 9, 10, 11, 12, 13, 14, 15, 21}
    assert read(our_htcondor) == read(htcondor2)
