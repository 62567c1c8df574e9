"""Files that cannot be written. A limit on a daemon's file size stands in for a full disk."""

import json
import resource
import sqlite3
from contextlib import closing, contextmanager

import pytest
from helpers import eventually, gang, job, script

from minicondor.runtime.live.log import MAX_SIZE
from minicondor.runtime.simulated.runtime import SimulatedRuntime
from minicondor.store_formats import FORMATS


@contextmanager
def no_room(rig, *daemons, beyond=0):
    pids = [rig.pid(daemon) for daemon in daemons]
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    for pid in pids:
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (beyond, usual[1]))
    yield
    for daemon in daemons:
        resource.prlimit(rig.pid(daemon), resource.RLIMIT_FSIZE, usual)


def hold(rig):
    """The code, the subcode and the reason, once the only job is held."""
    eventually(lambda: rig.queue("JobStatus") == [(5,)])
    return rig.queue("HoldReasonCode", "HoldReasonSubCode", "HoldReason")[0]


def release_and_finish(rig):
    rig.sh("mc_release -all")
    rig.drain()
    assert rig.history("ExitCode") == [(0,)]
    rig.assert_no_death()


def test_ps_and_down_need_no_room(rig):
    rig.sh("minicondor up --nodes 1")
    with no_room(rig, "master"):
        assert "node1" in rig.sh("ulimit -f 0; minicondor ps")
    assert "is down" in rig.sh("ulimit -f 0; minicondor down")


def test_a_full_spool_refuses_a_submit_and_keeps_what_was_acknowledged(rig):
    rig.sh("minicondor up --nodes 1")
    script(rig.cwd / "job.sh", "until [ -e go ]; do sleep 0.02; done")
    rig.submit("executable = job.sh\nqueue")
    eventually(lambda: rig.events(1))
    (rig.cwd / "job.sub").write_text(job(0, "log = jobs.log"))
    spool = str(rig.path / "spool")
    with no_room(rig, "schedd", "negotiator"):
        for command in "mc_submit job.sub", "mc_prio -p 3 1", "mc_userprio -setfactor a@b 5":
            done = rig.attempt(command)
            assert done.returncode == 1
            assert f"cannot write {spool}" in done.stderr
        (rig.cwd / "go").touch()
        rig.drain()
    eventually(lambda: rig.history("ClusterId", "JobPrio") == [(1, 3)])
    rig.sh("mc_submit job.sub")
    rig.drain()
    assert rig.events(0) == rig.events(5) == {(1, 0): 1, (2, 0): 1}
    rig.assert_no_death()


def test_daemons_whose_logs_are_full_go_on_and_log_again_when_there_is_room(rig):
    rig.sh("minicondor up --nodes 1")
    rig.sh("minicondor down")
    daemons = ["master", "collector", "negotiator", "schedd", "startd.node1"]
    full = 4 * 2**20
    for daemon in daemons:
        (rig.path / "log" / f"{daemon}.log").write_text(" " * full + "\n")
    rig.sh("minicondor up --nodes 1")
    with no_room(rig, *daemons, beyond=full):
        rig.kill("collector")
        rig.submit(job(0))
        rig.drain()
    rig.submit(job(0))
    rig.drain()
    assert rig.history("ExitCode") == [(0,), (0,)]
    assert "run ended" in rig.sh("minicondor logs 2.0")
    rig.assert_no_crash()


def test_a_daemon_is_restarted_on_a_full_disk(rig):
    rig.sh("minicondor up --nodes 1")
    with no_room(rig, "master", "collector"):
        rig.kill("collector")
        eventually(lambda: rig.sh("mc_status -af Name"))


def test_a_job_whose_event_log_is_full_is_held_and_no_event_is_lost_or_torn(rig):
    rig.sh("minicondor up --nodes 1")
    log, earlier = rig.cwd / "jobs.log", "\n" * 4 * 2**20
    log.write_text(earlier)
    with no_room(rig, "schedd", beyond=len(earlier) + 20):
        rig.submit(job(0))
        code, _, reason = hold(rig)
        assert (code, str(log) in reason) == (22, True)
    release_and_finish(rig)
    events = log.read_text().removeprefix(earlier).split("...\n")
    assert [event[:4] for event in events] == ["000 ", "012 ", "013 ", "001 ", "005 ", ""]


