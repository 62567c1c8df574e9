"""Why the pool could not run a gang even if it were empty, or would not look at it."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property, partial

from minicondor.classad import Ad, Stored
from minicondor.jobs.codes import id_of
from minicondor.jobs.universes import traits_of
from minicondor.plurals import count
from minicondor.scheduling import carving
from minicondor.scheduling.causes import Cause, Verdict
from minicondor.scheduling.gang_pass import GROUP, gang_of, overlooked
from minicondor.scheduling.gang_slots import GangSlot, Tenure
from minicondor.scheduling.matching import Candidate
from minicondor.scheduling.node_placement import room_for

from .answer import Finding, Remedy
from .caveats import MOST_PROCS, try_gang
from .mismatch import Suitability
from .pool_view import PoolView
from .wording import amount, listed, shown, verb

_WANT_GROUPS = "WantParallelSchedulingGroups"


class GangFit:
    def __init__(self, view: PoolView, procs: Sequence[Ad]) -> None:
        self._view, self._procs = view, procs
        self._gang = gang_of(procs)
        self._nodes = self._gang.nodes
        self._scheduler = view.scheduler(procs[0])
        self._slots = [
            slot for slot in view.emptied if slot.ad.string("DedicatedScheduler") == self._scheduler
        ]

    def findings(self) -> list[Finding]:
        view, procs = self._view, self._procs
        if not self._slots:
            suitability = Suitability(view, procs[0], view.emptied, "slot")
            return [
                self._undedicated(),
                *([] if suitability.suited else suitability.findings(lambda _: None)),
            ]
        if self._nodes <= self._ceiling and view.could_place(self._gang, self._slots):
            return []
        kinds = procs[:MOST_PROCS]
        by_proc = [Suitability(view, proc, self._slots, "dedicated slot") for proc in kinds]
        for proc, suitability in zip(kinds, by_proc, strict=True):
            if not suitability.suited:
                first, *rest = suitability.findings(partial(self._trial, proc))
                if len(procs) > 1:
                    note = f"This is so of proc {proc.integer('ProcId')}; all procs start together."
                    first = first._replace(details=[*first.details, note])
                if self._nodes > self._ceiling:
                    rest.append(self._too_large([], self._ceiling)._replace(never=True))
                elif 0 < (room := self._best_room(proc, suitability)) < self._nodes_like(proc):
                    rest.append(self._too_large([], room)._replace(never=True))
                return [first, *rest, *self._elsewhere(proc)]
        return [self._too_few(by_proc), *self._elsewhere(procs[0])]

    def _trial(self, old: Ad, new: Ad) -> str | None:
        """Try the gang with one of its procs changed."""
        procs = [new if proc is old else proc for proc in self._procs]
        return try_gang(self._view, procs, self._slots)

    def _change(self, words: str, edits: dict[str, Stored]) -> list[Remedy]:
        """The advice to make these edits to every proc, if they are enough."""
        caveat = try_gang(self._view, [Ad(edits, proc) for proc in self._procs], self._slots)
        return [] if caveat is None else [Remedy(f"{words}; the job then fits{caveat}.", edits)]

    @cached_property
    def _ceiling(self) -> int:
        """The most nodes that the dedicated slots could hold, however small the nodes."""
        return sum(most_nodes(slot.ad, Ad()) for slot in self._slots)

    def _nodes_like(self, proc: Ad) -> int:
        """How many nodes the gang has in this proc, and in those that match as it does."""
        names = [name.lower() for name in proc if name.lower().startswith(("request", "require"))]
        names += self._view.matcher.job_attributes
        alike = (each for each in self._procs if each.signature(names) == proc.signature(names))
        return sum(each.integer("MaxHosts") for each in alike)

    def _best_room(self, proc: Ad, suitability: Suitability) -> int:
        """The most nodes of a proc that fit in the slots which suit it, or may come to."""
        able = {slot.string("Name") for slot in (*suitability.suited, *suitability.hopeful)}
        return sum(most_nodes(s.ad, proc) for s in self._slots if s.ad.string("Name") in able)

    @cached_property
    def _crowding(self) -> dict[str, tuple[int, int]]:
        """By resource that a node takes too much of: its request, and the most that would do."""
        if len(self._procs) > 1 or self._nodes > self._ceiling:
            return {}
        job, found = self._procs[0], {}
        divided = [slot.ad for slot in self._slots if carving.is_partitionable(slot.ad)]
        lacking = self._nodes - (len(self._slots) - len(divided))
        for name in dict.fromkeys(name for slot in divided for name in carving.resources(slot)):
            sizes = [slot.integer(name) for slot in divided]
            asked = job.integer(f"Request{name}", 0, divided[0])
            # Of the requests 1, 2, 3 and so on, this many are small enough for all nodes to fit.
            enough = bisect_left(
                range(1, min(asked, max(sizes) + 1) + 1),
                True,
                key=lambda each: sum(size // each for size in sizes) < lacking,
            )
            if enough < asked:
                found[name] = asked, enough
        return found

    def _smaller_nodes(self) -> list[Remedy]:
        edits: dict[str, Stored] = {f"Request{n}": most for n, (_, most) in self._crowding.items()}
        if not (edits and all(edits.values())):
            return []
        steps = (f"request_{name.lower()} = {most}" for name, (_, most) in self._crowding.items())
        return self._change(f"Set {listed(steps)}", edits)

    def _undedicated(self) -> Finding:
        slots = self._view.emptied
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
        view, job = self._view, Candidate(proc)
        others = [
            slot.ad.string("DedicatedScheduler")
            for slot in view.emptied
            if slot.ad.string("DedicatedScheduler") != self._scheduler
            and view.misfit(job, slot) is None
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
        groups: defaultdict[str, list[GangSlot]] = defaultdict(list)
        for index, slot in enumerate(self._slots):
            if group := slot.ad.string(GROUP) if in_group else "any":
                groups[group].append(GangSlot(str(index), slot, Tenure.IDLE))
        matcher, procs = self._view.matcher, self._gang.procs
        return max((room_for(matcher, procs, slots) for slots in groups.values()), default=0)

    def _too_few(self, by_proc: Sequence[Suitability]) -> Finding:
        suitability = min(by_proc, key=lambda each: len(each.suited))
        anywhere = self._room(in_group=False)
        room = self._room(in_group=True) if self._gang.wants_group else anywhere
        never = self._nodes > self._ceiling or not any(each.hopeful for each in by_proc)
        for proc, each in zip(self._procs, by_proc, strict=False):
            never |= self._nodes_like(proc) > self._best_room(proc, each)
        refusing = sum(len(refusal.slots) for refusal in suitability.refusals)
        if anywhere == self._nodes:
            finding = self._group_too_small(room)
        elif refusing and anywhere + refusing >= self._nodes:
            finding = suitability.policy(
                suitability.refusals, f"the {count(refusing, 'other dedicated slot')}"
            )
            finding = finding._replace(
                summary=f"it needs {count(self._nodes, 'node')}, there is room for {anywhere}, "
                f"and {finding.summary}",
            )
        else:
            finding = self._too_large(suitability.lines(suitability.refusals), anywhere)
        remedies = []
        if len(self._procs) == 1:
            fewer: dict[str, Stored] = {"MinHosts": room, "MaxHosts": room}
            remedies += self._change(f"Set machine_count = {room}", fewer) if room else []
            remedies += self._smaller_nodes()
            remedies += suitability.remedies(partial(self._trial, self._procs[0]))
        return finding._replace(
            details=[*finding.details, *suitability.table()],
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
        sizes = listed((str(proc.nodes) for proc in self._gang.procs), 6)
        note = (
            f"In the parallel universe, the {len(self._procs)} procs of a cluster are one job: "
            f"`queue` added up their machine_count of {sizes}."
        )
        caveats = [try_gang(self._view, [p], self._slots) for p in self._procs[:MOST_PROCS]]
        caveat = next(filter(None, caveats), "")
        apart = Remedy(f"If they are separate jobs, submit each by itself; each then fits{caveat}.")
        return Finding(
            Cause.GANG_TOO_LARGE, summary, [note, *details], [] if None in caveats else [apart]
        )

    def _group_too_small(self, room: int) -> Finding:
        groups = Counter(slot.ad.string(GROUP) for slot in self._slots)
        del groups[""]
        has = f"the best group has room for {room}" if groups else "no dedicated slot is in one"
        sizes = (f"{shown(name)} has {count(n, 'slot')}" for name, n in groups.most_common())
        details = [f"The job sets {_WANT_GROUPS}."]
        if groups:
            details.append(f"Of the groups, {listed(sizes)}.")
        return Finding(
            Cause.SCHEDULING_GROUP_TOO_SMALL,
            f"it wants its {count(self._nodes, 'node')} in one {GROUP}, and {has}",
            details,
            self._change(f"Set +{_WANT_GROUPS} = false", {_WANT_GROUPS: False}),
        )


def why_overlooked(view: PoolView, job: Ad) -> Finding | None:
    """A finding, if no pass of the dedicated scheduler tries to place the job."""
    snapshot, scheduler = view.snapshot, view.scheduler(job)
    is_mpi = traits_of(job).nodes_are_ranks
    if is_mpi and snapshot.knows_pool and not snapshot.schedd:
        summary = "HTCondor still accepts universe = mpi, but no longer runs it"
        remedy = Remedy("Use universe = parallel, with a script that starts MPI.")
        return Finding(Cause.UNSUPPORTED_UNIVERSE, summary, [], [remedy], never=True)
    cluster, proc = id_of(job)
    verdict = overlooked(view.policy_of(scheduler), job)
    is_first_gone = proc > 0 and all(id_of(ad) != (cluster, 0) for ad in snapshot.jobs)
    is_guess = is_mpi and is_first_gone and not snapshot.knows_pool
    if is_guess or verdict is Verdict.FIRST_PROC_ONLY:
        fate = "is not in the queue" if is_first_gone else "is another job"
        basis = (
            "That is how Condor 6.6 behaved; the listings do not show that this pool does."
            if is_guess
            else "DEDICATED_SCHEDULER_FIRST_PROC_ONLY is true, as Condor 6.6 behaved."
        )
        return Finding(
            Cause.FIRST_PROC_MISSING,
            f"the dedicated scheduler looks only at proc 0 of each cluster, and {cluster}.0 {fate}",
            [basis],
            [Remedy("Give each job a cluster of its own, by submitting them one by one.")],
            never=not is_guess,
        )
    if verdict is Verdict.OTHER_SCHEDULER:
        summary = (
            f"its Scheduler attribute is {job.string('Scheduler') or 'missing'}, and the "
            f"scheduler that holds it is {scheduler}"
        )
        remedy = Remedy("Leave Scheduler out of the submit file: the schedd sets it.")
        return Finding(Cause.DEDICATED_SCHEDULER_MISMATCH, summary, [], [remedy], never=True)
    return None


def most_nodes(slot: Ad, proc: Ad) -> int:
    """How many of a proc's nodes a slot is large enough for."""
    if not carving.is_partitionable(slot):
        return 1
    sizes = (
        (size, proc.number(f"Request{name}", 0, slot))
        for name, size in carving.resources(slot).items()
    )
    return min([slot.integer("Cpus"), *(int(size // asked) for size, asked in sizes if asked >= 1)])
