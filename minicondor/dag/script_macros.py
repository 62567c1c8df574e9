"""The words in a script's arguments that stand for something. Only a whole word is replaced."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from .model import Node, ScriptKind
from .states import MADE_UP_PROC, NodeRun, NodeState


class Facts(NamedTuple):
    node: Node
    run: NodeRun
    counts: Counter[NodeState]
    status: int
    dag_id: int


def _job_id(it: Facts) -> str:
    cluster, proc = it.run.last_job
    return f"{cluster}.{proc if cluster else MADE_UP_PROC}"


AFTER_THE_JOB: dict[str, Callable[[Facts], object]] = {
    "$JOBID": _job_id,
    "$CLUSTERID": lambda it: it.run.last_job[0],
    "$JOB_COUNT": lambda it: 0 if it.node.is_noop else it.run.job_count,
    "$JOB_ABORT_COUNT": lambda it: it.run.job_count - len(it.run.jobs) - it.run.exit_codes.total(),
    "$RETURN": lambda it: it.run.result,
    "$SUCCESS": lambda it: it.run.result == 0,
    "$PRE_SCRIPT_RETURN": lambda it: it.run.pre_result if ScriptKind.PRE in it.node.scripts else -1,
    "$EXIT_CODES": lambda it: ",".join(map(str, sorted(it.run.exit_codes))),
    "$EXIT_CODE_COUNTS": lambda it: ",".join(
        f"{code}:{count}" for code, count in sorted(it.run.exit_codes.items())
    ),
}
MACROS: dict[str, Callable[[Facts], object]] = {
    "$JOB": lambda it: it.node.name,
    "$NODE": lambda it: it.node.name,
    "$RETRY": lambda it: it.run.retry,
    "$MAX_RETRIES": lambda it: it.node.retries,
    "$DAGID": lambda it: it.dag_id,
    "$DAG_STATUS": lambda it: it.status,
    "$NODE_COUNT": lambda it: it.counts.total(),
    "$DONE_COUNT": lambda it: it.counts[NodeState.DONE],
    "$QUEUED_COUNT": lambda it: it.counts[NodeState.QUEUED],
    "$FAILED_COUNT": lambda it: it.counts[NodeState.FAILED],
    "$FUTILE_COUNT": lambda it: it.counts[NodeState.FUTILE],
    **AFTER_THE_JOB,
}


def script_command(facts: Facts, kind: ScriptKind) -> list[str]:
    def expanded(word: str) -> str:
        macro = word.upper()
        if macro not in MACROS or (kind is ScriptKind.PRE and macro in AFTER_THE_JOB):
            return word
        return str(MACROS[macro](facts))

    return list(map(expanded, facts.node.scripts[kind].words))
