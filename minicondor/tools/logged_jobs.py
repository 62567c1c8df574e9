"""What a job event log tells of its jobs, with no pool to ask."""

import os
import re
from collections.abc import Mapping

from minicondor.classad import Ad
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import IN_A_RUN, SUSPENDED, EventCode, JobId, JobStatus
from minicondor.jobs.event_fields import attributes, moment_of
from minicondor.jobs.log_reader import LogReader
from minicondor.jobs.logged_event import LoggedEvent

_SHADOW_EXCEPTION, _RECONNECT_FAILED = 7, 24
_STATUS_AFTER: dict[int, int] = {
    EventCode.SUBMIT: JobStatus.IDLE,
    EventCode.EXECUTE: JobStatus.RUNNING,
    EventCode.EVICTED: JobStatus.IDLE,
    EventCode.TERMINATED: JobStatus.COMPLETED,
    EventCode.ABORTED: JobStatus.REMOVED,
    EventCode.SUSPENDED: SUSPENDED,
    EventCode.UNSUSPENDED: JobStatus.RUNNING,
    EventCode.HELD: JobStatus.HELD,
    EventCode.RELEASED: JobStatus.IDLE,
    _SHADOW_EXCEPTION: JobStatus.IDLE,
    _RECONNECT_FAILED: JobStatus.IDLE,
}
_HOLD = ("HoldReason", "HoldReasonCode", "HoldReasonSubCode")
_COPIED = {
    **{name: name for name in (*_HOLD, "SubmitHost", "MemoryUsage", "ResidentSetSize")},
    "Size": "ImageSize",
    "ExecuteHost": "StartdIpAddr",
    "SlotName": "LastRemoteHost",
    "ReturnValue": "ExitCode",
    "TerminatedBySignal": "ExitSignal",
}
"""An event's attributes, and the names that they get in the job's ad."""
_COUNTERS = ("NumJobStarts", "NumVacates", "TotalSuspensions", "JobPrio", "ImageSize", "JobStatus")
_CLOCKS = ("RemoteWallClockTime", "CommittedTime", "RemoteUserCpu", "RemoteSysCpu")


class LoggedJobs:
    """The ads of a log's jobs, as of the last `read`."""

    def __init__(self, name: str, session: Session) -> None:
        self.path = os.path.join(session.cwd, name)
        self.jobs: dict[JobId, Ad] = {}
        self.factories: set[int] = set()
        """The clusters that may yet materialize more jobs."""
        self._name = name
        self._session = session
        self._reader = LogReader(name)
        self.read()

    def read(self) -> None:
        """Take in the events that have been written since."""
        try:
            for event in self._reader.feed(self._session.read_log(self.path, self._reader.offset)):
                self._take(event)
        except OSError as error:
            raise UserError(f"cannot read {self._name}: {error.strerror}") from None
        except ValueError as error:
            raise UserError(f"{self._name} has a damaged event: {error}") from None

    def await_more(self, deadline: float | None) -> bool:
        """Wait for the log to change; False if `deadline` comes first."""
        try:
            grown = self._session.await_log(self.path, size := self._reader.offset, deadline)
        except OSError as error:
            raise UserError(f"cannot read {self._name}: {error.strerror}") from None
        self.read()
        if grown and size == self._reader.offset:
            raise UserError(f"{self._name} was cut short or replaced")
        return grown

    def _take(self, event: LoggedEvent) -> None:
        if event.code == EventCode.CLUSTER_SUBMIT:
            self.factories.add(event.cluster)
        elif event.code == EventCode.CLUSTER_REMOVE:
            self.factories.discard(event.cluster)
        if event.code not in _STATUS_AFTER and event.code != EventCode.IMAGE_SIZE:
            return
        moment, fields = int(moment_of(event).timestamp()), attributes(event)
        key = event.cluster, event.proc
        if key not in self.jobs or event.code == EventCode.SUBMIT:
            self.jobs[key] = self._new_job(key, moment)
        job = self.jobs[key]
        for field, name in _COPIED.items():
            if isinstance(value := fields.get(field), int | str):
                job[name] = value
        if event.code in _STATUS_AFTER:
            _count(job, event.code, moment, fields)
            _change_status(job, _STATUS_AFTER[event.code], moment)

    def _new_job(self, key: JobId, moment: int) -> Ad:
        job = Ad({"MyType": "Job", "Cmd": "???", "Owner": self._session.user, "QDate": moment})
        job.update(ClusterId=key[0], ProcId=key[1], UserLog=self._name, CompletionDate=0)
        job.update(dict.fromkeys(_COUNTERS, 0) | dict.fromkeys(_CLOCKS, 0.0))
        return job


def _count(job: Ad, code: int, moment: int, fields: Mapping[str, object]) -> None:
    if code == EventCode.EXECUTE:
        job.update(NumJobStarts=job.integer("NumJobStarts") + 1, JobCurrentStartDate=moment)
        job["ShadowBday"] = moment
    elif code == EventCode.SUSPENDED:
        job["TotalSuspensions"] = job.integer("TotalSuspensions") + 1
    elif code == EventCode.EVICTED:
        job["NumVacates"] = job.integer("NumVacates") + 1
    elif code == EventCode.TERMINATED:
        job.update(CompletionDate=moment, ExitBySignal=not fields.get("TerminatedNormally"))
        job["CommittedTime"] = float(moment - job.integer("ShadowBday", moment))
    usage = re.findall(r"(\d+) (\d+):(\d+):(\d+)", str(fields.get("RunRemoteUsage")))
    for name, parts in zip(("RemoteUserCpu", "RemoteSysCpu"), usage, strict=False):
        days, hours, minutes, seconds = map(int, parts)
        job[name] = job.number(name) + ((days * 24 + hours) * 60 + minutes) * 60 + seconds


def _change_status(job: Ad, status: int, moment: int) -> None:
    if status not in IN_A_RUN and "ShadowBday" in job:
        seconds = moment - job.integer("ShadowBday")
        job["RemoteWallClockTime"] = job.number("RemoteWallClockTime") + seconds
        job["LastVacateTime"] = moment
        del job["ShadowBday"]
    if status != JobStatus.HELD:
        for name in _HOLD:
            job.pop(name, None)
    job.update(LastJobStatus=job["JobStatus"], JobStatus=int(status), EnteredCurrentStatus=moment)
