from argparse import Namespace
from contextlib import closing, contextmanager

import pytest

from minicondor.cli import top
from minicondor.config import load_pool_config
from minicondor.errors import UserError
from minicondor.sim.pool import HOST, SimulatedPool
from minicondor.sim.session import SimulatedSession
from minicondor.tools.captured import run_tool


@contextmanager
def pool_after(folder, submit, **options):
    (folder / "job.sub").write_text(f"executable = /bin/sleep\narguments = 600\n{submit}")
    with closing(SimulatedPool(load_pool_config(host=HOST, environ={}, **options))) as pool:
        session = SimulatedSession(pool, "ann", folder)
        pool.advance_to(100)
        assert run_tool(session, ["mc_submit", "job.sub"]).status == 0
        pool.advance_to(130)
        yield session


def screen(session, width=80, height=24):
    return [line.plain for line in top.frame(top.query_status(session, height), width, height)]


def test_a_job_waits_beside_free_slots(tmp_path):
    submit = "universe = parallel\nmachine_count = 1\nqueue"
    with pool_after(tmp_path, submit, profile="condor-6.7", nodes=1) as session:
        assert screen(session) == [
            "Next negotiation cycle in 4m30s; the last, 30s ago, made 0 matches",
            "",
            "Slots: 1 free",
            "SLOT         CPUS  STATE           FOR    JOB  CLAIMED BY",
            "slot1@node1  1     Unclaimed/Idle  2m10s",
            "",
            "Jobs: 0 running, 1 idle, 0 held",
            "JOB  OWNER  STATUS  FOR  COMMAND",
            "1.0  ann    idle    30s  sleep",
        ]


def test_a_big_pool_fits_any_screen(tmp_path):
    with pool_after(tmp_path, "queue 150\nhold = true\nqueue", nodes=100) as session:
        for width, height in (80, 24), (200, 60), (20, 8), (1, 1):
            lines = screen(session, width, height)
            assert len(lines) <= height
            assert max(map(len, lines)) <= width
        text = "\n".join(screen(session))
    assert "Jobs: 100 running, 50 idle, 1 held" in text
    assert "#" * 80 + "\n" + "#" * 20 in text
    assert "1.150  ann    held" in text
    assert text.endswith(f"and {151 - text.count(' ann ')} more")


def test_users_text_stays_text(tmp_path):
    with pool_after(tmp_path, "queue") as session:
        assert run_tool(session, ["mc_hold", "-reason", "[/red] :x: \x1b[2J", "1.0"]).status == 0
        assert "[/red] :x: ?[2J" in screen(session, width=120)[-1]


def test_a_drained_slot_is_not_said_to_be_its_owners(tmp_path):
    with pool_after(tmp_path, "hold = true\nqueue", nodes=1) as session:
        assert run_tool(session, ["mc_drain", "node1"]).status == 0
        session.pool.advance_to(140)
        assert "Slots: 1 drained" in screen(session)


def test_no_pool(tmp_path):
    with pytest.raises(UserError, match="no pool is running"):
        top.main(Namespace(dir=str(tmp_path)))


def test_a_suspended_job_is_counted_and_listed(tmp_path):
    with pool_after(tmp_path, "queue 2", nodes=2) as session:
        assert run_tool(session, ["mc_suspend", "1.1"]).status == 0
        session.pool.advance_to(140)
        assert screen(session)[-4:] == [
            "Jobs: 1 running, 1 suspended, 0 idle, 0 held",
            "JOB  OWNER  STATUS     FOR  COMMAND",
            "1.0  ann    running    40s  sleep",
            "1.1  ann    suspended  10s  sleep",
        ]
