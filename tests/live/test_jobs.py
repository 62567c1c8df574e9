"""What only real processes and files can show."""

import os
import sys
from pathlib import Path

import pytest
from helpers import alive, codes, eventually, gang, job, script, starts, static

from minicondor import SyncPool


@pytest.fixture(scope="module")
def pool():
    with SyncPool.live() as pool:
        yield pool


@pytest.fixture
def submit(pool, tmp_path):
    """Submits a shell script from the test's folder."""

    def submit(body, lines=""):
        program = script(tmp_path / "job.sh", f"HERE='{tmp_path}'\n{body}")
        return pool.submit(f"initialdir = {tmp_path}\nexecutable = {program}\n{lines}\nqueue")[0]

    return submit


def pid_in(path):
    return int(eventually(lambda: path.exists() and path.read_text().strip()))


def test_exit_codes_and_signals(pool, submit):
    assert pool.wait(submit("exit 42"))["ExitCode"] == 42
    killed = pool.wait(submit("kill -9 $$"))
    assert (killed["ExitBySignal"], killed["ExitSignal"]) == (True, 9)
    assert "(0) Abnormal termination (signal 9)" in pool.events(killed.id)[-1].text


def test_with_a_shared_file_system_a_job_runs_in_its_own_folder(pool, submit, tmp_path):
    (tmp_path / "in").write_bytes(b"caf\xe9\n")
    lines = "input = in\noutput = both\nerror = both\narguments = \"'a b' c\""
    pool.wait(submit('pwd; cat; echo "$1|$2" >&2', lines))
    assert (tmp_path / "both").read_bytes() == f"{tmp_path}\n".encode() + b"caf\xe9\na b|c\n"


def test_each_node_has_its_own_environment_and_nothing_of_ours(pool, submit, tmp_path):
    lines = """
        universe = parallel
        machine_count = 2
        environment = "MINE=rank$(NODE)"
        should_transfer_files = yes
        output = env.$(NODE)
        +ParallelShutdownPolicy = "WAIT_FOR_ALL"
    """
    body = """
        env
        grep "^Node " "$_CONDOR_JOB_AD" | tr -d " "
        echo GROUP=$(cut -d" " -f5 /proc/$$/stat)-$$
    """
    pool.wait(submit(body, lines))
    first, second = (
        dict(line.split("=", 1) for line in (tmp_path / f"env.{node}").read_text().splitlines())
        for node in range(2)
    )
    names = "MINE", "_CONDOR_PROCNO", "_CONDOR_NPROCS", "Node", "OMP_NUM_THREADS", "BATCH_SYSTEM"
    assert [second[name] for name in names] == ["rank1", "1", "2", "1", "1", "HTCondor"]
    assert first["PWD"] == first["TMPDIR"] == first["_CONDOR_SCRATCH_DIR"] != second["PWD"]
    assert first["_CONDOR_REMOTE_SPOOL_DIR"] == second["_CONDOR_REMOTE_SPOOL_DIR"]
    assert len(set(first["GROUP"].split("-"))) == 1
    assert "HOME" not in first
    assert not os.path.exists(first["PWD"])
    assert not os.path.exists(first["_CONDOR_REMOTE_SPOOL_DIR"])


def test_inputs_go_out_and_new_top_level_files_come_back(pool, submit, tmp_path):
    for name in "a", "data/b", "flat/c", "private":
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name)
    body = "cat a data/b c >joined; test ! -e private || exit 1; mkdir made; echo >made/deep"
    lines = "should_transfer_files = yes\ntransfer_input_files = a, data, flat/"
    assert pool.wait(submit(body, lines))["ExitCode"] == 0
    assert (tmp_path / "joined").read_text() == "adata/bflat/c"
    assert sorted(os.listdir(tmp_path)) == ["a", "data", "flat", "job.sh", "joined", "private"]


def test_named_outputs_are_flattened_or_remapped(pool, submit, tmp_path):
    lines = """
        should_transfer_files = yes
        transfer_output_files = sub/f, g
        transfer_output_remaps = "g = results/h"
    """
    pool.wait(submit("mkdir sub; echo 1 >sub/f; echo 2 >g; echo 3 >other", lines))
    assert [(tmp_path / name).read_text() for name in ("f", "results/h")] == ["1\n", "2\n"]
    assert not (tmp_path / "other").exists()


