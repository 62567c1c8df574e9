"""Why the pool could not run a gang even if it were empty."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property, partial

from minicondor.classad import Ad
from minicondor.scheduling import carving
from minicondor.scheduling.gangs import gang_of
from minicondor.scheduling.matching import Candidate
from minicondor.scheduling.placement import GROUP
from minicondor.scheduling.seating import Seat, Standing, room_for

from .answer import Cause, Finding, Remedy
from .mismatch import Census
from .scene import Scene
from .wording import count, listed, shown, verb

_WANT_GROUPS = "WantParallelSchedulingGroups"
_MOST_PROCS = 20


class GangFit:
    def __init__(self, scene: Scene, procs: Sequence[Ad]) -> None:
        self._scene, self._procs = scene, procs
        self._gang = gang_of(procs)
        self._nodes = sum(part.nodes for part in self._gang.parts)
        self._scheduler = scene.scheduler(procs[0])
        self._slots = [
            slot
            for slot in scene.emptied
            if slot.ad.string("DedicatedScheduler") == self._scheduler
        ]

    def findings(self) -> list[Finding]:
        scene, procs = self._scene, self._procs
        if not self._slots:
            census = Census(scene, procs[0], scene.emptied, "slot")
            return [
                self._undedicated(),
                *([] if census.suited else census.findings(lambda _: False)),
            ]
        if self._nodes <= self._ceiling and scene.could_seat(self._gang, self._slots):
            return []
        kinds = procs[:_MOST_PROCS]
        censuses = [Census(scene, proc, self._slots, "dedicated slot") for proc in kinds]
        for proc, census in zip(kinds, censuses, strict=True):
            if not census.suited:
                first, *rest = census.findings(partial(self._works, proc))
                if len(procs) > 1:
                    note = f"This is so of proc {proc.integer('ProcId')}; all procs start together."
                    first = first._replace(details=[*first.details, note])
                if self._nodes > self._ceiling:
                    rest.append(self._too_large([], self._ceiling))
                return [first, *rest, *self._elsewhere(proc)]
        return [self._too_few(censuses), *self._elsewhere(procs[0])]

    def _works(self, old: Ad, new: Ad) -> bool:
        """An edit to one proc of several is checked for that proc alone being changed."""
        procs = [new if proc is old else proc for proc in self._procs]
        return self._scene.could_seat(gang_of(procs), self._slots)

    @cached_property
    def _ceiling(self) -> int:
        """No gang, whatever it asks for, has more nodes than this."""
        return sum(
            slot.ad.integer("Cpus") if carving.is_partitionable(slot.ad) else 1
            for slot in self._slots
        )

    def _undedicated(self) -> Finding:
        slots = self._scene.emptied
        named = Counter(slot.ad.string("DedicatedScheduler") for slot in slots)
        del named[""]
        remedy = Remedy(
            f'On the machines, set DedicatedScheduler = "{self._scheduler}", add '
            "DedicatedScheduler to STARTD_ATTRS, and run condor_reconfig."
        )
        if not named:
            summary = (
                f"a parallel job runs only on dedicated slots, and none of the pool's "
                f"{count(len(slots), 'slot')} advertises DedicatedScheduler"
            )
            details = [
                "A slot advertises that setting only if it is a string named in STARTD_ATTRS."
            ]
            return Finding(Cause.NO_DEDICATED_SLOTS, summary, details, [remedy], never=True)
        summary = (
            f"the dedicated slots serve {listed(named)}, and this job's scheduler is "
            f"{self._scheduler}"
        )
        details = ["The names must be the same, letter for letter."]
        remedies = [remedy, Remedy("Or submit the job on the host that the slots name.")]
        return Finding(Cause.DEDICATED_SCHEDULER_MISMATCH, summary, details, remedies, never=True)

    def _elsewhere(self, proc: Ad) -> list[Finding]:
        """Slots that would suit, were they dedicated to this scheduler."""
        scene, job = self._scene, Candidate(proc)
        others = [
            slot.ad.string("DedicatedScheduler")
            for slot in scene.emptied
            if slot.ad.string("DedicatedScheduler") != self._scheduler
            and scene.misfit(job, slot) is None
        ]
        if not others:
            return []
        named = listed(dict.fromkeys(filter(None, others)))
        summary = (
            f"{count(len(others), 'slot')} that would suit it {verb(len(others), 'is', 'are')} not "
            f"dedicated to {self._scheduler}" + (f" (some name {named})" if named else "")
        )
        cause = Cause.DEDICATED_SCHEDULER_MISMATCH if named else Cause.NO_DEDICATED_SLOTS
        return [Finding(cause, summary, remedies=[Remedy("Have more slots dedicated.")])]

    def _room(self, *, in_group: bool) -> int:
        """The most of the gang's nodes that fit."""
        groups: defaultdict[str, list[Seat]] = defaultdict(list)
        for index, slot in enumerate(self._slots):
            if group := slot.ad.string(GROUP) if in_group else "any":
                groups[group].append(Seat(str(index), slot, Standing.IDLE))
        matcher, parts = self._scene.matcher, self._gang.parts
        return max((room_for(matcher, parts, seats) for seats in groups.values()), default=0)

    def _too_few(self, censuses: Sequence[Census]) -> Finding:
        census = min(censuses, key=lambda each: len(each.suited))
        hopeful = {slot.string("Name") for each in censuses for slot in each.hopeful}
        anywhere = self._room(in_group=False)
        room = self._room(in_group=True) if self._gang.wants_group else anywhere
        hope = sum(
            slot.ad.integer("Cpus") if carving.is_partitionable(slot.ad) else 1
            for slot in self._slots
            if slot.ad.string("Name") in hopeful
        )
        never = not hope or self._nodes > self._ceiling
        never |= len(self._procs) == 1 and self._nodes > anywhere + hope
        refusing = sum(len(refusal.slots) for refusal in census.refusals)
        if anywhere == self._nodes:
            finding = self._group_too_small(room)
        elif refusing and anywhere + refusing >= self._nodes:
            finding = census.policy(
                census.refusals, f"the {count(refusing, 'other dedicated slot')}"
            )
            finding = finding._replace(
                summary=f"it needs {count(self._nodes, 'node')}, there is room for {anywhere}, "
                f"and {finding.summary}",
            )
        else:
            finding = self._too_large(census.lines(census.refusals), anywhere)
        remedies = []
        if len(self._procs) == 1:
            text = f"Set machine_count = {room}; the job then fits."
            remedies += [Remedy(text, {"MinHosts": room, "MaxHosts": room})] if room else []
            remedies += census.remedies(partial(self._works, self._procs[0]))
        return finding._replace(
            details=[*finding.details, *census.table()],
            remedies=[*remedies, *finding.remedies],
            never=never,
        )

    def _too_large(self, details: list[str], room: int) -> Finding:
        slots = len(self._slots)
        has = f"the pool has only {count(slots, 'dedicated slot')}"
        if room != slots:
            has = f"there is room for {room} in the pool's {count(slots, 'dedicated slot')}"
        summary = f"it needs {count(self._nodes, 'node')} at once, and {has}"
        if len(self._procs) == 1:
            note = f"Its machine_count is {self._nodes}, and no node starts until all can."
            return Finding(Cause.GANG_TOO_LARGE, summary, [note, *details])
        sizes = listed((str(part.nodes) for part in self._gang.parts), 6)
        note = (
            f"In the parallel universe, the {len(self._procs)} procs of a cluster are one job: "
            f"`queue` added up their machine_count of {sizes}."
        )
        apart = all(
            self._scene.could_seat(gang_of([p]), self._slots) for p in self._procs[:_MOST_PROCS]
        )
        remedy = Remedy("If they are separate jobs, submit each by itself; each then fits.")
        return Finding(Cause.GANG_TOO_LARGE, summary, [note, *details], [remedy] if apart else [])

    def _group_too_small(self, room: int) -> Finding:
        groups = Counter(slot.ad.string(GROUP) for slot in self._slots)
        del groups[""]
        has = f"the best group has room for {room}" if groups else "no dedicated slot is in one"
        sizes = (f"{shown(name)} has {count(n, 'slot')}" for name, n in groups.most_common())
        return Finding(
            Cause.SCHEDULING_GROUP_TOO_SMALL,
            f"it wants its {count(self._nodes, 'node')} in one {GROUP}, and {has}",
            [f"The job sets {_WANT_GROUPS}.", *[f"Of the groups, {listed(sizes)}."] * bool(groups)],
            [Remedy(f"Set +{_WANT_GROUPS} = false; the job then fits.", {_WANT_GROUPS: False})],
        )
