"""The state machine of a shadow: one run of a job, in which all nodes start or none does.

Each public method is an event, and returns the instructions that follow from it. Nodes go by
number, and a vanilla job is a gang of one. A restarted schedd's shadow simply begins again, and the
startds repeat what they have reported.
"""

from dataclasses import dataclass, field
from enum import auto
from typing import NamedTuple

from minicondor.jobs.endings import Ending
from minicondor.protocol.claims import Progress
from minicondor.states import State, moved


class ShadowPhase(State):
    STAGING = auto()
    STARTING_OTHERS = auto()
    STARTING_FIRST = auto()
    """Node 0 goes last, since its exit may end the others."""
    RUNNING = auto()
    LINGERING = auto()
    """Node 0 has ended well, and the others have PARALLEL_SHUTDOWN_DELAY to end by themselves."""
    STOPPING = auto()
    OVER = auto()


STAGING, STARTING_OTHERS, STARTING_FIRST, RUNNING, LINGERING, STOPPING, OVER = ShadowPhase

_NEXT = {
    STAGING: (STARTING_OTHERS, STOPPING),
    STARTING_OTHERS: (STARTING_FIRST, STOPPING),
    STARTING_FIRST: (RUNNING, STOPPING),
    RUNNING: (LINGERING, STOPPING, OVER),
    LINGERING: (STOPPING, OVER),
    STOPPING: (OVER,),
    OVER: (),
}
_BEGINNING = (STAGING, STARTING_OTHERS, STARTING_FIRST)


class StartNode(NamedTuple):
    node: int


class PauseNode(NamedTuple):
    node: int
    paused: bool


class VacateNode(NamedTuple):
    node: int
    keep_output: bool
    fast: bool


class NoteStart(NamedTuple):
    """Every node has started."""

    scratches: list[str]


class NoteProgress(NamedTuple):
    node: int
    progress: Progress


class NoteEnding(NamedTuple):
    node: int
    ending: Ending


class Linger(NamedTuple):
    """Call `time_is_up` after PARALLEL_SHUTDOWN_DELAY."""


class Settle(NamedTuple):
    """Every node is gone, and this ending stands for the job."""

    ending: Ending


_Note = NoteProgress | NoteEnding
Instruction = StartNode | PauseNode | VacateNode | NoteStart | _Note | Linger | Settle


@dataclass(eq=False, slots=True)
class Shadow:
    size: int
    are_ranks: bool
    """The nodes are the ranks of an MPI program."""
    waits_for_all: bool
    """Node 0's exit does not end the others."""
    phase: ShadowPhase = STAGING
    scratches: dict[int, str] = field(default_factory=dict)
    started: set[int] = field(default_factory=set)
    endings: dict[int, Ending] = field(default_factory=dict)
    early: list[_Note] = field(default_factory=list)
    """News of nodes that came before all had started. It is noted once they have."""
    decisive: Ending | None = None
    """The first ending that ends the whole job."""
    paused: bool = False
    """Its user has suspended it."""
    is_delayed: bool = False
    """It starts no node until `delay_is_over`."""
    needs_start: bool = True
    """If not, its only node starts as soon as it is staged, without being told to."""

    def delay_is_over(self) -> list[Instruction]:
        self.is_delayed = False
        return self._go_on_starting()

    def staged(self, node: int, scratch: str) -> list[Instruction]:
        self.scratches[node] = scratch
        return self._go_on_starting()

    def node_started(self, node: int) -> list[Instruction]:
        if node in self.started:
            return []
        self.started.add(node)
        if self.phase is STOPPING and len(self.started) == self.size:
            return [self._start_note()]
        return self._go_on_starting()

    def progressed(self, node: int, progress: Progress) -> list[Instruction]:
        if self.phase in _BEGINNING:
            self.early.append(NoteProgress(node, progress))
            return []
        return [NoteProgress(node, progress)]

    def ended(self, node: int, ending: Ending) -> list[Instruction]:
        if node in self.endings:
            return []
        self.endings[node] = ending
        if self.decisive is None and self._ends_job(node, ending):
            self.decisive = ending
        if self.phase not in _BEGINNING:
            return [NoteEnding(node, ending), *self._wind_down()]
        self.early.append(NoteEnding(node, ending))
        return [] if node in self.started else self.stop(fast=False)

    def stop(self, *, fast: bool) -> list[Instruction]:
        """End the run before its time."""
        if self.phase is STOPPING and not fast:
            return []
        early, self.early = self.early, []
        if self.phase is not STOPPING:
            self.phase = moved(_NEXT, self.phase, STOPPING)
        # What the other ranks of a failed MPI job have written is the evidence.
        keep_output = self.decisive is not None and self.decisive.breaks_gang
        vacates = [VacateNode(node, keep_output, fast) for node in self._alive()]
        return [*early, *vacates, *self._wind_down()]

    def time_is_up(self) -> list[Instruction]:
        return self.stop(fast=False)

    def pause(self, paused: bool) -> list[Instruction]:
        self.paused = paused
        if self.phase in _BEGINNING:
            return []
        return [PauseNode(node, paused) for node in self._alive()]

    def _go_on_starting(self) -> list[Instruction]:
        instructions: list[Instruction] = []
        if self.phase is STAGING and len(self.scratches) == self.size and not self.is_delayed:
            self.phase = moved(_NEXT, self.phase, STARTING_OTHERS)
            instructions += [StartNode(n) for n in range(1, self.size) if n not in self.started]
        others_started = len(self.started) - 1 if 0 in self.started else len(self.started)
        if self.phase is STARTING_OTHERS and others_started == self.size - 1:
            self.phase = moved(_NEXT, self.phase, STARTING_FIRST)
            if self.needs_start:
                instructions.append(StartNode(0))
        if self.phase is STARTING_FIRST and 0 in self.started:
            self.phase = moved(_NEXT, self.phase, RUNNING)
            early, self.early = self.early, []
            instructions += [self._start_note(), *early]
            if self.paused:
                instructions += self.pause(True)
            instructions += self._wind_down()
        return instructions

    def _start_note(self) -> NoteStart:
        return NoteStart([self.scratches[node] for node in range(self.size)])

    def _wind_down(self) -> list[Instruction]:
        """What follows from the endings so far."""
        if len(self.endings) == self.size:
            self.phase = moved(_NEXT, self.phase, OVER)
            return [Settle(self._verdict())]
        if self.decisive is None or self.phase is not RUNNING:
            return []
        if _is_abnormal(self.decisive):
            return self.stop(fast=False)
        self.phase = moved(_NEXT, self.phase, LINGERING)
        return [Linger()]

    def _alive(self) -> list[int]:
        return [node for node in range(self.size) if node not in self.endings]

    def _ends_job(self, node: int, ending: Ending) -> bool:
        return _is_abnormal(ending) or (node == 0 and not self.waits_for_all)

    def _verdict(self) -> Ending:
        endings, decisive = [self.endings[node] for node in range(self.size)], self.decisive
        if decisive and decisive.breaks_gang:
            # One rank's death brings others down, and their news may arrive first.
            broken = (ending for ending in endings if ending.breaks_gang)
            return min(broken, key=lambda ending: ending.exit.at if ending.exit else 0)
        if decisive and decisive.cut_short:
            return next((ending for ending in endings if ending.failure), decisive)
        if decisive:
            return decisive
        failed = (ending for ending in endings if ending.exit and ending.exit.code)
        return next(failed, endings[0]) if self.are_ranks else endings[0]


def _is_abnormal(ending: Ending) -> bool:
    return ending.cut_short or ending.breaks_gang or ending.failure is not None
