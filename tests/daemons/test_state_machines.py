"""The state machines of a shadow and a starter, driven by hand; and a run that has no claim."""

import pytest

from minicondor.classad import Ad
from minicondor.daemons.schedd import shadow
from minicondor.daemons.startd import starter
from minicondor.jobs.endings import Ending, Exit, Failure
from minicondor.protocol import claims
from minicondor.runtime.executor import RankConduct, Work
from minicondor.sandbox.transfer import Outputs

SUCCESS, CUT_SHORT = Ending(Exit(0)), Ending(cut_short=True)


def kinds(instructions):
    return [type(each).__name__ for each in instructions]


def test_no_node_starts_until_all_are_staged_and_node_0_goes_last():
    gang = shadow.Shadow(3, are_ranks=False, waits_for_all=False)
    assert gang.staged(0, "a") == gang.staged(2, "c") == []
    assert gang.staged(1, "b") == [shadow.StartNode(1), shadow.StartNode(2)]
    assert gang.node_started(2) == gang.ended(2, SUCCESS) == []
    assert gang.node_started(1) == [shadow.StartNode(0)]
    assert kinds(gang.node_started(0)) == ["NoteStart", "NoteEnding"]
    assert kinds(gang.ended(0, SUCCESS)) == ["NoteEnding", "Linger"]
    assert gang.time_is_up() == [shadow.VacateNode(1, keep_output=False, fast=False)]
    assert gang.ended(1, CUT_SHORT)[-1] == shadow.Settle(SUCCESS)


def test_a_node_that_fails_to_stage_stops_the_others_and_its_failure_stands():
    gang, failed = shadow.Shadow(2, False, False), Ending(failure=Failure(13, 2, "no input"))
    gang.staged(0, "a")
    assert kinds(gang.ended(1, failed)) == ["NoteEnding", "VacateNode"]
    assert gang.ended(0, CUT_SHORT)[-1] == shadow.Settle(failed)


def new_starter():
    return starter.Starter(Work(claims.Stage("id", "schedd", Ad(), "", None), Ad()))


def test_a_starter_that_is_vacated_while_it_stages_never_spawns():
    one = new_starter()
    assert one.vacate(keep_output=False, fast=False) == [starter.StopTransfers()]
    assert one.staged("scratch", 5, now=0) == [starter.Finish(Outputs.NOTHING, None)]
    assert one.start(now=0) == []
    assert one.finished(0, None) == [claims.Ended("id", Ending(cut_short=True, bytes_in=5))]


def test_a_starter_signals_softly_once_and_then_saves_the_checkpoint():
    one, killed = new_starter(), Exit(9, by_signal=True)
    one.staged("scratch", 0, now=0)
    assert kinds([*one.start(now=0), *one.spawned(None)]) == ["Spawn", "Started"]
    signals = [one.vacate(keep_output=False, fast=fast) for fast in (False, False, True)]
    assert signals == [[starter.Signal(15)], [], [starter.Signal(9)]]
    assert one.exited(killed, RankConduct()) == [starter.Finish(Outputs.CHECKPOINT, killed)]


def test_an_illegal_transition_raises():
    with pytest.raises(ValueError, match="cannot go from STAGING to RUNNING"):
        new_starter().spawned(None)