@pytest.mark.filterwarnings("ignore:.*(gone|nowhere)")
@pytest.mark.parametrize(
    ("lines", "code", "named"),
    [
        ("should_transfer_files = yes\ntransfer_input_files = gone", 13, "gone"),
        ("should_transfer_files = yes\ntransfer_output_files = unmade", 12, "unmade"),
        ("input = gone", 8, "gone"),
        ("output = nowhere/out", 7, "nowhere/out"),
        ("executable = /no/such\ntransfer_executable = false", 6, "/no/such"),
    ],
)
def test_a_missing_file_holds_the_job_and_is_named(pool, submit, lines, code, named):
    held = pool.wait(submit("true", lines), "held")
    assert (held["HoldReasonCode"], held["HoldReasonSubCode"]) == (code, 2)
    assert named in held["HoldReason"]


@pytest.mark.filterwarnings("ignore:.*in\\.")
def test_if_one_node_lacks_its_input_no_node_starts(pool, submit, tmp_path):
    (tmp_path / "in.0").touch()
    lines = (
        "universe = parallel\nmachine_count = 2\ninput = in.$(NODE)\nshould_transfer_files = yes"
    )
    held = pool.wait(submit('touch "$HERE/ran"', lines), "held")
    assert "in.1" in held["HoldReason"]
    assert not (tmp_path / "ran").exists()


ESCAPES = {
    "background": "sh -c",
    "session": "setsid sh -c",
    "environment": "env -i /bin/sh -c",
    "both": "setsid env -i /bin/sh -c",
}


def orphan(how, name="pid"):
    """Shell code that leaves a process behind, and waits until it has noted its id."""
    return f"""
        ({ESCAPES[how]} 'echo $$ >{name}; exec sleep 1000' &)
        until [ -s {name} ]; do sleep 0.01; done
    """


def exists(pid):
    """Zombies do."""
    return os.path.exists(f"/proc/{pid}")


@pytest.mark.parametrize("how", ESCAPES)
def test_what_a_job_leaves_running_is_gone_when_it_ends(pool, submit, tmp_path, how):
    pool.wait(submit(orphan(how)))
    assert not exists(pid_in(tmp_path / "pid"))


def test_a_jobs_end_spares_the_orphans_of_its_neighbours(start_live, tmp_path):
    pool = start_live(static(2))
    body = "".join(orphan(how, how) for how in ESCAPES) + "exec sleep 1000"
    [staying] = pool.submit(f"executable = {script(tmp_path / 'stay.sh', body)}\nqueue")
    spared = [pid_in(tmp_path / how) for how in ESCAPES]
    leave = script(tmp_path / "leave.sh", orphan("session"))
    pool.wait(pool.submit(f"executable = {leave}\nqueue")[0])
    assert not exists(pid_in(tmp_path / "pid"))
    assert all(map(alive, spared))
    pool.remove(staying)
    eventually(lambda: not any(map(exists, spared)))


def test_suspending_reaches_a_jobs_orphans(start_live, tmp_path):
    pool = start_live(static(1))
    body = "".join(orphan(how, how) for how in ESCAPES) + "exec sleep 1000"
    pool.submit(f"executable = {script(tmp_path / 'job.sh', body)}\nqueue")
    files = [Path(f"/proc/{pid_in(tmp_path / how)}/status") for how in ESCAPES]
    for pause in True, False:
        policy = f"WANT_SUSPEND = true\nSUSPEND = {pause}\nCONTINUE = {not pause}"
        (tmp_path / "pool0.config").write_text(static(1) + policy)
        pool.run("mc_reconfig")
        eventually(lambda now=pause: {"(stopped)" in file.read_text() for file in files} == {now})


def test_an_orphan_that_dies_while_its_job_runs_is_no_zombie(pool, submit):
    body = orphan("session") + "kill $(cat pid); while [ -e /proc/$(cat pid) ]; do sleep 0.01; done"
    assert pool.wait(submit(body))["ExitCode"] == 0


def test_a_daemon_of_a_job_dies_with_the_startd(start_live, tmp_path):
    pool = start_live(nodes=1)
    body = "[ -e pid ] && exit\n" + orphan("session") + "kill -9 $PPID; exec sleep 1000"
    pool.submit(f"executable = {script(tmp_path / 'job.sh', body)}\nqueue")
    pid = pid_in(tmp_path / "pid")
    eventually(lambda: not exists(pid))


def test_a_job_that_ignores_its_soft_kill_is_killed_after_its_vacate_time(pool, submit, tmp_path):
    body = "trap 'touch asked' TERM; echo $$ >pid; while :; do sleep 0.01; done"
    job_id = submit(body, "job_max_vacate_time = 1")
    pid = pid_in(tmp_path / "pid")
    pool.remove(job_id)
    eventually(lambda: 9 in codes(pool, job_id))
    assert (tmp_path / "asked").exists()
    assert not alive(pid)


