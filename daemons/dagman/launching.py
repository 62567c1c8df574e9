"""A DAGMan's start: it loads the DAG, and begins afresh or recovers what an earlier one did."""

import posixpath

from minicondor.classad import Ad, Stored, parse, unparse
from minicondor.dag import instructions as do
from minicondor.dag.loading import CycleError, load
from minicondor.dag.node_job import Workflow
from minicondor.dag.options import DagOptions, from_job_arguments
from minicondor.dag.paths import DagPaths
from minicondor.dag.progress import Progress
from minicondor.dag.states import DagStatus
from minicondor.dag.submit_file import set_rescues_aside
from minicondor.errors import UserError
from minicondor.jobs import log_writer
from minicondor.jobs.codes import WHOLE_CLUSTER, JobStatus, id_of, job_id
from minicondor.jobs.log_reader import LogReader
from minicondor.jobs.universes import traits_of
from minicondor.protocol.queue import QueryHistory, QueryQueue, Selection
from minicondor.runtime.program import ProgramRuntime

from .daemon import ENDED_RUN, EXIT_CODE, Dagman
from .debug_log import DebugLog
from .journal import Past, Start, read_lock, start_line
from .reports import LOG_READ, edit_job
from .state import DagmanState, JournalState

_LOST = "DAGMan found no trace of the job: it was in a pool that is gone"


def launch(runtime: ProgramRuntime, state: DagmanState | None) -> None:
    name = runtime.environ.get("_CONDOR_DAGMAN_LOG", "default.dagman.out")
    debug_log = DebugLog(runtime, posixpath.normpath(posixpath.join(runtime.cwd, name)))
    if state:
        Dagman(runtime, state, debug_log)
        return
    debug_log.starting()
    own = Selection((job_id(runtime.environ["CONDOR_ID"]) or (0, 0),))
    job = next(iter(runtime.call(QueryQueue(own)).jobs), Ad())
    try:
        _start(runtime, job, debug_log)
    except (UserError, OSError) as error:
        debug_log.say(f"ERROR: {error}")
        status = DagStatus.CYCLE if isinstance(error, CycleError) else DagStatus.ERROR
        edit_job(runtime, job, {"DAG_Status": int(status)})
        debug_log.exit(1)


def _start(runtime: ProgramRuntime, job: Ad, debug_log: DebugLog) -> None:
    options, files = from_job_arguments(runtime.arguments), runtime.files
    if not options.dags:
        raise UserError("condor_dagman needs -Dag FILE")
    paths = DagPaths(runtime.cwd, options)
    lock = paths.absolute(options.lock_file or paths.beside("lock"))
    if job.get(ENDED_RUN) == job.integer("NumJobCompletions"):
        debug_log.say("The DAG had ended, and the schedd missed DAGMan's exit.")
        files.remove(lock)
        debug_log.exit(job.integer(EXIT_CODE))
        return
    past = _past(runtime, job, options, lock)
    debug_log.say(*(f"Parsing {name} ..." for name in options.dags))
    state = _new_state(runtime, job, paths, lock, past)
    progress, node_log = state.progress, state.workflow.node_log
    start = Start(job.string("GlobalJobId"), id_of(job)[0], state.rescue_read, state.next_rescue)
    debug_log.say(*(f"Warning: {warning}" for warning in progress.dag.warnings))
    if state.rescue_read:
        debug_log.say(f"USING RESCUE DAG {paths.rescue(state.rescue_read)}")
    debug_log.say(f"Default node log file is: <{node_log}>")
    debug_log.say(f"Dag contains {progress.counts.total()} total jobs")
    dagman = Dagman(runtime, state, debug_log)
    progress.begin()
    if past is None:
        files.write(node_log, "")
        files.write(lock, start_line(start))
        dagman.job_states.start(None)
    else:
        debug_log.say("Running in RECOVERY mode... >>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>>")
        earlier = files.read_from(lock, 0).decode(errors="replace") if past.starts else ""
        files.write(lock, earlier + start_line(start))
        _recover(runtime, dagman, past, debug_log)
        debug_log.say("...done with RECOVERY mode <<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<<")
    names: dict[str, Stored] = {name: job.string(name) for name in ("JobBatchName", "JobBatchId")}
    dagman.start(names | {"DAG_InRecovery": 0})


