"""`Negotiator`: users' priorities and usage."""

from minicondor.protocol.admin import ChangeAccount, QueryAccounts

from .ads import ClassAd
from .client import Client
from .lacking import lack_methods


class Negotiator(Client):
    def __init__(self, location: ClassAd | None = None) -> None:
        self._locate(location)

    def getPriorities(self, rollup: bool = False) -> list[ClassAd]:
        return self._wrap(self._call(QueryAccounts()))

    def setFactor(self, user: str, factor: float) -> None:
        self._call(ChangeAccount(self._user(user), factor=self._at_least(1, factor)))

    def setPriority(self, user: str, priority: float) -> None:
        self._call(ChangeAccount(self._user(user), real_priority=self._at_least(0, priority)))

    def setUsage(self, user: str, usage: float) -> None:
        self._call(ChangeAccount(self._user(user), accumulated_usage=self._at_least(0, usage)))

    def setCeiling(self, user: str, ceiling: int) -> None:
        self._call(ChangeAccount(self._user(user), ceiling=int(self._at_least(-1, ceiling))))

    def resetUsage(self, user: str) -> None:
        self.setUsage(user, 0)

    def resetAllUsage(self) -> None:
        self._call(ChangeAccount(None, accumulated_usage=0.0))

    def deleteUser(self, user: str) -> None:
        self._call(ChangeAccount(self._user(user), delete=True))

    def _user(self, user: str) -> str:
        if "@" not in user:
            raise self._argument_error(f"give a submitter's full name, such as {user}@example.org")
        return user

    def _at_least(self, least: int, number: float) -> float:
        if not least <= number <= 1e18:
            raise self._argument_error(f"{number} is not a number from {least} to 1e18")
        return float(number)


lack_methods(Negotiator, "getResourceUsage setBeginUsage setLastUsage")
