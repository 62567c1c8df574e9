"""The founding cases: as shipped, and then against their rules at other times, sizes and knobs."""

import random
import re

import pytest


def gang(at, nodes, seconds=60, universe="parallel", queue="queue"):
    text = f"universe = {universe}\nexecutable = /bin/sleep\narguments = {seconds}\n"
    return {"at": at, "submit": f"{text}machine_count = {nodes}\n{queue}"}


def vanilla(at, seconds):
    return {"at": at, "submit": f"executable = /bin/sleep\narguments = {seconds}\nqueue"}


def hold_and_release(hold, release):
    return {"at": hold, "command": "mc_hold 1.0"}, {"at": release, "command": "mc_release 1.0"}


def knobs(**values):
    return "\n".join(f"{name} = {value}" for name, value in values.items())


def starts(result):
    return {job["id"]: job["starts"] for job in result["jobs"]}


def logged(result, event):
    return [entry for entry in result["logs"] if entry["event"] == event]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("lost-reschedule", {"1.0": [402]}),
        ("lost-reschedule-control", {"1.0": [122]}),
        ("cycle-luck", {"1.0": [621]}),
        ("cycle-luck-control", {"1.0": [322]}),
        ("busy-slot", {"1.0": [30], "2.0": [722]}),
        ("busy-slot-control", {"1.0": [30], "2.0": [402]}),
        ("kept-claims", {"1.0": [402, 602]}),
        ("kept-claims-control", {"1.0": [402, 902]}),
        ("hold-release", {"1.0": [162]}),
        ("hold-release-control", {"1.0": [402]}),
        ("queue-2-workaround", {"1.0": [122], "2.0": [184]}),
        ("queue-2-control", {"1.0": [122], "1.1": [184]}),
    ],
)
def test_an_example_starts_its_jobs_when_the_docs_say(sim, name, expected):
    result = sim.json(name)
    assert starts(result) == expected
    assert {job["status"] for job in result["jobs"]} == {"completed"}


def test_the_logs_and_the_story_show_the_dropped_reschedule(sim):
    result = sim.json("lost-reschedule", "--logs")
    assert [entry["time"] for entry in logged(result, "dropped RESCHEDULE")] == [102]
    assert [(c["at"], c["matches"]) for c in result["cycles"]] == [(0, 0), (100, 0), (400, 1)]
    assert result["jobs"][0]["waited_for"] == {"gang-pass": 4, "dropped-reschedule": 298}
    assert "4m58s for the next cycle, because the schedd dropped" in sim.story("lost-reschedule")


def test_proc_1_is_still_idle_after_a_week(sim):
    result = sim.json("queue-2", "--logs")
    first, second = result["jobs"]
    assert (first["status"], second["status"], second["starts"]) == ("completed", "idle", [])
    assert second["waited_for"] == {"gang-pass": 2, "first-proc-only": 7 * 86400 - 102}
    [skip] = logged(result, "skipped")
    assert skip["job"] == "1.1"
    assert "proc 0" in skip["reason"]


@pytest.mark.parametrize(
    ("name", "causes"),
    [
        ("lost-reschedule-control", {"gang-pass": 4, "cycle-delay": 18}),
        ("hold-release-control", {"gang-pass": 6, "dropped-reschedule": 286}),
        (
            "busy-slot",
            {"gang-pass": 4, "dropped-reschedule": 298, "busy-slot": 60, "periodic-cycle": 260},
        ),
    ],
)
def test_a_wait_is_divided_among_its_causes(sim, name, causes):
    assert sim.json(name)["jobs"][-1]["waited_for"] == causes


@pytest.mark.parametrize(("since_cycle", "wait"), [(1, 21), (18, 4), (19, 302), (20, 302)])
def test_only_a_submit_within_18_seconds_of_a_cycle_is_lucky(sim, since_cycle, wait):
    at = 300 + since_cycle
    assert starts(sim.play(gang(at, 2), profile="condor-6.7", until=700)) == {"1.0": [at + wait]}


@pytest.mark.parametrize("seed", range(30))
def test_a_first_gang_starts_when_the_rules_say(sim, seed):
    draw = random.Random(seed)
    interval, delay = draw.choice([90, 300, 450]), draw.choice([0, 7, 20, 45])
    gap, pass_delay = draw.choice([0, 3, 30, 60]), draw.choice([1, 2, 5])
    last_cycle, nodes = interval * draw.randrange(3), draw.randint(1, 9)
    at = last_cycle + draw.randrange(draw.choice([25, interval])) + 0.5

    cycle, request = max(at, last_cycle + delay), at + pass_delay
    if cycle < request:
        cycle = cycle + interval if pass_delay < gap else max(request, cycle + delay)

    config = knobs(
        NEGOTIATOR_INTERVAL=interval,
        NEGOTIATOR_CYCLE_DELAY=delay,
        SCHEDD_MIN_RESCHEDULE_GAP=gap,
        DEDICATED_SCHEDULER_PASS_DELAY=pass_delay,
    )
    step = gang(at, draw.randint(1, nodes))
    result = sim.play(step, profile="condor-6.7", nodes=nodes, until=at + 600, config=config)
    assert starts(result) == {"1.0": [cycle + pass_delay]}


