"""The collector's conversations: updates from daemons, and queries."""

import asyncio
from collections import Counter

from minicondor.classad import Ad
from minicondor.protocol.admin import Advertise, Invalidate, Reconfig
from minicondor.protocol.ads import (
    COLLECTOR_AD,
    MACHINE,
    SCHEDULER,
    SUBMITTER,
    QueryAds,
    QueryProspects,
)
from minicondor.protocol.message import Refused
from minicondor.protocol.updates import (
    AwaitGap,
    Entry,
    QuerySlotChanges,
    Register,
    SlotChanges,
    Update,
)
from minicondor.runtime.interface import Runtime
from minicondor.runtime.roster import Role
from minicondor.scheduling.census import Census
from minicondor.scheduling.offers import limits_for
from minicondor.scheduling.prospects import could_run

from ..identity import daemon_ad
from ..listing import listing, tester
from .catalogue import Catalogue


class Collector:
    def __init__(self, runtime: Runtime, role: Role) -> None:
        self._runtime = runtime
        self._config = role.config
        self._catalogue = Catalogue(runtime.token(), lambda: role.config.number("CLASSAD_LIFETIME"))
        self._gaps: dict[str, asyncio.Event] = {}

    async def start(self) -> None:
        address = await self._runtime.serve(
            {
                Register: self._register,
                Update: self._update,
                AwaitGap: self._await_gap,
                Advertise: self._advertise,
                Invalidate: self._invalidate,
                Reconfig: lambda request: self._config.adopt(request.text),
                QueryAds: self._query,
                QueryProspects: self._prospects,
                QuerySlotChanges: self._slot_changes,
            }
        )
        host = self._config.text("FULL_HOSTNAME")
        self._ad = daemon_ad(self._runtime, self._config, address, COLLECTOR_AD, host)

    def _register(self, request: Register) -> None:
        self._catalogue.register(request.everything, self._runtime.now())
        self._gaps[request.everything.source] = asyncio.Event()

    def _update(self, update: Update) -> None:
        if lost := self._catalogue.update(update, self._runtime.now()):
            self._runtime.log.warning("updates were lost", source=update.source, count=lost)
            self._gaps[update.source].set()

    async def _await_gap(self, request: AwaitGap) -> None:
        gap = self._gaps.get(request.source)
        if gap is None:
            return
        try:
            await gap.wait()
        except asyncio.CancelledError:
            if self._gaps[request.source] is gap:
                self._runtime.log.info("dropped ads", source=request.source, reason="it hung up")
                self._catalogue.drop(request.source)
            raise

    def _advertise(self, request: Advertise) -> None:
        if not all(ad.string("MyType") and ad.string("Name") for ad in request.ads):
            raise Refused("every ad needs a MyType and a Name")
        for ad in request.ads:
            change = ad.string("MyType"), ad.string("Name"), Entry(ad)
            everything = Update(_outsider(ad), "", 0, 1, (change,))
            self._catalogue.register(everything, self._runtime.now())

    def _invalidate(self, request: Invalidate) -> int:
        ads = list(self._catalogue.ads(request.my_type, self._runtime.now()))
        chosen = (ad for ad in ads if request.query.boolean("Requirements", target=ad))
        return sum(self._catalogue.drop(_outsider(ad)) for ad in chosen)

    def _query(self, query: QueryAds) -> tuple[Ad, ...]:
        now = self._runtime.now()
        ads = list(self._catalogue.ads(query.my_type, now))
        if query.my_type in (None, COLLECTOR_AD):
            ads.append(self._own_ad(now))
        chosen = filter(tester(query.constraint), ads)
        return listing(chosen, query.attributes, query.limit)

    def _own_ad(self, now: float) -> Ad:
        ad = Ad({"LastHeardFrom": int(now), "MyCurrentTime": int(now)}, self._ad)
        states = Counter(slot.string("State") for slot in self._catalogue.ads(MACHINE, now))
        ad["HostsTotal"] = states.total()
        ad.update({f"Hosts{state}": states[state] for state in ("Claimed", "Unclaimed", "Owner")})
        for name in "RunningJobs", "IdleJobs":
            ad[name] = sum(each.integer(name) for each in self._catalogue.ads(SUBMITTER, now))
        return ad

    def _prospects(self, query: QueryProspects) -> tuple[bool, ...]:
        ads, now = self._catalogue.ads, self._runtime.now()
        scheduler = f"DedicatedScheduler@{next(ads(SCHEDULER, now), Ad()).string('Name')}"
        limits = limits_for(self._config, Census())
        return tuple(could_run(procs, ads(MACHINE, now), limits, scheduler) for procs in query.jobs)

    def _slot_changes(self, query: QuerySlotChanges) -> SlotChanges:
        return self._catalogue.slot_changes(query.since, self._runtime.now())


def _outsider(ad: Ad) -> str:
    """An ad from outside is a source of its own, which expires by itself."""
    return f"{ad.string('MyType')} {ad.string('Name')}"
