"""Scenarios whose machines come from a site's files, and report attributes."""

import pytest
from helpers import job

HEALTH = "START = MY.Healthy =?= true"
SITE = """
[pool]
files = ["manager"]
until = 100
[[machine]]
count = 200
cpus = 4
memory = 8000
files = ["worker"]
[[machine]]
cpus = 2
gpus = 2
files = ["worker", "static.conf"]
config = "Rack = $(Rack) * 10"
[[step]]
at = 1
command = "mc_status node200 node201 -af:, Name SlotType Cpus GPUs Rack"
[[step]]
at = 2
reconfig = "Rack = $(Rack) + 1"
[[step]]
at = 3
command = "mc_status node1 -af Rack"
"""


@pytest.fixture
def site(sim):
    for folder in "manager", "worker":
        (sim.folder / folder).mkdir()
    sim.file("DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR\nRack = 1", "manager/role")
    sim.file("DAEMON_LIST = MASTER STARTD\nNUM_CPUS = 2 * $(DETECTED_CPUS)\nODD = 1", "worker/10")
    sim.file("Rack = 7\nSTARTD_ATTRS = Rack", "worker/20")
    sim.file("use FEATURE : StaticSlots(1, 2)", "static.conf")
    return sim.file(SITE)


def test_one_folder_describes_many_workers(sim, site):
    shown, later = (each["stdout"] for each in sim.json(site)["commands"])
    assert shown.splitlines() == [
        "slot1@node200, Partitionable, 8, undefined, 7",
        "slot1@node201, Static, 2, 1, 70",
        "slot2@node201, Static, 2, 1, 70",
    ]
    assert later == "8\n"
    assert sim.stderr.count("WARNING") == 2
    assert "adds STARTD, SCHEDD" in sim.stderr
    assert "does not act on ODD\n" in sim.stderr


def test_a_setting_overrides_the_workers_files(sim, site):
    assert sim.json(site, "--set", "Rack=40")["commands"][1]["stdout"] == "40\n"


def test_a_mistake_in_the_workers_files_is_told_once(sim, site):
    sim.file("\nSTART = (", "worker/30")
    assert "worker/30, line 2" in sim.error(site)


@pytest.mark.parametrize(
    ("profile", "config", "earliest", "latest"),
    [
        ("fast", "", 400, 401),
        ("htcondor-23", "", 600, 670),
        ("htcondor-23", "STARTD_CRON_AUTOPUBLISH = If_Changed", 400, 470),
    ],
)
def test_a_sick_node_ends_its_job_and_starts_no_other(sim, profile, config, earliest, latest):
    played = sim.play(
        {"at": 0, "attributes": "Healthy = true"},
        {"at": 10, "submit": job(100, count=2)},
        {"at": 90, "attributes": "Healthy = false", "nodes": ["node1"]},
        {"at": 400, "attributes": "Healthy = true"},
        nodes=1,
        profile=profile,
        config=f"{HEALTH}\n{config}",
        until=1000,
    )
    first, second = played["jobs"]
    assert (first["status"], len(first["starts"])) == ("completed", 1)
    assert earliest <= second["starts"][0] <= latest


def test_attributes_add_up_and_outlast_a_restart(sim):
    played = sim.play(
        {"at": 0, "attributes": "A = 1\nB = 1"},
        {"at": 1, "crash": "node2"},
        {"at": 2, "attributes": "B = 2", "nodes": "node2"},
        {"at": 3, "restart": "node2"},
        {"at": 9, "command": "mc_status -af A B"},
        nodes=2,
        config="use FEATURE : StartdCronOneShot(probe, /bin/false)",
        until=10,
    )
    assert played["commands"][0]["stdout"] == "1 1\n1 2\n"
    assert not sim.stderr


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"attributes": "healthy"}, "lines of Name = expression"),
        ({"attributes": "Cpus = 9"}, "which the startd itself keeps"),
        ({"attributes": "A = 1", "nodes": "schedd"}, "schedd is not a node"),
        ({"attributes": "A = 1", "nodes": "node9"}, "no daemon or node 'node9'"),
        ({"crash": "node1", "nodes": "node1"}, "only with attributes"),
    ],
)
def test_a_mistake_names_its_step(sim, step, message):
    error = sim.error(sim.scenario({"at": 1, **step}, until=9))
    assert "step 1" in error
    assert message in error
