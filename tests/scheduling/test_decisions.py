"""The three decisions, with no pool: a policy and a view go in, and typed reasons come out."""

import pickle

import pytest

from minicondor.classad import Ad, parse
from minicondor.config import load_pool_config
from minicondor.protocol.negotiation import SlotRequest
from minicondor.protocol.queue import Cluster
from minicondor.scheduling import gang_slots
from minicondor.scheduling.admission import Objection, admit
from minicondor.scheduling.autoclusters import IdleJobs
from minicondor.scheduling.causes import Cause, Rejection, Verdict
from minicondor.scheduling.cycle import plan_cycle
from minicondor.scheduling.fair_share import Account
from minicondor.scheduling.gang_pass import PassView, plan_pass
from minicondor.scheduling.matching import Candidate, Matcher
from minicondor.scheduling.negotiation import CycleView, matcher_for
from minicondor.scheduling.policy import negotiator_policy, schedd_policy
from minicondor.scheduling.slot_table import KnownSlot, SlotTable
from minicondor.sim.pool import HOST
from minicondor.why.clock import clock_stopped_at

SCHEDULER = f"DedicatedScheduler@{HOST.name}"


def config(text=""):
    return load_pool_config(host=HOST, environ={}, extra=text)


def job(cluster=1, proc=0, **more):
    usual = {"JobUniverse": 5, "JobStatus": 1, "Owner": "ann", "Requirements": True}
    return Ad({"ClusterId": cluster, "ProcId": proc, **usual, **more})


def slot(number):
    return Ad({"Name": f"slot{number}", "Requirements": True, "DedicatedScheduler": SCHEDULER})


def test_admission_transforms_a_copy_in_the_schedds_scope():
    text = "SCHEDD.JOB_TRANSFORM_NAMES = Big\nJOB_TRANSFORM_Big = SET RequestMemory 9"
    submitted = Cluster(7, job(), (Ad(),))
    [admitted] = admit(schedd_policy(config(text)), [submitted], 0, 100)
    assert [admitted.procs[0][name] for name in ("RequestMemory", "ClusterId")] == [9, 7]
    assert submitted == Cluster(7, job(), (Ad(),))


@pytest.mark.parametrize(
    ("text", "more", "objection"),
    [
        ("SCHEDD.MAX_JOBS_PER_OWNER = 3", {}, Objection.TOO_MANY_JOBS),
        ("JOB_TRANSFORM_NAMES = A\nJOB_TRANSFORM_A = SET Owner 1", {}, Objection.BROKEN_TRANSFORM),
        (
            "SUBMIT_REQUIREMENT_NAMES = A\nSUBMIT_REQUIREMENT_A = false",
            {},
            Objection.SUBMIT_REQUIREMENT,
        ),
        ("", {"JobStatus": 2}, Objection.INVALID_JOB),
    ],
)
def test_admission_says_why_it_refuses(text, more, objection):
    refused = admit(schedd_policy(config(text)), [Cluster(1, job(**more), (Ad(),))], 3, 0)
    assert refused.objection is objection


@pytest.mark.parametrize(
    ("more", "view", "matches", "rejection"),
    [
        ({}, {}, 3, Rejection(Cause.NO_MATCH)),
        ({"Requirements": parse("false")}, {}, 0, Rejection(Cause.NO_MATCH)),
        ({"ConcurrencyLimits": "db"}, {}, 2, Rejection(Cause.CONCURRENCY_LIMIT, 2, 2, 1, "db")),
        ({}, {"running": {"east": (4, 5)}}, 1, Rejection(Cause.MAX_JOBS_RUNNING, 5, 5, 1)),
        (
            {},
            {"accounts": {"ann": Account(0, ceiling=1)}},
            1,
            Rejection(Cause.SUBMITTER_CEILING, 1, 1, 1),
        ),
    ],
)
def test_a_cycle_says_why_a_request_gets_no_more(more, view, matches, rejection):
    policy, slots = negotiator_policy(config("DB_LIMIT = 0\nNEGOTIATOR.DB_LIMIT = 2")), SlotTable()
    for number in range(3):
        slots.put(f"slot{number}", KnownSlot(slot(number), [f"id{number}"]))
    request = SlotRequest("east", "ann", job(**more), 4)
    view = CycleView(0, slots, {}, ["ann"], [request])._replace(**view)
    for _ in range(2):  # Planning changes nothing in the view.
        plan = plan_cycle(policy, view, matcher_for(policy))
        assert [match.schedd for match in plan.matches] == ["east"] * matches
        assert plan.rejections == [(request, rejection)]


