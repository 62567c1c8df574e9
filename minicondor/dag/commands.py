"""The commands that say something about a node, or about the DAG as a whole."""

import posixpath
import re
from collections.abc import Callable, Sequence

from minicondor.config.reader import excerpt
from minicondor.config.source import split_list
from minicondor.errors import UserError

from .line import Line
from .model import Abort, Dag, DotFile, Node, NodeKind, Script, ScriptKind, StatusFile, Var

Find = Callable[[str], Sequence[Node]]
"""Gives the node of a name, or those that ALL_NODES stands for. Raises UserError."""

_VAR = re.compile(r'\s*(\+?[A-Za-z0-9_.]+)\s*=\s*"((?:[^"\\]++|\\.)*+)"', re.S)
_ESCAPE = re.compile(r"\\(.)", re.S)


def _script(line: Line, find: Find) -> None:
    script = Script(())
    if line.takes("DEFER"):
        status, seconds = line.number("the status", 1), line.number("the time", 0)
        script = script._replace(defer_status=status, defer_seconds=seconds)
    if line.takes("DEBUG"):
        file, streams = line.word("the file"), line.choice("STDOUT", "STDERR", "ALL")
        script = script._replace(debug_file=file, debug_streams=streams)
    kind = ScriptKind(line.choice(*ScriptKind))
    nodes = find(line.word("the node's name"))
    script = script._replace(words=tuple(line.words("the program")))
    for node in nodes:
        node.scripts[kind] = script


def _vars(line: Line, find: Find) -> None:
    nodes = find(line.word("the node's name"))
    is_appended = None
    if line.takes("APPEND"):
        is_appended = True
    elif line.takes("PREPEND"):
        is_appended = False
    text, at, variables = line.rest('macro="value"'), 0, {}
    while at < len(text):
        match = _VAR.match(text, at)
        if not match:
            line.fail(f"{excerpt(text[at:].strip())} is not a name, `=` and a value in quotes")
        name, at = match[1].replace("+", "My."), match.end()
        if name.lower().startswith("queue"):
            raise UserError(f"the macro {name} cannot have a name that starts with `queue`")
        variables[name.lower()] = Var(name, _ESCAPE.sub(_unescaped, match[2]), is_appended)
    for node in nodes:
        node.variables.update(variables)


def _unescaped(escape: re.Match[str]) -> str:
    if escape[1] not in '\\"':
        raise UserError(f'a value cannot hold {escape[0]}: write \\\\ for a backslash, \\" for "')
    return escape[1]


def _ordinary(line: Line, find: Find) -> Sequence[Node]:
    """The nodes that a line names, for a command that FINAL and SERVICE nodes cannot have."""
    nodes = find(line.word("the node's name"))
    for node in nodes:
        if node.kind in (NodeKind.FINAL, NodeKind.SERVICE):
            raise UserError(f"{node.name} is a {node.kind.value} node, so it has no {line.keyword}")
    return nodes


def _retry(line: Line, find: Find) -> None:
    nodes, count, unless = _ordinary(line, find), line.number("the count", 0), None
    if line.takes("UNLESS-EXIT"):
        unless = line.number("the exit code")
        line.skip_rest()
    for node in nodes:
        node.retries = count
        node.unless_exit = unless or node.unless_exit


def _abort(line: Line, find: Find) -> None:
    nodes, code, exit_code = _ordinary(line, find), line.number("the exit code"), None
    if line.takes("RETURN"):
        exit_code = line.number("the DAG's exit code", 0, 255)
        line.skip_rest()
    for node in nodes:
        node.abort = Abort(code, exit_code)


def _pre_skip(line: Line, find: Find) -> None:
    nodes, code = find(line.word("the node's name")), line.number("the exit code", 1, 255)
    for node in nodes:
        node.pre_skip = code


def _priority(line: Line, find: Find) -> None:
    nodes, priority = _ordinary(line, find), line.number("the priority")
    for node in nodes:
        node.priority = priority


def _save_point(line: Line, find: Find) -> None:
    name = line.word("the node's name")
    if name.upper() == "ALL_NODES":
        line.fail("a save point belongs to one node")
    [node] = find(name)
    node.save_file = line.optional() or f"{name}-{posixpath.basename(line.place.source)}.save"


def _done(line: Line, find: Find) -> None:
    for node in _ordinary(line, find):
        node.is_done = True


def category_of(line: Line, scope: str) -> str:
    """A splice's categories are its own, unless their names start with `+`."""
    name = line.word("the category")
    return name if name[0] == "+" else scope + name


def category(line: Line, find: Find, scope: str) -> None:
    nodes, name = _ordinary(line, find), category_of(line, scope)
    for node in nodes:
        node.category = name


ABOUT_NODES: dict[str, Callable[[Line, Find], None]] = {
    "SCRIPT": _script,
    "VARS": _vars,
    "RETRY": _retry,
    "ABORT-DAG-ON": _abort,
    "PRE_SKIP": _pre_skip,
    "PRIORITY": _priority,
    "SAVE_POINT_FILE": _save_point,
    "DONE": _done,
}


def _config(line: Line, dag: Dag, folder: str) -> None:
    name = posixpath.normpath(posixpath.join(folder, line.rest("the file")))
    if dag.config_file not in ("", name):
        raise UserError(f"a DAG has one CONFIG file, and {dag.config_file} is named already")
    dag.config_file = name


def _set_job_attr(line: Line, dag: Dag, _: str) -> None:
    text = line.rest("the attribute")
    if not re.fullmatch(r"[A-Za-z_]\w*\s*=.*", text, re.S):
        line.fail(f"{excerpt(text)} does not set an attribute")
    dag.attributes.append(text)


def _env(line: Line, dag: Dag, _: str) -> None:
    if line.choice("GET", "SET") == "GET":
        dag.imported += split_list(line.rest("the variable"))
    else:
        dag.environment.append(line.rest("name=value"))


def _dot(line: Line, dag: Dag, _: str) -> None:
    dot = DotFile(line.word("the file"), updates=False, overwrites=True, header="")
    while word := line.optional().upper():
        if word.endswith("UPDATE"):
            dot = dot._replace(updates=word == "UPDATE")
        elif word.endswith("OVERWRITE"):
            dot = dot._replace(overwrites=word == "OVERWRITE")
        elif word == "INCLUDE":
            dot = dot._replace(header=line.word("the file to include"))
    dag.dot_file = dot


def _status_file(line: Line, dag: Dag, _: str) -> None:
    name = line.word("the file")
    seconds = 60 if line.is_over else line.number("the time between updates")
    found = StatusFile(name, max(seconds, 0), line.takes("ALWAYS-UPDATE"))
    dag.status_file = dag.status_file or found


def _jobstate_log(line: Line, dag: Dag, _: str) -> None:
    name = line.word("the file")
    dag.jobstate_log = dag.jobstate_log or name


def _reject(line: Line, dag: Dag, _: str) -> None:
    raise UserError("REJECT marks this file as one that must not be run")


ABOUT_THE_DAG: dict[str, Callable[[Line, Dag, str], None]] = {
    "CONFIG": _config,
    "SET_JOB_ATTR": _set_job_attr,
    "ENV": _env,
    "DOT": _dot,
    "NODE_STATUS_FILE": _status_file,
    "JOBSTATE_LOG": _jobstate_log,
    "REJECT": _reject,
}
"""Each also takes the folder that the file's paths count from."""
