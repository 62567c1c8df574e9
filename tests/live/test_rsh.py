"""Commands in other nodes' slots."""

import os

import pytest
from helpers import DEDICATED, eventually, script

from minicondor import SyncPool

PRELUDE = """
    PATH=$_CONDOR_BIN:$PATH
    host() { uniq "$MINICONDOR_HOSTFILE" | sed -n "$(($1 + 1))p"; }
"""
WAIT = '[ "$_CONDOR_PROCNO" = 0 ] || exec sleep 1000\n'


@pytest.fixture(scope="module")
def pool():
    with SyncPool.live() as pool:
        yield pool


def submit(pool, folder, body, lines=""):
    folder.mkdir(exist_ok=True)
    return pool.submit(f"""
        universe = parallel
        machine_count = 2
        executable = {script(folder / "job.sh", PRELUDE + body)}
        initialdir = {folder}
        output = out.$(NODE)
        error = err.$(NODE)
        {lines}
        queue
    """)[0]


def run(pool, folder, body, lines=""):
    """What node 0 writes to its output and to its error."""
    pool.wait(submit(pool, folder, body, lines))
    return (folder / "out.0").read_text(), (folder / "err.0").read_text()


def test_a_command_has_the_other_nodes_environment_and_folder(pool, tmp_path):
    body = """
        export MINE=1
        mc_rsh $(host 1) echo '$_CONDOR_PROCNO $RANK ${MINE-unset};' test '$PWD = $TMPDIR'
        echo $?
    """
    lines = "should_transfer_files = yes\nenvironment = RANK=r$(NODE)"
    assert run(pool, tmp_path, WAIT + body, lines) == ("1 r1 unset\n0\n", "")


def test_streams_and_exit_status_are_carried(pool, tmp_path):
    data = os.urandom(2**20)
    (tmp_path / "in").write_bytes(data)
    body = """
        mc_rsh $(host 1) 'cat; echo trouble >&2; exit 7' <in >copy; echo $?
        mc_rsh $(host 1) 'kill $$'; echo $?
        yes | mc_rsh $(host 1) head -1
        mc_rsh $(host 1) yes | head -1
        echo unread | { mc_rsh -n $(host 1) cat; cat; }
    """
    assert run(pool, tmp_path, WAIT + body) == ("7\n143\ny\ny\nunread\n", "trouble\n")
    assert (tmp_path / "copy").read_bytes() == data


def test_a_command_dies_with_its_node_and_no_more_can_start(pool, tmp_path):
    body = """
        [ "$_CONDOR_PROCNO" = 0 ] || { until [ -s pid ]; do sleep 0.01; done; exit; }
        mc_rsh $(host 1) 'echo $$ >pid; exec sleep 1000'; echo $?
        mc_rsh $(host 1) touch late; echo $?
    """
    said, errors = run(pool, tmp_path, body, '+ParallelShutdownPolicy = "WAIT_FOR_ALL"')
    assert said == "137\n255\n"
    assert "it has ended" in errors
    assert not (tmp_path / "late").exists()


def test_only_nodes_of_the_callers_own_gang_can_be_reached(pool, tmp_path):
    body = WAIT + 'cp "$_CONDOR_CHIRP_CONFIG" new; mv new config; exec sleep 1000'
    other = submit(pool, tmp_path / "other", body)
    eventually((tmp_path / "other/config").exists)
    body = """
        mc_rsh 127.1.0.3 touch reached; echo $?
        { grep -v ^Head "$_CONDOR_CHIRP_CONFIG"; grep ^Head other/config; } >mixed
        _CONDOR_CHIRP_CONFIG=$PWD/mixed mc_rsh $(host 1) touch reached; echo $?
    """
    said, errors = run(pool, tmp_path, WAIT + body)
    pool.remove(other)
    assert said == "255\n255\n"
    assert "not a node of this job" in errors
    assert "runs another job" in errors
    assert not list(tmp_path.rglob("reached"))


def test_a_vanilla_job_has_nowhere_to_go(pool, tmp_path):
    program = script(tmp_path / "job.sh", '"$_CONDOR_BIN/mc_rsh" 127.1.0.1 true')
    [job] = pool.submit(f"executable = {program}\nerror = {tmp_path}/err\nqueue")
    assert pool.wait(job)["ExitCode"] == 255
    assert "only in a gang" in (tmp_path / "err").read_text()


def test_the_host_file_has_a_line_for_each_core(start_live, tmp_path):
    pool = start_live(DEDICATED + "NUM_CPUS = 4\nMEMORY = 4096")
    said, _ = run(pool, tmp_path, 'cat "$MINICONDOR_HOSTFILE"', "request_cpus = 2")
    assert said.split() == ["127.1.0.1", "127.1.0.1", "127.1.0.2", "127.1.0.2"]
