import pytest

SLOT = """MyType = "Machine"; OpSys = "LINUX"; Arch = "X86_64"; OpSysAndVer = "Debian12";
    State = "Unclaimed"; Activity = "Idle"; LoadAvg = 0.0; Memory = 1024; Cpus = 1; SlotID = 1;
    TotalSlotCpus = 1; TotalSlotMemory = 1024; TotalCpus = 4; TotalLoadAvg = 1.0; SlotTypeID = 1;
    EnteredCurrentActivity = 1798196390; EnteredCurrentState = 1798196300; KeyboardIdle = 5"""
BUSY = """State = "Claimed"; Activity = "Busy"; LoadAvg = 1.0; RemoteUser = "alice@example.org";
    ClientMachine = "pool" """
STATES = "               Total Owner Claimed Unclaimed Matched Preempting  Drain Backfill BkIdle"


@pytest.fixture
def pool(canned):
    canned.ads = canned.parse(
        SLOT,
        f'Name = "slot1_1@node10"; Machine = "node10"; DynamicSlot = true; Memory = 512; {BUSY}',
        """Name = "slot1@node10"; Machine = "node10"; PartitionableSlot = true; Cpus = 0;
           TotalSlotMemory = 1536""",
        'Name = "slot10@node2.lab"; Machine = "node2.lab"; SlotID = 10',
        f'Name = "slot2@node2.lab"; Machine = "node2.lab"; SlotID = 2; {BUSY}',
    ) + canned.parse(
        'Machine = "pool"',
        """MyType = "Submitter"; Name = "alice@example.org"; RunningJobs = 2; IdleJobs = 3;
           HeldJobs = 0""",
        """MyType = "Scheduler"; Name = "pool"; TotalRunningJobs = 2; TotalIdleJobs = 3;
           TotalHeldJobs = 0; ShadowsRunning = 2""",
        'MyType = "Negotiator"; Name = "matchmaker"; LastNegotiationCycleEnd0 = 1798196400',
        'MyType = "Collector"; Name = "My Pool"; HostsTotal = 4',
    )
    return canned


def test_slots_in_natural_order_with_a_summary(pool):
    assert pool.out("mc_status").splitlines() == [
        "Name               OpSys      Arch   State     Activity LoadAv Mem   ActvtyTime",
        "",
        "slot2@node2.lab    LINUX      X86_64 Claimed   Busy      1.000 1024  0+00:00:10",
        "slot10@node2.lab   LINUX      X86_64 Unclaimed Idle      0.000 1024  0+00:00:10",
        "slot1@node10       LINUX      X86_64 Unclaimed Idle      0.000 1024  0+00:00:10",
        "slot1_1@node10     LINUX      X86_64 Claimed   Busy      1.000  512  0+00:00:10",
        "",
        STATES,
        "",
        "  X86_64/LINUX     4     0       2         2       0          0      0        0      0",
        "",
        "         Total     4     0       2         2       0          0      0        0      0",
    ]
    assert pool.out("mc_status", "-total").splitlines() == pool.out("mc_status").splitlines()[6:]


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("-avail", "slot10@node2.lab"),
        ("-claimed -sort Memory", "slot1_1@node10 slot2@node2.lab"),
        ("node10", "slot1@node10 slot1_1@node10"),
        ("slot2@NODE2 slot1@node10", "slot2@node2.lab slot1@node10"),
        ("slot9@node10", ""),
        ("-compact", "slot2@node2.lab slot1@node10"),
        ("-const Cpus==0", "slot1@node10"),
        ("-run", "pool"),
        ("-negotiator matchmaker", "matchmaker"),
        ("-any -const Machine==Name", "pool"),
    ],
)
def test_choice_and_order(pool, flags, names):
    assert pool.out("mc_status", *flags.split(), "-af", "Name").split() == names.split()


def test_no_ad_prints_nothing(pool):
    assert pool.out("mc_status", "-constraint", "false") == ""


