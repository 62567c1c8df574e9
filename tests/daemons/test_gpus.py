"""Devices that have properties, and the jobs that choose among them."""

import pytest
from helpers import job, statuses

from minicondor import UserError

INVENTORY = """
NUM_CPUS = 4
MINICONDOR_INVENTORY_GPUs @=end
  DetectedGPUs = "GPU-a, GPU-b"
  Common = [ DriverVersion = 12.2; Capability = 6.0 ]
  GPU_a = [ id = "GPU-a" ]
  GPU_b = [ id = "GPU-b"; Capability = 9.0 ]
@end
"""


KIND = 'DeviceName = "Tiny"; GlobalMemoryMb = 2048'


def test_a_job_gets_a_device_that_suits_it_and_waits_while_that_is_taken(simulate):
    pool = simulate(INVENTORY)
    assert pool.run("mc_status -af GPUs_DriverVersion GPUs_Capability").stdout == "12.2 undefined\n"
    pool.submit(job(60, "request_gpus = 1\nrequire_gpus = Capability >= 7.5", count=2))
    pool.advance(10)
    assert pool.run("mc_status -constraint DynamicSlot -af AssignedGPUs").stdout == "GPU-b\n"
    pool.submit(job(60, "request_gpus = 1\ngpus_maximum_capability = 7"))
    pool.advance(10)
    assert statuses(pool) == ["running", "idle", "running"]
    pool.advance(120)
    assert set(statuses(pool)) == {"completed"}


def test_a_slot_type_can_choose_its_devices(simulate):
    slots = "SLOT_TYPE_1 = gpus=1:Capability>7\nNUM_SLOTS_TYPE_1 = {}\nNUM_SLOTS_TYPE_2 = {}".format
    pool = simulate(INVENTORY + slots(1, 1))
    assert pool.run("mc_status -af AssignedGPUs").stdout.split() == ["GPU-b", "GPU-a"]
    with pytest.raises(UserError, match="needs 1 such GPUs, and 0 are free"):
        simulate(INVENTORY + slots(2, 0))


def test_pretend_gpus_suit_an_ordinary_job_on_the_default_pool(simulate):
    pool = simulate(config="MINICONDOR_GPUS = 2\nuse FEATURE : GPUs")
    bounds = "gpus_minimum_capability = 7.5\ngpus_minimum_runtime = 12.1\ncuda_version = 11.8"
    pool.submit(job(60, f"request_gpus = 2\ngpus_minimum_memory = 16G\n{bounds}"))
    pool.submit(job(60, "request_gpus = 1\ngpus_minimum_memory = 80G"))
    pool.advance(10)
    assert statuses(pool) == ["running", "idle"]
    assert "GlobalMemoryMb is 40960" in pool.run("mc_why 2.0").stdout


def test_status_lists_the_gpus_by_slot_and_by_machine(simulate):
    pool = simulate(INVENTORY.replace("Capability = 9.0", "").replace("6.0", "6.0; " + KIND))
    for lines in "request_gpus = 1", "":
        pool.submit(job(60, lines))
    pool.advance(10)
    rows = [line.split()[1:] for line in pool.run("mc_status -gpus").stdout.splitlines()[2:5]]
    assert [row[:1] + row[2:] for row in rows] == [
        ["Ui", "1", "2.0", "GB", "Tiny"],
        ["Cb", "1", "2.0", "GB", "Tiny"],
        [],
    ]
    lines = pool.run("mc_status -gpus -compact").stdout.splitlines()
    assert lines[2].split()[2:] == ["2", "1", "2", "6.0", "2.0", "GB", "Tiny"]
    assert lines[6].split()[:9] == ["Capability", "6.0,", "2.0", "GB,", "Tiny", "2", "0", "1", "1"]
    assert simulate().run("mc_status -gpus").stdout == ""
