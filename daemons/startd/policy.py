"""The machine's policy knobs, evaluated for one slot against one job.

Most knobs in most pools are constants. Those are answered without rendering the slot's ad.
"""

import math

from minicondor.classad import Ad, Expr, Reads, Stored, Value, is_true, parse, trace, unparse
from minicondor.config import Config
from minicondor.config.knobs import KNOBS
from minicondor.config.values import remembered
from minicondor.jobs.codes import HoldCode
from minicondor.jobs.endings import Failure
from minicondor.jobs.universes import Universe, is_gang
from minicondor.scheduling.matching import as_rank

from .slot import Slot
from .slot_ad import slot_knob

_KNOBS = ("WANT_SUSPEND", "SUSPEND", "CONTINUE", "PREEMPT", "WANT_VACATE", "KILL", "WANT_HOLD")
_DEFAULT_LEASE = 2400.0
_JOB_STATE = parse('TARGET.Activity == "Suspended" ? "Suspended" : "Running"')


@remembered
def _knob(config: Config, name: str, prefixes: tuple[str, ...], vanilla: bool) -> Stored:
    """A slot's knob, or False if it is not set. For a vanilla job, NAME_VANILLA comes first."""
    expr = (vanilla and config.expr(f"{name}_VANILLA")) or slot_knob(config, prefixes, name)
    return expr.stored() if expr else False


@remembered
def _knobs(config: Config, prefixes: tuple[str, ...], vanilla: bool) -> dict[str, Stored]:
    return {name: _knob(config, name, prefixes, vanilla) for name in _KNOBS}


@remembered
def _worklife(config: Config) -> Stored:
    return (config.expr("CLAIM_WORKLIFE") or parse(KNOBS["claim_worklife"].default)).stored()


def is_owner(config: Config, slot: Slot, reads: Reads) -> bool:
    knob = _knob(config, "IS_OWNER", slot.prefixes, False)
    return is_true(trace(knob, slot.ad, None, reads) if isinstance(knob, Expr) else knob)


class Policy:
    def __init__(self, config: Config, slot: Slot, job: Ad) -> None:
        self._config = config
        self._slot = slot
        self._job = job
        self._knobs = _knobs(config, slot.prefixes, job.find("jobuniverse") == Universe.VANILLA)

    def holds(self, knob: str, reads: Reads) -> bool:
        return is_true(self._value(self._knobs[knob], reads))

    def refuses_job(self, reads: Reads) -> bool:
        """Whether START is false for the job that the claim was last meant for."""
        return self._value(self._slot.fixed["Start"], reads) is False

    def rank(self) -> float:
        rank = self._slot.fixed.get("Rank", 0)
        return as_rank(self._slot.ad.eval("Rank", self._job) if isinstance(rank, Expr) else rank)

    def retirement(self, reads: Reads, *, less_vacating: bool) -> float:
        """The run time that the job is promised.

        With `less_vacating`, until when it may run if it is to be gone by then.
        """
        promised = _seconds(self._value(self._slot.fixed.get("MaxJobRetirementTime", 0), reads), 0)
        if not promised:
            return 0
        seconds = min(promised, _seconds(self._job.eval("MaxJobRetirementTime"), math.inf))
        if seconds and less_vacating and self.holds("WANT_VACATE", reads):
            return seconds - self.vacate_time()
        return seconds

    def vacate_time(self) -> float:
        allowed = _seconds(self._slot.ad.eval("MachineMaxVacateTime", self._job), 0)
        if is_gang(self._job):
            allowed = min(allowed, self._config.number("KILLING_TIMEOUT"))
        return min(allowed, _seconds(self._job.eval("JobMaxVacateTime"), allowed))

    def worklife(self) -> float:
        seconds = self._value(_worklife(self._config), Reads())
        return seconds if isinstance(seconds, int | float) and seconds >= 0 else math.inf

    def lease(self) -> float:
        return _seconds(self._job.eval("JobLeaseDuration"), _DEFAULT_LEASE)

    def poll_interval(self) -> float:
        return self._config.number("POLLING_INTERVAL")

    def hold(self) -> Failure | None:
        """Why a job that is being evicted is then to be held, if WANT_HOLD says that it is."""
        if not self.holds("WANT_HOLD", Reads()):
            return None
        reason, subcode = (
            self._value(self._config.expr(f"WANT_HOLD_{part}") or False, Reads())
            for part in ("REASON", "SUBCODE")
        )
        if not (isinstance(reason, str) and reason):
            reason = (
                "The startd put this job on hold.  (At preemption time, WANT_HOLD evaluated to "
                f"true: WANT_HOLD = {unparse(self._knobs['WANT_HOLD'], old=True)})"
            )
        return Failure(
            int(HoldCode.STARTD_HELD_JOB),
            subcode if type(subcode) is int else 0,
            f"Error from {self._slot.name}: {reason}",
        )

    def _value(self, expr: Stored, reads: Reads) -> Value:
        if not isinstance(expr, Expr):
            return expr
        # The knobs refer to each other by name, as if they were in the slot's ad.
        my, target = Ad(self._knobs, self._slot.ad), Ad({"JobState": _JOB_STATE}, self._job)
        return trace(expr, my, target, reads)


def _seconds(value: Value, default: float) -> float:
    """Any expression's value as a time that a timer can take."""
    if isinstance(value, int | float) and not math.isnan(value):
        return min(max(value, 0), 2**31)
    return default