def test_claimed(pool):
    assert pool.out("mc_status", "-claimed", "node10").splitlines() == [
        "Name            OpSys       Arch   LoadAv RemoteUser           ClientMachine   ",
        "",
        "slot1_1@node10  LINUX       X86_64  1.000 alice@example.org    pool            ",
        "",
        "               Machines         MIPS       KFLOPS   AvgLoadAvg",
        "",
        "  X86_64/LINUX        1            0            0   1.000",
        "",
        "         Total        1            0            0   1.000",
    ]


def test_state(pool):
    assert pool.out("mc_status", "-state", "slot1@node10").splitlines()[:7] == [
        "Name         Cpu  Mem  LoadAv  KbdIdle    State       StateTime  Activ   ActvtyTime",
        "",
        "slot1@node10   0  1024  0.000  0+00:00:05 Unclaimed   0+00:01:40 Idle    0+00:00:10",
        "",
        "               Total Owner Unclaimed Claimed Preempting Matched  Drain Backfill BkIdle",
        "",
        "          Idle     1     0         1       0          0       0      0        0      0",
    ]


def test_compact_folds_static_and_dynamic_slots(pool):
    lines = pool.out("mc_status", "-compact").splitlines()
    assert [line.removeprefix(line[:13]) for line in lines[:4]] == [
        "Platform     Slots Cpus Gpus  TotalGb FreCpu  FreeGb  CpuLoad ST Jobs/Min MaxSlotGb",
        "",
        "x64/Debian12    2S    1          1.00      1     1.00    0.25 **     0.00      1.00",
        "x64/Debian12    1     1          1.50      0     1.00    0.25 Cb     0.00      0.50",
    ]
    assert [line[:13].strip() for line in lines[:4]] == ["Machine", "", "node2.lab", "node10"]
    assert lines[7].split()[:5] == ["x64/Debian12", "3", "0", "2", "1"]


def test_submitters(pool):
    assert pool.out("mc_status", "-submitters").splitlines() == [
        "Name              Machine      RunningJobs   IdleJobs   HeldJobs",
        "",
        "alice@example.org pool                   2          3          0",
        "",
        "                 RunningJobs   IdleJobs   HeldJobs",
        "",
        "alice@example.org          2          3          0",
        "",
        "            Total          2          3          0",
    ]


def test_schedd(pool):
    assert pool.out("mc_status", "-schedd").splitlines() == [
        "Name            Machine      RunningJobs   IdleJobs   HeldJobs",
        "",
        "pool            pool                   2          3          0",
        "",
        "                TotalRunningJobs      TotalIdleJobs      TotalHeldJobs",
        "",
        "              ",
        "         Total                 2                  3                  0",
    ]


@pytest.mark.parametrize(
    ("flags", "row"),
    [
        ("-negotiator", "matchmaker    12/25 11:00"),
        ("-collector", f"{'My Pool':28} {'pool':18} {'':11} {'':8} {4:10}"),
        ("-any matchmaker", "Negotiator         None               matchmaker"),
    ],
)
def test_other_daemons(pool, flags, row):
    assert [line.rstrip() for line in pool.out("mc_status", *flags.split()).splitlines()[2:]] == [
        row
    ]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("slot1", "unknown host slot1"),
        ("-pool far", "unknown host far"),
        ("-schedd -claimed", "-claimed contradicts -schedd"),
    ],
)
def test_refusals(pool, flags, message):
    status, out, err = pool("mc_status", *flags.split())
    assert (status, out) == (1, "")
    assert message in err


def test_direct_lists_one_machine(pool):
    flags = "-direct", "node2", "-slot", "-natural", "-af", "Name"
    assert pool.out("mc_status", *flags) == "slot2@node2.lab\nslot10@node2.lab\n"


def test_reals_sort_by_their_value(canned):
    canned.ads = canned.parse(SLOT, "LoadAvg = 0.5", "LoadAvg = 10.0", "LoadAvg = 0.25")
    assert canned.out("mc_status", "-sort", "LoadAvg", "-af", "LoadAvg") == "0.25\n0.5\n10.0\n"
