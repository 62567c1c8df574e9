"""The .dagman.out file. Monitors such as Pegasus match its lines, so many have HTCondor's words."""

from contextlib import suppress

from minicondor.dag import instructions as news
from minicondor.dag.model import ScriptKind
from minicondor.dag.progress import Progress, described
from minicondor.dag.snapshots import debug_stamp, state_name
from minicondor.dag.states import FAILED, MADE_UP_PROC
from minicondor.jobs.codes import EventCode, JobId
from minicondor.jobs.logged_event import LoggedEvent
from minicondor.runtime.program import ProgramRuntime
from minicondor.streams import printable
from minicondor.version import CONDOR_VERSION

_EVENT_NAMES: dict[int, str] = {
    **{code: f"JOB_{code.name}" for code in EventCode},
    **{
        code: code.name
        for code in EventCode
        if code.name.startswith(("SUBMIT", "EXECUTE", "GENERIC", "POST", "CLUSTER"))
    },
    EventCode.PRE_SKIP: "PRESKIP",
}


def event_name(event: LoggedEvent) -> str:
    return _EVENT_NAMES.get(event.code, "UNKNOWN")


def shown(job: JobId) -> str:
    return "({}.{}.0)".format(*job) if job[0] else f"(0.{MADE_UP_PROC}.{job[1]})"


class DebugLog:
    def __init__(self, runtime: ProgramRuntime, path: str) -> None:
        self._runtime = runtime
        self._path = path
        self._lines: list[str] = []

    def say(self, *lines: str) -> None:
        self._lines += lines

    def flush(self) -> None:
        """A line that the disk refuses is lost, and the DAG goes on."""
        if lines := self._lines:
            self._lines = []
            stamp = debug_stamp(self._runtime.now())
            with suppress(OSError):
                text = "".join(f"{stamp} {printable(line)}\n" for line in lines)
                self._runtime.files.append(self._path, text)

    def starting(self) -> None:
        name = f"condor_scheduniv_exec.{self._runtime.environ['CONDOR_ID']}"
        self.say("*" * 54, f"** {name} (CONDOR_DAGMAN) STARTING UP")
        self.say(f"** {CONDOR_VERSION}", f"** PID = {self._runtime.pid}", "*" * 54)

    def exit(self, code: int) -> None:
        """Write the last line, and exit."""
        name, pid = f"condor_scheduniv_exec.{self._runtime.environ['CONDOR_ID']}", self._runtime.pid
        self.say(f"**** {name} (condor_DAGMAN) pid {pid} EXITING WITH STATUS {code}")
        self.flush()
        self._runtime.exit(code)

    def tell(self, item: news.News, progress: Progress) -> None:
        node = item.node
        match item:
            case news.Saw(_, event):
                job = f"({event.cluster}.{event.proc}.{event.node})"
                year, _, rest = event.stamp.partition("-")
                stamp = rest.replace("-", "/").replace(" ", f"/{year[2:]} ")
                self.say(
                    f"Event: ULOG_{event_name(event)} for HTCondor Node {node} {job} {{{stamp}}}"
                )
                if event.code == EventCode.HELD:
                    self.say(f"  Hold reason: {event.text.splitlines()[1].strip()}")
            case news.JobEnded(_, job_id, result):
                self.say(f"Node {node} job proc {shown(job_id)} {_outcome(result)}.")
            case news.PartEnded(_, None, result):
                if not result:
                    self.say(f"Node {node} job completed")
            case news.PartEnded(_, ScriptKind.PRE, result) if result:
                self.say(f"PRE Script of Node {node} {described(result)}")
                if result == progress.dag.nodes[node].pre_skip:
                    self.say(
                        f"PRE_SKIP return value {result} indicates we are done (successfully) "
                        f"with node {node}"
                    )
            case news.PartEnded(_, part, result):
                self.say(f"{part} Script of node {node} {_outcome(result)}{'' if result else '.'}")
            case news.Retrying(_, retry):
                most = progress.dag.nodes[node].retries
                self.say(f"Retrying node {node} (retry #{retry} of {most})...")

    def failures(self, progress: Progress) -> None:
        failed = [name for name, run in progress.runs.items() if run.state is FAILED]
        if failed:
            self.say("ERROR: the following job(s) failed:")
        for name in failed:
            run = progress.runs[name]
            self.say(
                "---------------------- Job ----------------------",
                f"      Node Name: {name}",
                f"    Node Status: {state_name(run.state)}",
                f"Node return val: {run.result}",
                f"          Error: {run.error}",
                f"Job Submit File: {progress.dag.nodes[name].source}",
            )


def _outcome(result: int) -> str:
    return described(result) if result else "completed successfully"
