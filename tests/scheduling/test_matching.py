"""The shortcuts in matching and placement, held against doing it the long way."""

import itertools
import random

from minicondor.classad import UNDEFINED, Ad, is_true, parse, sources
from minicondor.scheduling.gang_slots import GangSlot, Tenure
from minicondor.scheduling.matching import Candidate, Matcher
from minicondor.scheduling.node_placement import Proc, place_nodes
from minicondor.scheduling.slot_index import SlotIndex

CLAUSES = ["true", "TARGET.A > B", "A == 1 || C == 2", 'eval(strcat("TARGET.", Pick)) != 0', "D"]


def random_ad(chance):
    ad = Ad({name: chance.randrange(3) for name in chance.sample("ABCD", 3)})
    ad.update(Pick=chance.choice("ABCD"), Requirements=parse(chance.choice(CLAUSES)))
    return Candidate(ad)


def accept(job, slot):
    return all(is_true(a.ad.eval("Requirements", b.ad)) for a, b in ((job, slot), (slot, job)))


def test_remembered_answers_are_the_true_ones():
    chance, matcher = random.Random(1), Matcher()
    jobs, slots = ([random_ad(chance) for _ in range(60)] for _ in range(2))
    for job, slot in itertools.product(jobs, slots):
        assert bool(matcher.fit(job, slot)) == accept(job, slot)


def test_an_answer_that_read_the_clock_is_not_remembered():
    matcher = Matcher()
    job, slot = (Candidate(Ad({"Requirements": parse(text)})) for text in ("time() > 5", "true"))
    answers = []
    for now in 1, 1, 9:
        with sources(lambda now=now: now, random.random):
            answers.append(bool(matcher.fit(job, slot)))
    assert answers == [False, False, True]


def test_a_gang_is_placed_whenever_some_placement_exists():
    chance, seated = random.Random(2), 0
    for _ in range(300):
        procs = [Proc(random_ad(chance), chance.randint(1, 2)) for _ in range(chance.randint(1, 3))]
        slots = [GangSlot(str(key), random_ad(chance), Tenure.IDLE) for key in range(6)]
        fits = [[slot.key for slot in slots if accept(proc.job, slot.candidate)] for proc in procs]
        nodes = [keys for keys, proc in zip(fits, procs, strict=True) for _ in range(proc.nodes)]
        possible = any(len(set(choice)) == len(nodes) for choice in itertools.product(*nodes))
        placement = place_nodes(Matcher(), procs, slots)
        assert bool(placement) == possible
        if placement:
            seated += 1
            chosen = [slot.key for own in placement.by_proc for slot in own]
            assert len(set(chosen)) == len(nodes)
            assert all(key in keys for key, keys in zip(chosen, nodes, strict=True))
    assert seated > 30


def test_the_sieve_keeps_every_slot_that_the_job_accepts_and_few_others():
    chance, passed, accepted = random.Random(3), 0, 0
    values = [0, 1, 2, 2.5, -1, True, "x", "X", "y", UNDEFINED, parse("B + 1"), float("nan")]

    def ad():
        return Ad({name: chance.choice(values) for name in chance.sample("ABCD", 3)})

    def clause():
        operator = chance.choice(["<", "<=", ">", ">=", "==", "!=", "=?=", "=!="])
        sides = (
            chance.choice(["TARGET.A", "B", "TARGET.C"]),
            chance.choice(["1", '"x"', "MY.D", "A"]),
        )
        return f"({f' {operator} '.join(chance.sample(sides, 2))})"

    slots = [ad() for _ in range(80)]
    index = SlotIndex(slots)
    for _ in range(300):
        job = ad()
        job.update(Requirements=parse(f"{clause()} && More"), More=parse(clause()))
        wanted = {n for n, slot in enumerate(slots) if is_true(job.eval("Requirements", slot))}
        kept = set(index.passing(job))
        assert wanted <= kept
        passed, accepted = passed + len(kept), accepted + len(wanted)
    assert 0 < accepted < passed < 300 * 80 * 0.7
    assert {"requirements", "more", "d", "b"} <= index.job_attributes
