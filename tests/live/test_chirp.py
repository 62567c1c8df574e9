"""A running job reaches its ad, its log and its submit folder. The statuses are HTCondor's."""

import subprocess

import pytest
from helpers import codes, script

from minicondor import SyncPool

PROXY = "+WantIOProxy = true"


@pytest.fixture(scope="module")
def pool():
    with SyncPool.live() as pool:
        yield pool


@pytest.fixture
def run(pool, tmp_path):
    """Runs a script in a scratch folder. `c` chirps, then prints the exit status."""

    def run(body, lines=PROXY):
        chirp = 'c() { "$_CONDOR_BIN/condor_chirp" "$@"; echo "[$?]"; }'
        [job] = pool.submit(f"""
            executable = {script(tmp_path / "job.sh", chirp + chr(10) + body)}
            initialdir = {tmp_path}
            should_transfer_files = yes
            transfer_output_files = ""
            output = out
            error = err
            {lines}
            queue
        """)
        ended = pool.wait(job)
        errors = (tmp_path / "err").read_text()
        assert "Traceback" not in errors
        return ended, " ".join((tmp_path / "out").read_text().split()), errors

    return run


def test_attributes_are_expressions_in_the_queues_ad(run):
    job, said, errors = run("""
        c set_job_attr Phase '"a b"'; c get_job_attr phase
        c set_job_attr Next 1+ProcId; c get_job_attr Next
        c set_job_attr Bad '1 +'; c get_job_attr Bad
        c set_job_attr ClusterId 9; c set_job_attr 'a b' 1
    """)
    assert said == '[0] "a b" [0] [0] 1 + ProcId [0] [0] UNDEFINED [0] [255] [1]'
    assert job["Phase"] == "a b"
    assert "Bad is not set" in errors


def test_delayed_attributes_need_no_proxy_and_arrive_by_the_end(run):
    body = """
        c set_job_attr_delayed chirpSteps 1+2; c get_job_attr_delayed ChirpSteps
        c set_job_attr_delayed Steps 3; c get_job_attr_delayed Cmd
    """
    job, said, errors = run(body, "")
    assert said == "[0] 1 + 2 [0] [1] UNDEFINED [0]"
    assert job["ChirpSteps"] == 3
    assert "must begin with Chirp" in errors


def test_all_else_needs_the_proxy(run, tmp_path):
    body = "c set_job_attr A 1; c get_job_attr Cmd; c ulog x; c put job.sh copy; c fetch job.sh -"
    _, said, errors = run(body + "; c remove job.sh", "")
    assert said == "[255] (null) [0] [255] [1] [1] [255]"
    assert errors.count("want_io_proxy") == 6
    assert not (tmp_path / "copy").exists()


def test_a_note_is_one_event(pool, run):
    job, *_ = run("c ulog 'half way\n...\n005 forged'")
    assert codes(pool, job.id) == [0, 1, 8, 5]
    [note] = (event for event in pool.events(job.id) if event.code == 8)
    assert "half way" in note.text


def test_files_go_to_and_from_the_submit_folder(run, tmp_path):
    (tmp_path / "old").write_text("one\n")
    _, said, _ = run("""
        c fetch old here; c put -perm 600 here new; echo two | c put -mode wa - new; c fetch new -
        c put -mode wcx here new; c remove old; c remove old; c fetch old -; c put absent new
    """)
    assert said == "[0] [0] [0] one two [0] [255] [0] [255] [1] [255]"
    assert (tmp_path / "new").read_text() == "one\ntwo\n"
    assert (tmp_path / "new").stat().st_mode & 0o777 == 0o600


def test_a_file_is_not_put_onto_itself(run, tmp_path):
    (tmp_path / "data").write_text("kept")
    _, said, _ = run(f"cd '{tmp_path}'; c put data data; c fetch data data")
    assert (said, (tmp_path / "data").read_text()) == ("[1] [1]", "kept")


def test_the_nodes_of_every_proc_meet_in_one_ad(pool, tmp_path):
    body = '"$_CONDOR_BIN/mc_chirp" set_job_attr Node$_CONDOR_PROCNO $1'
    [job] = pool.submit(f"""
        universe = parallel
        executable = {script(tmp_path / "job.sh", body)}
        arguments = $(Process)
        machine_count = 1
        +ParallelShutdownPolicy = "WAIT_FOR_ALL"
        queue 2
    """)
    ended = pool.wait(job)
    assert (ended["Node0"], ended["Node1"]) == (0, 1)


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("getdir .", 255, "'getdir' is unsupported"),
        ("set_job_attr A two words", 255, "followed by NAME EXPR"),
        ("get_job_attr A", 1, "only inside a running job"),
    ],
)
def test_mistakes_are_explained(words, status, message):
    done = subprocess.run(["mc_chirp", *words.split()], capture_output=True, text=True)
    assert done.returncode == status
    assert message in done.stderr


def test_stat_describes_a_file_on_the_submit_side(run, tmp_path):
    (tmp_path / "five").write_text("12345")
    _, said, errors = run("c stat five; c stat absent")
    assert " size: 5 " in said
    assert said.endswith("[0] [255]")
    assert errors.startswith("Error: ")
