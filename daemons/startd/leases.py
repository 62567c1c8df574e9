"""Keeps each claim's schedd informed, and keeps the claim's lease while that schedd is cut off.

A claim whose schedd has gone lasts for the job's lease, so that the job runs on until a new schedd
takes it over or disowns it.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

from minicondor.protocol.claims import IsClaimHeld
from minicondor.runtime.alarm import Alarms
from minicondor.runtime.interface import Runtime

_FIRST_INQUIRY, _LAST_INQUIRY = 0.5, 5.0


@dataclass(slots=True)
class Lease:
    schedd: str
    reports: dict[type, object] = field(default_factory=dict)
    """The last report of each kind on the claim's latest run, to be repeated to a new schedd."""
    inquiry_pause: float | None = None
    """While the schedd is cut off, the time from one IsClaimHeld to the next."""


class Leases:
    def __init__(
        self, runtime: Runtime, state: dict[str, Lease], on_lease_end: Callable[[str], None]
    ) -> None:
        self._runtime = runtime
        self._leases = state
        self._expiry: Alarms[str] = Alarms(runtime, "lease", on_lease_end)
        self._inquiry: Alarms[str] = Alarms(runtime, "ask the schedd", self._inquire)

    def add(self, claim_id: str, schedd: str) -> None:
        self._leases[claim_id] = Lease(schedd)

    def remove(self, claim_id: str) -> bool:
        """Forget a claim that is over, and say whether its schedd was in touch."""
        was_in_touch = self._leases[claim_id].inquiry_pause is None
        self.heard(claim_id)
        del self._leases[claim_id]
        return was_in_touch

    def cut_off(self, claim_id: str, seconds: float) -> None:
        lease = self._leases[claim_id]
        if lease.inquiry_pause is None:
            lease.inquiry_pause = _FIRST_INQUIRY
            self._expiry.set(claim_id, seconds)
            self._inquiry.set(claim_id, _FIRST_INQUIRY)

    def heard(self, claim_id: str) -> None:
        """The claim's schedd has shown that it knows of the claim."""
        lease = self._leases[claim_id]
        if lease.inquiry_pause is not None:
            lease.inquiry_pause = None
            self._expiry.cancel(claim_id)
            self._inquiry.cancel(claim_id)

    def begin_run(self, claim_id: str) -> None:
        self._leases[claim_id].reports = {}

    def report(self, claim_id: str, report: object) -> None:
        lease = self._leases[claim_id]
        lease.reports[type(report)] = report
        if lease.inquiry_pause is None:
            self._runtime.tell(lease.schedd, report)

    def repeat_reports(self, claim_id: str) -> None:
        lease = self._leases[claim_id]
        for report in lease.reports.values():
            self._runtime.tell(lease.schedd, report)

    def _inquire(self, claim_id: str) -> None:
        lease = self._leases[claim_id]
        self._runtime.tell(lease.schedd, IsClaimHeld(claim_id, self._runtime.name))
        lease.inquiry_pause = min(2 * (lease.inquiry_pause or _FIRST_INQUIRY), _LAST_INQUIRY)
        self._inquiry.set(claim_id, lease.inquiry_pause)
