"""The startd's half of mc_chirp: the job's chirp config, and attributes that are sent late."""

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.jobs.codes import JobId
from minicondor.protocol.claims import Stage
from minicondor.protocol.message import Refused, Unreachable
from minicondor.protocol.queue import Edit, Selection
from minicondor.runtime.alarm import Alarm
from minicondor.runtime.interface import Runtime
from minicondor.scheduling.endings import is_mpi

_MOST_DELAYED = 100
"""HTCondor's CHIRP_DELAYED_UPDATE_MAX_ATTRS."""


def chirp_config(stage: Stage, startd: str, config: Config) -> Ad:
    job = stage.job
    cluster, proc = _shared_job(stage)
    wanted = job.boolean("WantIOProxy")
    ad = Ad(
        {
            "Pool": config.text("LOCAL_DIR"),
            "Startd": startd,
            "ClaimId": stage.claim_id,
            "ClusterId": cluster,
            "ProcId": proc,
            "Iwd": job.string("Iwd"),
            "Files": wanted,
            "Updates": job.boolean("WantRemoteUpdates", wanted),
        }
    )
    if stage.gang:
        ad["Spool"] = stage.spool
        ad["HeadStartd"] = stage.gang.head_startd
        ad["HeadClaimId"] = stage.gang.head_claim_id
    return ad


def _shared_job(stage: Stage) -> JobId:
    """All the nodes of a parallel job meet in proc 0's ad."""
    is_parallel = stage.gang and not is_mpi(stage.job)
    return stage.job.integer("ClusterId"), 0 if is_parallel else stage.job.integer("ProcId")


class DelayedAttributes:
    def __init__(self, runtime: Runtime, config: Config, stage: Stage) -> None:
        self._runtime = runtime
        self._config = config
        self._stage = stage
        self._unsent = Ad()
        self._alarm = Alarm(runtime, lambda: runtime.spawn(self.send()))
        self.values = Ad()

    def set(self, changes: Ad) -> None:
        if len(self._unsent) + sum(name not in self._unsent for name in changes) > _MOST_DELAYED:
            raise Refused(f"at most {_MOST_DELAYED} delayed attributes can wait to be sent")
        self.values.update(changes)
        self._unsent.update(changes)
        self._alarm.within(self._config.number("STARTER_UPDATE_INTERVAL"))

    async def send(self) -> None:
        self._alarm.cancel()
        if not len(self._unsent):
            return
        changes, self._unsent = self._unsent, Ad()
        try:
            await self._runtime.call(Edit(Selection((_shared_job(self._stage),)), changes))
        except (Refused, Unreachable) as error:
            self._runtime.log.warning("cannot send chirped attributes", reason=str(error))
            changes.update(self._unsent)
            self._unsent = changes