@pytest.mark.parametrize(("at", "nodes", "interval"), [(100, 2, 300), (75, 7, 120), (222, 3, 400)])
@pytest.mark.parametrize("cycles_missed", [0, 1, 2, 3])
def test_a_busy_slot_costs_every_cycle_that_it_is_busy_at(sim, at, nodes, interval, cycles_missed):
    # Winning the other claims changes the request, and so brings one early cycle.
    cycles = [at + interval, at + interval + 20, at + 2 * interval + 20, at + 3 * interval + 20]
    cycle = cycles[cycles_missed]
    result = sim.play(
        vanilla(30, cycle - 5 - 30),
        gang(at, nodes),
        profile="condor-6.7",
        nodes=nodes,
        until=cycle + 10,
        config=knobs(NEGOTIATOR_INTERVAL=interval, UNUSED_CLAIM_TIMEOUT=3600),
    )
    assert starts(result)["2.0"] == [cycle + 2]


@pytest.mark.parametrize(("nodes", "timeout"), [(1, 600), (5, 45), (3, 1000)])
@pytest.mark.parametrize("in_time", [True, False])
def test_kept_claims_spare_a_gang_the_cycle(sim, nodes, timeout, in_time):
    at = 462 + timeout + (-10 if in_time else 10)
    pool = {"profile": "condor-6.7", "nodes": nodes, "until": at + 400}
    pool["config"] = knobs(UNUSED_CLAIM_TIMEOUT=timeout)
    new = sim.play(gang(100, nodes), gang(at, nodes), **pool)
    released = sim.play(gang(100, nodes, 500), *hold_and_release(462, at), **pool)
    start = at + (2 if in_time else 302)
    assert starts(new) == {"1.0": [402], "2.0": [start]}
    assert starts(released) == {"1.0": [402, start]}


@pytest.mark.parametrize(("at", "nodes", "gap"), [(100, 4, 30), (45, 1, 60), (500, 6, 25)])
@pytest.mark.parametrize("past_gap", [-1, 1, 100])
def test_a_release_gets_through_once_the_gap_has_passed(sim, at, nodes, gap, past_gap):
    release = at + gap + past_gap
    result = sim.play(
        gang(at, nodes),
        *hold_and_release(at + 10, release),
        profile="condor-6.7",
        nodes=nodes,
        until=at + 400,
        config=knobs(SCHEDD_MIN_RESCHEDULE_GAP=gap),
    )
    assert starts(result) == {"1.0": [release + 2 if past_gap > 0 else at + 302]}


@pytest.mark.parametrize(("at", "size", "procs", "nodes"), [(7, 1, 2, 2), (333, 2, 4, 9)])
@pytest.mark.parametrize("universe", ["mpi", "parallel"])
@pytest.mark.parametrize("first_only", [True, False])
def test_which_procs_of_a_cluster_run(sim, at, size, procs, nodes, universe, first_only):
    result = sim.play(
        gang(at, size, universe=universe, queue=f"queue {procs}"),
        profile="condor-6.6",
        nodes=nodes,
        until="1h",
        config=knobs(DEDICATED_SCHEDULER_FIRST_PROC_ONLY=first_only),
    )
    others = "idle" if first_only else "completed"
    assert [job["status"] for job in result["jobs"]] == ["completed", *[others] * (procs - 1)]


def test_procs_are_gangs_of_their_own_in_mpi_and_one_gang_in_parallel(sim):
    pool = {"profile": "htcondor-23", "nodes": 3, "until": 300}
    apart = sim.play(gang(100, 2, universe="mpi", queue="queue 2"), **pool)
    together = sim.play(gang(100, 2, queue="queue 2"), **pool)
    assert [job["status"] for job in apart["jobs"]] == ["completed", "completed"]
    assert [job["waited_for"] for job in together["jobs"]] == [{"never-fits": 200}] * 2


def test_restating_the_executable_works_only_where_it_starts_a_cluster(sim):
    result = sim.json("queue-2-workaround", "--set", "SUBMIT_NEW_CLUSTER_PER_EXECUTABLE=false")
    assert starts(result) == {"1.0": [122], "1.1": []}


def test_a_freed_slot_lies_idle_until_some_other_job_brings_a_cycle(sim):
    other = vanilla(100, 1) | {"user": "bob"}
    steps = vanilla(30, 100), other, vanilla(200, 1) | {"user": "carol"}
    job = sim.play(*steps, profile="condor-6.6", nodes=1, until=210)["jobs"][1]
    assert job["waited_for"] == {"busy-slot": 30, "periodic-cycle": 70}


