"""The machine's policy knobs, evaluated for one slot against one job."""

import math

from minicondor.classad import Ad, Reads, Stored, Value, evaluate, is_true, parse, trace, unparse
from minicondor.config import Config
from minicondor.config.values import remembered
from minicondor.jobs.codes import HoldCode
from minicondor.jobs.endings import Failure
from minicondor.jobs.universes import Universe, is_gang

from .slot_ad import slot_prefixes

_KNOBS = ("WANT_SUSPEND", "SUSPEND", "CONTINUE", "PREEMPT", "WANT_VACATE", "KILL", "WANT_HOLD")
_DEFAULT_LEASE = 2400.0
_JOB_STATE = parse('TARGET.Activity == "Suspended" ? "Suspended" : "Running"')


@remembered
def _knobs(config: Config, prefixes: tuple[str, ...], vanilla: bool) -> Ad:
    knobs = Ad()
    for knob in _KNOBS:
        names = [f"{knob}_VANILLA"] * vanilla + [prefix + knob for prefix in prefixes]
        knobs[knob] = next(filter(None, map(config.expr, names)), False)
    return knobs


class Policy:
    def __init__(self, config: Config, slot: Ad, job: Ad) -> None:
        self._config = config
        self._slot = slot
        self._job = Ad({"JobState": _JOB_STATE}, job)
        self.hold: Failure | None = None
        """Why the job is to be held once evicted, if it is."""
        self.reconfigure()

    def reconfigure(self) -> None:
        # The knobs refer to each other by name, as if they were in the slot's ad.
        vanilla = self._job.integer("JobUniverse") == Universe.VANILLA
        self._knobs = _knobs(self._config, slot_prefixes(self._slot), vanilla).copy()
        self._knobs.parent = self._slot

    def holds(self, knob: str, reads: Reads) -> bool:
        return is_true(self._value(self._knobs[knob], reads))

    def refuses_job(self, reads: Reads) -> bool:
        """Whether START is false for the job that the claim was last meant for."""
        return trace(self._slot["Start"], self._knobs, self._job, reads) is False

    def retirement(self, reads: Reads, *, less_vacating: bool) -> float:
        """The run time that the job is promised.

        With `less_vacating`, until when it may run if it is to be gone by then.
        """
        promised = _seconds(self._value(self._slot.get("MaxJobRetirementTime", 0), reads), 0)
        seconds = min(promised, _seconds(self._job.eval("MaxJobRetirementTime"), math.inf))
        if seconds and less_vacating and self.holds("WANT_VACATE", reads):
            return seconds - self.vacate_time()
        return seconds

    def vacate_time(self) -> float:
        allowed = _seconds(self._slot.eval("MachineMaxVacateTime", self._job), 0)
        if is_gang(self._job):
            allowed = min(allowed, self._config.number("KILLING_TIMEOUT"))
        return min(allowed, _seconds(self._job.eval("JobMaxVacateTime"), allowed))

    def lease(self) -> float:
        return _seconds(self._job.eval("JobLeaseDuration"), _DEFAULT_LEASE)

    def note_eviction(self) -> None:
        if not self.holds("WANT_HOLD", Reads()):
            return
        reason, subcode = (
            evaluate(self._config.expr(f"WANT_HOLD_{part}") or False, self._knobs, self._job)
            for part in ("REASON", "SUBCODE")
        )
        if not (isinstance(reason, str) and reason):
            reason = (
                "The startd put this job on hold.  (At preemption time, WANT_HOLD evaluated to "
                f"true: WANT_HOLD = {unparse(self._knobs['WANT_HOLD'], old=True)})"
            )
        self.hold = Failure(
            int(HoldCode.STARTD_HELD_JOB),
            subcode if type(subcode) is int else 0,
            f"Error from {self._slot.string('Name')}: {reason}",
        )

    def _value(self, expr: Stored, reads: Reads) -> Value:
        return trace(expr, self._knobs, self._job, reads)


def _seconds(value: Value, default: float) -> float:
    """Any expression's value as a time that a timer can take."""
    if isinstance(value, int | float) and not math.isnan(value):
        return min(max(value, 0), 2**31)
    return default
