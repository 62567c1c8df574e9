"""Taking in a submission: all of its clusters, on disk before it is acknowledged, or none."""

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.jobs import log_writer
from minicondor.jobs.codes import JobStatus, format_id
from minicondor.jobs.universes import is_gang
from minicondor.protocol.message import Refused
from minicondor.protocol.queue import Cluster, NewCluster, Submit
from minicondor.runtime.interface import Runtime
from minicondor.submit.transforms import admit

from ..identity import dedicated_name, schedd_name
from .announcer import Announcer
from .queue import Job, JobQueue
from .store import Store


class Intake:
    def __init__(
        self,
        runtime: Runtime,
        config: Config,
        address: str,
        store: Store,
        queue: JobQueue,
        announcer: Announcer,
    ) -> None:
        self._runtime = runtime
        self._address = address
        self._store = store
        self._queue = queue
        self._announcer = announcer
        self._name = schedd_name(config)
        self._dedicated = dedicated_name(config)
        self._domain = config.text("UID_DOMAIN")
        self._config = config

    def new_cluster(self, _: NewCluster) -> int:
        with self._store.transaction():
            return self._store.next_cluster()

    def submit(self, request: Submit) -> None:
        # A number is given out once, so this is a tool that missed its answer in a crash.
        if any(self._store.has_seen(cluster.number) for cluster in request.clusters):
            return
        added = sum(len(cluster.procs) for cluster in request.clusters)
        # A pool has one owner, whatever accounting groups their jobs are under.
        for kind, total in ("SUBMISSION", added), ("OWNER", added + self._queue.totals.total()):
            if total > (limit := self._config.integer(f"MAX_JOBS_PER_{kind}")):
                raise Refused(f"{total} jobs would exceed MAX_JOBS_PER_{kind}, {limit}")
        for cluster in request.clusters:
            if not 0 < cluster.number <= self._store.last_cluster():
                raise Refused(f"cluster {cluster.number} was not reserved; nothing was queued")
            self._complete(cluster)
        self._queue.add(request.clusters, self._first_event)
        self._announcer.demand_changed()

    def _complete(self, cluster: Cluster) -> None:
        shared = cluster.ad
        shared["ClusterId"] = cluster.number
        shared["User"] = f"{shared.string('Owner')}@{self._domain}"
        shared["QDate"] = now = int(self._runtime.now())
        for proc, ad in enumerate(cluster.procs):
            ad.parent = shared
            ad["ProcId"] = proc
            ad["GlobalJobId"] = f"{self._name}#{cluster.number}.{proc}#{now}"
            admit(ad, self._config)
            _check(ad, format_id((cluster.number, proc)), cluster.procs[0])
            if ad.get("JobStatus") == JobStatus.HELD:
                ad["NumHolds"] = 1
        if cluster.procs and is_gang(cluster.procs[0]):
            shared.setdefault("Scheduler", self._dedicated)

    def _first_event(self, job: Job) -> log_writer.Event | None:
        if job.id[1] and job.traits.procs_are_one_job:
            return None
        return log_writer.submitted(job.ad, self._address)


def _check(job: Ad, name: str, first: Ad) -> None:
    """`+Name = value` lines can put anything in an ad, but the schedd relies on these."""
    universe = job.integer("JobUniverse")
    if job.integer("JobStatus") not in (JobStatus.IDLE, JobStatus.HELD):
        raise Refused(f"job {name} must be submitted idle or held; do not set JobStatus")
    if job.string("AccountingGroup") == "DedicatedScheduler":
        raise Refused(
            f"job {name} cannot be accounted to DedicatedScheduler, the schedd's own name"
        )
    if universe != first.integer("JobUniverse"):
        raise Refused(f"job {name} is in another universe than the rest of its cluster")
    if is_gang(job) and job.integer("MaxHosts") < 1:
        raise Refused(f"job {name} needs a machine_count of at least 1")
