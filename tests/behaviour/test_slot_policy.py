"""What a machine's config lets its slots do."""

from behaviour.stage import BUSY, defect, machine, partitionable

PHASE = "State", "Activity"
IGNORE_SIGTERM = """
    trap 'touch "$HERE/term"' TERM
    echo $$ >>"$HERE/up.j.0"
    await never
"""


@machine(3, 'START = TARGET.Project =?= "astro" || (SlotID == 1 && TARGET.Project =?= "bio")')
def test_start_reads_the_job_and_the_jobs_rank_chooses(stage):
    stage.gate("nobody")
    astro = stage.started("astro", '+Project = "astro"', "rank = SlotID")
    bio = stage.started("bio", '+Project = "bio"', "rank = SlotID")
    taken = [(1, f"{bio}.0"), (3, f"{astro}.0")]
    stage.until(lambda: stage.slots("SlotID", "JobId", where=BUSY), taken)
    stage.stays(lambda: stage.starts("nobody"), [])


@machine(4, "START = SlotID != 2 && (SlotID != 4 || TARGET.Vip)\nIS_OWNER = START =?= False")
def test_avail_lists_unclaimed_slots_whatever_their_start(stage):
    def listed(flag):
        return stage.tool(f"condor_status {flag} -af SlotID").split()

    stage.until(lambda: stage.slots("State"), ["Unclaimed", "Owner", "Unclaimed", "Unclaimed"])
    assert listed("-avail") == ["1", "3", "4"]
    stage.started("j", "requirements = SlotID >= 2")
    stage.until(lambda: listed("-avail"), ["1", "4"])
    assert listed("-claimed") == ["3"]
    stage.finish("j")
    stage.until(lambda: listed("-avail"), ["1", "3", "4"])


@machine(
    4,
    """
    NUM_SLOTS_TYPE_1 = 2
    SLOT_TYPE_2 = cpus=2, memory=2048
    SLOT_TYPE_2_PARTITIONABLE = False
    NUM_SLOTS_TYPE_2 = 1
    WHOLE_SLOT = (($(NUM_CPUS) / 2) + 1)
    IS_WHOLE = SlotID == $(WHOLE_SLOT)
    STARTD_ATTRS = $(STARTD_ATTRS) IS_WHOLE
    STARTD_SLOT_ATTRS = State
    WHOLE_IS_FREE = eval(strcat("Slot", $(WHOLE_SLOT), "_State")) =!= "Claimed"
    START = ifThenElse(TARGET.Whole =?= true, MY.IS_WHOLE, !MY.IS_WHOLE && $(WHOLE_IS_FREE))
    """,
)
def test_a_whole_machine_job_closes_the_small_slots(stage, pool):
    whole = stage.started("whole", "+Whole = True")
    stage.until(lambda: stage.slots("Slot3_State"), ["Claimed"] * 3)
    assert pool.job(whole)["RemoteHost"].startswith("slot3@")
    small = stage.gate("small")
    stage.stays(lambda: stage.starts("small"), [])
    stage.finish("whole")
    assert stage.ends(small, "RemoteHost", status="running").startswith(("slot1@", "slot2@"))


@machine(4, "NUM_SLOTS_TYPE_1 = 0\nNUM_SLOTS = 2")
def test_num_slots_alone_makes_partitionable_slots(stage):
    assert stage.slots("SlotType", "Cpus") == [("Partitionable", 2)] * 2


@machine(
    2,
    """
    STARTD_SLOT_ATTRS = State
    START = SlotID == 1 || TARGET.Urgent =?= true
    WANT_SUSPEND = true
    SUSPEND = SlotID == 1 && Slot2_State =?= "Claimed"
    CONTINUE = Slot2_State =!= "Claimed"
    """,
)
def test_a_job_is_suspended_while_an_urgent_one_runs(stage):
    job = stage.started("j")
    start_urgent(stage)
    stage.until(lambda: stage.slots(*PHASE)[0], ("Claimed", "Suspended"))
    stage.until(lambda: stage.procs(job, "JobStatus"), [7])
    stage.finish("urgent")
    stage.until(lambda: stage.codes(job), [0, 1, 10, 11])
    stage.finish("j")
    assert stage.ends(job, "NumJobStarts", "TotalSuspensions") == (1, 1)


EVICT_FOR_URGENT = """
STARTD_SLOT_ATTRS = State
START = ifThenElse(SlotID == 1, Slot2_State =!= "Claimed", TARGET.Urgent =?= true)
PREEMPT = SlotID == 1 && Slot2_State =?= "Claimed"
"""


def start_urgent(stage):
    stage.started("urgent", "+Urgent = true", "requirements = SlotID == 2")


@machine(2, EVICT_FOR_URGENT + "MachineMaxVacateTime = 1", htcondor="MachineMaxVacateTime = 3")
def test_preempt_sends_sigterm_and_kills_a_job_that_lingers(stage):
    job = stage.submit(IGNORE_SIGTERM)
    stage.until(lambda: (stage.starts("j"), stage.codes(job)), ([1], [0, 1]))
    start_urgent(stage)
    stage.until(lambda: (stage.codes(job), stage.alive("j")), ([0, 1, 4], 0))
    assert stage.read("term") == ""
    stage.finish("urgent")
    stage.until(lambda: stage.starts("j"), [2])


