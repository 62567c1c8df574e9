"""The attributes in which a job's ad keeps account of its runs."""

from collections.abc import Sequence
from dataclasses import replace

from minicondor.classad import UNDEFINED, Ad
from minicondor.config.source import split_list
from minicondor.jobs.codes import JobStatus
from minicondor.jobs.endings import Ending, Exit
from minicondor.jobs.universes import is_gang
from minicondor.jobs.usage import Usage, note_disk_and_cpu, note_memory
from minicondor.scheduling.policy import ScheddPolicy

_WHILE_RUNNING = ("RemoteSlotID", "StartdIpAddr", "ShadowBday")
_OF_LAST_RUN = (
    *("JobCurrentStartExecutingDate", "JobCurrentFinishTransferInputDate"),
    *("JobCurrentFinishTransferOutputDate", "ActivationExecutionDuration"),
)
_MOST_MACHINES = 1000
"""A submit file can ask for a history of any length."""
_WAYS = {"input": "In", "output": "Out"}
_DROPPED_AT_EVICTION = ("RemoteHosts", "AllRemoteHosts")


def begin(job: Ad, slots: Sequence[Ad], now: int) -> None:
    """Record the start of a run. A job that runs beside the schedd has no slots."""
    _add(job, JobRunCount=1, NumShadowStarts=1)
    job.setdefault("JobStartDate", now)
    for name in _OF_LAST_RUN:
        job.pop(name, None)
        if name in job:  # The submitter has put it in the cluster's ad.
            job[name] = UNDEFINED
    job.update(JobCurrentStartDate=now, ShadowBday=now, LastSuspensionTime=0)
    job["CurrentHosts"] = len(slots) or 1
    if not slots:
        return
    first = slots[0]
    _add(job, NumJobMatches=1)
    job.update(
        LastMatchTime=now,
        RemoteHost=first.string("Name"),
        RemoteSlotID=first.integer("SlotID"),
        StartdIpAddr=first.string("StartdIpAddr"),
    )
    for name in first.string("MachineResources").split():
        job[f"{name}Provisioned"] = first.integer(name)
        if assigned := first.string(f"Assigned{name}"):
            job[f"Assigned{name}"] = assigned
    if is_gang(job):
        job["RemoteHosts"] = ",".join(slot.string("Name") for slot in slots)


def note_machine(job: Ad, slot: Ad, policy: ScheddPolicy) -> None:
    """Record the slot's `job_machine_attrs` as MachineAttrNAME0, and move the older ones up."""
    wanted = max(job.integer("JobMachineAttrsHistoryLength", 1), policy.machine_attrs_kept)
    kept = min(wanted, job.integer("JobRunCount"), _MOST_MACHINES)
    if kept <= 0:
        return
    names = policy.machine_attrs
    if own := job.string("JobMachineAttrs"):
        valid = (name for name in (*split_list(own), *names) if name.isidentifier())
        names = tuple({name.lower(): name for name in valid}.values())
    for name in names:
        for age in range(kept - 1, 0, -1):
            job[f"MachineAttr{name}{age}"] = job.get(f"MachineAttr{name}{age - 1}", UNDEFINED)
        value = slot.eval(name, job)
        job[f"MachineAttr{name}0"] = value if isinstance(value, str | int | float) else UNDEFINED


def executing(job: Ad, now: int) -> None:
    _add(job, NumJobStarts=1)
    job["JobCurrentStartExecutingDate"] = now
    job["ActivationSetupDuration"] = now - job.integer("JobCurrentStartDate")


def transfer_began(job: Ad, way: str, now: int) -> None:
    """`way` is "input" or "output"."""
    job[f"Transferring{way.title()}"] = True
    job[f"Transfer{_WAYS[way]}Started"] = job[f"JobCurrentStartTransfer{way.title()}Date"] = now


def transfer_finished(job: Ad, way: str, now: int) -> None:
    job[f"Transfer{_WAYS[way]}Finished"] = job[f"JobCurrentFinishTransfer{way.title()}Date"] = now


