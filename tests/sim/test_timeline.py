import subprocess
import sys
from contextlib import closing

from minicondor.config import load_pool_config
from minicondor.events.rendering import events_in
from minicondor.runtime.simulated.world import EPOCH
from minicondor.sim.pool import HOST, SimulatedPool
from minicondor.sim.session import SimulatedSession
from minicondor.timeline.reading import read_timeline
from minicondor.tools.captured import run_tool

GANG = "universe = parallel\nexecutable = /bin/sleep\narguments = 60\n"


def story_of(folder, submit, profile="condor-6.7"):
    (folder / "job.sub").write_text(submit)
    with closing(SimulatedPool(load_pool_config(host=HOST, profile=profile, environ={}))) as pool:
        pool.advance_to(100)
        assert run_tool(SimulatedSession(pool, cwd=folder), ["mc_submit", "job.sub"]).status == 0
        pool.advance_to(500)
        return list(pool.world.story)


def entry(time, event, daemon="schedd", **facts):
    return {"time": time, "level": "info", "daemon": daemon, "event": event, **facts}


def slot(time, name, state, activity="Idle", job=None, daemon="startd"):
    return entry(time, "slot", daemon, slot=name, state=state, activity=activity, job=job)


def test_the_lost_reschedule(tmp_path):
    story = story_of(tmp_path, GANG + "machine_count = 1\nqueue")
    timeline = read_timeline(story, EPOCH, EPOCH + 500)
    (job,) = timeline.jobs
    assert (job.id, job.status, job.submitted, job.starts) == ("1.0", "completed", 100, [402])
    assert job.spans == [(100, 402, "idle"), (402, 462, "running")]
    assert job.finished == 462
    assert timeline.cycles[:3] == [(0, 0), (100, 0), (400, 1)]
    assert timeline.dropped_reschedules[0] == 102
    (name,) = job.slots
    assert timeline.slots[name] == [
        (0, 400, "Unclaimed", "Idle", None),
        (400, 402, "Claimed", "Idle", None),
        (402, 462, "Claimed", "Busy", "1.0"),
        (462, 500, "Claimed", "Idle", None),
    ]


def test_a_period_keeps_the_true_start_of_what_was_going_on(tmp_path):
    story = story_of(tmp_path, GANG + "machine_count = 1\nqueue")
    timeline = read_timeline(story, EPOCH + 410, EPOCH + 430)
    (job,) = timeline.jobs
    assert (job.submitted, job.status, job.finished) == (-310, "running", None)
    assert job.spans == [(-8, 20, "running")]
    assert all(cycle.at >= 0 for cycle in timeline.cycles)
    assert read_timeline(story, EPOCH + 470, EPOCH + 500).jobs == []


def test_each_proc_of_a_gang_has_its_own_slots(tmp_path):
    story = story_of(tmp_path, GANG + "machine_count = 1\nqueue\nmachine_count = 2\nqueue", "fast")
    first, second = read_timeline(story, EPOCH, EPOCH + 500).jobs
    assert (len(first.slots), len(second.slots), len({*first.slots, *second.slots})) == (1, 2, 3)


def test_jobs_and_slots_are_in_the_order_of_their_numbers():
    names = ["slot2@node2", "slot10@node2", "slot1@node10"]
    story = [slot(0, name, "Unclaimed") for name in reversed(names)]
    story.append(entry(1, "submitted", jobs=["10.0", "9.10", "9.2"], submitter="ann"))
    timeline = read_timeline(events_in(story), 0, 5)
    assert list(timeline.slots) == names
    assert [job.id for job in timeline.jobs] == ["9.2", "9.10", "10.0"]


def test_logs_that_begin_in_the_middle_of_a_job():
    story = [entry(3, "status", jobs=["7.0"], status="completed")]
    (job,) = read_timeline(events_in(story), 0, 5).jobs
    assert (job.submitter, job.finished, job.starts, job.spans) == ("", 3, [], [])


def test_a_dynamic_slot_exists_only_while_it_is_claimed():
    story = [
        slot(1, "slot1_1@a", "Claimed", "Busy", "1.0"),
        slot(2, "slot1_1@a", "Owner"),
        slot(2, "slot2@a_1", "Owner"),
    ]
    assert read_timeline(events_in(story), 0, 5).slots == {
        "slot1_1@a": [(1, 2, "Claimed", "Busy", "1.0")],
        "slot2@a_1": [(2, 5, "Owner", "Idle", None)],
    }


def test_slots_end_with_their_startd_or_their_pool():
    story = [
        entry(0, "ready", "collector"),
        slot(0, "slot1@a", "Unclaimed", daemon="startd.a"),
        slot(0, "slot1@b", "Unclaimed", daemon="startd.b"),
        entry(1, "died", "master", name="startd.a"),
        entry(2, "died", "master", name="collector"),
        entry(3, "ready", "collector"),
        entry(4, "pool is down", "master"),
        entry(6, "ready", "collector"),
        slot(6, "slot1@a", "Unclaimed"),
        entry(7, "cycle", "negotiator", cause="timer", rejections=0, matches=0),
        entry(9, "ready", "collector"),
    ]
    timeline = read_timeline(events_in(story), 0, 10)
    assert timeline.outages == [(4, 6), (7, 9)]
    assert [span[:2] for span in timeline.slots["slot1@a"]] == [(0, 1), (6, 7)]
    assert [span[:2] for span in timeline.slots["slot1@b"]] == [(0, 4)]


def test_reading_needs_no_matplotlib():
    code = "import sys, minicondor.timeline.plot; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
