"""The Python API, and that the same story plays out live and in virtual time."""

import asyncio
import subprocess
import sys

import pytest
from helpers import gang, job

from minicondor import Job, Pool, SyncPool, UserError, WaitTimeout
from minicondor.classad import Ad

BOTH = pytest.mark.parametrize("make", [Pool.simulated, Pool.live], ids=["simulated", "live"])


@BOTH
async def test_the_same_gang_runs_through_each_runtime(make, tmp_path):
    async with make(cwd=tmp_path) as pool:
        [gang_id] = await pool.submit(gang(3, 0.05, '+ParallelShutdownPolicy = "WAIT_FOR_ALL"'))
        done = await pool.wait(gang_id)
        assert (done.status, done["exitcode"], done["LastRemoteHost"]) == (
            "completed",
            0,
            "slot1@node1",
        )
        events = await pool.events(gang_id)
        assert [event.code for event in events] == [0, 14, 14, 14, 1, 15, 15, 15, 5]
        assert sorted(event.node for event in events if event.code == 15) == [0, 1, 2]
        assert (await pool.run("condor_history -af MaxHosts")).stdout == "3\n"


@BOTH
async def test_hold_release_and_remove(make, tmp_path):
    (tmp_path / "job.sub").write_text(job(1000))
    async with make(cwd=tmp_path, nodes=2) as pool:
        assert [slot.name for slot in await pool.slots()] == ["slot1@node1", "slot1@node2"]
        assert await pool.submit(tmp_path / "job.sub") == ["1.0"]
        await pool.wait("1.0", "running")
        await pool.hold("1.0")
        assert [each.id for each in await pool.jobs("HoldReasonCode == 1")] == ["1.0"]
        await pool.release("1.0")
        await pool.wait("1.0", "running")
        with pytest.raises(UserError, match=r"cannot release job 1\.0: it is running"):
            await pool.release("1.0")
        await pool.remove("1")
        with pytest.raises(WaitTimeout, match=r"1\.0 will never be completed: it is removed"):
            await pool.wait("1.0")


@BOTH
async def test_a_bad_config_is_an_error_at_the_start(make):
    with pytest.raises(UserError, match="line 2: NUM_CPUS"):
        async with make(config="\nNUM_CPUS = some words"):
            pass


@pytest.mark.minicondor(profile="condor-6.6")
async def test_queue_2_starves_on_condor_6_6(simulated_pool):
    first, second = await simulated_pool.submit(gang(4, universe="mpi", count=2))
    await simulated_pool.wait(first, "completed")
    await simulated_pool.advance("7d")
    assert (await simulated_pool.job(second)).status == "idle"


async def test_a_live_wait_leaves_the_loop_free(live_pool):
    await live_pool.submit(job(0, "hold = true"))
    done, _ = await asyncio.gather(live_pool.wait("1.0"), live_pool.release("1.0"))
    assert done["ExitCode"] == 0


def test_a_wait_that_times_out_says_how_the_job_stands(sync_simulated_pool):
    pool = sync_simulated_pool
    pool.submit(job(extra="hold = true"))
    with pytest.raises(WaitTimeout, match=r"after 5m is not running: it is held \(submitted on"):
        pool.wait("1.0", "running", timeout="5m")
    assert pool.time() == 300


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda pool: pool.job("9.9"), "no job 9.9"),
        (lambda pool: pool.job("9" * 18), "no job 9+ in the queue"),
        (lambda pool: pool.hold("9"), "no job 9"),
        (lambda pool: pool.job("one"), "no job id"),
        (lambda pool: pool.wait("1", "done"), "no status"),
        (lambda pool: pool.jobs("a =="), "constraint"),
        (lambda pool: pool.run('mc_q "'), "No closing quotation"),
        (lambda pool: pool.submit("job.sub"), r"give Path\('job.sub'\)"),
        (lambda pool: pool.advance("soon"), "soon"),
        (lambda pool: pool.submit("universe = parallel\nexecutable = x\nqueue"), "machine_count"),
    ],
)
def test_mistakes_are_named(sync_simulated_pool, call, message):
    with pytest.raises(UserError, match=message):
        call(sync_simulated_pool)


def test_each_of_htcondors_statuses_has_a_word():
    words = [Job(Ad({"JobStatus": number})).status for number in range(1, 8)]
    assert words == ["idle", "running", "removed", "completed", "held", "running", "running"]


def test_a_closed_pool_does_not_start_again():
    with SyncPool.simulated() as pool:
        pass
    with pytest.raises(UserError, match="closed"):
        pool.slots()


def test_the_plugin_loads_nothing_else_of_ours():
    code = "import sys, minicondor.pool.plugin; print(*[m for m in sys.modules if m[:4] == 'mini'])"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert sorted(loaded) == [
        "minicondor",
        "minicondor.pool",
        "minicondor.pool.plugin",
        "minicondor.version",
    ]


def test_a_failure_report_tells_the_pools_story(tmp_path):
    (tmp_path / "test_x.py").write_text(
        "def test_x(sync_simulated_pool):\n"
        f"    sync_simulated_pool.submit({gang(9)!r})\n"
        "    sync_simulated_pool.wait('1.0', timeout=10)\n"
    )
    command = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "could never run it" in report.partition("The pool's story")[2]


@BOTH
async def test_an_eviction_a_dead_node_and_a_dead_schedd(make, tmp_path):
    async with make(cwd=tmp_path, nodes=2) as pool:
        await pool.submit(job(1000))

        async def runs(times):
            while [event.code for event in await pool.events("1.0")].count(1) < times:
                assert await pool.time() < 60
                await pool.advance(0.01)
            return (await pool.job("1.0"))["RemoteHost"].partition("@")[2]

        await runs(1)
        await pool.evict("1.0")
        first = await runs(2)
        await pool.crash(first)
        assert await runs(3) != first
        await pool.crash("schedd")
        await pool.restart("schedd")
        assert (await pool.job("1.0"))["NumJobStarts"] == 3
        with pytest.raises(UserError, match="no daemon or node 'node9'"):
            await pool.crash("node9")


def test_a_job_on_a_node_that_is_cut_off_runs_elsewhere_and_the_node_is_freed(sync_simulated_pool):
    pool = sync_simulated_pool
    pool.network(delay="5ms", jitter="50ms", drop=0.2, repeat=0.2)
    pool.submit(job(1000))
    pool.advance(100)
    pool.partition("node1")
    pool.advance(100)
    assert pool.job("1.0")["RemoteHost"] == "slot1@node2"
    pool.partition()
    pool.advance(400)
    assert pool.slots()[0].state == "Unclaimed"


@pytest.mark.parametrize("option", ["profile='fast'", "nodes=2", "slots='site.txt'"])
def test_a_real_pool_skips_a_test_that_wants_another_shape(tmp_path, option):
    test = f"import pytest\n@pytest.mark.minicondor({option})\ndef test_x(condor_pool): assert 0"
    (tmp_path / "test_x.py").write_text(test)
    command = [sys.executable, "-m", "pytest", "--htcondor", "-rs"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert f"not set up with this test's {option.partition('=')[0]}" in report