def test_events_wait_through_a_restart_for_their_log_to_be_writable(rig):
    rig.sh("minicondor up --nodes 1")
    rig.submit(job(extra="hold = true"))
    log = rig.cwd / "jobs.log"
    log.unlink()
    log.mkdir()
    rig.sh("mc_rm 1 && minicondor down && minicondor up --nodes 1")
    log.rmdir()
    eventually(lambda: log.exists() and rig.events(9) == {(1, 0): 1})


def test_events_are_given_up_after_an_hour(simulate, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError

    pool = simulate()
    monkeypatch.setattr(SimulatedRuntime, "append", refuse)
    pool.submit(job(0, "log = jobs.log"))
    pool.advance("59m")
    assert "gave up" not in pool.story("schedd")
    pool.advance("2m")
    assert "gave up" in pool.story("schedd")


def test_a_log_named_by_an_attribute_is_in_the_jobs_folder_and_troubles_no_other_job(rig):
    rig.sh("minicondor up --nodes 1")
    for name in "5", '"named.log"', "undefined":
        rig.submit(job(0, f"+UserLog = {name}"))
    eventually(lambda: rig.history("ExitCode") == [(0,)] * 3)
    assert rig.events(5, log="named.log") == {(2, 0): 1}


def test_output_that_does_not_fit_holds_the_job_and_is_named(rig):
    rig.sh("minicondor up --nodes 1")
    script(rig.cwd / "job.sh", "ulimit -S -f $(ulimit -H -f); head -c 2000000 /dev/zero >result")
    with no_room(rig, "startd.node1", beyond=2**20):
        rig.submit("executable = job.sh\nshould_transfer_files = yes\nqueue")
        code, _, reason = hold(rig)
    assert (code, str(rig.cwd / "result") in reason) == (12, True)
    release_and_finish(rig)
    assert (rig.cwd / "result").stat().st_size == 2_000_000


@pytest.mark.parametrize(
    ("blocked", "text"),
    [
        ("out", job(0, "output = out/text\nshould_transfer_files = yes")),
        ("out", job(0, "output = out/text")),
        ("pool/execute/startd.node1", job(0)),
        ("pool/spool/1.0", gang(1, 0)),
    ],
    ids=["transferred output", "direct output", "scratch", "a gang's spool"],
)
def test_a_folder_that_cannot_be_written_holds_the_job_and_is_named(rig, blocked, text):
    rig.sh("minicondor up --nodes 1")
    request = rig.prepare(text)
    (rig.cwd / blocked).touch()
    rig.session.call(request)
    assert str(rig.cwd / blocked) in hold(rig)[2]
    (rig.cwd / blocked).unlink()
    (rig.cwd / blocked).mkdir()
    release_and_finish(rig)


def test_up_on_a_full_disk_names_the_path_and_works_once_there_is_room(rig):
    assert str(rig.path) in rig.refusal("ulimit -f 0; minicondor up --nodes 1")
    rig.sh("minicondor up --nodes 1")
    assert rig.queue("ProcId") == []


def test_a_log_is_rotated_once(rig):
    rig.folder.create()
    log, old = (rig.path / "log" / name for name in ("schedd.log", "schedd.log.1"))
    old.write_text("the oldest")
    log.write_text(" " * MAX_SIZE + "\n")
    rig.sh("minicondor up --nodes 1 && mc_q")
    rig.submit(job(0))
    rig.drain()
    assert old.stat().st_size >= MAX_SIZE > log.stat().st_size
    assert json.loads(log.read_text().splitlines()[-1])["daemon"] == "schedd"
    assert sorted(log.parent.glob("schedd*")) == [log, old]


@pytest.mark.parametrize("name", FORMATS)
def test_a_folder_of_a_newer_format_is_refused_untouched(rig, name):
    def contents():
        paths = [rig.path, *rig.path.rglob("*")]
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in paths}

    rig.sh("minicondor up --nodes 1 && minicondor down")
    path = rig.path / "spool" / f"{name}.sqlite"
    with closing(sqlite3.connect(path)) as database:
        database.execute(f"PRAGMA user_version = {FORMATS[name] + 1}")
    before = contents()
    for command in "up", f"run --dir {rig.path} true":
        assert f"{path} has format" in rig.refusal(f"minicondor {command}")
    assert contents() == before


@pytest.mark.parametrize("name", FORMATS)
def test_a_damaged_database_is_named_and_kept(rig, name):
    rig.folder.create()
    path = rig.path / "spool" / f"{name}.sqlite"
    path.write_text("not a database\n" * 100)
    assert str(path) in rig.refusal("minicondor up --nodes 1")
    assert path.read_text() == "not a database\n" * 100
