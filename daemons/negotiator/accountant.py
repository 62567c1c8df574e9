"""Keeps each submitter's account, across restarts.

Format 1 of its database: a row for each submitter, with the fields of an Account.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.protocol.admin import ChangeAccount, QueryAccounts
from minicondor.protocol.message import Refused
from minicondor.runtime.interface import Runtime
from minicondor.scheduling.fair_share import BEST_PRIORITY, Account
from minicondor.store_formats import FORMATS

from ..database import Database, StoreError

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
    def __init__(self, runtime: Runtime, config: Config) -> None:
        self._runtime = runtime
        self._config = config
        self._database = Database(runtime.open_store("priorities"), _SCHEMA, FORMATS["priorities"])
        # What anyone used while the negotiator was away is unknown, so it is not charged.
        self._accounts = {
            name.decode("utf-8", "surrogateescape"): Account(*fields).using(0, 0.0)
            for name, *fields in self._database.execute("SELECT * FROM accounts")
        }

    def account(self, submitter: str) -> Account:
        now = self._runtime.now()
        account = self._accounts.get(submitter) or Account(now)
        return account.advanced(now, self._config.number("PRIORITY_HALFLIFE"))

    def priority(self, submitter: str) -> float:
        now = self._runtime.now()
        account = self._accounts.get(submitter) or Account(now)
        real = account.priority_at(now, self._config.number("PRIORITY_HALFLIFE"))
        return real * self._factor(submitter, account)

    def ceiling(self, submitter: str) -> float:
        account = self._accounts.get(submitter)
        return account.ceiling if account and account.ceiling >= 0 else math.inf

    def observe(self, usage: Mapping[str, tuple[int, float]]) -> None:
        """Note who holds how many slots, of what weight, from now on."""
        stale = self._runtime.now() - _SAVE_INTERVAL
        changed = {}
        for name in {**self._accounts, **usage}:
            old, using = self._accounts.get(name), usage.get(name, (0, 0.0))
            if old is None or (old.slots, old.weight) != using or (old.slots and old.at < stale):
                changed[name] = self.account(name).using(*using)
        try:
            self._save(changed)
        except StoreError as error:
            self._runtime.log.warning("priorities are not saved", reason=str(error))
            self._accounts.update(changed)

    def query(self, _: QueryAccounts) -> tuple[Ad, ...]:
        return tuple(map(self._ad, sorted(self._accounts)))

    def change(self, request: ChangeAccount) -> None:
        names = list(self._accounts) if request.submitter is None else [request.submitter]
        for value, least in (request.factor, 1), (request.real_priority, BEST_PRIORITY):
            if value is not None and not least <= value < math.inf:
                raise Refused(f"the value must be a number of at least {least}, not {value}")
        changes: dict[str, Any] = {
            "factor": request.factor,
            "priority": request.real_priority,
            "ceiling": request.ceiling,
            "slot_seconds": request.accumulated_usage,
            "weight_seconds": request.accumulated_usage,
        }
        given = {name: value for name, value in changes.items() if value is not None}
        self._save(
            {n: None if request.delete else replace(self.account(n), **given) for n in names}
        )

    def _save(self, accounts: Mapping[str, Account | None]) -> None:
        if not accounts:
            return
        with self._database.transaction():
            for name, account in accounts.items():
                key = name.encode("utf-8", "surrogateescape")
                if account:
                    row = key, *(getattr(account, field) for field in Account.__match_args__)
                    self._database.execute(f"REPLACE INTO accounts VALUES (?{', ?' * 10})", row)
                else:
                    self._database.execute("DELETE FROM accounts WHERE submitter = ?", [key])
        merged = {**self._accounts, **accounts}
        self._accounts = {name: account for name, account in merged.items() if account}

    def _factor(self, submitter: str, account: Account) -> float:
        nice = submitter.startswith("nice-user.")
        knob = "NICE_USER_PRIO_FACTOR" if nice else "DEFAULT_PRIO_FACTOR"
        return account.factor or self._config.number(knob)

    def _ad(self, submitter: str) -> Ad:
        account = self.account(submitter)
        return Ad(
            {
                "MyType": "Accounting",
                "Name": submitter,
                "Priority": self.priority(submitter),
                "PriorityFactor": self._factor(submitter, account),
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
