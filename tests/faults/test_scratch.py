"""No scratch folder and no transfer can break the pool."""

import os
import subprocess
import sys

import pytest
from helpers import eventually, script

from minicondor.runtime.live.removal import remove_tree

TRANSFER = "should_transfer_files = yes"
DEEP = "d/" * 1200
"""More levels than Python will recurse."""


@pytest.fixture
def pool(rig):
    rig.sh("minicondor up --nodes 1")
    yield rig
    rig.sh("minicondor down")
    remove_tree(str(rig.cwd / "d"))  # pytest's own clean-up cannot.


def submit(pool, body, *lines):
    script(pool.cwd / "job.sh", f"PATH=/usr/bin:/bin\n{body}")
    pool.submit("\n".join(["executable = job.sh", *lines, "queue"]))


def outcome(pool):
    """The job's exit code, or else the reason that it is held."""

    def probe():
        held = pool.sh("mc_q -constraint JobStatus==5 -af HoldReason")
        return (held or pool.sh("mc_history -af ExitCode")).strip()

    found = eventually(probe)
    assert "died" not in pool.sh("minicondor logs master")
    return found


def scratches(pool):
    return list(pool.path.glob("execute/*/*"))


def test_a_tree_is_removed_whatever_its_depth_and_modes_and_no_link_is_followed(tmp_path):
    code = """
import os
from minicondor.runtime.live.removal import remove_tree
if os.geteuid() == 0:  # Modes do not bind root.
    os.chown(".", 65534, 65534)
    os.setuid(65534)
top = os.open(".", os.O_RDONLY)
os.makedirs("kept/inside")
os.makedirs("tree/shut/inside")
os.symlink("../kept", "tree/link")
os.chmod("tree/shut", 0)
os.chdir("tree")
for _ in range(1200):
    os.mkdir("level")
    os.chmod(".", 0o500)
    os.chdir("level")
os.chdir(top)
remove_tree("tree")
"""
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["inside", "kept"]


def test_a_deep_folder_goes_out_and_comes_back_and_the_scratch_is_removed(pool):
    pool.sh(f"mkdir -p {DEEP} && echo in >{DEEP}in")
    lines = TRANSFER, "transfer_input_files = d", "transfer_output_files = d"
    submit(pool, f"cp {DEEP}in {DEEP}out", *lines)
    assert outcome(pool) == "0"
    assert (pool.cwd / DEEP / "out").read_text() == "in\n"
    assert not scratches(pool)


def test_an_output_too_deep_for_any_path_holds_the_job(pool):
    submit(pool, f"mkdir -p {DEEP * 2}", TRANSFER, "transfer_output_files = d")
    assert "File name too long" in outcome(pool)
    assert not scratches(pool)


@pytest.mark.parametrize(
    "deed",
    [
        "true",
        "touch left",
        "chmod 500 .",
        "chmod 0 .job.ad",
        'ln .job.ad "$OLDPWD/kept.$1"',
        'mv .job.ad "$OLDPWD/kept.$1"; ln -s "$OLDPWD/kept.$1" .job.ad',
        "rm .job.ad; mkdir .job.ad",
        "echo Stale = 1 >>.job.ad; seq 9999 >>.job.ad",
    ],
)
def test_a_job_finds_nothing_of_the_one_before_in_its_scratch(pool, deed):
    body = f"""
        cd $_CONDOR_SCRATCH_DIR; pwd >>"$OLDPWD/folders"
        echo $(ls -A) $(stat -c %a . .job.ad) $(grep -E '^(ProcId|Stale|9999)' .job.ad)
        {deed}
    """
    script(pool.cwd / "job.sh", f"PATH=/usr/bin:/bin; export LC_ALL=C\n{body}")
    lines = "arguments = $(Process)\noutput = out.$(Process)"
    pool.submit(f"executable = job.sh\n{lines}\nlog = log\nqueue 3")
    pool.sh("mc_wait log")
    first, *later = [(pool.cwd / f"out.{proc}").read_text() for proc in range(3)]
    assert first.startswith(".chirp.config .job.ad .machine.ad 700 ")
    assert later == [first.replace("ProcId = 0", f"ProcId = {proc}") for proc in (1, 2)]
    assert len(set((pool.cwd / "folders").read_text().split())) == 3
    for kept in pool.cwd.glob("kept.*"):
        assert f"\nProcId = {kept.suffix[1:]}\n" in kept.read_text()
    eventually(lambda: not scratches(pool))


def test_up_clears_the_deep_scratch_of_a_killed_pool(pool):
    pool.sh(f"minicondor down; mkdir -p pool/execute/startd.node1/dir_1/{DEEP}; minicondor up")
    assert not scratches(pool)


@pytest.mark.parametrize("command", ["mc_rm 1", "mc_hold 1", "minicondor down"])
def test_an_input_transfer_is_stopped(pool, command):
    pool.sh("truncate -s 8G big")
    submit(pool, "", TRANSFER, "transfer_input_files = big")
    [arriving] = eventually(lambda: list(pool.path.glob("execute/*/*/big")))
    with arriving.open("rb") as copy:
        pool.sh(command)
        eventually(lambda: not scratches(pool))
        assert os.fstat(copy.fileno()).st_size < 2**33


def test_removing_a_job_stops_its_output_transfer(pool):
    remap = 'transfer_output_remaps = "endless = /dev/null"'
    lines = TRANSFER, "transfer_output_files = first, endless", remap
    submit(pool, "touch first; ln -s /dev/zero endless", *lines)
    eventually((pool.cwd / "first").exists)
    pool.sh("mc_rm 1")
    assert eventually(lambda: pool.sh("mc_history -af JobStatus")) == "3\n"
    assert not scratches(pool)


def test_the_pools_folder_is_left_out_of_a_folder_that_holds_it(pool):
    (pool.cwd / "data").touch()
    submit(pool, "test -e data -a ! -e pool", TRANSFER, "transfer_input_files = ./")
    assert outcome(pool) == "0"


@pytest.mark.parametrize("name", ["pool", "pool/execute/"])
def test_naming_the_pools_folder_holds_the_job(pool, name):
    submit(pool, "", TRANSFER, f"transfer_input_files = {name}")
    assert "The pool's own folder cannot be transferred" in outcome(pool)


def test_a_folder_is_not_copied_into_itself(pool):
    (pool.cwd / "d").mkdir()
    (pool.cwd / "d/data").touch()
    lines = TRANSFER, "transfer_output_files = link/", 'transfer_output_remaps = "link/ = d/copy"'
    submit(pool, f"ln -s {pool.cwd}/d link", *lines)
    assert outcome(pool) == "0"
    assert os.listdir(pool.cwd / "d/copy") == ["data"]


def test_a_named_pipe_holds_the_job(pool):
    submit(pool, "mkfifo pipe", TRANSFER, "transfer_output_files = pipe")
    assert "A named pipe cannot be transferred" in outcome(pool)
