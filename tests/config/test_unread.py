"""No line of a config is ignored in silence."""

import pytest

from minicondor.config import Host, load_pool_config
from minicondor.config.pool_options import PROFILES
from minicondor.config.source import read_shipped

HOST = Host("head.example.org", 2, 4096, "X86_64", "LINUX")


def warnings(text, **environ):
    found = load_pool_config(host=HOST, extra=text, environ=environ).warnings
    return [warning.removeprefix("the pool's config text, ") for warning in found]


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("\nMAX_JOBS_SUBMITTED = 5", "line 2: minicondor does not act on MAX_JOBS_SUBMITTED"),
        ("NEGOTIATOR_INTERVALL = 5", "Did you mean NEGOTIATOR_INTERVAL?"),
        ("NUM_SLOT_TYPE_2 = 1", "Did you mean NUM_SLOTS_TYPE_2?"),
        ('ParallelSchedulingGroup = "a"', "list it in STARTD_ATTRS"),
        ("STARTD_CRON_JOBLIST = x", "STARTD_CRON_x_EXECUTABLE is not set"),
        ("use FEATURE : StartdCronPeriodic(x, 5m, /bin/true)", "runs no script"),
        ("use FEATURE : StartdCronPeriodic(x, 5d, /bin/true)", "PERIOD must be a time"),
        ("use FEATURE : ScheddUsermapFile(m, /no/such)", "so the map m is empty"),
        ("MACHINE_RESOURCE_INVENTORY_Tapes = /bin/true", "Set MINICONDOR_INVENTORY_Tapes"),
        ("SYSTEM_PERIODIC_REMOVE = (", "the pool does without it"),
        ("APPEND_REQUIREMENTS = (", "a submit that needs it fails"),
        ("SLOT1_USER = nobody", "does not act on SLOT1_USER"),
        ("SLOT_TYPE_1_CONSUMPTION_POLICY = true", "follows MODIFY_REQUEST_EXPR_*"),
        ("CGROUP_LOW_MEMORY_LIMIT = 1", "nothing holds a job"),
        ("node5.MEMORY = 1", "no daemon or node named node5"),
        ("JOB_TRANSFORM_NAMES = A\nJOB_TRANSFORM_A = [set_X = 1", "is no ClassAd"),
        ("STARTD_ATTRS = Site\nSite = two words", "line 2: Site is 'two words'"),
        ("node1.STARTD_ATTRS = Site\nnode1.SLOT1_Site = 2.4.1", "no slot advertises it"),
        ("DedicatedScheduler = a@b", "no slot advertises it"),
        ("SYSTEM_PERIODIC_HOLD_REASON = too long", "the pool does without it"),
        ("use FEATURE : OAUTH", "does not act on use FEATURE:OAUTH"),
        ("use FEATURE : GPUs", "no device is detected"),
        ("USE_SHARED_PORT = false\nSHADOW_LOG = x", "does not act on USE_SHARED_PORT, SHADOW_LOG"),
        ("".join(f"SEC_{n}_INTEGRITY = never\n" for n in range(50)), "and 44 more"),
    ],
    ids=lambda value: value[:30],
)
def test_a_line_that_does_nothing_draws_one_warning(text, warning):
    [printed] = warnings(text)
    assert warning in printed


@pytest.mark.parametrize(
    "text",
    [
        'STARTS = 3\nSTART = $(STARTS) > 1 && X != "a #b"',
        "Rack = 1\nSLOT2_Rack = 2\nnode4.Rack = 3\nSTARTD_ATTRS = Rack",
        "BIG = true\nif $(BIG)\nMEMORY = 9\nendif",
        "SIZE = S\nMEM_S = 1\nMEM_L = 9\nMEMORY = $(MEM_$(SIZE))",
        "SLOT1_START = false\nSCHEDD.SCHEDD_INTERVAL = 9\nDB_LIMIT = 1\nlic.a_LIMIT = 2",
        "GROUP_NAMES =\nuse ROLE : Personal\nuse POLICY : Desktop",
    ],
)
def test_lines_that_have_an_effect_draw_none(text):
    assert warnings(text) == []


def test_a_variable_is_a_line_too_unless_it_is_a_jobs_own():
    found = warnings("", _CONDOR_SCRATCH_DIR="/x", _CONDOR_SLOT="slot1", _CONDOR_NUM_CPU="1")
    assert found == ["_CONDOR_NUM_CPU: minicondor does not act on NUM_CPU. Did you mean NUM_CPUS?"]


@pytest.mark.parametrize("name", [*PROFILES, "default"])
def test_every_line_of_a_shipped_config_has_an_effect(name):
    assert warnings(read_shipped(f"{name}.config")) == []