@machine(2, EVICT_FOR_URGENT + "WANT_VACATE = false")
def test_without_want_vacate_there_is_no_sigterm(stage):
    job = stage.submit(IGNORE_SIGTERM)
    stage.until(lambda: (stage.starts("j"), stage.codes(job)), ([1], [0, 1]))
    start_urgent(stage)
    stage.until(lambda: (stage.codes(job), stage.alive("j")), ([0, 1, 4], 0))
    assert stage.read("term") is None


@machine(2, EVICT_FOR_URGENT + "MAXJOBRETIREMENTTIME = 3600")
def test_a_retiring_job_is_left_to_finish(stage):
    job = stage.started("j")
    start_urgent(stage)
    stage.until(lambda: stage.slots(*PHASE)[0], ("Claimed", "Retiring"))
    stage.finish("j")
    stage.until(lambda: stage.codes(job), [0, 1, 5])


@machine(
    2, EVICT_FOR_URGENT + 'WANT_HOLD = true\nWANT_HOLD_REASON = "in the way"\nWANT_HOLD_SUBCODE = 4'
)
def test_want_hold_holds_an_evicted_job(stage, pool):
    job = stage.started("j")
    start_urgent(stage)
    assert stage.ends(job, "HoldReasonCode", "HoldReasonSubCode", status="held") == (21, 4)
    assert pool.job(job)["HoldReason"] == f"Error from {stage.slots('Name')[0]}: in the way"
    stage.until(lambda: stage.codes(job), [0, 1, 21, 4, 12])


@machine(1, "RANK = TARGET.Urgent =?= true")
def test_a_slot_drops_its_job_for_one_that_it_ranks_higher(stage):
    job = stage.started("j", "accounting_group_user = ann")
    stage.started("urgent", "+Urgent = true", "accounting_group_user = bob")
    stage.until(lambda: (stage.codes(job), stage.alive("j")), ([0, 1, 4], 0))
    stage.finish("urgent")
    stage.until(lambda: stage.starts("j"), [2])


@partitionable(4, "MACHINE_RESOURCE_Tapes = 3")
def test_a_custom_resource_is_counted_out(stage):
    stage.started("two", "request_tapes = 2")
    stage.until(lambda: stage.slots("Tapes"), [1, 2])
    stage.gate("more", "request_tapes = 2")
    stage.stays(lambda: stage.starts("more"), [])
    stage.finish("two")
    stage.until(lambda: stage.starts("more"), [1])


def gpus_told(stage, count, *names):
    """What these variables hold in a job that goes on running."""
    file = f"told.{count}"
    values = " ".join(f"${name}" for name in names)
    stage.submit(f'echo "{values}" >"$HERE/{file}"; await go', f"request_gpus = {count}")
    stage.until(lambda: bool(stage.read(file)))
    return stage.read(file).split()


@partitionable(4, "MACHINE_RESOURCE_GPUs = GPU-a1, GPU-b2, GPU-c3")
def test_each_job_is_told_its_own_gpus(stage):
    names = "_CONDOR_AssignedGPUs", "CUDA_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"
    assert gpus_told(stage, 2, *names) == ["GPU-a1,GPU-b2"] * 3
    assert gpus_told(stage, 1, *names) == ["GPU-c3"] * 3
    assert gpus_told(stage, 0, *names) == ["10000"] * 3


@defect("it keeps the text that the pattern matched")
@partitionable(
    4,
    """
    MACHINE_RESOURCE_GPUs = CUDA0, CUDA1
    ENVIRONMENT_FOR_AssignedGPUs = CUDA_VISIBLE_DEVICES=/CUDA// CARDS=|CUDA(.)|card$1| PLAIN
    """,
)
def test_a_pattern_rewrites_each_gpus_id(stage):
    told = gpus_told(stage, 2, "CUDA_VISIBLE_DEVICES", "CARDS", "PLAIN")
    assert told == ["0,1", "card0,card1", "CUDA0,CUDA1"]


@machine(1, "PREEMPT = TotalJobRunTime > 1 && TARGET.NumJobStarts < 1")
def test_policy_can_limit_a_jobs_run_time(stage):
    job = stage.gate("j")
    stage.until(lambda: stage.codes(job)[:3], [0, 1, 4])


@machine(
    3, "START = SlotID != 3\nIS_OWNER = START =?= false", htcondor="COLLECTOR_UPDATE_INTERVAL = 1"
)
def test_the_collector_counts_slots_and_jobs(stage):
    stage.started("j")
    stage.gate("picky", "requirements = SlotID == 3", count=2)
    names = "HostsTotal HostsClaimed HostsUnclaimed HostsOwner RunningJobs IdleJobs"
    stage.until(lambda: stage.tool(f"condor_status -collector -af {names}"), "3 1 1 1 1 2\n")


@partitionable(2, "RANK = TARGET.Urgent =?= true")
def test_preemption_takes_one_dynamic_slot_and_never_joins_two(stage):
    for tag in "ab":
        stage.started(tag, "accounting_group_user = ann")
    stage.gate("wide", "+Urgent = true", "request_cpus = 2")
    stage.stays(lambda: stage.alive("a") + stage.alive("b"), 2)
    stage.started("narrow", "+Urgent = true")
    assert (stage.alive("a") + stage.alive("b"), stage.starts("wide")) == (1, [])
