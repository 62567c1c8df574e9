"""One negotiation cycle: who gets which slot, and why the others get none.

Accounting groups go one after another, each up to what it is allocated. Without groups, everybody
is in one that has the whole pool.

Within a group, slots are dealt in rounds, to submitters in order of priority. A submitter's
*allowance* is their share of the group's slots less what they hold, and shares are inverse to
priorities. Whoever could not use more drops out, and the rest share afresh in the next round. So a
cycle may end with slots free, when each share that is left is a fraction of one.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from minicondor.classad import Ad, evaluate
from minicondor.protocol.negotiation import Match, SlotRequest

from .causes import Cause, Rejection
from .fair_share import Allowance, shares
from .groups import Group
from .matching import Matcher
from .matchmaker import Matchmaker, Submitter
from .negotiation import CycleView, Negotiation
from .policy import NegotiatorPolicy
from .quotas import Weights

_MOST_STEPS = 100
"""Of GROUP_QUOTA_ROUND_ROBIN_RATE. A finer rate than that makes is taken as coarser."""


class GroupStanding(NamedTuple):
    quota: float
    subtree_quota: float
    demand: float


class CyclePlan(NamedTuple):
    matches: Sequence[Match] = ()
    rejections: Sequence[tuple[SlotRequest, Rejection]] = ()
    offered: int = 0
    """How many slots were on offer."""
    significant: frozenset[str] = frozenset()
    """The job attributes that were read. Unless the jobs behind each request agree on all of
    these, the plan is void: they must be regrouped, and the cycle planned again."""
    in_use: Mapping[str, float] = {}
    """What each submitter is charged for until the next cycle."""
    satisfied: frozenset[str] = frozenset()
    """The schedds at which some submitter's turn matched all their remaining jobs."""
    groups: Mapping[str, GroupStanding] = {}

    @property
    def is_unfinished(self) -> bool:
        return any(rejection.cause is Cause.COSTLY_MATCHING for _, rejection in self.rejections)


def plan_cycle(policy: NegotiatorPolicy, view: CycleView, matcher: Matcher) -> CyclePlan:
    """Decide a cycle. `matcher` comes from `matcher_for`, and may be kept for later cycles."""
    return _Cycle(policy, view, matcher).run()


