"""A config that HTCondor starts with starts here, as one of a site's hosts has it."""

import pytest

from minicondor import UserError
from minicondor.config import Host, load_pool_config
from minicondor.config.layout import plan_slots

HOST = Host("head.example.org", 8, 8192, "X86_64", "LINUX")
ALL = {"COLLECTOR", "NEGOTIATOR", "SCHEDD", "STARTD"}


@pytest.fixture
def load(tmp_path):
    def load(*texts, **options):
        files = [tmp_path / f"{number}.conf" for number in range(len(texts))]
        for file, text in zip(files, texts, strict=True):
            file.write_text(text)
        return load_pool_config(host=HOST, files=list(map(str, files)), environ={}, **options)

    return load


@pytest.mark.parametrize(
    ("listed", "daemons", "warning"),
    [
        ("MASTER, STARTD", ALL, "adds COLLECTOR, NEGOTIATOR, SCHEDD"),
        ("master collector negotiator", ALL, "adds STARTD, SCHEDD"),
        ("$(DAEMON_LIST) HAD GANGLIAD", ALL, "names HAD, GANGLIAD, which minicondor does not have"),
        ("COLLECTOR NEGOTIATOR STARTD SCHED", ALL - {"SCHEDD"}, "Did you mean SCHEDD?"),
        ("MASTER COLLECTOR NEGOTIATOR SCHEDD", ALL - {"STARTD"}, "--nodes N adds some"),
    ],
)
def test_a_hosts_daemons_are_made_into_a_pools(load, listed, daemons, warning):
    config = load(f"DAEMON_LIST = {listed}")
    assert set(config.names("DAEMON_LIST")) - {"MASTER"} == daemons
    [printed] = config.warnings
    assert "0.conf, line 1" in printed
    assert warning in printed


def test_the_files_of_several_hosts_keep_each_ones_daemons(load):
    config = load("DAEMON_LIST = COLLECTOR NEGOTIATOR DEFRAG", "DAEMON_LIST = SCHEDD", nodes=2)
    assert set(config.names("DAEMON_LIST")) == ALL | {"MASTER", "DEFRAG"}


def test_every_fatal_error_is_reported_at_once(load):
    with pytest.raises(UserError) as raised:
        load(
            "no equals sign\nuse ROLE : Nope\nSTART = (\nSLOT2_RANK = )",
            "include : missing\nNEGOTIATOR_INTERVAL = soon\nNUM_SLOTS = 9",
        )
    heading, *lines = str(raised.value).splitlines()
    assert heading == "the config has 7 errors:"
    places = {line.rpartition("/")[2].partition(":")[0] for line in lines}
    assert places >= {f"0.conf, line {n}" for n in range(1, 5)} | {"1.conf, line 2"}


def test_reading_stops_at_a_macro_that_grows_too_big(load):
    with pytest.raises(UserError) as raised:
        load("no equals sign\nA = x\n" + "A = $(A)$(A)\n" * 60, "nor here")
    _, earlier, last = str(raised.value).splitlines()
    assert "0.conf, line 1: cannot read" in earlier
    assert "0.conf, line 27: the value grows past the limit" in last


def test_a_knob_under_a_daemon_that_does_not_read_it_stops_nothing(load):
    config = load("SCHEDD.START = (\nPERIODIC_EXPR_INTERVAL = -1\nRESERVED_MEMORY = -1000")
    assert config.number("PERIODIC_EXPR_INTERVAL") == 0
    assert plan_slots(config)[0].resources["Memory"] == 9192


@pytest.mark.parametrize(
    ("shares", "cpus", "memory"),
    [("cpus=2 memory=1024", 2, 1024), ("Cpus = 2, RAM = 1024MB", 2, 1024), ("c=.5/2 min", 2, 64)],
)
def test_slot_types_are_read_as_loosely_as_htcondor_reads_them(load, shares, cpus, memory):
    [plan] = plan_slots(load(f"SLOT_TYPE_1 = {shares}\nNUM_SLOTS_TYPE_1 = 1"))
    assert (plan.resources["Cpus"], plan.resources["Memory"]) == (cpus, memory)


@pytest.mark.parametrize(
    ("shares", "cpus", "memory"),
    [("cpus=29%, mem=1/49", 29, 99), ("cpus=7, mem=57%", 7, 2792), ("c=2.9/10, m=29%", 29, 1421)],
)
def test_shares_are_rounded_as_htcondor_rounds_them(load, shares, cpus, memory):
    machine = "NUM_CPUS = 100\nMEMORY = 4900\nNUM_SLOTS_TYPE_1 = 1"
    [plan] = plan_slots(load(f"{machine}\nSLOT_TYPE_1 = {shares}"))
    assert (plan.resources["Cpus"], plan.resources["Memory"]) == (cpus, memory)


def test_backfill_slots_are_left_out(load):
    kinds = "use FEATURE : PartitionableSlot(1)\nuse FEATURE : PartitionableSlot(2)\n"
    config = load(kinds + "SLOT_TYPE_2_BACKFILL = true")
    assert [plan.type_id for plan in plan_slots(config)] == [1]
    [warning] = config.warnings
    assert "no backfill slots" in warning


def test_warnings_of_what_changes_results_come_before_one_line_for_the_rest(load):
    harmless = "".join(f"SEC_{n}_INTEGRITY = never\n" for n in range(9))
    config = load(f"{harmless}ODD = 1\nuse SECURITY : FIPS\nMAX_JOBS_SUBMITTED = 5")
    first, last = config.warnings
    assert first.endswith("line 12: minicondor does not act on MAX_JOBS_SUBMITTED")
    assert "does not act on ODD, use SECURITY:FIPS, SEC_0_INTEGRITY" in last
    assert "and 5 more" in last


def test_the_folder_of_a_condor_config_stands_for_etc_condor(tmp_path):
    main = "LOCAL_CONFIG_DIR = /etc/condor/config.d\nLOCAL_CONFIG_FILE = /etc/condor/local"
    for host, own in ("head", "include : /etc/condor/more"), ("node", "Read = $(Read) node"):
        (tmp_path / host / "config.d").mkdir(parents=True)
        (tmp_path / host / "condor_config").write_text(main)
        (tmp_path / host / "config.d" / "10").write_text(own)
    (tmp_path / "head" / "more").write_text("Read = head\nSTARTD_ATTRS = $(Read)")
    (tmp_path / "head" / "local").write_text("use FEATURE : ScheddUsermapFile(m, /etc/condor/map)")
    (tmp_path / "head" / "map").write_text("* ann art")
    names = "head/condor_config", "node/condor_config", "node/config.d/"
    config = load_pool_config(host=HOST, files=[f"{tmp_path}/{n}" for n in names], environ={})
    assert config.text("Read") == "head node"
    assert config.text("CLASSAD_USER_MAPDATA_m") == "* ann art"
    [warning] = config.warnings
    assert "the copy has no" in warning
