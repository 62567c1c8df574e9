"""The Pool's operations, over any backend."""

import os
import re
import shlex
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Self, get_args

from minicondor.classad import Expr, ParseError, parse
from minicondor.config.source import read_file
from minicondor.durations import format_duration, parse_duration
from minicondor.errors import UserError
from minicondor.events.rendering import concerns, describe
from minicondor.jobs.actions import Action, Outcome
from minicondor.jobs.codes import WHOLE_CLUSTER, JobId, id_of, job_id
from minicondor.jobs.log_reader import LogReader
from minicondor.protocol.ads import MACHINE, QueryAds
from minicondor.protocol.late_jobs import QueryFactories
from minicondor.protocol.queue import Act, QueryHistory, QueryQueue, Selection
from minicondor.streams import printable

from .backend import Backend, Description, Path
from .records import Completed, Event, Job, Slot, Status

_FINAL = ("completed", "removed")


class WaitTimeout(UserError, TimeoutError):
    """A job did not reach the status that was waited for."""


class SyncPool:
    """A pool of your own, from `simulated()`, `live()` or `htcondor()`. It starts on first use.

    Jobs are named by id, such as "1.0", or by cluster, such as "1". Durations are seconds, or text
    such as "5m".
    """

    def __init__(self, start: Callable[[], Backend]) -> None:
        self._start: Callable[[], Backend] | None = start
        self._running: Backend | None = None

    @classmethod
    def simulated(
        cls,
        *,
        profile: str = "fast",
        nodes: int | None = None,
        slots: Path | None = None,
        config: str = "",
        config_files: Sequence[Path] = (),
        cwd: Path = ".",
        seed: int = 0,
    ) -> Self:
        """The daemons in virtual time, which passes only in `advance` and `wait`."""
        from .simulated import SimulatedBackend

        description = _describe(profile, nodes, slots, config, config_files, cwd)
        return cls(lambda: SimulatedBackend(description, seed))

    @classmethod
    def live(
        cls,
        *,
        profile: str = "fast",
        nodes: int | None = None,
        slots: Path | None = None,
        config: str = "",
        config_files: Sequence[Path] = (),
        cwd: Path = ".",
    ) -> Self:
        """Real daemons and real jobs, which end when the pool is closed or this process ends."""
        from .live import LiveBackend

        description = _describe(profile, nodes, slots, config, config_files, cwd)
        return cls(lambda: LiveBackend(description))

    @classmethod
    def htcondor(cls, *, cwd: Path = ".") -> Self:
        """The real pool that the `condor_*` commands on PATH reach.

        It sees and acts on only the jobs that it has submitted, and removes them when closed.
        """
        from .htcondor import HTCondorBackend

        folder = os.path.abspath(cwd)
        return cls(lambda: HTCondorBackend(folder))

    @property
    def _backend(self) -> Backend:
        if self._running is None:
            if self._start is None:
                raise UserError("this pool has been closed")
            self._running = self._start()
        return self._running

    def __enter__(self) -> Self:
        self.time()
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        running, self._running, self._start = self._running, None, None
        if running:
            running.close()

    def time(self) -> float:
        """Seconds since the pool started."""
        return round(self._backend.session.now() - self._backend.started, 6)

    def advance(self, duration: float | str) -> None:
        """Let time pass. On a live pool, this sleeps."""
        self._backend.pass_time(parse_duration(duration), None)

    def submit(self, description: str | os.PathLike[str]) -> list[str]:
        """Queue the jobs of a submit file, given as text or as a Path, and return their ids.

        The procs of a parallel-universe cluster are one job, with the first one's id.
        """
        session = self._backend.session
        name = None if isinstance(description, str) else os.fspath(description)
        text = str(description) if name is None else read_file(name, session.cwd)
        if name is None and re.fullmatch(r"[^\s=]+", text):
            raise UserError(f"a str is read as submit text; for a file, give Path({text!r})")
        return self._backend.submit(text, name)

    def submit_dag(
        self, file: Path, *flags: str, results: Mapping[str, Mapping[str, object]] | None = None
    ) -> str:
        """Run `mc_submit_dag` with these flags, and return the id of the DAGMan job.

        In a simulated pool, `results` says what nodes come to, as in a scenario's step.
        """
        if results:
            from minicondor.scenario.dag_step import read_results, result_flags

            if self._backend.session.has_job_files:
                raise UserError("only a simulated pool can be told what a DAG's nodes come to")
            flags = (*flags, *result_flags(read_results("results", results)))
        done = self.run(["mc_submit_dag", *flags, os.fspath(file)])
        queued = re.search(r"submitted to cluster (\d+)", done.stdout)
        if not queued:
            raise UserError(done.stderr.rpartition("ERROR: ")[2].strip() or "no DAG was submitted")
        for line in done.stderr.splitlines():
            warnings.warn(line.removeprefix("WARNING: "), stacklevel=2)
        return f"{queued[1]}.0"

    def job(self, job: str) -> Job:
        """A job, whether it is in the queue or has left it. For a cluster, its first."""
        return self._find(job)[0]

    def jobs(self, constraint: str | None = None) -> list[Job]:
        """The jobs in the queue and the history that satisfy a ClassAd expression, by id."""
        return self._query(Selection(constraint=_parse(constraint)))

    def slots(self, constraint: str | None = None) -> list[Slot]:
        """The slots that satisfy a ClassAd expression, by name."""
        ads = self._backend.session.call(QueryAds(MACHINE, _parse(constraint)))
        return sorted(map(Slot, ads), key=lambda slot: (len(slot.name), slot.name))

    def hold(self, job: str) -> None:
        self._act(job, Action.HOLD, "hold")

    def release(self, job: str) -> None:
        self._act(job, Action.RELEASE, "release")

    def remove(self, job: str) -> None:
        self._act(job, Action.REMOVE, "rm")

    def evict(self, job: str) -> None:
        """Throw a running job off its slot. It goes back to the queue, and runs again."""
        self._act(job, Action.VACATE, "vacate_job")

    def crash(self, name: str) -> None:
        """Take away a daemon ("schedd") or a node ("node2") and its jobs, until `restart`."""
        self._backend.switch(name, on=False)

    def restart(self, name: str) -> None:
        self._backend.switch(name, on=True)

    def partition(self, *names: str) -> None:
        """Cut these daemons or nodes of a simulated pool off from the rest. With none, heal it."""
        self._backend.simulation().partition(names)

    def network(
        self, *, delay: float | str = 0, jitter: float | str = 0, drop: float = 0, repeat: float = 0
    ) -> None:
        """Make a simulated pool's messages late, and its datagrams lost, repeated or reordered."""
        from minicondor.runtime.simulated.network import NetworkQuality

        if not (0 <= drop <= 1 and 0 <= repeat <= 1):
            raise UserError(f"drop and repeat are chances from 0 to 1, not {drop} and {repeat}")
        quality = NetworkQuality(parse_duration(delay), parse_duration(jitter), drop, repeat)
        self._backend.simulation().set_network(quality)

    def wait(
        self, job: str, status: Status = "completed", *, timeout: float | str | None = None
    ) -> Job:
        """Let time pass until a job, or every job of a cluster, has this status; return the job.

        Raises WaitTimeout after `timeout` (by default a minute, or a simulated day), or as soon
        as the job has ended in another way.
        """
        if status not in get_args(Status):
            raise UserError(f"{status!r} is no status: choose from {', '.join(get_args(Status))}")
        seconds = self._backend.patience if timeout is None else parse_duration(timeout)
        jobs: list[Job] = []

        def settled() -> bool:
            is_to_come = self._is_to_come(job)
            jobs[:] = self._query(Selection((_id(job),))) if is_to_come else self._find(job)
            others = [each for each in jobs if each.status != status]
            return not (others or is_to_come) or any(each.status in _FINAL for each in others)

        in_time = self._backend.pass_time(seconds, settled)
        if not in_time and all(each.status == status for each in jobs):
            raise WaitTimeout(f"job {job} is not materialized after {format_duration(seconds)}")
        if others := [each for each in jobs if each.status != status]:
            late = next((each for each in others if each.status in _FINAL), others[0])
            lead = "will never be" if in_time else f"after {format_duration(seconds)} is not"
            raise WaitTimeout(f"job {late.id} {lead} {status}: it is {self._describe_status(late)}")
        return jobs[0]

    def events(self, job: str) -> list[Event]:
        """The entries about a job or a cluster in its event log, in order."""
        cluster, proc = _id(job)
        paths = dict.fromkeys(filter(None, (each.get("UserLog") for each in self._find(job))))
        start = int(self._backend.started)
        return [
            Event(
                event.code,
                f"{event.cluster}.{event.proc}",
                event.node,
                int(time.mktime(time.strptime(event.stamp, "%Y-%m-%d %H:%M:%S"))) - start,
                event.text,
            )
            for path in paths
            for event in LogReader(path).feed(self._backend.session.read_log(path, 0))
            if event.cluster == cluster and proc in (WHOLE_CLUSTER, event.proc)
        ]

    def run(self, command: str | Sequence[str]) -> Completed:
        """Run a tool, such as "mc_q -af JobStatus", under either of its names. No shell is used."""
        try:
            words = shlex.split(command) if isinstance(command, str) else command
        except ValueError as error:
            raise UserError(f"cannot read the command {command!r}: {error}") from None
        if not words:
            raise UserError("name a tool to run, such as mc_q")
        return self._backend.run(words)

    def story(self, about: str | None = None) -> str:
        """What the daemons did and why, as text for people; `about` a job, a slot or a daemon."""
        return "".join(
            f"{entry['time'] - self._backend.started:10.3f} {describe(entry)}\n"
            for entry in self._backend.story()
            if about is None or concerns(entry, about)
        )

    def _query(self, selection: Selection) -> list[Job]:
        # The queue is asked first, so that a job that leaves it meanwhile is not missed.
        call = self._backend.session.call
        ads = (*call(QueryQueue(selection)).jobs, *call(QueryHistory(selection)))
        by_id = {id_of(ad): ad for ad in ads}
        return [Job(by_id[job]) for job in sorted(by_id)]

    def _is_to_come(self, job: str) -> bool:
        """Whether a job, or some of a cluster, has yet to be materialized."""
        cluster, proc = _id(job)
        query = QueryFactories(Selection(((cluster, WHOLE_CLUSTER),)))
        if not (factories := self._backend.session.call(query)):
            return False
        made, total = map(factories[0].integer, ("JobMaterializeNextProcId", "TotalSubmitProcs"))
        return made < total if proc == WHOLE_CLUSTER else made <= proc < total

    def _find(self, job: str) -> list[Job]:
        if jobs := self._query(Selection((_id(job),))):
            return jobs
        raise UserError(f"there is no job {job} in the queue or the history")

    def _act(self, job: str, action: Action, tool: str) -> None:
        session = self._backend.session
        reason = f"via condor_{tool} (by user {session.user})"
        outcomes = session.call(Act(action, Selection((_id(job),)), reason))
        if all(outcome is Outcome.WRONG_STATUS for _, outcome in outcomes):
            raise UserError(f"cannot {action.value} job {job}: it is {self.job(job).status}")

    def _describe_status(self, job: Job) -> str:
        if job.status == "held":
            return printable(f"held ({job.get('HoldReason')})")
        if job.status == "running" and job.get("DAG_NodesTotal") is not None:
            return f"running. {self._why(_id(job.id))}"
        if job.status == "running":
            return f"running on {job.get('AllRemoteHosts') or job.get('RemoteHost')}"
        if job.status == "idle":
            try:
                return f"idle. {self._why(_id(job.id))}"
            except UserError as error:
                return f"idle, and the pool cannot say why: {error}"
        return job.status

    def _why(self, job: JobId) -> str:
        from minicondor.why import own_pool, real_pool

        from .htcondor import CommandSession

        session = self._backend.session
        if isinstance(session, CommandSession):
            return real_pool.why(session.environ, session.now(), job).text()
        return own_pool.why(session, job).text()


def _describe(
    profile: str,
    nodes: int | None,
    slots: Path | None,
    config: str,
    files: Sequence[Path],
    cwd: Path,
) -> Description:
    if isinstance(files, str | os.PathLike):
        raise UserError(f"config_files takes a list, such as [{files!r}]")
    listing = None if slots is None else os.path.abspath(slots)
    return Description(
        profile, nodes, listing, config, tuple(map(os.path.abspath, files)), os.path.abspath(cwd)
    )


def _id(job: str) -> JobId:
    if found := job_id(str(job)):
        return found
    raise UserError(f'{job!r} is no job id: give one such as "1.0", or a cluster such as "1"')


def _parse(constraint: str | None) -> Expr | None:
    try:
        return None if constraint is None else parse(constraint, old=True)
    except ParseError as error:
        raise UserError(f"cannot read the constraint {constraint!r}: {error}") from None
