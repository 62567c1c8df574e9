"""Which of a listed slot's attributes tell of the moment of the listing, and not of the machine."""

import re
from functools import lru_cache

_DAEMON = """
    MyType TargetType MyAddress AddressV1 StartdIpAddr MyCurrentTime ServerTime LastHeardFrom
    AuthenticatedIdentity AuthenticationMethod UpdateSequenceNumber DaemonStartTime
    DaemonLastReconfigTime DaemonCoreDutyCycle IsLocalStartd CondorScratchDir TotalSlots
"""
_ACTIVITY = """
    State Activity EnteredCurrentState EnteredCurrentActivity Offline Absent ClassAdLifetime
    LoadAvg CondorLoadAvg TotalLoadAvg TotalCondorLoadAvg CpuBusy ClockMin ClockDay
    Draining DrainingRequestId DrainReason AcceptedWhileDraining LastDrainStartTime
    LastDrainStopTime JobStarts JobPreemptions JobRankPreemptions JobUserPrioPreemptions
    ActivationRequests ClaimRequests NewDSlotNotMatch MachineLastMatchTime
"""
_CLAIM = """
    RemoteUser RemoteOwner RemoteGroup RemoteScheddName RemoteAutoregroup RemoteNegotiatingGroup
    AccountingGroup ClientMachine ClaimId ClaimIdList ClaimIds PublicClaimId Capability ClaimEndTime
    CurrentRank RetirementTimeRemaining ConcurrencyLimits TotalClaimRunTime TotalClaimSuspendTime
    PreemptingUser PreemptingOwner PreemptingRank PreemptingAccountingGroup
    PreemptingConcurrencyLimits
"""
_JOB = """
    JobId GlobalJobId JobStart JobUniverse NiceUser ImageSize ExecutableSize ResidentSetSize
    CpusUsage DiskUsage MemoryUsage GPUsUsage GPUsMemoryUsage NumPids LastPeriodicCheckpoint
    TotalJobRunTime TotalJobSuspendTime
"""
_CARVING = """
    DynamicSlot DSlotId ParentSlotId NumDynamicSlots NumDynamicSlotsTime PslotRollupInformation
"""
_NAMES = frozenset((_DAEMON + _ACTIVITY + _CLAIM + _JOB + _CARVING).lower().split())
_FAMILIES = (
    r"monitorself.*|totaltime(owner|unclaimed|matched|claimed|preempting|backfill|drained).*"
    r"|updates(total|sequenced|lost|history)|expectedmachine.*draining.*|totalmachinedraining.*"
    r"|job(busytime|duration)(avg|count|max|min)?"
)


@lru_cache(4096)
def is_state(name: str) -> bool:
    """Whether HTCondor uses this attribute for a slot's current state or its statistics.

    Only known names count, so a site's own attribute, such as `RecentKernel`, does not.
    """
    key = name.lower().removeprefix("recent")
    return key in _NAMES or bool(re.fullmatch(_FAMILIES, key))
