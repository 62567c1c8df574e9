"""What is written down of a job's runs: in its ad, its event log and the epoch history."""

from helpers import job, static

from minicondor.jobs.event_fields import attributes
from minicondor.jobs.log_reader import LogReader


def test_machine_attributes_are_kept_newest_first(simulate):
    pool = simulate(static(3))
    lines = """
        job_machine_attrs = SlotID
        job_machine_attrs_history_length = 2
        requirements = TARGET.SlotID == (MachineAttrSlotID0 ?: 0) + 1
        on_exit_remove = JobRunCount == 3
    """
    done = pool.wait(pool.submit(job(5, lines))[0])
    assert [done.get(f"MachineAttrSlotID{age}") for age in range(3)] == [3, 2, None]
    assert (done["MachineAttrCpus0"], done["MachineAttrSlotWeight0"]) == (1, 1)


def test_the_epoch_history_has_an_ad_for_each_run(simulate):
    assert "JOB_EPOCH_HISTORY" in simulate().run("mc_history -epochs").stderr
    pool = simulate("JOB_EPOCH_HISTORY = $(SPOOL)/epoch_history")
    assert pool.run("mc_history -epochs -af ProcId") == pool.run("mc_q -af ProcId")
    pool.submit(job(10, "+SimExitCode = JobRunCount\non_exit_remove = ExitCode == 3"))
    pool.advance(25)
    query = "mc_history -epochs 1 -af NumShadowStarts ExitCode JobStatus"
    assert pool.run(query).stdout == "2 2 2\n1 1 2\n"
    assert pool.run(f"{query} -limit 1").stdout == "2 2 2\n"


def test_event_028_follows_each_event_with_the_values_that_are_defined(simulate):
    pool = simulate()
    for form in "log = plain", "log = xml\nlog_xml = true":
        pool.submit(job(5, f"{form}\n+Twice = 2 * 21\njob_ad_information_attrs = Twice, Nope"))
    pool.advance(10)
    for name in "plain", "xml":
        log = pool._backend.session.read_log(pool.jobs()[name == "xml"]["UserLog"], 0)
        events = list(map(attributes, LogReader(name).feed(log)))
        assert [each["EventTypeNumber"] for each in events] == [0, 28, 1, 28, 5, 28]
        assert events[-1]["TriggerEventTypeName"] == "ULOG_JOB_TERMINATED"
        assert (events[-1]["Twice"], events[-1]["ReturnValue"]) == (42, 0)
        assert "Nope" not in events[-1]


def test_policies_see_the_disk_and_processors_that_a_job_uses(simulate):
    pool = simulate(static(3) + "use POLICY : Hold_If_Cpus_Exceeded")
    limit = "request_disk = 100\nperiodic_hold = DiskUsage > RequestDisk"
    for use in "+SimDiskUsage = 99", "+SimDiskUsage = 101", "+SimCpusUsage = 2":
        pool.submit(job(600, f"{limit}\n{use}"))
    pool.advance(100)
    assert [each.get("HoldReasonCode") for each in pool.jobs()] == [None, 3, 21]


def test_a_runs_parts_are_timed(simulate):
    pool = simulate()
    pool.submit(job(10, "should_transfer_files = yes\ndeferral_time = $(SUBMIT_TIME) + 30"))
    done = pool.wait("1.0")
    parts = [done[f"Activation{part}Duration"] for part in ("Setup", "Execution", "Teardown", "")]
    assert parts == [30, 10, 0, 40]
    names = (f"Transfer{way}{end}" for way in ("In", "Out") for end in ("Started", "Finished"))
    assert [done[name] - done["QDate"] for name in names] == [0, 0, 40, 40]


def test_measured_sizes_are_also_given_as_raw(simulate):
    pool = simulate()
    done = pool.wait(pool.submit(job(20, "+SimDiskUsage = 99\n+SimMemoryUsage = 3"))[0])
    sizes = [done[f"{name}_RAW"] for name in ("DiskUsage", "ResidentSetSize", "ImageSize")]
    assert sizes == [99, 3072, 3072]
