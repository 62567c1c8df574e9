"""Dividing the pool among accounting groups.

*Quotas* are worked out from the root down, and depend only on the pool's size. A group is then
*allocated* the lesser of its quota and its demand. What it leaves is *surplus*, which goes to the
siblings that accept it, in proportion to their quotas, and then up the tree.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .groups import Group, Groups

Weights = Mapping[Group, float]


class Cap(NamedTuple):
    """The most that a group which refuses surplus may hold, with its subgroups."""

    group: Group
    most: float
    in_use: float

    @property
    def room(self) -> float:
        return max(self.most - self.in_use, 0.0)


class Quotas:
    def __init__(self, groups: Groups, total: float, *, oversubscribe: bool) -> None:
        self._root = groups.root
        self.subtree = dict.fromkeys(groups.all, 0.0)
        """A group's quota, with its subgroups."""
        self.own = dict.fromkeys(groups.all, 0.0)
        """The quota of the submitters who are in the group itself."""
        self.subtree[groups.root] = total
        for group in groups.all:
            if (quota := self.subtree[group]) > 0:
                parts = _childrens_quotas(group, quota, oversubscribe)
                self.subtree.update(parts)
                # With oversubscription, a parent keeps all that it has also handed down.
                keeps_all = oversubscribe and group is not groups.root
                self.own[group] = quota if keeps_all else max(quota - sum(parts.values()), 0.0)

    def allocate(self, demand: Weights) -> dict[Group, float]:
        allocated = {group: min(demand[group], own) for group, own in self.own.items()}

        def lacking(group: Group) -> float:
            accepting = (child for child in group.children if child.accepts_surplus)
            return demand[group] - allocated[group] + sum(map(lacking, accepting))

        def hand_down(group: Group, surplus: float) -> float:
            """Return what nobody in the subtree wants."""
            heirs = [child for child in group.children if child.accepts_surplus]
            quotas = [*(self.subtree[child] for child in heirs), self.own[group]]
            wants = [*map(lacking, heirs), demand[group] - allocated[group]]
            *theirs, its_own = _divide(surplus, quotas, wants)
            for child, part in zip(heirs, theirs, strict=True):
                hand_down(child, part)
            allocated[group] += its_own
            return max(surplus - sum(wants), 0.0)

        def surplus_of(group: Group) -> float:
            unused = self.own[group] - allocated[group] + sum(map(surplus_of, group.children))
            return hand_down(group, unused) if group.children else unused

        surplus_of(self._root)
        return allocated

    def tightest_cap(self, group: Group, in_use: Weights) -> Cap | None:
        """Of the caps of a group and its ancestors, the one with the least room."""
        caps = [
            Cap(each, self._most(each), _subtree_use(each, in_use))
            for each in group.lineage()
            if not each.accepts_surplus
        ]
        return min(caps, key=lambda cap: cap.room, default=None)

    def _most(self, group: Group) -> float:
        return group.configured if group.is_static and group.children else self.subtree[group]


def _childrens_quotas(parent: Group, quota: float, oversubscribe: bool) -> dict[Group, float]:
    """Static quotas come first, and dynamic ones share the rest. Rounding decides slots."""
    static = sum(child.configured for child in parent.children if child.is_static)
    fractions = sum(child.configured for child in parent.children if not child.is_static)
    for_static = static if oversubscribe else min(static, quota)
    static_scale = for_static / (static or 1)
    dynamic_scale = max(quota - for_static, 0.0) / max(fractions, 1)
    return {
        child: child.configured * (static_scale if child.is_static else dynamic_scale)
        for child in parent.children
    }


def _subtree_use(group: Group, in_use: Weights) -> float:
    return in_use[group] + sum(_subtree_use(child, in_use) for child in group.children)


def _divide(surplus: float, quotas: Sequence[float], wants: Sequence[float]) -> list[float]:
    """Divide by quota, and then equally. Nobody gets more than they want."""
    if surplus >= sum(wants):
        return list(wants)
    parts = [0.0] * len(wants)
    for weights in quotas, [1.0] * len(wants):
        while surplus > 0:
            wanting = [n for n, want in enumerate(wants) if parts[n] < want and weights[n] > 0]
            if not wanting:
                break
            whole = sum(weights[n] for n in wanting)
            offers = {n: parts[n] + surplus * (weights[n] / whole) for n in wanting}
            surplus = sum(max(offer - wants[n], 0.0) for n, offer in offers.items())
            for n, offer in offers.items():
                parts[n] = min(offer, wants[n])
    return parts
