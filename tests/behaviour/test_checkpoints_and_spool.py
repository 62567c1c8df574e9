"""Files that outlast a run: checkpoints, spooled jobs, manifests and the files of a failure."""

import os

from behaviour.stage import TRANSFER, machine

pytestmark = machine(1, "STARTER_JOB_ENVIRONMENT = \"A=site B='two words'\"")

CHECKPOINTS = TRANSFER, "checkpoint_exit_code = 85"


def test_an_evicted_job_goes_on_from_its_last_checkpoint(stage, pool):
    job = stage.submit(
        """
        mkdir -p state
        n=$(($(cat state/n 2>/dev/null || echo 0) + 1))
        echo $n >state/n
        echo "step $n"
        [ $n -ge 3 ] || exit 85
        [ -e "$HERE/third" ] || { touch lost "$HERE/third"; await never; }
        [ ! -e lost ]
        """,
        *(*CHECKPOINTS, "transfer_checkpoint_files = state", "output = out"),
    )
    stage.until(lambda: stage.read("third"), "")
    pool.evict(job)
    assert stage.ends(job, "ExitCode", "NumJobStarts", "CheckpointNumber") == (0, 2, 1)
    assert (stage.read("out"), stage.read("state/n")) == ("step 1\nstep 2\nstep 3", None)


def test_a_missing_checkpoint_file_holds_the_job(stage):
    job = stage.submit("exit 85", *CHECKPOINTS, "transfer_checkpoint_files = absent")
    assert stage.ends(job, "HoldReasonCode", status="held") == 36


def test_a_spooled_jobs_files_come_back_only_when_they_are_fetched(stage, pool):
    for name in "data/a", "flat/b", "results/.keep":
        stage.write(name, f"{name}\n")
    stage.script("job.sh", 'await go; cat a b >joined; mkdir sub; echo x >sub/deep; echo "said"')
    stage.write(
        "job.sub",
        f"""
        executable = job.sh
        {TRANSFER}
        transfer_input_files = data/a, flat/
        transfer_output_files = joined, sub/deep
        transfer_output_remaps = "joined = results/all"
        output = results/out
        log = results/log
        queue
        """,
    )
    job = stage.tool("condor_submit -spool -terse job.sub").partition(".")[0]
    stage.write("data/a", "changed")
    stage.write("go")
    spool = stage.ends(job, "Iwd")
    names = "results/all", "deep", "results/out"
    assert not any(map(stage.read, (*names, "results/log")))
    stage.tool(f"condor_transfer_data {job}")
    assert list(map(stage.read, names)) == ["data/a\nflat/b", "x", "said"]
    assert "Job terminated." in stage.read("results/log")
    pool.remove(job)
    stage.until(lambda: os.path.exists(spool), False)


def test_a_failed_job_sends_only_its_failure_files(stage):
    job = stage.submit(
        "echo said; echo a >result; echo b >trace; exit 1",
        *(TRANSFER, "when_to_transfer_output = on_success", "success_exit_code = 0"),
        *("max_retries = 0", "output = out", '+FailureFiles = "trace"'),
    )
    assert stage.ends(job, "ExitCode") == 1
    assert list(map(stage.read, ("out", "trace", "result"))) == ["said", "b", None]


def test_a_manifest_lists_files_and_an_environment_in_which_the_job_outweighs_the_site(stage):
    stage.write("given")
    lines = TRANSFER, "manifest_dir = record", "transfer_input_files = given", "output = out"
    job = stage.submit('echo "$A, $B"; touch made', *lines, 'environment = "A=job"')
    stage.ends(job)
    listed = [{"given", "made"} & {*stage.read(f"record/{n}").split()} for n in ("in", "out")]
    assert listed == [{"given"}, {"given", "made"}]
    assert "A=job" in stage.read("record/environment").split()
    assert stage.read("out") == "job, two words"