def test_a_pass_has_a_verdict_for_every_gang():
    sizes = {1: 9, 2: 1, 3: 1, 4: 3, 5: 1}
    gangs = [
        job(n, JobUniverse=11, MaxHosts=size, Scheduler=SCHEDULER) for n, size in sizes.items()
    ]
    gangs.append(job(6, JobUniverse=11, MaxHosts=1, Scheduler="DedicatedScheduler@elsewhere"))
    slots = [Candidate(slot(number)) for number in range(3)]
    pool = {each.ad["Name"]: gang_slots.dedicated(each, SCHEDULER) for each in slots}
    claims = [gang_slots.claimed("id", slots[0], gang_slots.Tenure.IDLE)]
    plan = plan_pass(schedd_policy(config()), PassView(gangs, (), claims, pool), Matcher())
    verdicts = [decision.verdict for decision in plan.decisions]
    assert verdicts == [Verdict.NEVER, Verdict.START, Verdict.REQUEST, Verdict.WAIT]
    assert plan.passed_over == {(5, 0): Verdict.BEHIND, (6, 0): Verdict.OTHER_SCHEDULER}


def test_costly_jobs_delay_only_their_owner_and_each_cycle_gets_further():
    policy, slots = negotiator_policy(config()), SlotTable()
    for number in range(3):
        slots.put(f"slot{number}", KnownSlot(slot(number), [f"id{number}"]))
    costly = parse(" || ".join(["ProcId < 0"] * 20_000))
    requests = [SlotRequest("east", "ann", job(1, n, Requirements=costly), 1) for n in range(30)]
    requests.append(SlotRequest("east", "ann", job(2), 1))
    requests.append(SlotRequest("east", "bob", job(3), 1))
    view, matcher = CycleView(0, slots, {}, ["ann", "bob"], requests), matcher_for(policy)
    put_off = []
    while (plan := plan_cycle(policy, view, matcher)).is_unfinished:
        assert [match.submitter for match in plan.matches] == ["bob"]
        put_off.append(sum(why.cause is Cause.COSTLY_MATCHING for _, why in plan.rejections))
        assert len(put_off) < 30
    assert put_off[0] > 20
    assert sorted(match.submitter for match in plan.matches) == ["ann", "bob"]


def test_costly_gangs_delay_only_their_owner_and_each_pass_gets_further():
    def gang(number, user, **more):
        return job(number, JobUniverse=11, MaxHosts=1, Scheduler=SCHEDULER, User=user, **more)

    costly = parse(" || ".join(["ClusterId < 0"] * 20_000))
    gangs = [gang(n, "ann", Requirements=costly) for n in range(1, 13)]
    gangs += [gang(13, "ann"), gang(14, "bob")]
    pool = {f"slot{n}": gang_slots.dedicated(Candidate(slot(n)), SCHEDULER) for n in range(3)}
    policy, view, matcher = schedd_policy(config()), PassView(gangs, (), [], pool), Matcher()
    put_off = []
    while not put_off or put_off[-1]:
        verdicts = [decision.verdict for decision in plan_pass(policy, view, matcher).decisions]
        assert verdicts[-1] is Verdict.REQUEST
        put_off.append(verdicts.count(Verdict.COSTLY))
        assert len(put_off) < 12
    assert put_off[0] > 0
    assert verdicts == [Verdict.NEVER] * 12 + [Verdict.REQUEST] * 2


def test_jobs_that_a_kind_of_slot_has_refused_are_not_tried_on_it_again(monkeypatch):
    idle, matcher, claim = IdleJobs("east", "ann"), Matcher(), Candidate(slot(0))
    for number in range(200):
        idle.add((1, number), job(1, number, Requirements=parse("ProcId < 0")))
    assert idle.first_for(matcher, claim, "") is None
    assert idle.first_for(matcher, claim, "") is None
    tried, fit = [], matcher.fit
    monkeypatch.setattr(matcher, "fit", lambda *pair: tried.append(pair) or fit(*pair))
    for number in range(2, 50):
        idle.add((number, 0), job(number))
        assert idle.first_for(matcher, claim, "") == (number, 0)
        idle.discard((number, 0))
    assert len(tried) < 1000


def test_a_job_that_a_slot_refused_by_the_clock_is_tried_again():
    idle, matcher, claim = IdleJobs("east", "ann"), Matcher(), Candidate(slot(0))
    idle.add((1, 0), job(1, Requirements=parse("time() > 100")))
    for now, expected in (50, None), (60, None), (150, (1, 0)):
        with clock_stopped_at(now):
            assert idle.first_for(matcher, claim, "") == expected


def test_a_matcher_forgets_the_kinds_of_jobs_that_are_gone():
    matcher, only = Matcher(), Candidate(slot(0))
    for number in range(5000):
        matcher.forget_old_jobs(waiting=1)
        assert matcher.fit(Candidate(job(number, Requirements=parse("ClusterId >= 0"))), only)
    assert len(pickle.dumps(matcher)) < 200_000
