"""Which gang gets which slots, and when."""

from behaviour.stage import BUSY, WAIT_FOR_ALL, defect, machine, partitionable

ROLES = 'STARTD_ATTRS = $(STARTD_ATTRS) Role\nRole = "worker"\nSLOT2_Role = "head"'
BOSS_AND_HANDS = f"""
    universe = parallel
    executable = node.sh
    output = out.$(NODE)
    {WAIT_FOR_ALL}
    arguments = boss
    requirements = Role == "head"
    machine_count = 1
    queue
    arguments = hand
    requirements = Role == "worker"
    machine_count = 2
    queue
"""
SAY_ROLE = """echo "$1 $_CONDOR_NPROCS $(sed -n 's/^Role = //p' "$_CONDOR_MACHINE_AD")" """


@machine(3)
def test_no_node_starts_until_all_can(stage):
    stage.started("serial")
    gang = stage.gate("g", nodes=3)
    gathered = [("Claimed", "Busy"), ("Claimed", "Idle"), ("Claimed", "Idle")]
    stage.until(lambda: sorted(stage.slots("State", "Activity")), gathered)
    # RANK does not prefer the gang, so the vanilla job is left to finish.
    stage.stays(lambda: (stage.starts("g"), stage.alive("serial")), ([], 1))
    stage.finish("serial")
    stage.until(lambda: stage.starts("g"), [1, 1, 1])
    stage.finish("g")
    assert stage.ends(gang, "ExitCode") == 0


@machine(4)
def test_a_waiting_gang_blocks_later_ones(stage, pool):
    stage.started("first", nodes=2)
    stage.gate("big", nodes=4)
    small = stage.gate("small", nodes=2)
    stage.stays(lambda: stage.starts("big") + stage.starts("small"), [])
    stage.finish("first")
    stage.until(lambda: stage.starts("big"), [1] * 4)
    assert pool.job(small).status == "idle"
    stage.finish("big")
    stage.until(lambda: stage.starts("small"), [1, 1])


@machine(4, "DEDICATED_SCHEDULER_USE_FIFO = false")
def test_without_fifo_a_small_gang_passes_a_waiting_one(stage, pool):
    stage.started("first", nodes=2)
    big = stage.gate("big", nodes=4)
    stage.started("small", nodes=2)
    assert pool.job(big).status == "idle"


@machine(2)
def test_gangs_go_by_priority_before_order(stage):
    stage.started("first", nodes=2)
    stage.gate("early", nodes=2)
    stage.gate("urgent", "priority = 5", nodes=2)
    stage.finish("first")
    stage.until(lambda: stage.starts("urgent"), [1, 1])
    assert stage.starts("early") == []


@machine(3)
def test_a_gang_too_big_for_the_pool_claims_nothing_and_blocks_nobody(stage):
    big = stage.gate("big", nodes=4)
    stage.stays(lambda: stage.slots("State"), ["Unclaimed"] * 3)
    stage.started("small", nodes=2)
    stage.started("serial")
    assert stage.codes(big) == [0]


@machine(
    4,
    """
    SLOT3_DedicatedScheduler = "DedicatedScheduler@elsewhere.invalid"
    SLOT4_DedicatedScheduler = undefined
    """,
)
def test_a_gang_uses_only_slots_dedicated_to_its_schedd(stage, pool):
    three = stage.gate("three", nodes=3)
    stage.started("two", nodes=2)
    stage.until(lambda: stage.slots("SlotID", where=BUSY), [1, 2])
    stage.started("a")
    stage.started("b")
    assert pool.job(three).status == "idle"


@machine(2)
def test_kept_claims_serve_the_next_gang_and_no_vanilla_job(stage):
    stage.finish("first")
    stage.ends(stage.gate("first", nodes=2))
    stage.until(lambda: stage.slots("State", "Activity"), [("Claimed", "Idle")] * 2)
    stage.gate("serial")
    stage.stays(lambda: stage.starts("serial"), [])
    stage.started("second", nodes=2)


@machine(2, "UNUSED_CLAIM_TIMEOUT = 1", htcondor="UNUSED_CLAIM_TIMEOUT = 10")
def test_unused_claims_are_given_back_after_their_timeout(stage, pool):
    stage.started("g", nodes=2)
    finished = pool.time()
    stage.finish("g")
    stage.until(lambda: stage.slots("State", "Activity"), [("Unclaimed", "Idle")] * 2)
    timeout = int(stage.tool("condor_config_val UNUSED_CLAIM_TIMEOUT"))
    assert pool.time() - finished > timeout / 2


