"""Makes the jobs of a node: its submit description, with what DAGMan adds to it."""

import posixpath
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from minicondor.classad import Ad, unparse
from minicondor.config import Config
from minicondor.config.dumps import assignment
from minicondor.config.macros import literal
from minicondor.errors import UserError
from minicondor.jobs.codes import WHOLE_CLUSTER, JobId
from minicondor.jobs.factories import is_factory
from minicondor.jobs.universes import traits_of
from minicondor.protocol.queue import Cluster
from minicondor.submit import Extras, Submission, Submitter, read_submit_file
from minicondor.submit.reading import QUEUE, Burst

from .files import Files
from .language import MAX_DEPTH
from .model import Node, NodeKind
from .options import DagOptions, inherited
from .progress import Progress
from .states import FAILED
from .submit_file import prepare

DEPTH = "DAGNestingDepth"
_MASK = "0,1,2,4,5,7,8,9,10,11,12,13,16,17,24,27,35,36"
"""The events that go into the nodes' log."""
_LONGEST_PARENTS = 2000
_ADDED = ("the command line", "-append")
"""What submit's warnings call the lines that DAGMan adds."""


class Workflow(NamedTuple):
    """What all the nodes of one DAG have in common."""

    job: Ad
    """The DAGMan job, with its batch's name and id."""
    options: DagOptions
    node_log: str


@dataclass(slots=True)
class InFolder:
    """A submitter, in a node's folder."""

    config: Config
    user: str
    cwd: str
    environ: Mapping[str, str]
    has_job_files: bool
    clock: Callable[[], float]

    @classmethod
    def of(cls, submitter: Submitter, config: Config, folder: str) -> "InFolder":
        cwd = posixpath.normpath(posixpath.join(submitter.cwd, folder))
        user, environ = submitter.user, submitter.environ
        return cls(config, user, cwd, environ, submitter.has_job_files, submitter.now)

    def now(self) -> float:
        return self.clock()


def node_jobs(
    node: Node,
    progress: Progress,
    workflow: Workflow,
    submitter: InFolder,
    files: Files,
    new_cluster: Callable[[], int],
    burst: Burst | None,
) -> Submission:
    """Raises UserError. In a `burst` it is quicker, and some warnings are left out."""
    name, text, warnings = _description(node, progress, workflow, submitter, files)
    before, after = list[str](), list[str]()
    for variable in node.variables.values():
        is_appended = variable.is_appended
        if is_appended is None:
            is_appended = progress.policy.appends_vars
        # HTCondor reads an inline description with the DAG file, so every VARS comes after it.
        lines = after if is_appended or node.inline is not None else before
        lines.append(assignment(variable.name, variable.value))
    extras = Extras(
        before,
        after,
        checks_executable=False,
        warns_of_unused=burst is None,
        one_statement=True,
        defaults=_defaults(node, progress, workflow),
        forced=_fixed(node, progress, workflow),
        burst=burst,
    )
    clusters, found = read_submit_file(text, name, submitter, new_cluster, extras)
    count = len(logged_ids(clusters))
    if not count:
        raise UserError(f"{name} makes no job")
    if count > 1 and (progress.policy.one_job_a_node or node.kind is NodeKind.PROVISIONER):
        raise UserError(f"{name} makes {count} jobs, and this node may have only one")
    return Submission(clusters, warnings + [each for each in found if not each.startswith(_ADDED)])


def logged_ids(clusters: tuple[Cluster, ...]) -> list[JobId]:
    """The jobs that have events of their own. Proc 0 stands for a whole parallel cluster."""
    ids = []
    for cluster in clusters:
        count = 1 if traits_of(cluster.ad).procs_are_one_job else len(cluster.procs)
        procs = [WHOLE_CLUSTER] if is_factory(cluster.ad) else range(count)
        ids += [(cluster.number, proc) for proc in procs]
    return ids


def _description(
    node: Node, progress: Progress, workflow: Workflow, submitter: Submitter, files: Files
) -> tuple[str, str, list[str]]:
    """The name and the text of what is submitted, and warnings."""
    if node.inline is not None:
        has_queue = any(map(QUEUE.fullmatch, node.inline.split("\n")))
        return node.source, node.inline if has_queue else f"{node.inline}\nqueue", []
    if node.kind is not NodeKind.SUBDAG:
        return node.source, files.read(node.source, submitter.cwd), []
    if workflow.job.integer(DEPTH) >= MAX_DEPTH:
        raise UserError(f"DAGs are nested more than {MAX_DEPTH} deep")
    priority, is_retry = (
        node.priority + progress.policy.priority,
        progress.runs[node.name].retry > 0,
    )
    options = inherited(workflow.options, node.source, priority, is_retry=is_retry)
    prepared = prepare(options, submitter, files)
    return prepared.name, prepared.text, prepared.warnings


def _defaults(node: Node, progress: Progress, workflow: Workflow) -> dict[str, str]:
    """The macros that the node's submit file can override."""
    policy, job, parents = progress.policy, workflow.job, ",".join(node.parents)
    if len(parents) > _LONGEST_PARENTS:
        parents = ""
    values = {
        "JOB": node.name,
        "NODE_NAME": node.name,
        "RETRY": progress.runs[node.name].retry,
        "DAG_STATUS": int(progress.status),
        "FAILED_COUNT": progress.counts[FAILED],
        "DAGManJobId": job.integer("ClusterId"),
        "DAG_PARENT_NAMES": parents,
        "My.DAGParentNodeNames": unparse(parents, old=True),
        "My.JobSubmitMethod": 1,
        "skip_filechecks": "true",
    }
    if_set = {
        "batch_name": job.string("JobBatchName").strip(),
        "batch_id": job.string("JobBatchId").strip(),
        "priority": node.priority + policy.priority,
        "keep_claim_idle": policy.hold_claim_time if node.children else 0,
        "accounting_group": job.string("AcctGroup"),
        "accounting_group_user": job.string("AcctGroupUser"),
        "My.DAGManNodeRetry": progress.runs[node.name].retry,
    }
    values |= {name: value for name, value in if_set.items() if value}
    return {name: literal(str(value)) for name, value in values.items()}


def _fixed(node: Node, progress: Progress, workflow: Workflow) -> dict[str, str]:
    """The macros that override the node's submit file."""
    values = {
        "dag_node_name": node.name,
        "submit_event_notes": f"DAG Node: {node.name}",
        "dagman_log": workflow.node_log,
        "My.DAGManNodesMask": f'"{_MASK}"',
        "My.DAGManJobId": workflow.job.integer("ClusterId"),
    }
    if node.kind is NodeKind.SUBDAG:
        values[f"My.{DEPTH}"] = workflow.job.integer(DEPTH) + 1
    if progress.policy.suppresses_logs:
        values["log"] = ""
    if progress.policy.suppresses_notification:
        values["notification"] = "never"
    return {name: literal(str(value)) for name, value in values.items()}
