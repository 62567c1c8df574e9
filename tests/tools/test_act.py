"""mc_rm, mc_hold and mc_release. The expected text is that of HTCondor 23.9.6."""

import pytest

from minicondor.jobs.actions import Action, Outcome
from minicondor.protocol.queue import Act, Selection


@pytest.fixture
def pool(canned):
    canned.outcomes = {
        (1, 0): Outcome.DONE,
        (1, 1): Outcome.ALREADY_DONE,
        (2, 0): Outcome.WRONG_STATUS,
    }
    jobs = [f"ClusterId = {cluster}; ProcId = {proc}" for cluster, proc in canned.outcomes]
    canned.queue = canned.parse('Owner = "alice"; JobStatus = 1', *jobs)
    return canned


@pytest.mark.parametrize(
    ("command", "out"),
    [
        ("mc_rm 1.0 1.0", "Job 1.0 marked for removal"),
        ("mc_rm -forcex 1.0", "Job 1.0 removed locally (remote state unknown)"),
        ("mc_hold 1", "All jobs in cluster 1 have been held"),
        ("mc_release alice", 'All jobs of user "alice" have been released'),
        ("mc_suspend 1.0", "Job 1.0 suspended"),
        ("mc_continue 1", "All jobs in cluster 1 have been continued"),
        (
            "mc_hold 1 99",
            "All jobs matching constraint (ClusterId == 1 || ClusterId == 99) have been held",
        ),
        ("mc_rm -all", "All jobs have been marked for removal"),
        ("mc_hold -c ProcId==0", "All jobs matching constraint (ProcId==0) have been held"),
        (
            "mc_hold 1 -c ProcId==0",
            "All jobs matching constraint ((ProcId==0) && (ClusterId == 1)) have been held",
        ),
    ],
)
def test_success(pool, command, out):
    assert pool.out(*command.split()) == f"{out}\n"


@pytest.mark.parametrize(
    ("command", "err"),
    [
        ("mc_rm 9.0", "Job 9.0 not found"),
        ("mc_rm 1.1", "Job 1.1 already marked for removal"),
        ("mc_rm -forcex 2.0", "Job 2.0 not in `X' state to be forcibly removed"),
        ("mc_hold 1.1", "Job 1.1 already held"),
        ("mc_hold 2.0", "Permission denied to hold job 2.0"),
        ("mc_release 2.0", "Job 2.0 not held to be released"),
        ("mc_rm 9", "Couldn't find/remove all jobs in cluster 9"),
        ("mc_hold 2", "Couldn't find/hold all jobs in cluster 2"),
        ("mc_release bob", 'Couldn\'t find/release all jobs of user "bob"'),
        ("mc_rm -const false", "Couldn't find/remove all jobs matching constraint (false)"),
        ('mc_rm x"||true||"', 'Couldn\'t find/remove all jobs of user "x"||true||""'),
    ],
)
def test_failure(pool, command, err):
    assert pool(*command.split()) == (1, "", f"\n{err}\n")


def test_a_list_of_ids_succeeds_if_any_of_them_does(pool):
    assert pool("mc_hold", "1.0", "9.0") == (0, "Job 1.0 held\n", "Job 9.0 not found\n")


def test_a_cluster_that_fails_fails_the_command(pool):
    assert pool("mc_hold", "9", "1.0")[:2] == (1, "Job 1.0 held\n")


def test_sweeping_an_empty_queue_succeeds_but_naming_a_job_in_it_does_not(canned):
    assert canned("mc_rm", "-all") == (0, "", "condor_rm:0:There are no jobs in the queue\n")
    assert canned("mc_rm", "9") == canned("mc_rm", "-all")
    assert canned("mc_rm", "9.0").status == 1


def test_the_reason_names_the_user(pool):
    pool.out("mc_hold", "1.0", "-reason", "too big", "-subcode", "3")
    pool.out("mc_rm", "-forcex", "1")
    assert pool.requests == [
        Act(Action.HOLD, Selection(((1, 0),)), "too big (by user alice)", 3),
        Act(Action.FORCE_REMOVE, Selection(((1, -1),)), "via condor_rm -forcex (by user alice)"),
    ]


@pytest.mark.parametrize(
    "arguments", ["", "1.", "-all 1", "-name far 1", "1.0 -const (", "-reason x"]
)
def test_a_mistake_touches_no_job(pool, arguments):
    assert pool("mc_rm", *arguments.split()).status == 1
    assert not any(isinstance(request, Act) for request in pool.requests)
