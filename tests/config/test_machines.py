"""What a config makes of a machine: its slots' ads, and what a reconfig may change."""

import pytest

from minicondor.config import Host


@pytest.mark.parametrize(
    ("key", "version", "named", "number"),
    [
        ("debian", "12", "Debian12", "1200"),
        ("ubuntu", "22.04", "Ubuntu22", "2204"),
        ("rhel", "9.4", "RedHat9", "904"),
        ("arch", "", "Arch0", "0"),
    ],
)
def test_a_distribution_is_named_as_in_htcondor(key, version, named, number):
    platform = Host("h", 1, 1, "X86_64", "LINUX", (key, version, "")).platform()
    assert (platform["OpSysAndVer"], platform["OpSysVer"]) == (named, number)


def test_a_job_can_ask_for_a_distribution_that_the_config_names(simulate):
    pool = simulate(config="node3.OPSYSANDVER = CentOS7\nnode3.OPSYSMAJORVER = 7")
    wanted = 'OpSysAndVer == "CentOS7" && OpSysMajorVer == 7'
    assert pool.run(["mc_status", "-constraint", wanted, "-af", "Machine"]).stdout == "node3\n"


def test_reserved_memory_goes_to_no_slot(simulate):
    assert [slot["Memory"] for slot in simulate("MEMORY = 900\nRESERVED_MEMORY = 200").slots()] == [
        700
    ]


def test_a_job_gets_the_gpu_whose_properties_it_asks_for(simulate):
    pool = simulate(
        "MACHINE_RESOURCE_GPUs = old, new\nSTARTD_ATTRS = GPUs_old GPUs_new\n"
        "GPUs_old = [Capability = 6.1]\nGPUs_new = [Capability = 8.0]"
    )
    pool.submit(
        "executable = /bin/sleep\narguments = 600\nrequest_gpus = 1\n"
        "gpus_minimum_capability = 7.5\nqueue 2"
    )
    pool.advance(100)
    assert [job.status for job in pool.jobs()] == ["running", "idle"]
    assert [slot["AssignedGPUs"] for slot in pool.slots() if "JobId" in slot] == ["new"]


def test_a_template_holds_a_job_that_runs_too_long(simulate):
    pool = simulate(config="use POLICY : Hold_If_Runtime_Exceeds(60)")
    [job] = pool.submit("executable = /bin/sleep\narguments = 600\nqueue")
    pool.advance(100)
    assert "runtime exceeded maximum (60 seconds)" in pool.job(job)["HoldReason"]


def test_a_reconfig_refuses_slots_that_cannot_be_and_defers_those_that_can(simulate, tmp_path):
    pool = simulate("NUM_CPUS = 2")
    (tmp_path / "pool0.config").write_text("NUM_CPUS = 2\nNUM_SLOTS = 3")
    assert "line 2: the slots need at least 3 Cpus" in pool.run("mc_reconfig").stderr
    assert pool.run("mc_config_val NUM_SLOTS").stdout == ""
    (tmp_path / "pool0.config").write_text("NUM_CPUS = 2\nNUM_SLOTS = 2")
    assert "keeps its slots until its startd restarts" in pool.run("mc_reconfig").stderr
    assert len(pool.slots()) == 1
    pool.run("mc_off -startd")
    pool.advance(10)
    pool.run("mc_on -startd")
    pool.advance(10)
    assert len(pool.slots()) == 2
