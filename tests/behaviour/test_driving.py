"""`SyncPool.htcondor`, which drives whatever pool the `condor_*` commands reach."""

import subprocess

import pytest
from behaviour.stage import machine
from helpers import gang, job

from minicondor import SyncPool, UserError

pytestmark = machine(2)

NAP = "executable = /bin/sleep\narguments = 600\nqueue"


def test_it_sees_and_removes_only_its_own_jobs(condor_pool, stage, tmp_path):
    subprocess.run("condor_submit", input=NAP.encode(), cwd=tmp_path, check=True)
    condor_pool.wait("1.0", "running")
    with SyncPool.htcondor(cwd=tmp_path) as guest:
        assert guest.submit(NAP) == ["2.0"]
        guest.wait("2.0", "running")
        guest.hold("2.0")
        assert [(each.id, each.status) for each in guest.jobs()] == [("2.0", "held")]
        stage.until(lambda: guest.events("2.0")[-1].code, 12)
        assert len(guest.slots()) == 2
        with pytest.raises(UserError, match=r"no job 1\.0"):
            guest.remove("1.0")
        with pytest.raises(UserError, match="left alone"):
            guest.crash("schedd")
    stage.until(lambda: stage.tool("condor_q -af:j JobStatus"), "1.0 2\n")


def test_condor_wait_reads_a_log_that_minicondor_wrote(stage, pool, simulate):
    writer = simulate()
    for text in job(5), gang(2, 5), job(1000):
        writer.submit(text)
    writer.wait("2.0")
    writer.hold("3.0")
    writer.advance(5)
    log = writer._backend.session.read_log(writer.job("1.0")["UserLog"], 0)
    stage.write("ours.log", log.decode())
    assert "(2) done." in stage.tool("condor_wait -num 2 ours.log")
    assert pool.run("condor_wait -wait 1 ours.log").status == 1
