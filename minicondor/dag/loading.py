"""Loads a DAG with its config, and finds its mistakes. Submit and DAGMan both do this."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from minicondor.config import Config
from minicondor.config.overlay import overlaid
from minicondor.errors import UserError
from minicondor.submit import Submitter

from .files import Files
from .language import DagReader
from .model import Dag, Node, NodeKind, ScriptKind
from .options import DagOptions
from .paths import DagPaths
from .policy import DagPolicy, dag_policy
from .script_macros import AFTER_THE_JOB, MACROS

_MOST_SHOWN = 8


class CycleError(UserError):
    pass


class Loaded(NamedTuple):
    dag: Dag
    config: Config
    policy: DagPolicy
    rescue: int
    """The number of the rescue file that was read, or 0."""


def load(
    options: DagOptions, submitter: Submitter, files: Files, rescue: int | None = None
) -> Loaded:
    """`rescue` is the number of the rescue file to read, if the options are not to choose it."""
    if not options.dags:
        raise UserError("name a DAG file")
    paths, reader = DagPaths(submitter.cwd, options), DagReader(files, submitter.cwd)
    reader.read(options.dags, use_dag_dir=options.use_dag_dir)
    dag = reader.finish()
    given = options.config
    if given and dag.config_file and paths.absolute(given) != paths.absolute(dag.config_file):
        raise UserError(f"-config names {given}, and the DAG's CONFIG line {dag.config_file}")
    dag.config_file = given or dag.config_file
    config = config_of(dag, paths, submitter, files)
    dag.warnings += config.warnings
    policy = dag_policy(config, options)
    if rescue is None:
        is_automatic = policy.auto_rescue and not options.load_save
        newest = max(paths.rescues(files, policy.most_rescues), default=0) if is_automatic else 0
        rescue = options.rescue_from or newest
    if options.load_save:
        reader.read_rescue(paths.save_point(options.load_save))
    elif rescue:
        reader.read_rescue(paths.rescue(rescue))
    if dag.odd_name and not config.boolean("DAGMAN_ALLOW_ANY_NODE_NAME_CHARACTERS"):
        raise UserError(f"{dag.odd_name}: a name cannot hold `+`, which marks a splice's nodes")
    if dag.doubts and config.integer("DAGMAN_USE_STRICT"):
        raise UserError(f"{dag.doubts[0]} With DAGMAN_USE_STRICT = 0 this is only a warning.")
    _refuse_cycle(dag, reader)
    dag.warnings += [*dag.doubts, *_script_warnings(dag), *_stuck_categories(dag)]
    return Loaded(dag, config, policy, rescue)


def config_of(dag: Dag, paths: DagPaths, submitter: Submitter, files: Files) -> Config:
    """The pool's config, the DAG's own file and then `_CONDOR_*`."""
    config = overlaid(submitter.config, "", "", submitter.environ).scoped("DAGMAN")
    if name := dag.config_file or config.text("DAGMAN_CONFIG_FILE"):
        config = overlaid(config, name, files.read(name, paths.cwd), submitter.environ)
    return config.scoped("DAGMAN")


def _refuse_cycle(dag: Dag, reader: DagReader) -> None:
    waiting = {name: len(node.parents) for name, node in dag.nodes.items() if node.parents}
    free = [node for node in dag.nodes.values() if not node.parents]
    for node in free:
        for child in node.children:
            waiting[child] -= 1
            if not waiting[child]:
                del waiting[child]
                free.append(dag.nodes[child])
    if not waiting:
        return
    # Every node that is left has a parent that is left, so going up comes round again.
    name, seen = next(iter(waiting)), dict[str, int]()
    while name not in seen:
        seen[name] = len(seen)
        name = next(parent for parent in dag.nodes[name].parents if parent in waiting)
    ring = [name, *reversed(list(seen)[seen[name] :])]
    place = reader.place_of_edge(dag.nodes[ring[-2]], dag.nodes[name])
    if len(ring) > _MOST_SHOWN:
        ring[_MOST_SHOWN - 3 : -2] = ["..."]
    raise CycleError(
        f"{place}: this line closes a cycle, in which no node can start: " + " -> ".join(ring)
    )


def _script_warnings(dag: Dag) -> Iterable[str]:
    """One warning for each word that looks like a macro and is not replaced."""
    scripts = {item: node for node in dag.nodes.values() for item in node.scripts.items()}
    by_word = {}
    for (kind, script), node in scripts.items():
        for word in script.words:
            is_early = kind is ScriptKind.PRE and word.upper() in AFTER_THE_JOB
            if word[0] == "$" and (is_early or word.upper() not in MACROS):
                by_word[word] = (
                    f"{word} is no macro of a {kind} script, so node {node.name}'s gets it as it "
                    "is. HTCondor would end the DAG there, unless DAGMAN_USE_STRICT is 0"
                )
    return by_word.values()


def _stuck_categories(dag: Dag) -> Iterator[str]:
    used = {node.category for node in dag.nodes.values()}
    for category, limit in dag.category_limits.items():
        if category not in used:
            yield f"MAXJOBS limits the category {category}, which no node is in"
        elif not limit:
            yield f"MAXJOBS {category} is 0, so no node of that category will ever be submitted"


def check_inputs(dag: Dag, cwd: str, files: Files, *, will_run: bool) -> list[str]:
    """Warn of the files that are missing although nothing runs before their nodes.

    Raises UserError if no job or script at all could run, and so make one.
    """
    pending = [node for node in dag.nodes.values() if not node.is_done]
    first = [node for node in pending if all(dag.nodes[name].is_done for name in node.parents)]
    needed = {node: posixpath.join(node.folder, node.source) for node in first if _reads(node)}
    missing = {
        path for path in set(needed.values()) if not files.has_input(posixpath.join(cwd, path))
    }
    lacking = [node for node, path in needed.items() if path in missing]
    notes = {
        needed[node]: f"{node.place}: there is no {needed[node]}, and nothing runs before node "
        f"{node.name} to make it"
        for node in reversed(lacking)
    }
    found = list(reversed(notes.values()))[:_MOST_SHOWN]
    is_hopeless = len(lacking) == len(first) and not any(node.scripts for node in lacking)
    if will_run and lacking and is_hopeless:
        raise UserError(found[0])
    folders = {node.folder: node for node in dag.nodes.values() if node.folder}
    absent = (n for n in folders.values() if not files.has_input(posixpath.join(cwd, n.folder)))
    if node := next(absent, None):
        found.append(f"{node.place}: there is no folder {node.folder} yet, as HTCondor demands")
    return found


def _reads(node: Node) -> bool:
    """Whether the first thing that a node does is to read its file."""
    is_prepared = ScriptKind.PRE in node.scripts or node.kind is NodeKind.FINAL
    return node.inline is None and not (node.is_noop or is_prepared)
