"""A pool made from a saved condor_status listing."""

import json

import pytest
from helpers import gang, job, script, statuses

from minicondor import UserError
from minicondor.classad import format_long, parse_ads, to_json

LIMITS = (
    "MY.Cpus > 0 && TARGET.RequestCpus <= MY.Cpus && TARGET.RequestMemory <= MY.Memory"
    " && (TARGET.RequestGPUs =?= undefined || MY.GPUs >= TARGET.RequestGPUs)"
)
CLAIMED = 'State = "Claimed"\nActivity = "Busy"\nRemoteUser = "bob@lab"\nCurrentRank = 9.0\n'


def slot(name, more=""):
    return f"""MyType = "Machine"
Name = "{name}"
Arch = "X86_64"
OpSys = "LINUX"
Cpus = 1
Memory = 2048
Disk = 1000000
HasFileTransfer = true
Start = true
Requirements = START
{more}

"""


CARVED = f"""SlotID = 1
MachineResources = "Cpus Memory Disk Swap GPUs"
WithinResourceLimits = {LIMITS}
Requirements = START && (WithinResourceLimits)
GPUs_GPU_new = [ Id = "GPU-new"; Capability = 8.0 ]
GPUs = 1
"""
PARENT = slot(
    "slot1@gpu.lab",
    CARVED
    + """PartitionableSlot = true
Cpus = 6
ChildCpus = { 2 }
AssignedGPUs = "GPU-old"
AvailableGPUs = { GPUs_GPU_old }
GPUs_GPU_old = [ Id = "GPU-old"; Capability = 7.0 ]""",
)
CHILD = slot(
    "slot1_4@gpu.lab",
    CARVED
    + CLAIMED
    + 'DynamicSlot = true\nCpus = 2\nAssignedGPUs = "GPU-new"\nAvailableGPUs = { GPUs_GPU_new }',
)


@pytest.fixture
def site(simulate, tmp_path):
    def start(text, **options):
        (tmp_path / "site.txt").write_bytes(text.encode())
        return simulate(slots=tmp_path / "site.txt", **options)

    return start


def table(pool, attributes):
    pool.advance(1)
    done = pool.run(f"mc_status -af {attributes}")
    assert done.status == 0, done.stderr
    return done.stdout.splitlines()


def as_json(text):
    return "[\n" + "\n,\n".join(map(to_json, parse_ads(text))) + "\n]\n"


def test_attributes_and_policy_are_copied_and_state_is_not(site):
    policy = 'Start = TARGET.Project =?= Project\nProject = "ice"\nRank = 7\nRequirements = false'
    pool = site(slot("slot2@a.lab", CLAIMED + policy) + slot("b.lab", "Start = false"))
    assert table(pool, "Name Machine State RemoteUser Project Rank") == [
        "slot2@a.lab a.lab Unclaimed undefined ice 7",
        "b.lab b.lab Unclaimed undefined undefined 0",
    ]
    pool.submit(job())
    pool.submit(job(extra='+Project = "ice"'))
    pool.advance(1)
    assert statuses(pool) == ["idle", "running"]


def test_a_machine_can_do_only_what_is_listed(site):
    pool = site(slot("a.lab").replace("HasFileTransfer = true\n", ""))
    assert table(pool, "HasFileTransfer HasMPI DedicatedScheduler") == [" ".join(["undefined"] * 3)]


def test_a_knob_that_is_set_overrides_the_listing(site):
    listing = slot("a.lab", "Start = false") + slot("b.lab", "Start = false")
    assert table(site(listing, config="node2.START = true"), "Start") == ["false", "true"]


@pytest.mark.parametrize("form", [str, as_json])
def test_dynamic_slots_fold_back_and_gpus_go_to_the_jobs_that_suit_them(site, form):
    pool = site(form(CHILD + PARENT))
    shown = "Name Cpus Memory GPUs AssignedGPUs size(AvailableGPUs) isUndefined(ChildCpus)"
    assert table(pool, shown) == ["slot1@gpu.lab 8 4096 2 GPU-old,GPU-new 2 true"]
    pool.submit(job(extra="request_gpus = 1\nrequire_gpus = Capability >= 8", count=2))
    assert table(pool, "Name AvailableGPUs[0].Id") == [
        "slot1@gpu.lab GPU-old",
        "slot1_1@gpu.lab GPU-new",
    ]
    assert statuses(pool) == ["running", "idle"]
    pool.wait("1.1", "completed")


def test_a_partitionable_slot_knows_its_size_without_its_dynamic_slots(site):
    pool = site(PARENT.replace("Cpus = 6", "Cpus = 6\nTotalSlotCpus = 32"))
    assert table(pool, "Cpus") == ["32"]


def test_dynamic_slots_stand_in_for_a_parent_that_is_not_listed(site):
    pool = site(CHILD + CHILD.replace("_4", "_5"))
    assert table(pool, "Name SlotType Cpus") == ["slot1@gpu.lab Partitionable 4"]


