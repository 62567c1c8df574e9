"""`Collector`. It knows only the pool at hand, and refuses the name of any other."""

from collections.abc import Sequence

from minicondor.client.hosts import check_pool, is_host
from minicondor.protocol.ads import MACHINE, SCHEDULER, QueryAds

from .ads import ClassAd
from .client import Client, Constraint, attributes
from .enums import AdType, DaemonType
from .errors import lack_methods, raising
from .settings import BindingsSession

_MY_TYPES = {
    "Any": None,
    "Master": "DaemonMaster",
    "Schedd": SCHEDULER,
    "Slot": MACHINE,
    "Startd": MACHINE,
}
_LOCATION = ("MyType", "Name", "Machine", "MyAddress", "CondorVersion", "CondorPlatform")


class Collector(Client):
    def __init__(self, pool: str | ClassAd | Sequence[str] | None = None) -> None:
        if isinstance(pool, str):
            pool = [pool]
        self._hosts = None if isinstance(pool, ClassAd) else pool

    def _query(
        self, kind: str, constraint: Constraint, names: tuple[str, ...] | None
    ) -> list[ClassAd]:
        with raising(self._io_error):
            for host in filter(None, self._hosts or ()):
                config = BindingsSession().config
                check_pool(host, [config.text("FULL_HOSTNAME"), config.text("COLLECTOR_HOST")])
        request = QueryAds(_MY_TYPES.get(kind, kind), self._constraint(constraint), names)
        return self._wrap(self._call(request))

    def query(
        self,
        ad_type: int = AdType.Any,
        constraint: Constraint = None,
        projection: Sequence[str] | None = None,
        statistics: object = None,
    ) -> list[ClassAd]:
        return self._query(AdType(ad_type).name, constraint, attributes(projection))

    def locateAll(self, daemon_type: int) -> list[ClassAd]:
        return self._query(DaemonType(daemon_type).name, None, _LOCATION)

    def locate(self, daemon_type: int, name: str | None = None) -> ClassAd | None:
        ads = self.locateAll(daemon_type)
        return next((ad for ad in ads if not name or is_host(name, ad["Name"])), None)


lack_methods(Collector, "advertise directQuery")