def test_files_saved_at_an_eviction_are_there_for_the_next_run(pool, submit, tmp_path):
    body = """
        [ -e state ] && exec cat state
        trap 'echo saved >state; exit 1' TERM
        echo $$ >"$HERE/pid"
        while :; do sleep 0.01; done
    """
    job_id = submit(body, "when_to_transfer_output = on_exit_or_evict\noutput = out")
    pid_in(tmp_path / "pid")
    pool.hold(job_id)
    pool.release(job_id)
    assert pool.wait(job_id)["NumJobStarts"] == 2
    assert (tmp_path / "out").read_text() == "saved\n"
    assert codes(pool, job_id) == [0, 1, 4, 12, 13, 1, 5]


def test_node_0s_exit_kills_the_other_nodes(pool, submit, tmp_path):
    body = """
        [ $_CONDOR_PROCNO = 0 ] || { echo $$ >pid; exec sleep 1000; }
        until [ -s pid ]; do sleep 0.01; done
        exit 3
    """
    assert pool.wait(submit(body, "universe = parallel\nmachine_count = 2"))["ExitCode"] == 3
    assert not alive(pid_in(tmp_path / "pid"))


def test_the_cycle_delay_holds_a_job_back_over_real_sockets(start_live):
    pool = start_live(nodes=1, config="NEGOTIATOR_CYCLE_DELAY = 2")
    pool.submit(job(0))
    pool.wait("1.0")
    story = [line.split() for line in pool.story("negotiator").splitlines()]
    first, second = [float(words[0]) for words in story if words[2] == "cycle"][:2]
    assert second - first >= 1.99
    assert starts(pool, "1.0")[0] >= int(second)


def test_queue_2_starves_over_real_sockets(start_live):
    quick = "NEGOTIATOR_INTERVAL = 0.05\nSCHEDD_INTERVAL = 0.05\n"
    pool = start_live(config=quick + "DEDICATED_SCHEDULER_FIRST_PROC_ONLY = true")
    pool.submit(gang(4, 0, universe="mpi", count=2))
    pool.submit(gang(4, 0, universe="mpi"))
    pool.wait("2.0")
    cycles = pool.story("negotiator").count(" cycle ")
    eventually(lambda: pool.story("negotiator").count(" cycle ") > cycles + 5)
    assert [each.status for each in pool.jobs()] == ["completed", "idle", "completed"]
    assert "only proc 0" in pool.story("1.1")


@pytest.mark.parametrize(
    ("body", "lines", "arrived"),
    [
        ("touch a; exit 1", "when_to_transfer_output = on_success\nsuccess_exit_code = 0", []),
        ("touch a", "when_to_transfer_output = on_success\nsuccess_exit_code = 0", ["a"]),
        pytest.param(
            *("touch a; exit 1", "when_to_transfer_output = on_success", ["a"]),
            marks=pytest.mark.filterwarnings("ignore:.*acts as ON_EXIT"),
        ),
        (
            "mkdir n; touch n/w n/x; ln -s absent n/z",
            'transfer_output_files = n\ntransfer_output_remaps = "n/x = y"',
            ["n", "n/w", "y"],
        ),
        ("ln -s z z; touch a", "", ["a"]),
        ("rm _condor_stdout", "output = out", []),
        ("touch a", "transfer_output_files = .", ["a"]),
    ],
)
def test_what_comes_back_in_odd_cases(pool, submit, tmp_path, body, lines, arrived):
    pool.wait(submit(body, f"should_transfer_files = yes\n{lines}"))
    found = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*"))
    assert [name for name in found if name != "job.sh"] == arrived


@pytest.mark.parametrize(("name", "subcode"), [("data", 21), ("data/..", 1)])
def test_an_input_that_would_lead_elsewhere_holds_the_job(pool, submit, tmp_path, name, subcode):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "link").symlink_to(tmp_path)
    job_id = submit("true", f"should_transfer_files = yes\ntransfer_input_files = {name}")
    held = pool.wait(job_id, "held")
    assert (held["HoldReasonCode"], held["HoldReasonSubCode"]) == (13, subcode)


def test_the_memory_of_a_jobs_child_is_measured(start_live, tmp_path):
    pool = start_live(config="STARTER_INITIAL_UPDATE_INTERVAL = 0\nSTARTER_UPDATE_INTERVAL = 0.1")
    (tmp_path / "big.py").write_text("import signal\nkept = b'x' * (200 << 20)\nsignal.pause()")
    [big] = pool.submit(
        f"executable = /bin/sh\narguments = \"-c '{sys.executable} big.py; true'\"\nqueue"
    )
    eventually(lambda: 200 <= pool.job(big).get("MemoryUsage", 0) < 300)
