from helpers import codes, static

GROWING = """
executable = job
log = jobs.log
request_memory = 100
+SimRunTime = 3600
+SimMemoryUsage = time() - JobCurrentStartDate < 400 ? 50 : 5000
"""


def test_memory_is_measured_after_8_seconds_and_then_every_5_minutes(simulate):
    pool = simulate()
    [job] = pool.submit(f"{GROWING}queue")
    pool.advance(7)
    assert "MemoryUsage" not in pool.job(job)
    pool.advance(600)
    assert pool.job(job)["MemoryUsage"] == 50
    pool.advance(2)
    assert pool.job(job)["MemoryUsage"] == 5000
    assert pool.run("mc_status -af MemoryUsage").stdout.split()[0] == "5000"
    pool.wait(job, "completed")
    assert [event.code for event in pool.events(job)] == [0, 1, 6, 6, 5]


def test_a_job_can_hold_itself_for_its_memory(simulate):
    pool = simulate()
    [job] = pool.submit(f"{GROWING}periodic_hold = MemoryUsage > RequestMemory\nqueue")
    assert pool.wait(job, "held")["HoldReasonCode"] == 3
    assert 608 <= pool.time() <= 668


def test_a_machine_can_hold_a_job_for_its_memory(simulate):
    pool = simulate(static(1) + "\nuse POLICY : Hold_If_Memory_Exceeded")
    [job] = pool.submit(f"{GROWING}queue")
    held = pool.wait(job, "held")
    assert (held["HoldReasonCode"], held["HoldReasonSubCode"]) == (21, 102)
    assert codes(pool, job)[-1] == 12
