"""One negotiation cycle that deals a big pool among many groups and users."""

import time
from collections.abc import Iterator

from workloads import expect

from minicondor import SyncPool
from minicondor.classad import Ad
from minicondor.config.loading import load_pool_config
from minicondor.protocol.ads import MACHINE, QueryAds
from minicondor.protocol.negotiation import SlotRequest
from minicondor.protocol.queue import QueryQueue, Selection
from minicondor.scheduling.cycle import plan_cycle
from minicondor.scheduling.negotiation import CycleView, matcher_for
from minicondor.scheduling.policy import negotiator_policy
from minicondor.scheduling.slot_table import KnownSlot, SlotTable
from minicondor.sim.pool import HOST

SLOTS, GROUPS, USERS, JOBS_EACH = 10_000, 50, 500, 100


def figures() -> Iterator[tuple[str, float, str]]:
    """All the slots are free, and each group wants five times its share."""
    job, slot = _ads()
    names = [f"g{number}" for number in range(GROUPS)]
    settings = [f"GROUP_NAMES={' '.join(names)}", "GROUP_ACCEPT_SURPLUS=true"]
    settings += [f"GROUP_QUOTA_{name}={SLOTS // GROUPS}" for name in names]
    config = load_pool_config(host=HOST, environ={}, profile="htcondor-23", settings=settings)
    policy, table = negotiator_policy(config), SlotTable()
    for number in range(SLOTS):
        name, ad = f"slot{number % 100 + 1}@node{number // 100}", slot.copy()
        ad.update(Name=name, SlotID=number % 100 + 1)
        table.put(name, KnownSlot(ad, [name]))
    users = [f"{names[number % GROUPS]}.user{number}@example.org" for number in range(USERS)]
    requests = [SlotRequest("schedd", user, job.copy(), JOBS_EACH, 1) for user in users]
    began = time.process_time()
    plan = plan_cycle(policy, CycleView(0, table, {}, users, requests), matcher_for(policy))
    seconds = time.process_time() - began
    expect("the matches", len(plan.matches), SLOTS)
    yield f"{GROUPS} groups, {USERS} users, {SLOTS:,} slots", seconds, "s"


def _ads() -> tuple[Ad, Ad]:
    """A job's and a free slot's."""
    with SyncPool.simulated(nodes=1) as pool:
        session = pool._backend.session
        [slot] = session.call(QueryAds(MACHINE))
        pool.submit("executable = x\nhold = true\nqueue")
        return session.call(QueryQueue(Selection())).jobs[0], slot
