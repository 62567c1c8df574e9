"""Slots that no cycle sees: those of startds that are away, and those that a knob hides."""

from minicondor.classad import Ad
from minicondor.plurals import count
from minicondor.scheduling import carving
from minicondor.scheduling.causes import Cause
from minicondor.scheduling.policy import NegotiatorPolicy, negotiator_policy

from .answer import Finding, Remedy
from .blame import refusals
from .clock import clock_stopped_at
from .snapshot import Snapshot
from .terms import term_of


class MissingSlots:
    def __init__(self, snapshot: Snapshot) -> None:
        policy = negotiator_policy(snapshot.config)
        self.seen: list[Ad] = []
        self._hidden: list[Ad] = []
        self.lines: list[str] = []
        with clock_stopped_at(snapshot.now):
            for slot in snapshot.slots:
                (self.seen if policy.sees(slot) else self._hidden).append(slot)
            self.may_return = _may_be_seen_later(policy, self._hidden)
            """Whether one may come back by itself. It could be the slot that a job needs."""
        expected = snapshot.config.integer("MINICONDOR_NODES")
        present = len({slot.string("Machine") for slot in snapshot.slots})
        if 0 < present < expected:
            self.may_return = True
            self.lines.append(
                f"Only {present} of the pool's {count(expected, 'startd')} are reporting."
            )
        if self._hidden:
            hidden = count(len(self._hidden), "slot")
            self.lines.append(f"NEGOTIATOR_SLOT_CONSTRAINT hides {hidden}, not counted here.")

    def no_slots(self) -> Finding:
        """The finding for when none is seen."""
        if self._hidden:
            summary = "NEGOTIATOR_SLOT_CONSTRAINT hides every slot from the negotiator"
            remedy = Remedy("Change that knob.")
        else:
            summary = "the pool has no slots: no startd is reporting to the collector"
            remedy = Remedy("Start one: condor_on -daemon startd. It must be in DAEMON_LIST.")
        return Finding(Cause.NO_SLOTS, summary, remedies=[remedy], never=bool(self._hidden))


def _may_be_seen_later(policy: NegotiatorPolicy, hidden: list[Ad]) -> bool:
    """Whether a slot is hidden only while it is in use, or by a test that changes by itself."""
    if not policy.slot_constraint:
        return False
    empty = list(filter(None, map(carving.emptied, hidden)))
    return any(map(policy.sees, empty)) or not all(
        refusal.blame.lasting
        for refusal in refusals(term_of(policy.slot_constraint), Ad(), empty, in_slot=True)
    )