@pytest.mark.parametrize("prefix", ["slot", "vm"])
def test_slots_see_each_others_present_state(site, prefix):
    both = f'{prefix}1_State = "Claimed"\nStart = SlotID == 1 || {prefix}1_State != "Claimed"'
    pool = site(slot(f"{prefix}1@a", both) + slot(f"{prefix}2@a", both))
    pool.submit(job(extra="requirements = SlotID == 1"))
    pool.advance(1)
    pool.submit(job())
    pool.advance(1)
    assert statuses(pool) == ["running", "idle"]


def test_keyboard_idle_time_runs_on(site):
    pool = site(slot("a", "KeyboardIdle = 600\nStart = KeyboardIdle > 900"))
    pool.submit(job(3600))
    pool.advance(299)
    assert statuses(pool) == ["idle"]
    pool.advance(120)
    assert statuses(pool) == ["running"]


def test_the_schedd_is_the_sites_own(site):
    theirs = """Arch = "INTEL"
FileSystemDomain = "nfs.lab"
DedicatedScheduler = "DedicatedScheduler@head.lab"
Start = Scheduler =?= "DedicatedScheduler@head.lab"
"""
    pool = site(slot("odd.lab") + slot("a.lab", theirs) + slot("b.lab", theirs))
    pool.submit(gang(2, extra="should_transfer_files = NO"))
    assert table(pool, "State") == ["Claimed", "Claimed", "Unclaimed"]


def test_machines_that_share_no_files_share_none_with_the_schedd(site):
    pool = site("".join(slot(name, f'FileSystemDomain = "{name}"') for name in "ab"))
    pool.submit(job(extra="should_transfer_files = NO"))
    pool.advance("5m")
    assert statuses(pool) == ["idle"]


@pytest.mark.parametrize(
    "form",
    [
        as_json,
        lambda text: "\n".join(map(json.dumps, json.loads(as_json(text)))),
        lambda text: "\ufeff" + as_json(text).replace("\n", "\r\n"),
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: f'MyType = "Scheduler"\nName = "head"\n\n{text}',
    ],
)
def test_every_form_of_a_listing_makes_the_same_pool(site, form):
    text = PARENT + CHILD + slot("b", r'Path = "C:\dir"' + "\nNone = undefined\nReal = 2.0")
    clean, other = (site(each).run("mc_status -long").stdout for each in (text, form(text)))
    assert "".join(map(format_long, parse_ads(other))).count("MyType") == 2
    assert other == clean


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "site.txt is empty"),
        ("Name   OpSys   Arch\n", "line 1: expected Name = value"),
        (slot("a", "Rank = 1 +"), "line 11: in Rank"),
        (slot("a") + 'Name = "b"', "line 13: this ad has no Cpus"),
        (slot("a") + slot("A"), "line 13: A is listed twice"),
        (slot("a b"), "line 1: Name is .* but must be one word"),
        (slot("a", 'Memory = "2 GB"'), "line 1: Memory of a is .* but must be a number"),
        (slot("a", "Cpus = 1e9"), "line 1: a has more than the 4,096 cores"),
        ('MyType = "Job"', "line 1: this is a .Job. ad"),
        (as_json(slot("a"))[:-30], "line 11: this is not valid JSON"),
        (as_json(slot("a"))[:-2], "line 14: the list of ads has no closing"),
        (as_json(slot("a")).replace("START", "1 +"), "line 11: in Requirements"),
        ("[\n3]", "line 2: expected an ad"),
    ],
)
def test_a_malformed_listing_is_refused_with_its_place(site, text, message):
    with pytest.raises(UserError, match=message):
        site(text)


def test_nodes_and_slots_do_not_go_together(site):
    with pytest.raises(UserError, match="either nodes or slots"):
        site(slot("a"), nodes=2)


def test_a_listings_text_stays_text_on_a_live_pool(start_live, tmp_path):
    name = "../$(LOG)/x"
    odd = f'Note = "$(LOG) $ENV(HOME)"\nDedicatedScheduler = "DedicatedScheduler@{name}"'
    (tmp_path / "site.txt").write_text(slot(f"slot1@{name}", odd) + slot("b.lab"))
    pool = start_live(slots=tmp_path / "site.txt")
    program = script(tmp_path / "job", "grep -e ^Note -e ^Machine.= $_CONDOR_MACHINE_AD; pwd")
    pool.submit(
        f"universe = parallel\nmachine_count = 1\nexecutable = {program}\noutput = o\nqueue"
    )
    pool.wait("1.0", "completed")
    machine, note, folder = (tmp_path / "o").read_text().splitlines()
    assert (machine, note) == (f'Machine = "{name}"', 'Note = "$(LOG) $ENV(HOME)"')
    assert "/execute/startd.node1/" in folder
    assert pool.run("mc_off b.lab").status == 0
    rows = [line.split() for line in pool.run("minicondor ps").stdout.splitlines()]
    assert (rows[-2][2], rows[-1]) == (name, ["startd", "off", "b.lab"])