def suspension(job: Ad, suspended: bool, now: int) -> None:
    if suspended:
        _add(job, TotalSuspensions=1)
    else:
        _add(job, CumulativeSuspensionTime=now - job.integer("LastSuspensionTime"))
    job["LastSuspensionTime"] = now if suspended else 0


def end(job: Ad, ending: Ending, now: int) -> None:
    seconds = float(now - job.integer("JobCurrentStartDate"))
    if "RemoteHost" in job:
        job["LastRemoteHost"] = job.pop("RemoteHost", "")
    job.update(CurrentHosts=0, LastRemoteWallClockTime=seconds)
    for name in _WHILE_RUNNING:
        job.pop(name, None)
    _add(job, RemoteWallClockTime=seconds, CumulativeSlotTime=seconds)
    _add(job, BytesSent=float(ending.bytes_out), BytesRecvd=float(ending.bytes_in))
    job["ActivationDuration"] = int(seconds)
    if began := job.integer("JobCurrentStartExecutingDate"):
        stopped = min(max(int(ending.exit.at), began), now) if ending.exit else now
        job["ActivationExecutionDuration"] = stopped - began
        job["ActivationTeardownDuration"] = now - stopped
    if ending.disk_kib:
        note_disk_and_cpu(job, Usage(disk_kib=ending.disk_kib))
    if ending.cut_short:
        job["LastVacateTime"] = now
        if (saved := job.integer("JobLastCheckpointTime") - job.integer("JobCurrentStartDate")) > 0:
            _add(job, CommittedTime=saved, CommittedSlotTime=float(saved))
        for name in _DROPPED_AT_EVICTION:
            job.pop(name, None)
    if used := ending.exit:
        user, system = float(int(used.user_cpu)), float(int(used.system_cpu))
        _add(job, CumulativeRemoteUserCpu=user, CumulativeRemoteSysCpu=system)
        job.update(RemoteUserCpu=user, RemoteSysCpu=system)
        note_memory(job, used.resident_kib)
        if busy := used.user_cpu + used.system_cpu:
            job["CpusUsage"] = round(busy / max(job.integer("ActivationExecutionDuration"), 1), 3)


def as_run_ended(job: Ad, ending: Ending) -> Ad:
    """A copy of a job after `end`, as HTCondor's shadow has it: still running, with its exit."""
    ad = job.copy()
    ad.update(JobStatus=int(JobStatus.RUNNING), RemoteHost=job.string("LastRemoteHost"))
    _add(ad, RemoteWallClockTime=-job.number("LastRemoteWallClockTime"))
    if ending.exit and not ending.cut_short:
        note_exit(ad, ending.exit)
    return ad


def exited(job: Ad, exit_: Exit) -> None:
    seconds = job.number("LastRemoteWallClockTime")
    _add(job, NumJobCompletions=1, CommittedTime=int(seconds), CommittedSlotTime=seconds)
    note_exit(job, exit_)


def note_exit(job: Ad, exit_: Exit) -> None:
    job.pop("ExitCode" if exit_.by_signal else "ExitSignal", None)
    job["ExitSignal" if exit_.by_signal else "ExitCode"] = exit_.code
    job["ExitBySignal"] = exit_.by_signal


def totalled(verdict: Ending, known: Sequence[Ending]) -> Ending:
    """The job's ending, with the bytes and the processor time of all its nodes."""
    if len(known) == 1:
        return verdict
    exits = [ending.exit for ending in known if ending.exit]
    exit_ = verdict.exit
    if exit_:
        user_cpu = sum(each.user_cpu for each in exits)
        system_cpu = sum(each.system_cpu for each in exits)
        exit_ = replace(exit_, user_cpu=user_cpu, system_cpu=system_cpu)
    return replace(
        verdict,
        bytes_in=sum(ending.bytes_in for ending in known),
        bytes_out=sum(ending.bytes_out for ending in known),
        exit=exit_,
    )


def _add(job: Ad, **amounts: float) -> None:
    for name, amount in amounts.items():
        # A submit file can set these to anything, and ads hold 64-bit numbers.
        before = job.integer(name) if isinstance(amount, int) else job.number(name)
        job[name] = amount + (before if abs(before) < 2**62 else 0)
