"""Why the pool could not run a gang even if it were empty."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property, partial

from minicondor.classad import Ad, Stored
from minicondor.scheduling import carving
from minicondor.scheduling.gangs import gang_of
from minicondor.scheduling.matching import Candidate
from minicondor.scheduling.placement import GROUP
from minicondor.scheduling.seating import Seat, Standing, room_for

from .answer import Cause, Finding, Remedy
from .caveats import MOST_PROCS, try_gang
from .mismatch import Census
from .scene import Scene
from .wording import amount, count, listed, shown, verb

_WANT_GROUPS = "WantParallelSchedulingGroups"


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
                *([] if census.suited else census.findings(lambda _: None)),
            ]
        if self._nodes <= self._ceiling and scene.could_seat(self._gang, self._slots):
            return []
        kinds = procs[:MOST_PROCS]
        censuses = [Census(scene, proc, self._slots, "dedicated slot") for proc in kinds]
        for proc, census in zip(kinds, censuses, strict=True):
            if not census.suited:
                first, *rest = census.findings(partial(self._trial, proc))
                if len(procs) > 1:
                    note = f"This is so of proc {proc.integer('ProcId')}; all procs start together."
                    first = first._replace(details=[*first.details, note])
                if self._nodes > self._ceiling:
                    rest.append(self._too_large([], self._ceiling)._replace(never=True))
                elif 0 < (room := self._best_room(proc, census)) < proc.integer("MaxHosts"):
                    rest.append(self._too_large([], room)._replace(never=True))
                return [first, *rest, *self._elsewhere(proc)]
        return [self._too_few(censuses), *self._elsewhere(procs[0])]

    def _trial(self, old: Ad, new: Ad) -> str | None:
        """An edit to one proc of several is checked for that proc alone being changed."""
        procs = [new if proc is old else proc for proc in self._procs]
        return try_gang(self._scene, procs, self._slots)

    def _change(self, words: str, edits: dict[str, Stored]) -> list[Remedy]:
        """The advice to make these edits to every proc, if they are enough."""
        caveat = try_gang(self._scene, [Ad(edits, proc) for proc in self._procs], self._slots)
        return [] if caveat is None else [Remedy(f"{words}; the job then fits{caveat}.", edits)]

    @cached_property
    def _ceiling(self) -> int:
        """No gang, whatever it asks for, has more nodes than this."""
        return sum(_most_nodes(slot.ad, Ad()) for slot in self._slots)

    def _best_room(self, proc: Ad, census: Census) -> int:
        """The most nodes of a proc that could fit, were every slot that may come round to do so."""
        able = {slot.string("Name") for slot in (*census.suited, *census.hopeful)}
        return sum(_most_nodes(s.ad, proc) for s in self._slots if s.ad.string("Name") in able)

    @cached_property
    def _crowding(self) -> dict[str, tuple[int, int]]:
        """By resource that a node takes too much of: its request, and the most that would do."""
        job, found = self._procs[0], {}
        divided = [slot.ad for slot in self._slots if carving.is_partitionable(slot.ad)]
        lacking = self._nodes - (len(self._slots) - len(divided))
        for name in dict.fromkeys(name for slot in divided for name in carving.resources(slot)):
            sizes = [slot.integer(name) for slot in divided]
            asked = int(job.number(f"Request{name}", 0, divided[0]))
            enough = bisect_left(
                range(1, min(asked, max(sizes) + 1) + 1),
                True,
                key=lambda each: sum(size // each for size in sizes) < lacking,
            )
            if enough < asked:
                found[name] = asked, enough
        return found if len(self._procs) == 1 and self._nodes <= self._ceiling else {}

    def _smaller_nodes(self) -> list[Remedy]:
        edits: dict[str, Stored] = {f"Request{n}": most for n, (_, most) in self._crowding.items()}
        if not (edits and all(edits.values())):
            return []
        steps = (f"request_{name.lower()} = {most}" for name, (_, most) in self._crowding.items())
        return self._change(f"Set {listed(steps)}", edits)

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
        anywhere = self._room(in_group=False)
        room = self._room(in_group=True) if self._gang.wants_group else anywhere
        never = self._nodes > self._ceiling or not any(each.hopeful for each in censuses)
        never |= len(self._procs) == 1 and self._nodes > self._best_room(self._procs[0], census)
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
            fewer: dict[str, Stored] = {"MinHosts": room, "MaxHosts": room}
            remedies += self._change(f"Set machine_count = {room}", fewer) if room else []
            remedies += self._smaller_nodes()
            remedies += census.remedies(partial(self._trial, self._procs[0]))
        return finding._replace(
            details=[*finding.details, *census.table()],
            remedies=[*remedies, *finding.remedies],
            never=never,
        )

    def _too_large(self, details: list[str], room: int) -> Finding:
        slots = len(self._slots)
        has = f"the pool has only {count(slots, 'dedicated slot')}"
        if room != slots or self._nodes <= self._ceiling:
            has = f"there is room for {room} in the pool's {count(slots, 'dedicated slot')}"
        each = listed(amount(asked, name) for name, (asked, _) in self._crowding.items())
        each = f", each with {each}" if each else ""
        summary = f"it needs {count(self._nodes, 'node')} at once{each}, and {has}"
        if len(self._procs) == 1:
            note = f"Its machine_count is {self._nodes}, and no node starts until all can."
            return Finding(Cause.GANG_TOO_LARGE, summary, [note, *details])
        sizes = listed((str(part.nodes) for part in self._gang.parts), 6)
        note = (
            f"In the parallel universe, the {len(self._procs)} procs of a cluster are one job: "
            f"`queue` added up their machine_count of {sizes}."
        )
        caveats = [try_gang(self._scene, [p], self._slots) for p in self._procs[:MOST_PROCS]]
        caveat = next(filter(None, caveats), "")
        apart = Remedy(f"If they are separate jobs, submit each by itself; each then fits{caveat}.")
        return Finding(
            Cause.GANG_TOO_LARGE, summary, [note, *details], [apart] * (None not in caveats)
        )

    def _group_too_small(self, room: int) -> Finding:
        groups = Counter(slot.ad.string(GROUP) for slot in self._slots)
        del groups[""]
        has = f"the best group has room for {room}" if groups else "no dedicated slot is in one"
        sizes = (f"{shown(name)} has {count(n, 'slot')}" for name, n in groups.most_common())
        return Finding(
            Cause.SCHEDULING_GROUP_TOO_SMALL,
            f"it wants its {count(self._nodes, 'node')} in one {GROUP}, and {has}",
            [f"The job sets {_WANT_GROUPS}.", *[f"Of the groups, {listed(sizes)}."] * bool(groups)],
            self._change(f"Set +{_WANT_GROUPS} = false", {_WANT_GROUPS: False}),
        )


def _most_nodes(slot: Ad, proc: Ad) -> int:
    if not carving.is_partitionable(slot):
        return 1
    sizes = (
        (size, proc.number(f"Request{name}", 0, slot))
        for name, size in carving.resources(slot).items()
    )
    return min([slot.integer("Cpus"), *(int(size // asked) for size, asked in sizes if asked >= 1)])
