"""Keeps each submitter's account, across restarts.

Format 1 of its database: a row for each submitter, with the fields of an Account.
"""

import math
import sqlite3
from collections.abc import Mapping
from typing import Any

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.events.records import PrioritiesNotSaved
from minicondor.protocol.admin import ChangeAccount, QueryAccounts
from minicondor.protocol.message import Refused
from minicondor.runtime.database import StoreError
from minicondor.runtime.interface import Runtime
from minicondor.scheduling.fair_share import BEST_PRIORITY, Account
from minicondor.scheduling.policy import negotiator_policy

_SAVE_INTERVAL = 300.0
"""The most steady usage, in seconds, that a restart leaves uncharged."""

_SCHEMA = """
CREATE TABLE accounts (
    submitter BLOB PRIMARY KEY, at REAL, priority REAL, slots INTEGER, weight REAL,
    slot_seconds REAL, weight_seconds REAL, first_used REAL, last_used REAL,
    factor REAL, ceiling INTEGER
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

    def query(self, _: QueryAccounts) -> tuple[Ad, ...]:
        return tuple(map(self._ad, sorted(self.accounts)))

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
            database.executemany("REPLACE INTO accounts VALUES (?,?,?,?,?,?,?,?,?,?,?)", rows)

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
            }
        )


def _key(submitter: str) -> bytes:
    return submitter.encode("utf-8", "surrogateescape")