def said(result, command):
    [record] = [each for each in result["commands"] if each["command"] == command]
    return record["stdout"]


def test_the_refusing_machine_is_blamed_and_the_memory_clause_is_not(sim):
    result = sim.json("wrong-advice")
    answer = said(result, "mc_why 1.0")
    assert (result["summary"]["cores"], starts(result)) == (492, {"1.0": []})
    assert 'the 2 slots that your clause Machine == "SP_1F_02" leaves refuse it' in answer
    assert "KeyboardIdle is 12, and START needs KeyboardIdle > 15 * 60" in answer
    assert "492  7 other clauses  (2 yours, 5 added by submit)" in answer
    assert "memory" not in answer.lower()
    assert starts(sim.json("wrong-advice-control")) == {"1.0": [100.2]}


def test_available_slots_refuse_while_the_whole_machine_slot_is_claimed(sim):
    result = sim.json("whole-machine")
    answer = said(result, "mc_why 4.0")
    assert re.findall(r"slot\S+", said(result, "mc_status -avail")) == ["slot1@big", "slot2@big"]
    assert said(result, "mc_status -for 4.0") == ""
    assert 'the 2 free slots refuse it: Slot7_State is "Claimed"' in answer
    assert "Of 686 slots, the job's requirements rule out 0, and START rules out 10" in answer
    assert "heavy@pool.example.org holds 675 slots" in answer
    assert re.search(r"light@pool.example.org \(a better user priority.* holds 1 slot", answer)


def test_the_same_slots_take_the_job_while_the_whole_machine_slot_is_free(sim):
    result = sim.json("whole-machine-control")
    assert re.findall(r"slot\S+", said(result, "mc_status -for 3.0")) == ["slot1@big", "slot2@big"]
    assert starts(result)["3.0"] == [220.2]


def test_a_scenario_copies_its_machines_from_a_listing(sim):
    listing = sim.play(
        {"at": 5, "command": "mc_status -long"}, nodes=2, until=5, config="START = False"
    )
    sim.file(said(listing, "mc_status -long"), "site.txt")
    result = sim.play(vanilla(1, 60), {"at": 5, "command": "mc_why"}, slots="site.txt", until=5)
    assert "all 2 slots refuse it" in said(result, "mc_why")


@pytest.mark.parametrize(
    ("name", "job", "expected"),
    [
        ("evicted", "1.0", [100.2, 460.2]),
        ("evicted-control", "1.0", [100.2, 135.2]),
        ("licence-cycles", "1.9", [340.2]),
        ("licence-cycles-control", "1.9", [141]),
        ("own-cycle", "1.0", [121.25]),
        ("own-cycle-control", "1.0", [101.2]),
        ("wide-job", "2.0", []),
        ("wide-job-control", "2.0", [2700.2]),
    ],
)
def test_a_case_of_todays_htcondor_starts_its_job_when_the_docs_say(sim, name, job, expected):
    assert starts(sim.json(name))[job] == expected


def test_a_submit_step_can_name_its_schedd(sim):
    config = "DAEMON_LIST = $(DAEMON_LIST) SCHEDD2\nSCHEDD2 = $(SCHEDD)\n"
    config += "SCHEDD2.SCHEDD_CLUSTER_INITIAL_VALUE = 1001"
    step = vanilla(1, 10) | {"schedd": "schedd2"}
    assert starts(sim.play(step, config=config, until=60)) == {"1001.0": [1]}
    assert "step 1: submit: unknown host schedd2" in sim.error(sim.scenario(step, until=60))
    step = {"at": 1, "command": "mc_q", "schedd": "schedd2"}
    assert "schedd goes only with submit" in sim.error(sim.scenario(step, until=60))


@pytest.mark.parametrize("first", [1, 1001])
def test_a_story_needs_each_schedd_to_have_its_own_numbers(sim, tmp_path, first):
    (tmp_path / "there.sub").write_text(vanilla(0, 10)["submit"])
    config = "DAEMON_LIST = $(DAEMON_LIST) SCHEDD2\nSCHEDD2 = $(SCHEDD)\n"
    config += f"SCHEDD2.SCHEDD_CLUSTER_INITIAL_VALUE = {first}"
    steps = vanilla(1, 10), {"at": 2, "command": f"mc_submit -name schedd2 {tmp_path}/there.sub"}
    if first == 1:
        with pytest.raises(AssertionError, match="two schedds each have a cluster 1"):
            sim.play(*steps, config=config, until=60)
    else:
        assert starts(sim.play(*steps, config=config, until=60)) == {"1.0": [1], "1001.0": [2]}