@machine(2, "UNUSED_CLAIM_TIMEOUT = 0")
def test_a_timeout_of_0_keeps_claims(stage):
    stage.finish("g")
    stage.ends(stage.gate("g", nodes=2))
    stage.stays(lambda: stage.slots("State"), ["Claimed"] * 2)


@machine(
    2,
    "RANK = Scheduler =?= $(DedicatedScheduler)\nUNUSED_CLAIM_TIMEOUT = 0.2",
    htcondor="UNUSED_CLAIM_TIMEOUT = 5",
)
def test_rank_lets_a_gang_evict_a_vanilla_job(stage):
    serial = stage.started("serial")
    gang = stage.started("g", nodes=2)
    stage.until(lambda: (stage.codes(serial), stage.alive("serial")), ([0, 1, 4], 0))
    stage.ends(serial, status="idle")
    stage.finish("g")
    assert stage.ends(gang, "ExitCode") == 0
    stage.until(lambda: stage.starts("serial"), [2])


@machine(
    5,
    """
    STARTD_ATTRS = $(STARTD_ATTRS) ParallelSchedulingGroup
    ParallelSchedulingGroup = "odd"
    SLOT2_ParallelSchedulingGroup = "even"
    SLOT4_ParallelSchedulingGroup = "even"
    """,
)
def test_a_scheduling_group_keeps_a_gang_together(stage, pool):
    grouped = "+WantParallelSchedulingGroups = True"
    three = stage.started("three", grouped, nodes=3)
    stage.until(lambda: stage.slots("ParallelSchedulingGroup", where=BUSY), ["odd"] * 3)
    stage.finish("three")
    stage.ends(three)
    four = stage.gate("four", grouped, nodes=4)
    stage.stays(lambda: stage.starts("four"), [])
    pool.remove(four)
    stage.started("anywhere", nodes=4)


# With quicker cycles HTCondor matches a stale partitionable slot twice, and loses a claim.
@partitionable(
    8,
    "UNUSED_CLAIM_TIMEOUT = 0.2",
    htcondor="""
    UNUSED_CLAIM_TIMEOUT = 10
    NEGOTIATOR_INTERVAL = 5
    NEGOTIATOR_CYCLE_DELAY = 5
    NEGOTIATOR_MIN_INTERVAL = 5
    """,
)
def test_each_node_gets_a_dynamic_slot_of_its_request(stage):
    gang = stage.started("g", "request_cpus = 2", "request_memory = 512", nodes=3)
    stage.until(lambda: stage.slots("Cpus", "Memory", where=BUSY), [(2, 512)] * 3)
    stage.finish("g")
    assert stage.ends(gang, "ExitCode") == 0
    stage.until(lambda: stage.slots("SlotType", "Cpus", "Memory"), [("Partitionable", 8, 8192)])


@machine(4, ROLES)
def test_a_gang_waits_until_each_proc_has_slots_of_its_kind(stage, pool):
    stage.started("serial", 'requirements = Role == "head"')
    stage.script("node.sh", SAY_ROLE)
    [gang] = pool.submit(BOSS_AND_HANDS)
    stage.stays(lambda: stage.procs(gang.split(".")[0], "JobStatus", "MaxHosts"), [(1, 1), (1, 2)])
    stage.finish("serial")
    stage.ends(gang)
    parts, sizes, roles = zip(*(stage.read(f"out.{n}").split() for n in range(3)), strict=True)
    assert (parts[0], set(parts), set(sizes)) == ("boss", {"boss", "hand"}, {"3"})
    assert sorted(roles) == ['"head"', '"worker"', '"worker"']


@defect("it deals nodes out in reverse order of procs")
@machine(4, ROLES)
def test_each_node_runs_its_own_proc_on_a_slot_that_matches_it(stage, pool):
    stage.script("node.sh", SAY_ROLE)
    stage.ends(pool.submit(BOSS_AND_HANDS)[0])
    said = [stage.read(f"out.{node}") for node in range(3)]
    assert said == ['boss 3 "head"', 'hand 3 "worker"', 'hand 3 "worker"']
