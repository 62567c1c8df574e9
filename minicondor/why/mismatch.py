"""Why slots and a job do not accept each other, whoever else is using the pool."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from minicondor.classad import Ad, Expr, parse
from minicondor.durations import format_duration
from minicondor.jobs.universes import is_gang
from minicondor.plurals import count
from minicondor.scheduling.carving import as_requested, is_dynamic, is_partitionable
from minicondor.scheduling.causes import Cause
from minicondor.scheduling.matching import Candidate

from .abilities import lacking_ability
from .advice import advice
from .answer import Finding, Remedy
from .blame import SlotRefusal, refusals
from .caveats import TryEdit
from .clauses import Clause, chosen, clauses_of, conflict, passing_all, resource_of
from .evidence import because, gpu_values, misspelt_resource, needs, values
from .occupancy import WAIT_FOR_CHANGE
from .pool_view import PoolView
from .submit_words import gpu_commands, request_slip
from .terms import term_of
from .wording import amount, listed, names, shown, verb

_MOST_SHOWN = 4
_MOST_CLAUSES = 12


class Suitability:
    """How one job fares with some slots, each taken as empty."""

    def __init__(self, view: PoolView, job: Ad, slots: Sequence[Candidate], noun: str) -> None:
        self._view, self._job, self._noun = view, job, noun
        self.total = len(slots)
        self.job = Candidate(job)
        self.suited, self._unsuited, self.false_matches = view.try_on(self.job, slots)

    @cached_property
    def _clauses(self) -> list[Clause]:
        return clauses_of(self._view.snapshot, self._job, self._unsuited)

    @cached_property
    def _wanted(self) -> int:
        """A bit for each unsuited slot that passes all of the job's clauses."""
        return passing_all(self._clauses, len(self._unsuited))

    @cached_property
    def refusals(self) -> list[SlotRefusal]:
        """Why the slots that the job would accept do not accept it."""
        return self._refusals_of(chosen(self._unsuited, self._wanted))

    def _refusals_of(self, slots: Sequence[Ad]) -> list[SlotRefusal]:
        return refusals(term_of(parse("MY.Requirements")), self._job, slots, in_slot=True)

    @cached_property
    def hopeful(self) -> list[Ad]:
        """The slots that do not match now, but may come to with nobody changing anything."""
        slots = self._unsuited
        out: set[int] = set()
        everyone = (1 << len(slots)) - 1
        for clause in sorted(self._clauses, key=lambda clause: clause.passing.bit_count()):
            failing = [s for s in chosen(slots, everyone & ~clause.passing) if id(s) not in out]
            out.update(_for_good(refusals(clause.term, self._job, failing, in_slot=False)))
        out.update(_for_good(self.refusals))
        unwanted = [s for s in chosen(slots, everyone & ~self._wanted) if id(s) not in out]
        out.update(_for_good(self._refusals_of(self._unwilling(unwanted))))
        left = [slot for slot in slots if id(slot) not in out]
        # Only a gang's requirements are tried again on its dynamic slots.
        if not is_gang(self._job) or all(clause.added for clause in self._clauses):
            return left
        hopeless = self._carve_in_vain([slot for slot in left if is_partitionable(slot)])
        return [slot for slot in left if slot.string("Name") not in hopeless]

    def _carve_in_vain(self, divided: Sequence[Ad]) -> set[str]:
        """By name, those that would make a dynamic slot which the job refuses for good."""
        job, wish = self._job, term_of(self._job.get("Requirements", False))
        carved = (as_requested(slot, job) for slot in divided)
        unwanted = [slot for slot in carved if not job.boolean("Requirements", False, slot)]
        lasting = (r for r in refusals(wish, job, unwanted, in_slot=False) if r.blame.lasting)
        return {slot.string("Name") for refusal in lasting for slot in refusal.slots}

    def _unwilling(self, slots: Sequence[Ad]) -> list[Ad]:
        return [slot for slot in slots if not slot.boolean("Requirements", False, self._job)]

    def remedies(self, trial: TryEdit) -> list[Remedy]:
        return advice(self._job, self._clauses, self._unsuited, trial) if self._unsuited else []

    def reasons(self) -> list[Finding]:
        """Why no slot suits the job. Call it only if none does."""
        return self._by_slots() if self._wanted else self._by_job()

    def findings(self, trial: TryEdit) -> list[Finding]:
        """The `reasons`, with their evidence and remedies."""
        first, *rest = self.reasons()
        details = [*first.details, *self.table()]
        if any(map(is_dynamic, self._unsuited)):
            details.append(
                "A partitionable slot matches, but the dynamic slot made for the job gets only "
                "what the job requests, and must match too."
            )
        never = not self.hopeful
        remedies = self.remedies(trial)
        if not never:
            remedies.insert(0, WAIT_FOR_CHANGE)
        remedies += first.remedies
        if not remedies:
            remedies = [Remedy("Ask whoever runs the pool: no simple change to the job was found.")]
        return [first._replace(details=details, remedies=remedies, never=never), *rest]

    def _by_job(self) -> list[Finding]:
        slots, total = self._unsuited, len(self._unsuited)
        unmet = [self._unmet(clause) for clause in self._clauses if not clause.passing]
        found = list({finding.summary: finding for finding in unmet}.values())
        # One line of a submit file should not be blamed on another that only follows from it.
        found.sort(key=lambda finding: finding.cause is Cause.REQUEST_TOO_LARGE)
        met = [clause for clause in self._clauses if clause.passing]
        if rivals := conflict(met, total):
            found.append(self._conflict(rivals))
        else:
            left = chosen(slots, passing_all(met, total))
            if len(self._unwilling(left)) == len(left):
                beyond = [r for r in self._refusals_of(left) if _is_by_policy(r)]
                if sum(len(refusal.slots) for refusal in beyond) == len(left):
                    found.append(self.policy(beyond, f"the {count(len(left), 'remaining slot')}"))
        return found[:_MOST_CLAUSES]

    def _unmet(self, clause: Clause) -> Finding:
        job, slots = self._job, self._unsuited
        resource = resource_of(clause.term)
        asked = job.eval(f"Request{resource}", slots[0])
        if resource and isinstance(asked, int | float):
            most = max(slot.number(resource) for slot in slots)
            has = f"the largest {self._noun} has {amount(most, resource)}"
            has = has if most else f"no {self._noun} has any"
            if meant := misspelt_resource(resource, slots):
                has += f" (but there is {meant})"
            return Finding(
                Cause.REQUEST_TOO_LARGE, f"it asks for {amount(asked, resource)}, and {has}"
            )
        if resource and (slip := request_slip(job, resource, slots[0])):
            return Finding(Cause.JOB_REQUIREMENTS, slip)
        if lacking := lacking_ability(clause, job, slots, self._view.snapshot):
            return lacking
        if summary := self._in_submit_terms(clause):
            return Finding(Cause.JOB_REQUIREMENTS, summary)
        text = shown(clause.term.expr)
        which = f"{text}, which {clause.adder} added" if clause.added else f"your clause {text}"
        summary = f"no {self._noun} satisfies {which}"
        blame = refusals(clause.term, job, slots[:1], in_slot=False)[0].blame
        leaves = [*blame.leaves, *blame.others][:_MOST_SHOWN]
        held = listed(dict.fromkeys(filter(None, (values(leaf, job, slots) for leaf in leaves))))
        if held and all(map(is_dynamic, slots)):
            held = f"in the dynamic slot made for the job, {held}"
        details = [
            f"It comes down to {needs(leaf)}, by way of {listed(leaf.via)}."
            for leaf in leaves
            if leaf.via
        ]
        return Finding(Cause.JOB_REQUIREMENTS, f"{summary}: {held}" if held else summary, details)

    def _in_submit_terms(self, clause: Clause) -> str | None:
        """Word an added clause by the submit command that it comes from, such as require_gpus."""
        job, read = self._job, clause.term.expr.references() if clause.added else ()
        if "requiregpus" in read and isinstance(wanted := job.get("RequireGPUs"), Expr):
            gpus = amount(job.number("RequestGPUs"), "gpus")
            held = gpu_values(wanted, job, self._unsuited)
            summary = f"no {self._noun} has {gpus} with {listed(gpu_commands(job).values())}"
            return f"{summary}: {held}" if held else summary
        if "deferralpreptime" in read:
            wait = round(job.number("DeferralTime") - self._view.snapshot.now)
            return f"its deferral_time is {format_duration(wait)} away" if wait > 0 else None
        return None

    def _conflict(self, rivals: Sequence[Clause]) -> Finding:
        job, slots = self._job, self._unsuited
        details = []
        for clause in rivals[:_MOST_SHOWN]:
            rest = chosen(slots, passing_all([c for c in rivals if c is not clause], len(slots)))
            blame = refusals(clause.term, job, rest[:1], in_slot=False)[0].blame
            details.append(
                f"{count(len(rest), self._noun)} ({names(rest)}) "
                f"{verb(len(rest), 'passes', 'pass')} the rest of these, but "
                f"{because(blame.leaves, job, rest, 'the job')}."
            )
        requested = [resource for clause in rivals if (resource := resource_of(clause.term))]
        if len(requested) == len(rivals):
            asked = listed(amount(job.number(f"Request{name}"), name) for name in requested)
            summary = f"it asks for {asked}, and no one {self._noun} has all of that"
            return Finding(Cause.REQUEST_TOO_LARGE, summary, details)
        texts = listed((shown(clause.term.expr) for clause in rivals), _MOST_SHOWN)
        summary = f"no {self._noun} satisfies {texts} together, though each alone is satisfied"
        return Finding(Cause.CONFLICTING_REQUIREMENTS, summary, details)

    def _by_slots(self) -> list[Finding]:
        wanted = self._wanted.bit_count()
        which = f"the {count(wanted, self._noun)}"
        if narrowing := [c for c in self._clauses if c.passing.bit_count() < self.total]:
            fewest = min(narrowing, key=lambda clause: clause.passing.bit_count())
            alone = fewest.passing == self._wanted and not fewest.added
            by = f"your clause {shown(fewest.term.expr)} leaves" if alone else "it accepts"
            which += f" that {by}"
        elif wanted > 1:
            which = f"all {count(wanted, self._noun)}"
        return [self.policy(self.refusals, which)]

    def policy(self, refused: Sequence[SlotRefusal], which: str) -> Finding:
        """The finding that slots refuse the job. `which` names them, as in "the 2 free slots"."""
        main = min(refused, key=lambda refusal: refusal.blame.lasting)
        total = sum(len(refusal.slots) for refusal in refused)
        some = f"on {len(main.slots)} of them, " if len(main.slots) < total else ""
        summary = f"{which} {verb(total, 'refuses', 'refuse')} it: {some}{self._reason(main)}"
        cause = Cause.SLOT_POLICY if any(map(_is_by_policy, refused)) else Cause.REQUEST_TOO_LARGE
        machine = main.slots[0].string("Machine") or names(main.slots[:1])
        ask = Remedy(f"Ask whoever runs {machine} about its START policy.")
        return Finding(cause, summary, self.lines(refused), [ask] if _is_by_policy(main) else [])

    def _reason(self, refusal: SlotRefusal) -> str:
        leaves = refusal.blame.leaves
        by_start = all("start" in map(str.lower, leaf.via) for leaf in leaves)
        subject = "START" if by_start else "the slot's Requirements"
        return because(leaves, self._job, refusal.slots, subject)

    def lines(self, refused: Sequence[SlotRefusal]) -> list[str]:
        lines = []
        for refusal in refused[:_MOST_SHOWN]:
            slots, blame = refusal.slots, refusal.blame
            refuse = verb(len(slots), "refuses", "refuse") + ("" if blame.lasting else " for now")
            lines.append(f"{names(slots)} {refuse}: {self._reason(refusal)}.")
            if blame.others:
                rest = because(blame.others, self._job, slots, "that")
                lines.append(f"  Its other way to accept a job fails too: {rest}.")
        if rest_of := sum(len(refusal.slots) for refusal in refused[_MOST_SHOWN:]):
            lines.append(f"Other tests of START fail on {count(rest_of, 'more slot')}.")
        return lines

    def tally(self) -> list[str]:
        if not (refusing := self._wanted.bit_count()):
            return []
        return [
            f"Of {count(self.total, self._noun)}, the job's requirements rule out "
            f"{len(self._unsuited) - refusing}, and START rules out {refusing}."
        ]

    def table(self) -> list[str]:
        """The clauses that rule slots out."""
        total = len(self._unsuited)
        choosy = [clause for clause in self._clauses if clause.passing.bit_count() < total]
        if not choosy:
            return []
        lines = [f"Of {count(self.total, self._noun)}, this many pass each clause of the job:"]
        for clause in choosy[:_MOST_CLAUSES]:
            passing = clause.passing.bit_count() + len(self.suited)
            lines.append(f"{passing:>7}  {shown(clause.term.expr)}  ({clause.author})")
        if len(choosy) > _MOST_CLAUSES:
            lines.append(f"{'some':>7}  {count(len(choosy) - _MOST_CLAUSES, 'more clause')}")
        if rest := [clause for clause in self._clauses if clause.passing.bit_count() == total]:
            authors = Counter(clause.author for clause in rest)
            whose = ", ".join(f"{n} {a}" if len(authors) > 1 else a for a, n in authors.items())
            lines.append(f"{self.total:>7}  {count(len(rest), 'other clause')}  ({whose})")
        return lines


def _for_good(refused: Sequence[SlotRefusal]) -> set[int]:
    """The `id` of each slot whose refusal lasts."""
    return {id(slot) for refusal in refused if refusal.blame.lasting for slot in refusal.slots}


def _is_by_policy(refusal: SlotRefusal) -> bool:
    """Whether a slot refuses by its policy, and not only because it is too small."""
    paths = (map(str.lower, leaf.via) for leaf in refusal.blame.leaves)
    return any("withinresourcelimits" not in path for path in paths)