class _Cycle:
    def __init__(self, policy: NegotiatorPolicy, view: CycleView, matcher: Matcher) -> None:
        self._policy = policy
        self._view = view
        self._pool = Negotiation(policy, view, matcher)
        self._matchmaker = Matchmaker(policy, view, self._pool, matcher)
        self._least_weight = 0.0 if policy.fills_pool else view.slots.least_weight()

    def run(self) -> CyclePlan:
        pool, matchmaker, standings = self._pool, self._matchmaker, {}
        if self._policy.groups.are_used:
            standings = self._serve_groups()
        else:
            self._serve(list(matchmaker.submitters.values()), None, math.inf)
        rejections = matchmaker.finish()
        # A limit can turn a request down before any match has read its name.
        significant = frozenset([*pool.job_attributes(), "concurrencylimits"])
        return CyclePlan(
            matchmaker.matches,
            rejections,
            len(pool.offers),
            significant if self._view.requests else frozenset(),
            pool.in_use,
            frozenset(matchmaker.satisfied),
            standings,
        )

    # Groups

    def _serve_groups(self) -> dict[str, GroupStanding]:
        """What a group is allocated and does not take is allocated again, a few times over."""
        pool, groups, quotas = self._pool, self._policy.groups, self._pool.quotas
        members: dict[Group, list[Submitter]] = {group: [] for group in groups.all}
        for submitter in self._matchmaker.submitters.values():
            group = groups.of(submitter.name)
            members[group].append(submitter)
            if group.autoregroups and group is not groups.root:
                members[groups.root].append(submitter)
        wanted = demand = pool.group_demand()
        for _ in range(self._policy.allocation_rounds):
            allocated = quotas.allocate(wanted)
            if groups.root.autoregroups:
                allocated[groups.root] = quotas.own[groups.root] = pool.total_weight
            self._serve_allocation(members, allocated)
            short = {g: use for g, use in pool.group_use.items() if use < allocated[g]}
            if not short:
                break
            wanted = wanted | short
        return {
            group.name: GroupStanding(quotas.own[group], quotas.subtree[group], demand[group])
            for group in groups.all
        }

    def _serve_allocation(self, members: dict[Group, list[Submitter]], allocated: Weights) -> None:
        pool, policy, root = self._pool, self._policy, self._policy.groups.root
        used = dict(pool.group_use)
        order = sorted(members, key=lambda group: self._group_order(group, allocated[group]))
        widest = max(allocated[group] - used[group] for group in order)
        steps = min(max(math.ceil(widest / policy.round_robin_rate), 1), _MOST_STEPS)
        # If no group lacks any of its allocation, HTCondor divides zero by zero. A group that is
        # below its quota then gets nothing more.
        is_stalled = widest <= 0 and policy.groups.accept_surplus and not policy.fills_pool
        for step in range(1, steps + 1):
            for group in order:
                most = max(allocated[group], pool.quotas.own[group]) if allocated[group] else 0
                if step < steps:
                    most = min(used[group] + (most - used[group]) * step / steps, most)
                if is_stalled and most > used[group]:
                    most = 0
                if cap := pool.quotas.tightest_cap(group, pool.group_use):
                    most = min(most, pool.group_use[group] + cap.room)
                is_regroup = group is root and root.autoregroups
                for submitter in members[group]:
                    submitter.quota = None if is_regroup else int(most)
                if allocated[group] > (0 if policy.considers_preemption else used[group]):
                    pool.negotiating = group
                    limited = None if is_regroup else group
                    members[group] = self._serve(members[group], limited, int(most))

    def _group_order(self, group: Group, allocated: float) -> tuple[bool, float]:
        facts = Ad(
            {
                "AccountingGroup": group.name,
                "GroupQuota": self._pool.quotas.own[group],
                "GroupResourcesInUse": self._pool.group_use[group],
                "GroupResourcesAllocated": allocated,
            }
        )
        key = evaluate(self._policy.group_order, facts) if self._policy.group_order else None
        is_last = group.parent is None and group.autoregroups
        return is_last, key if isinstance(key, int | float) else math.inf

    # Rounds

    def _serve(self, present: list[Submitter], group: Group | None, most: float) -> list[Submitter]:
        """Deal among submitters until their group holds `most`. Return those who could use more."""
        pool, preempts = self._pool, self._policy.considers_preemption
        if not preempts:
            present = [submitter for submitter in present if submitter.is_asked]
        if below := [s for s in present if pool.in_use.get(s.name, 0.0) < pool.floor(s.name)]:
            self._round(below, group, most, is_first=True, to_floors=True)
        is_first = True
        while present and pool.has_offers:
            matches = len(self._matchmaker.matches)
            staying = self._round(present, group, most, is_first=is_first)
            is_stuck = len(staying) == len(present) and len(self._matchmaker.matches) == matches
            present, is_first = staying, False
            if is_stuck:
                break
        return present

    def _round(
        self,
        present: list[Submitter],
        group: Group | None,
        most: float,
        *,
        is_first: bool,
        to_floors: bool = False,
    ) -> list[Submitter]:
        """Give each submitter a turn, and return those who could use more."""
        pool, preempts = self._pool, self._policy.considers_preemption
        share = shares(
            {s.name: pool.priority(s.name) for s in present}, min(pool.total_weight, most)
        )
        if is_first:
            present.sort(key=lambda submitter: self._precedence(submitter.name, share))
        room = max(most - pool.group_use[group], 0.0) if group else math.inf

        def due(name: str) -> float:
            lacking = max(share[name] - pool.in_use.get(name, 0.0), 0.0)
            return lacking if preempts else min(lacking, room)

        left_to_deal, may_exceed = sum(map(due, share)), is_first and preempts
        staying = []
        for submitter in present:
            name = submitter.name
            if not (submitter.is_asked and pool.has_offers):
                continue
            allowed = min(due(name), left_to_deal, pool.floor(name) if to_floors else math.inf)
            is_group_full = group and pool.group_use[group] >= most and not may_exceed
            if is_group_full or (allowed < self._least_weight and not is_first):
                staying.append(submitter)
                continue
            held, allowance = pool.in_use.get(name, 0.0), Allowance(allowed, min(due(name), room))
            if self._matchmaker.turn(submitter, allowance, may_exceed=may_exceed):
                staying.append(submitter)
            left_to_deal -= pool.in_use.get(name, 0.0) - held
        return staying

    def _precedence(self, name: str, share: Mapping[str, float]) -> tuple[float, float, str]:
        """Of two submitters with one priority, the one who has less of their share goes first."""
        held = self._pool.in_use.get(name, 0.0)
        return self._pool.priority(name), held / (max(share[name], held) or math.inf), name
