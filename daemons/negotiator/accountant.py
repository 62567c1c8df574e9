"""Keeps each submitter's account, across restarts.

Its database has a row for each submitter, with the fields of an Account. Format 1 had no `floor`.
A group has no row: its figures are the sums of its members'.
"""

import math
import sqlite3
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.events.records import PrioritiesNotSaved
from minicondor.protocol.admin import ChangeAccount
from minicondor.protocol.message import Refused
from minicondor.runtime.database import StoreError
from minicondor.runtime.interface import Runtime
from minicondor.scheduling.cycle import GroupStanding
from minicondor.scheduling.fair_share import BEST_PRIORITY, Account
from minicondor.scheduling.groups import Group
from minicondor.scheduling.policy import NegotiatorPolicy, negotiator_policy

_SAVE_INTERVAL = 300.0
"""The most steady usage, in seconds, that a restart leaves uncharged."""
_SUMMED = "WeightedResourcesUsed", "AccumulatedUsage", "WeightedAccumulatedUsage"

_SCHEMA = """
CREATE TABLE accounts (
    submitter BLOB PRIMARY KEY, at REAL, priority REAL, slots INTEGER, weight REAL,
    slot_seconds REAL, weight_seconds REAL, first_used REAL, last_used REAL,
    factor REAL, ceiling INTEGER, floor INTEGER DEFAULT 0
);
"""


class Accountant:
    def __init__(
        self, runtime: Runtime, config: Config, accounts: dict[str, Account] | None
    ) -> None:
        """With no `accounts`, it loads those that were saved."""
        self._runtime = runtime
        self._config = config
        self._database = runtime.open_store("priorities", _SCHEMA)
        self.accounts = self._load() if accounts is None else accounts
        if accounts:
            self._save(dict(accounts))

    def observe(self, held: Mapping[str, tuple[int, float]]) -> None:
        """Note who holds how many slots, of what weight, from now on."""
        now, half_life = self._runtime.now(), negotiator_policy(self._config).half_life
        changed = {}
        stale = now - _SAVE_INTERVAL
        for name, old in self.accounts.items():
            holds = held.get(name, (0, 0.0))
            if (old.slots, old.weight) != holds or (old.slots and old.at < stale):
                changed[name] = old.advanced(now, half_life, *holds)
        for name in sorted(held.keys() - self.accounts.keys()):
            changed[name] = Account(now).advanced(now, half_life, *held[name])
        try:
            self._save(changed)
        except StoreError as error:
            self._runtime.emit(PrioritiesNotSaved(str(error)))
        self.accounts.update(changed)

    def ads(self, standings: Mapping[str, GroupStanding]) -> tuple[Ad, ...]:
        """The submitters' ads, after those of any groups."""
        users = list(map(self._ad, sorted(self.accounts)))
        policy, now = negotiator_policy(self._config), int(self._runtime.now())
        if not policy.groups.are_used:
            return tuple(users)
        members: defaultdict[str, list[Ad]] = defaultdict(list)
        for user in users:
            members[user.string("AccountingGroup")].append(user)
        groups = [
            _group_ad(group, standings.get(group.name), members[group.name], policy, now)
            for group in policy.groups.all
        ]
        return *groups, *users

    def change(self, request: ChangeAccount) -> None:
        names = list(self.accounts) if request.submitter is None else [request.submitter]
        for value, least in (request.factor, 1), (request.real_priority, BEST_PRIORITY):
            if value is not None and not least <= value < math.inf:
                raise Refused(f"the value must be a number of at least {least}, not {value}")
        if request.delete:
            self._delete(names)
            return
        changes: dict[str, Any] = {
            "factor": request.factor,
            "priority": request.real_priority,
            "ceiling": request.ceiling,
            "floor": request.floor,
            "slot_seconds": request.accumulated_usage,
            "weight_seconds": request.accumulated_usage,
        }
        given = {name: value for name, value in changes.items() if value is not None}
        changed = {name: self._present(name)._replace(**given) for name in names}
        self._save(changed)
        self.accounts.update(changed)

    def _present(self, submitter: str) -> Account:
        now, half_life = self._runtime.now(), negotiator_policy(self._config).half_life
        account = self.accounts.get(submitter) or Account(now)
        return account.advanced(now, half_life, account.slots, account.weight)

    def _load(self) -> dict[str, Account]:
        # What anyone used while the negotiator was away is unknown, so it is not charged.
        return {
            name.decode("utf-8", "surrogateescape"): Account(*fields)._replace(slots=0, weight=0.0)
            for name, *fields in self._database.reader().execute("SELECT * FROM accounts")
        }

    def _save(self, accounts: Mapping[str, Account]) -> None:
        def change(database: sqlite3.Connection) -> None:
            rows = ((_key(name), *account) for name, account in accounts.items())
            database.executemany("REPLACE INTO accounts VALUES (?,?,?,?,?,?,?,?,?,?,?,?)", rows)

        if accounts:
            self._database.write(change)

    def _delete(self, names: list[str]) -> None:
        rows = [[_key(name)] for name in names]
        self._database.write(
            lambda db: db.executemany("DELETE FROM accounts WHERE submitter = ?", rows)
        )
        for name in names:
            self.accounts.pop(name, None)

    def _ad(self, submitter: str) -> Ad:
        account, policy = self._present(submitter), negotiator_policy(self._config)
        return Ad(
            {
                "MyType": "Accounting",
                "Name": submitter,
                "Priority": policy.priority(submitter, account, account.at),
                "PriorityFactor": policy.factor(submitter, account),
                "ResourcesUsed": account.slots,
                "WeightedResourcesUsed": account.weight,
                "AccumulatedUsage": account.slot_seconds,
                "WeightedAccumulatedUsage": account.weight_seconds,
                "BeginUsageTime": int(account.first_used),
                "LastUsageTime": int(account.last_used),
                "LastUpdate": int(account.at),
                "Ceiling": account.ceiling,
                "Floor": account.floor,
                "IsAccountingGroup": False,
                "AccountingGroup": policy.groups.of(submitter).name,
            }
        )


def _group_ad(
    group: Group,
    standing: GroupStanding | None,
    members: list[Ad],
    policy: NegotiatorPolicy,
    now: int,
) -> Ad:
    quota, subtree_quota, demand = standing or (0.0, 0.0, 0.0)
    factor = group.factor or policy.default_factor
    usage = sum(ad.number("Priority") / ad.number("PriorityFactor") for ad in members)
    starts = filter(None, (ad.integer("BeginUsageTime") for ad in members))
    surplus = "byquota" if group.accepts_surplus else "no"
    return Ad(
        {
            "MyType": "Accounting",
            "Name": group.name,
            "IsAccountingGroup": True,
            "AccountingGroup": (group.parent or group).name,
            "Priority": max(usage, BEST_PRIORITY) * factor,
            "PriorityFactor": factor,
            "ResourcesUsed": sum(ad.integer("ResourcesUsed") for ad in members),
            **{name: float(sum(ad.number(name) for ad in members)) for name in _SUMMED},
            "BeginUsageTime": min(starts, default=0),
            "LastUsageTime": max((ad.integer("LastUsageTime") for ad in members), default=0),
            "LastUpdate": now,
            "ConfigQuota": group.configured,
            "EffectiveQuota": quota,
            "SubtreeQuota": subtree_quota,
            "Requested": demand,
            "SurplusPolicy": "regroup" if group.autoregroups else surplus,
        }
    )


def _key(submitter: str) -> bytes:
    return submitter.encode("utf-8", "surrogateescape")
