"""Small habits of HTCondor that people's files and scripts rely on."""

import re

import pytest
from behaviour.stage import TRANSFER, machine, partitionable

pytestmark = machine(2)

HOLD = "HoldReasonCode", "HoldReasonSubCode"


@partitionable(4)
@pytest.mark.filterwarnings("ignore:.*request_")
def test_a_jobs_requirements_are_not_tried_again_on_its_dynamic_slot(stage):
    job = stage.submit("", "requirements = Memory >= 1000 && TARGET.PartitionableSlot")
    assert stage.ends(job, "MemoryProvisioned") == 128


def test_requirements_can_read_the_submitters_priority(stage):
    job = stage.submit("", "requirements = SubmitterUserPrio > 0 && SubmittorPrio > 0")
    assert stage.ends(job, "ExitCode") == 0


@machine(
    2,
    'STARTD_ATTRS =\nSCHEDD_NAME = a\nDedicatedScheduler = "DedicatedScheduler@a@$(FULL_HOSTNAME)"',
)
def test_a_gang_needs_no_startd_attrs_and_no_host_in_schedd_name(stage):
    host = stage.tool("condor_config_val FULL_HOSTNAME").strip()
    assert stage.ends(stage.submit("", nodes=2), "Scheduler") == f"DedicatedScheduler@a@{host}"


def test_the_scratch_folder_is_filled_in_in_the_environment(stage):
    lines = 'environment = "CACHE=$$(CondorScratchDir)/cache"', "output = out"
    stage.ends(stage.submit('echo "$_CONDOR_SCRATCH_DIR"; echo "$CACHE"', *lines))
    scratch, cache = stage.read("out").splitlines()
    assert cache == f"{scratch}/cache"


def test_a_transfer_makes_the_folders_of_relative_names(stage):
    lines = TRANSFER, "output = new/out", 'transfer_output_remaps = "made = deep/er/made"'
    stage.ends(stage.submit("echo said; echo made >made", *lines))
    assert (stage.read("new/out"), stage.read("deep/er/made")) == ("said", "made")


def test_a_transfer_does_not_make_the_folders_of_absolute_names(stage):
    remap = f'transfer_output_remaps = "made = {stage.folder}/new/made"'
    job = stage.submit("echo made >made", TRANSFER, remap)
    assert stage.ends(job, *HOLD, status="held") == (12, 2)


def test_a_missing_interpreter_is_named(stage, pool):
    stage.write("tool", "#! /no/such/python -u\n")
    (stage.folder / "tool").chmod(0o755)
    [job] = pool.submit("executable = tool\nqueue")
    assert stage.ends(job, *HOLD, status="held") == (6, 2)
    assert "invalid interpreter (/no/such/python)" in pool.job(job)["HoldReason"]


def test_the_submit_event_names_a_host_that_tools_accept(stage):
    job = stage.submit("", "hold = true")
    [host] = re.findall(r"alias=([^&>]+)", stage.text(job, 0))
    stage.tool(f"condor_rm -name {host} {job}")
    assert stage.ends(job, "JobStatus", status="removed") == 3


def test_a_file_of_a_folders_contents_is_remapped_by_its_bare_name(stage):
    lines = TRANSFER, "transfer_output_files = res/", 'transfer_output_remaps = "one = kept"'
    stage.ends(stage.submit("mkdir res; echo 1 >res/one; echo 2 >res/two", *lines))
    assert list(map(stage.read, ("one", "kept", "two"))) == [None, "1", "2"]


def test_on_success_brings_back_nothing_of_a_job_that_failed(stage):
    lines = TRANSFER, "when_to_transfer_output = on_success", "success_exit_code = 0"
    stage.ends(stage.submit("echo said; exit 1", *lines, "max_retries = 0", "output = out"))
    assert not stage.read("out")
