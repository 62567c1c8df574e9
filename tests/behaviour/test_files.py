"""File transfer."""

from behaviour.stage import TRANSFER, machine

pytestmark = machine(1)

HOLD = "HoldReasonCode", "HoldReasonSubCode"


def test_inputs_go_out_and_new_top_level_files_come_back(stage):
    for name in "a", "data/b", "flat/c", "private":
        stage.write(name, f"{name}\n")
    job = stage.submit(
        """
        cat a data/b c >joined
        [ -e private ] || echo isolated
        mkdir made && echo x >made/deep
        """,
        *(TRANSFER, "transfer_input_files = a, data, flat/", "output = out"),
    )
    assert stage.ends(job, "ExitCode") == 0
    names = "out", "joined", "made/deep", "c"
    assert list(map(stage.read, names)) == ["isolated", "a\ndata/b\nflat/c", None, None]


def test_named_outputs_arrive_in_initialdir_flat_or_remapped(stage):
    stage.write("run/kept/.keep")
    job = stage.submit(
        "mkdir sub; echo one >sub/f; echo two >sub/g; echo three >unnamed",
        *(TRANSFER, "initialdir = run", "transfer_output_files = sub/f, sub/g"),
        'transfer_output_remaps = "g = kept/renamed"',
    )
    stage.ends(job)
    names = "run/f", "run/kept/renamed", "run/g", "run/unnamed"
    assert list(map(stage.read, names)) == ["one", "two", None, None]


def test_a_missing_input_holds_the_job_until_it_is_back(stage, pool):
    stage.write("data.txt")
    lines = TRANSFER, "transfer_input_files = data.txt", "output = out", "hold = true"
    job = stage.submit("cat data.txt", *lines)
    (stage.folder / "data.txt").unlink()
    pool.release(job)
    assert stage.ends(job, *HOLD, status="held") == (13, 2)
    assert "data.txt" in pool.job(job)["HoldReason"]
    stage.until(lambda: any("Code 13 Subcode 2" in each.text for each in stage.events(job, 12)))
    stage.write("data.txt", "back")
    pool.release(job)
    assert (stage.ends(job, "ExitCode"), stage.read("out")) == (0, "back")


def test_a_missing_output_holds_the_job(stage):
    job = stage.submit("exit 3", TRANSFER, "transfer_output_files = absent")
    assert stage.ends(job, *HOLD, "ExitCode", status="held") == (12, 2, 3)
    stage.until(lambda: stage.codes(job), [0, 1, 21, 4, 12])
    assert stage.text(job, 21).startswith(f"Error from starter on {stage.slots('Name')[0]}:\n")


def test_preserve_relative_paths_keeps_folders_both_ways(stage):
    stage.write("in/deep/a", "text")
    job = stage.submit(
        "mkdir -p out/deep; cp in/deep/a out/deep/b",
        *(TRANSFER, "transfer_input_files = in/deep/a", "transfer_output_files = out/deep/b"),
        "preserve_relative_paths = true",
    )
    stage.ends(job)
    assert stage.read("out/deep/b") == "text"


def test_streamed_output_arrives_while_the_job_runs(stage):
    stage.submit("echo early; await never", TRANSFER, "output = out", "stream_output = true")
    stage.until(lambda: stage.read("out"), "early")
