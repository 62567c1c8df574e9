"""A simulated pool goes on from another's state, and has the same future."""

import random
from contextlib import closing

import pytest
from helpers import job

from minicondor.chaos.run import ChaosRun
from minicondor.config import load_pool_config
from minicondor.events.rendering import entry_of
from minicondor.jobs.actions import Action
from minicondor.protocol.admin import QueryAccounts
from minicondor.protocol.ads import QueryAds
from minicondor.protocol.queue import Act, QueryHistory, QueryQueue, Selection
from minicondor.runtime.simulated.network import NetworkQuality
from minicondor.runtime.state import pack, unpack
from minicondor.sim.pool import HOST, SimulatedPool
from minicondor.sim.session import SimulatedSession
from minicondor.states import StateError
from minicondor.tools.captured import run_tool


def future_of(pool):
    """All that happens from now on, through the mending of every fault and a schedd's crash."""
    past = len(pool.world.story)
    pool.advance_to(pool.time + 100)
    pool.crash("schedd")
    pool.partition([])
    pool.fail_disk("database", 0)
    pool.set_network(NetworkQuality())
    pool.restart_master()
    pool.call(Act(Action.RELEASE, Selection(), "go on"))
    pool.advance_to(pool.time + 1500)
    pool.check()
    queries = QueryHistory(Selection()), QueryAds(None), QueryAccounts()
    return (
        list(map(entry_of, pool.world.story[past:])),
        list(pool.call(QueryQueue(Selection())).jobs),
        list(map(pool.call, queries)),
        dict(pool.world.disk.event_logs),
    )


@pytest.mark.parametrize("seed", range(40))
def test_a_run_that_is_stopped_at_any_instant_and_restored_has_the_same_future(seed):
    chance, run = random.Random(seed), ChaosRun(seed)
    with closing(run.pool) as original:
        run.take_steps(chance.randint(1, 25))
        timers = iter(range(chance.randrange(30), -1, -1))
        original.advance_to(original.time + 600, lambda: not next(timers, 0))
        with closing(SimulatedPool(original.config, start=original.export())) as copy:
            assert copy.time == original.time
            assert future_of(copy) == future_of(original)


def output(pool, folder, command):
    return run_tool(SimulatedSession(pool, cwd=folder), command.split()).stdout.split()


def test_a_pool_starts_at_any_date_and_a_copy_without_its_disk_outlives_a_crash(tmp_path):
    date, config = 1_000_000_000.5, load_pool_config(host=HOST, environ={})
    (tmp_path / "job.sub").write_text(job(100, count=6))
    with closing(SimulatedPool(config, start=date)) as original:
        output(original, tmp_path, "mc_submit job.sub")
        original.advance_to(30)
        state = original.export(disk=False)
    with closing(SimulatedPool(config, start=state)) as copy:
        copy.crash("schedd")
        copy.restart("schedd")
        assert "2." in output(copy, tmp_path, "mc_submit job.sub")
        copy.advance_to(1000)
        ends = output(copy, tmp_path, "mc_history 1 -af CompletionDate")
        assert sorted(ends) == ["1000000100"] * 4 + ["1000000200"] * 2
        assert output(copy, tmp_path, "mc_history 1 -af NumJobStarts") == ["1"] * 6


@pytest.mark.parametrize("code", [print, HOST.platform, load_pool_config, open])
def test_a_state_that_holds_code_is_refused(code):
    with pytest.raises(StateError, match="must be data"):
        unpack(pack({"callback": code}))
