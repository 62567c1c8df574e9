"""The collector's conversations: updates from daemons, and queries."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from minicondor.classad import Ad
from minicondor.classad.rows import Rows
from minicondor.events.records import AdsDropped, UpdatesLost
from minicondor.protocol.admin import Advertise, Invalidate, Reconfig
from minicondor.protocol.ads import (
    COLLECTOR_AD,
    MACHINE,
    SUBMITTER,
    QueryAds,
    QueryProspects,
)
from minicondor.protocol.message import LinkLost, Refused
from minicondor.protocol.updates import (
    Confirm,
    Confirmed,
    Entry,
    GapSeen,
    Register,
    Survey,
    Update,
)
from minicondor.runtime.interface import Runtime
from minicondor.runtime.roster import Role
from minicondor.scheduling.policy import negotiator_policy
from minicondor.scheduling.prospects import could_run

from ..identity import daemon_ad
from ..listing import first, listing, tester
from .catalogue import OUTSIDER, Catalogue


@dataclass(slots=True)
class CollectorState:
    ad: Ad
    catalogue: Catalogue
    behind: set[str] = field(default_factory=set)
    """The sources that have been told of a gap, and have yet to register again."""


class Collector:
    def __init__(self, runtime: Runtime, role: Role, state: CollectorState | None) -> None:
        self._runtime = runtime
        self._config = config = role.config
        self.state = state or CollectorState(
            daemon_ad(runtime, config, COLLECTOR_AD, config.text("FULL_HOSTNAME")),
            Catalogue(runtime.token()),
        )
        self._catalogue = self.state.catalogue
        runtime.serve(
            {
                Register: self._register,
                Update: self._update,
                Confirm: self._confirm,
                Survey: self._survey,
                LinkLost: self._link_lost,
                Advertise: self._advertise,
                Invalidate: self._invalidate,
                Reconfig: lambda request: config.adopt(request.text),
                QueryAds: self._query,
                QueryProspects: self._prospects,
            }
        )

    def start(self) -> None:
        self._runtime.announce_ready()

    def check(self) -> None:
        self._catalogue.check()

    def _register(self, message: Register) -> None:
        everything = message.everything
        self._catalogue.register(everything, self._runtime.now())
        self.state.behind.discard(everything.source)
        self._runtime.tell(everything.source, Confirmed(everything.sequence))

    def _update(self, update: Update) -> None:
        if lost := self._catalogue.update(update, self._runtime.now()):
            self._runtime.emit(UpdatesLost(update.source, lost))
            if update.source not in self.state.behind:
                self.state.behind.add(update.source)
                self._runtime.tell(update.source, GapSeen())

    def _confirm(self, message: Confirm) -> None:
        self._update(message.update)
        self._runtime.tell(message.update.source, Confirmed(message.update.sequence))

    def _survey(self, message: Survey) -> None:
        self._expire()
        self._runtime.tell(message.asker, self._catalogue.slot_changes(message.since))

    def _link_lost(self, lost: LinkLost) -> None:
        if self._catalogue.drop(lost.daemon):
            self._runtime.emit(AdsDropped(lost.daemon, "it hung up"))

    def _advertise(self, request: Advertise) -> None:
        if not all(ad.string("MyType") and ad.string("Name") for ad in request.ads):
            raise Refused("every ad needs a MyType and a Name")
        for ad in request.ads:
            change = ad.string("MyType"), ad.string("Name"), Entry(ad)
            everything = Update(_source_of(ad), OUTSIDER, 0, 1, (change,))
            self._catalogue.register(everything, self._runtime.now())

    def _invalidate(self, request: Invalidate) -> int:
        ads = list(self._ads(request.my_type))
        chosen = (ad for ad in ads if request.query.boolean("Requirements", target=ad))
        return sum(self._catalogue.drop(_source_of(ad)) for ad in chosen)

    def _query(self, query: QueryAds) -> Sequence[Ad]:
        ads = list(self._ads(query.my_type))
        if query.my_type in (None, COLLECTOR_AD):
            ads.append(self._own_ad())
        chosen = filter(tester(query.constraint), ads)
        if query.attributes is None:
            return Rows.alike(first(chosen, query.limit))
        return listing(chosen, query.attributes, query.limit)

    def _own_ad(self) -> Ad:
        now = int(self._runtime.now())
        ad = Ad({"LastHeardFrom": now, "MyCurrentTime": now}, self.state.ad)
        states = Counter(slot.string("State") for slot in self._ads(MACHINE))
        ad["HostsTotal"] = states.total()
        ad.update({f"Hosts{state}": states[state] for state in ("Claimed", "Unclaimed", "Owner")})
        for name in "RunningJobs", "IdleJobs":
            ad[name] = sum(each.integer(name) for each in self._ads(SUBMITTER))
        return ad

    def _prospects(self, query: QueryProspects) -> tuple[bool, ...]:
        """It is asked here so that `mc_submit` need not fetch every slot."""
        policy = negotiator_policy(self._config)
        return tuple(could_run(policy, procs, self._ads(MACHINE)) for procs in query.jobs)

    def _ads(self, my_type: str | None) -> Iterator[Ad]:
        self._expire()
        return self._catalogue.ads(my_type, self._runtime.now(), self._runtime.implied_keep_alive)

    def _expire(self) -> None:
        lifetime = self._config.number("CLASSAD_LIFETIME")
        self._catalogue.expire(self._runtime.now(), lifetime, self._runtime.implied_keep_alive)


def _source_of(outsider: Ad) -> str:
    """An ad from outside is a source of its own, which expires by itself."""
    return f"{outsider.string('MyType')} {outsider.string('Name')}"
