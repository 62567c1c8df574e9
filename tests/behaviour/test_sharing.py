"""How the negotiator divides a pool among its users."""

from behaviour.stage import machine

CLOSED = "+Open = false", "requirements = MY.Open"


def compete(stage, each):
    """Queue jobs for ann and bob that no slot takes until the negotiator knows both."""
    for user in "ann", "bob":
        account = "accounting_group = lab", f"accounting_group_user = {user}"
        stage.gate(user, *account, *CLOSED, count=each)
    stage.until(lambda: stage.tool("condor_status -submitters -af Name").count("lab."), 2)


def open_up(stage, slots):
    stage.tool("condor_qedit -constraint true Open true")
    stage.until(lambda: stage.alive("ann") + stage.alive("bob"), slots)
    return stage.alive("ann"), stage.alive("bob")


def submitter(stage, name):
    return f"{name}@{stage.tool('condor_config_val UID_DOMAIN').strip()}"


@machine(4)
def test_equal_users_split_the_pool_whoever_came_first(stage, pool):
    compete(stage, 4)
    assert open_up(stage, 4) == (2, 2)
    assert {job["AccountingGroup"] for job in pool.jobs()} == {"lab.ann", "lab.bob"}
    names = [submitter(stage, name) for name in ("lab.ann", "lab.bob")]
    stage.until(lambda: all(name[:12] in stage.tool("condor_userprio") for name in names))
    rows = stage.tool("condor_userprio -af Name PriorityFactor").splitlines()
    assert {f"{name} 1000.0" for name in names} <= set(rows)


@machine(8)
def test_shares_are_inverse_to_the_priority_factor(stage):
    stage.tool(f"condor_userprio -setfactor {submitter(stage, 'lab.ann')} 3000")
    compete(stage, 8)
    # HTCondor may round a share up by one slot.
    assert open_up(stage, 8) in [(2, 6), (3, 5)]


@machine(1, "PREEMPTION_REQUIREMENTS = RemoteUserPrio > SubmitterUserPrio * 1.2")
def test_a_user_of_better_priority_takes_a_claimed_slot(stage):
    stage.tool(f"condor_userprio -setfactor {submitter(stage, 'ann')} 1000000")
    job = stage.started("ann", "accounting_group_user = ann")
    stage.started("bob", "accounting_group_user = bob")
    stage.until(lambda: (stage.codes(job), stage.alive("ann")), ([0, 1, 4], 0))


@machine(1)
def test_by_default_nobody_is_preempted_for_priority(stage):
    stage.started("nice", "nice_user = true")
    stage.gate("bob", "accounting_group_user = bob")
    stage.stays(lambda: (stage.alive("nice"), stage.starts("bob")), (1, []))


@machine(4, "LICENSE_LIMIT = 2")
def test_a_concurrency_limit_holds_back_only_the_jobs_that_name_it(stage):
    jobs = stage.gate("p$(Process)", "concurrency_limits = license", count=3)
    stage.until(lambda: stage.procs(jobs, "JobStatus"), [2, 2, 1])
    stage.started("free")
    stage.stays(lambda: stage.procs(jobs, "JobStatus"), [2, 2, 1])
    stage.finish("p0")
    stage.until(lambda: stage.starts("p2"), [1])


@machine(4, "CONCURRENCY_LIMIT_DEFAULT = 3")
def test_a_job_may_take_several_units_of_the_default_limit(stage):
    stage.started("two", "concurrency_limits = Tape:2")
    stage.gate("more", "concurrency_limits = TAPE:2")
    stage.started("one", "concurrency_limits = tape")
    assert stage.starts("more") == []


@machine(5, "DISC_LIMIT = 1\nCONCURRENCY_LIMIT_DEFAULT_SW = 1")
def test_limits_may_be_fractions_groups_and_expressions(stage):
    halves = stage.gate("half", "concurrency_limits = disc:0.5", count=3)
    grouped = stage.gate("sw", 'concurrency_limits_expr = strcat("sw.", "x")', count=2)

    def statuses():
        return stage.procs(halves, "JobStatus"), stage.procs(grouped, "JobStatus")

    stage.until(statuses, ([2, 2, 1], [2, 1]))
    stage.stays(statuses, ([2, 2, 1], [2, 1]))
