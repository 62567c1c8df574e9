"""The config language beyond the recorded cases, and the config that a pool starts from."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from minicondor.config import Host, load_config, load_pool_config, templates
from minicondor.config.knobs import KNOBS, Kind
from minicondor.config.pool_options import PROFILES
from minicondor.errors import UserError
from minicondor.tools import config_val

HOST = Host("head.example.org", 2, 4096, "X86_64", "LINUX")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pool(text, environ=None, **options):
    Path("pool.config").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_pool_config(host=HOST, files=["pool.config"], environ=environ or {}, **options)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("A : 1", "1"),
        ("[section]\nA = 1", "1"),
        ("A @=e\n  one  \n# note\n\n two \\\n three\n  @e", "one\ntwo three"),
        ("if false\nA = 1\nelse if 2.5\nA = 2\nendif", "2"),
        ("if version == 23.9\nA = 1\nendif", "1"),
        ("X = 3 > 2\nif $INT(X)\nA = 1\nendif", "1"),
        ("A = $(U:a-b) $(U:(a+b)) $(U:$(V:z)) $$(HOUR)", "$(U:a-b) (a+b) z $$(HOUR)"),
        ("A = $INT(255,%x) $INT(-2.7) $REAL(2,%g) $REAL(1e20)", "ff -2 2.0 1E+20"),
        (
            "P = /a/b/c/d.e.f\nA = $Fdd(P) $Fdb(P) $Fxb(P) $Fqan(P) $Fdx(P)",
            "b/c/ c f 'd.e' c/d.e.f",
        ),
        ("A = $INT(-5,%x) $INT(-5,%u) $RANDOM_CHOICE(z)", "fffffffb 4294967291 z"),
        ("A = a/b\nA = $Fn(A) 2", "b 2"),
        ("A = $RANDOM_INTEGER(4,5,7) $RANDOM_CHOICE(x,x)", "4 x"),
        ("DETECTED_CPUS = 77\nNETWORK_HOSTNAME = a.b\nA = $(DETECTED_CPUS) $(HOSTNAME)", "2 a"),
        ("use FEATURE : PartitionableSlot(1, cpus=2, mem=3)\nA = $(SLOT_TYPE_1)", "cpus=2, mem=3"),
        ("A = [$(MEMORY)]", "[]"),
        ("A = $(IsTool) $(IsMaster)", "true false"),
        ("use SECURITY : Strong\nA = $(SEC_DEFAULT_INTEGRITY)", "required"),
    ],
)
def test_value_is_what_htcondor_gives(text, value):
    assert pool(text).get("A") == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nNUM_CPUS = four", "line 2: NUM_CPUS is 'four', but must be a whole number"),
        ("MEMORY = 64 # MiB", "line 1: MEMORY .* A comment needs its own line"),
        ("node2.MEMORY = 0", "line 1: node2.MEMORY is '0', but must be from 1"),
        ("SCHEDD.SCHEDD_INTERVAL = -1", "line 1: SCHEDD.SCHEDD_INTERVAL is '-1'"),
        ("STARTD.SINGULARITY_JOB = (", "line 1: STARTD.SINGULARITY_JOB .* ClassAd expression"),
        ("START = (true", "line 1: START .* ClassAd expression"),
        ("START =", "line 1: START .* not empty"),
        ("DEDICATED_SCHEDULER_USE_FIFO = yes", "true or false"),
        ("use ROLE : Sumbit", "line 1: .* Did you mean Submit"),
        ("START = $INT($(X))", "line 1: START: .* first `\\)`"),
        ("A = $(B)\nB = $(A)\nSTART = $(A)", "line 3: START: .* A -> B -> A"),
        ("A = x\n" + "A = $(A)$(A)\n" * 60, "line 26: .* limit of 16 MiB"),
        (
            "".join(f"A{n} = $(A{n + 1})$(A{n + 1})\n" for n in range(60)) + "START = $(A0)",
            "doubles",
        ),
        ("START = " + "$(" * 5000 + ")" * 5000, "deeper than the limit of 100"),
        ("include : pool.config", "line 1: .* limit of 20 levels"),
        ("NUM_CPUS = 1".encode("utf-16"), "UTF-16"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_config_is_refused_at_start(text, message):
    with pytest.raises(UserError, match=f"(?m)^ *pool.config.*{message}"):
        pool(text)


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("\ufeffNUM_CPUS = 1", "line 1: the file starts with a byte-order mark"),
        ("NUM_CPUS = 1\rMEMORY = 5\r", "carriage return alone"),
        ("SCHEDD_NAME = a # mine", "line 1: '# mine' is part of the value"),
        ("GROUP_NAMES = a, \\\n# b,\n c", "line 2: the comment is skipped, but HTCondor would end"),
        ("NUM CPUS = 4", "is read as `NUM = 4`"),
    ],
)
def test_doubtful_line_draws_a_warning(text, warning):
    assert warning in pool(text).warnings[0]


def test_each_source_overrides_those_before():
    config = pool(
        "A = file\nB = file\nC = file\nD = file\n"
        "NEGOTIATOR_INTERVAL = $(NEGOTIATOR_INTERVAL) / 8.0",
        {"_CONDOR_D": "env"},
        profile="condor-6.6",
        extra="B = extra\nC = extra",
        settings=["C=set", "D=set"],
    )
    assert [config.get(name) for name in "ABCD"] == ["file", "extra", "set", "env"]
    assert config.number("NEGOTIATOR_INTERVAL") == 37.5
    assert config.where("A") == "pool.config, line 1"
    assert len(config.names("DAEMON_LIST")) == 5
    assert config.integer("MINICONDOR_NODES") == 0


@pytest.mark.parametrize("profile", PROFILES)
def test_default_pool_is_four_dedicated_nodes(profile):
    config = load_pool_config(host=HOST, profile=profile, environ={})
    assert config.integer("MINICONDOR_NODES") == 4
    assert config.get("DedicatedScheduler") == '"DedicatedScheduler@head.example.org"'
    assert config.warnings == []


def test_unknown_profile_lists_the_real_ones():
    with pytest.raises(UserError, match="'slow': choose from fast, htcondor-23"):
        load_pool_config(host=HOST, profile="slow", environ={})


def test_a_node_sees_its_own_value_then_its_subsystems():
    config = pool("MEMORY = 1\nSTARTD.MEMORY = $(MEMORY) + 10\nnode2.MEMORY = $(MEMORY) + 100")
    scopes = config, config.scoped("STARTD", "node1"), config.scoped("STARTD", "node2")
    assert [scope.integer("MEMORY") for scope in scopes] == [1, 11, 111]


def test_an_unset_number_takes_its_default():
    config = pool("CLAIM_WORKLIFE =")
    assert config.integer("CLAIM_WORKLIFE") == 1200
    assert config.integer("MEMORY") == 4096
    assert config.integer("NUM_SLOTS_TYPE_3", 7) == 7


def test_dump_means_the_same_in_another_environment():
    config = pool("A = $ENV(WHO) $(CONFIG_ROOT)\nB = $(B) x", {"WHO": "$(ann)", "_CONDOR_C": "c\\"})
    Path("other").mkdir()
    Path("other/dump").write_text(config.dump())
    copy = load_config("other/dump", host=HOST, environ={})
    assert [copy.get(name) for name in "ABC"] == [f"$(ann) {Path.cwd()}", " x", "c\\"]


def test_every_template_that_sets_policy_gives_valid_knobs():
    for name in templates.in_category("POLICY"):
        config = pool(f"X = Cpus > 1\nuse POLICY : {name}" + "(X, 1, why)" * name.endswith("_If"))
        policy = [knob.name for knob in KNOBS.values() if knob.kind is Kind.POLICY]
        assert all(map(config.expr, policy)), name


@pytest.mark.parametrize(
    ("arguments", "output"),
    [
        ("-v A", "A = 60\n # at: pool.config, line 1\n # raw: A = $(MINUTE)\n\n"),
        ("-dump ^A$", "# Configuration from machine: head.example.org\n\nA = $(MINUTE)\n"),
        ("-startd A", "2\n"),
        ("-default NEGOTIATOR_MIN_INTERVAL", "5\n"),
        ("-macro <$(A)>", "<60>\n"),
        ("use ROLE:Submit", "use ROLE:Submit is\n  DAEMON_LIST = $(DAEMON_LIST) SCHEDD\n"),
    ],
)
def test_config_val_flags(arguments, output, capsys):
    session = SimpleNamespace(config=pool("A = $(MINUTE)\nSTARTD.A = 2"))
    assert config_val.main(arguments.split(), session) == 0
    assert capsys.readouterr().out == output
