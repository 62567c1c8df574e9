"""`Collector`. It knows only the pool at hand, and refuses the name of any other."""

import os
from collections.abc import Sequence

from minicondor.client import advertising
from minicondor.client.hosts import check_pool, is_host
from minicondor.folder import PoolFolder
from minicondor.protocol.ads import MACHINE, SCHEDULER, QueryAds

from .ads import ClassAd
from .client import Client, Constraint, attributes, member
from .enums import AdType, DaemonType
from .errors import log, raising, warn_once

_MY_TYPES = {
    "Any": None,
    "Master": "DaemonMaster",
    "Schedd": SCHEDULER,
    "Slot": MACHINE,
    "Startd": MACHINE,
}
_UNSENT = ("Accounting", "Master", "StartDaemon", "StartdPrivate")
_LOCATION = ("MyType", "Name", "Machine", "MyAddress", "CondorVersion", "CondorPlatform")


class Collector(Client):
    def __init__(self, pool: str | ClassAd | Sequence[str] | None = None) -> None:
        if not isinstance(pool, str | ClassAd | Sequence | None):
            raise TypeError(f"a pool is named by a string, a list or an ad, not by {pool!r}")
        self._folder = PoolFolder.find(os.environ)
        if isinstance(pool, str):
            pool = [pool]
        self._hosts = None if isinstance(pool, ClassAd) else pool

    def _query(
        self, kind: str, constraint: Constraint, names: tuple[str, ...] | None
    ) -> list[ClassAd]:
        with raising(self._io_error):
            for host in filter(None, self._hosts or ()):
                config = self._session().config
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
        kind = member(ad_type, AdType).name
        ads = self._query(kind, constraint, attributes(projection))
        if kind in _UNSENT and not ads:
            warn_once(f"minicondor's daemons send no {kind} ads, though HTCondor's do")
        return ads

    def locateAll(self, daemon_type: int) -> list[ClassAd]:
        kind = member(daemon_type, DaemonType).name
        ads = self._query(kind, None, _LOCATION)
        if kind == "Master" and not ads:  # It advertises nothing, and is on the collector's host.
            ads = self._query("Collector", None, _LOCATION)
            for ad in ads:
                ad.update(MyType=_MY_TYPES[kind], Name=ad["Machine"])
        return ads

    def locate(self, daemon_type: int, name: str | None = None) -> ClassAd | None:
        ads = self.locateAll(daemon_type)
        return next((ad for ad in ads if not name or is_host(name, ad["Name"])), None)

    def directQuery(
        self,
        daemon_type: int,
        name: str | None = None,
        projection: Sequence[str] | None = None,
        statistics: object = None,
    ) -> ClassAd:
        """A daemon's ad. The collector's copy is current, so the daemon itself is not asked."""
        kind = member(daemon_type, DaemonType).name
        for ad in self._query(kind, None, attributes(projection, "Name")):
            if not name or is_host(name, ad["Name"]):
                return ad
        raise self._locate_error(f"this pool has no {kind} {name or ''}")

    def advertise(
        self, ad_list: list[ClassAd], command: str = "UPDATE_AD_GENERIC", use_tcp: bool = True
    ) -> None:
        if command not in advertising.COMMANDS:
            raise self._argument_error(f"{command} is no command of condor_advertise")
        ads = [ad._ad.copy() for ad in ad_list]
        for warning in advertising.advertise(command, ads, self._call):
            log.warning(warning)
