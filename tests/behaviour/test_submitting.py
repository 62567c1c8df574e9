"""What submit makes of a gang's description."""

import pytest
from behaviour.stage import WAIT_FOR_ALL, machine

from minicondor import UserError

pytestmark = machine(2)

GANG = f"universe = parallel\nmachine_count = 2\noutput = out.$(Cluster).$(NODE)\n{WAIT_FOR_ALL}\n"


@machine(4)
def test_a_gangs_ad(stage, pool):
    stage.write("g.sub", GANG + "executable = gate.sh\nhold = true\nqueue 2")
    assert "1 job(s) submitted to cluster 1." in stage.tool("condor_submit g.sub")
    names = "JobUniverse", "MinHosts", "MaxHosts", "WantIOProxy", "JobRequiresSandbox", "Out"
    assert stage.procs(1, *names) == [(11, 2, 2, True, True, "out.1.#pArAlLeLnOdE#")] * 2
    pool.release("1")
    assert stage.ends("1", "Scheduler", status="running") == stage.slots("DedicatedScheduler")[0]


# With slots for both gangs at once, HTCondor's schedd crashes.
def test_another_executable_starts_another_gang(stage, pool):
    for name in "one.sh", "two.sh":
        stage.script(name, 'echo "$_CONDOR_PROCNO of $_CONDOR_NPROCS"')
    gangs = pool.submit(GANG + "executable = one.sh\nqueue\nexecutable = two.sh\nqueue")
    assert gangs == ["1.0", "2.0"]
    for cluster in "12":
        assert stage.ends(cluster, "ExitCode") == 0
        assert [stage.read(f"out.{cluster}.{node}") for node in range(2)] == ["0 of 2", "1 of 2"]


def test_the_same_executable_again_does_not(stage, pool):
    pool.submit(GANG + "hold = true\n" + "executable = gate.sh\nqueue\n" * 2)
    assert [job.id for job in pool.jobs()] == ["1.0", "1.1"]


def test_the_mpi_universe_is_accepted(stage, pool):
    [job] = pool.submit("universe = mpi\nexecutable = gate.sh\nmachine_count = 2\nhold = 1\nqueue")
    names = "JobUniverse", "HoldReasonCode", "MinHosts", "MaxHosts"
    assert stage.ends(job, *names, status="held") == (8, 15, 2, 2)


def test_a_gang_needs_a_machine_count(stage, pool):
    for universe in "mpi", "parallel":
        with pytest.raises(UserError, match="machine_count"):
            pool.submit(f"universe = {universe}\nexecutable = gate.sh\nqueue")
    assert pool.jobs() == []


def test_submit_takes_its_own_pool_and_schedd_by_name_without_a_word(stage, pool):
    stage.write("j.sub", "executable = gate.sh\nhold = true\nqueue")
    host = stage.tool("condor_config_val FULL_HOSTNAME").strip()
    done = pool.run(f"condor_submit -terse -pool 127.0.0.1 -name {host} j.sub")
    assert (done.status, done.stdout, done.stderr) == (0, "1.0 - 1.0\n", "")