def _past(runtime: ProgramRuntime, job: Ad, options: DagOptions, lock: str) -> Past | None:
    """What earlier DAGMans have left to go on from, or None to begin afresh."""
    past = read_lock(runtime.files, lock)
    if past is None:
        return Past([], []) if options.recover else None
    last = past.starts[-1] if past.starts else None
    if last and last.job == job.string("GlobalJobId"):
        return past
    if last:
        holder = parse(f"GlobalJobId == {unparse(last.job)} && JobStatus == {JobStatus.RUNNING:d}")
        if runtime.call(QueryQueue(Selection(((last.cluster, WHOLE_CLUSTER),), holder), ())).jobs:
            raise UserError(f"job {last.cluster} is running this DAG already, and has {lock}")
    return None if options.force else past


def _new_state(
    runtime: ProgramRuntime, job: Ad, paths: DagPaths, lock: str, past: Past | None
) -> DagmanState:
    options, first = paths.options, past.starts[0] if past and past.starts else None
    dag, _, policy, rescue = load(options, runtime, runtime.files, first and first.rescue_read)
    if options.rescue_from and past is None:
        set_rescues_aside(paths, runtime.files, options.rescue_from)
    rescues = paths.rescues(runtime.files, policy.most_rescues)
    next_rescue = min(max(rescues, default=0) + 1, policy.most_rescues)
    cluster = id_of(job)[0]
    job.setdefault("JobBatchName", f"{posixpath.basename(options.dags[0])}+{cluster}")
    job.setdefault("JobBatchId", f"{cluster}.0")
    node_log = paths.node_log(policy.node_log, cluster, runtime.user, job.string("DAGNodeName"))
    return DagmanState(
        Workflow(job, options, node_log),
        Progress(dag, policy),
        runtime.now(),
        rescue,
        first.next_rescue if first else next_rescue,
        JournalState(lock, LogReader(node_log)),
    )


def _recover(runtime: ProgramRuntime, dagman: Dagman, past: Past, debug_log: DebugLog) -> None:
    """Replay the past, and then hold it against what the schedd knows."""
    progress, workflow = dagman.state.progress, dagman.state.workflow
    # The schedd is asked first, so that a job which ends meanwhile has its events in the log.
    known = _known_jobs(runtime, workflow.node_log, past)
    dagman.journal.read(past.inputs)
    replayed = [each for each in progress.instructions if isinstance(each, do.News)]
    for item in replayed:
        debug_log.tell(item, progress)
    dagman.job_states.start(replayed)
    progress.resume()
    if dagman.state.journal.reader.offset < workflow.job.integer(LOG_READ):
        progress.broke(f"DAG Abort: {workflow.node_log} has been cut short, so events are lost")
        return
    logged = {cluster for run in progress.runs.values() for cluster in run.clusters}
    for job in known:  # The schedd may have a submit event that the disk has not yet taken.
        name, is_part = (
            job.string("DAGNodeName"),
            traits_of(job).procs_are_one_job and id_of(job)[1],
        )
        if id_of(job)[0] not in logged and name in progress.runs and not is_part:
            progress.queued(name, [id_of(job)])
    clusters = {0, *(id_of(job)[0] for job in known)}
    for run in progress.runs.values():
        for lost in [job for job in run.jobs if job[0] not in clusters]:
            dagman.journal.log(lost, log_writer.aborted(_LOST))
    dagman.journal.read()


def _known_jobs(runtime: ProgramRuntime, node_log: str, past: Past) -> list[Ad]:
    """The jobs of this run of the DAG, in the queue and the history."""
    constraint = f"DAGManNodesLog == {unparse(node_log)}"
    if past.starts:
        dagmen = ", ".join(str(start.cluster) for start in past.starts)
        constraint += f" && member(DAGManJobId, {{{dagmen}}})"
    selection = Selection(constraint=parse(constraint))
    attributes = "ClusterId", "ProcId", "DAGNodeName", "JobUniverse"
    jobs = list(runtime.call(QueryQueue(selection, attributes)).jobs)
    if past.starts:
        jobs += runtime.call(QueryHistory(selection, attributes))
    return sorted(jobs, key=id_of)
