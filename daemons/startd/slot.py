"""One slot: its state, and the ad that is rendered from that when somebody reads it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from minicondor.classad import Ad, Stored
from minicondor.events.records import SlotChanged
from minicondor.jobs.codes import JobId
from minicondor.protocol.updates import Entry
from minicondor.states import moved

from .slot_states import TRANSITIONS, Phase


class Occupant(Protocol):
    """A slot's claim, as far as the slot's ad shows it."""

    @property
    def is_contested(self) -> bool:
        """Whether a better claim waits for the slot already."""

    def attributes(self) -> dict[str, Stored]: ...

    def as_last_sent(self) -> dict[str, Stored]:
        """Those attributes in which the collector's copy of the ad lags."""


@dataclass(eq=False, slots=True)
class Slot:
    name: str
    fixed: Ad
    """The attributes that do not depend on its state or its claim. The machine's are its parent."""
    prefixes: tuple[str, ...]
    """Those of the knobs that apply to it, the most particular first."""
    cores: int | None
    """Those of a partitionable slot, carved or not. None for any other slot."""
    entered_state: int
    entered_activity: int
    parent: "Slot | None" = None
    configured: tuple[str, ...] = ()
    """The names in `fixed` that come from the config's policy and STARTD_ATTRS."""
    phase: Phase = Phase.OWNER
    occupant: Occupant | None = None
    claim_ids: list[str] = field(default_factory=list)
    of_drain: Mapping[str, Stored] = field(default_factory=dict)
    """What `draining.py` has it show, in place of anything else of the same name."""
    rendered: Ad | None = None
    """The ad, until something that it shows changes."""

    @property
    def ad(self) -> Ad:
        """A flat ad, which never changes."""
        if self.rendered is None:
            ad = self.rendered = self.fixed.copy()
            ad.update(
                State=self.phase.state,
                Activity=self.phase.activity,
                EnteredCurrentState=self.entered_state,
                EnteredCurrentActivity=self.entered_activity,
                CurrentRank=0.0,
                RetirementTimeRemaining=0,
            )
            if self.occupant:
                ad.update(self.occupant.attributes())
            if self.of_drain:
                ad.update(self.of_drain)
        return self.rendered

    def entry(self) -> Entry:
        ad = self.ad
        if self.occupant and (lagging := self.occupant.as_last_sent()):
            ad = ad.copy()
            ad.update(lagging)
        return Entry(ad, tuple(self.claim_ids))

    def enter(self, phase: Phase, now: float, job: JobId | None = None) -> SlotChanged:
        if phase.state != self.phase.state:
            self.entered_state = int(now)
        self.phase = moved(TRANSITIONS, self.phase, phase)
        self.entered_activity, self.rendered = int(now), None
        return self.as_event(job)

    def as_event(self, job: JobId | None = None) -> SlotChanged:
        cpus = self.fixed.integer("Cpus") if self.cores is None else self.cores
        return SlotChanged(self.name, self.phase.state, self.phase.activity, job, cpus)
