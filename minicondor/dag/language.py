"""Reads DAG files.

A file is read twice over, since a node may be used before its JOB line: first for what it declares,
and then for the rest. The nodes of a splice are named `splice+node`.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from minicondor.config.reader import excerpt, placed
from minicondor.config.source import Place, Source
from minicondor.config.spelling import did_you_mean
from minicondor.errors import UserError

from . import commands
from .files import Files
from .line import FORMS, Line
from .model import Dag, Node, NodeKind

MAX_NODES = 1_000_000
MAX_STEPS = 20_000_000
"""The most lines, edges and uses of ALL_NODES for one node, counted each time they are read."""
MAX_DEPTH = 50
"""How deep files can be spliced or included, and DAGs be nested."""

_ALL_NODES = "ALL_NODES"
_DECLARATIONS = {kind.value for kind in NodeKind}
_JOB_LINE = re.compile(r"^[ \t]*(?:JOB|NODE)[ \t]", re.I | re.M)
_MOST_COMPARED = 2000
"""With more nodes than this, an unknown name gets no suggestion."""


@dataclass(slots=True)
class _Scope:
    """One DAG file with those that it includes."""

    prefix: str
    folder: str
    is_splice: bool
    nodes: dict[str, Node] = field(default_factory=dict)
    """Those that it declares itself, by the names that it gives them."""
    splices: dict[str, "_Scope"] = field(default_factory=dict)
    descriptions: dict[str, tuple[Place, str]] = field(default_factory=dict)
    pins: dict[tuple[str, int], list[Node]] = field(default_factory=dict)
    first: list[Node] = field(default_factory=list)
    last: list[Node] = field(default_factory=list)
    """Of a splice, the nodes that have no parents within it, and those with no children."""


class DagReader:
    """Read the DAG files, then any rescue file, and then call `finish`."""

    def __init__(self, files: Files, cwd: str) -> None:
        self._files = files
        self._cwd = cwd
        self._dag = Dag()
        self._open: list[str] = []
        self._declared: list[Node] = []
        self._special: dict[NodeKind, Node] = {}
        self._links: list[tuple[Place, list[Node], list[Node]]] = []
        self._joins = 0
        self._steps = 0

    def read(self, names: Sequence[str], *, use_dag_dir: bool) -> None:
        """Of several files, the nodes are named `0.node`, `1.node` and so on."""
        for number, name in enumerate(names):
            folder = posixpath.dirname(name) if use_dag_dir else ""
            scope = _Scope(f"{number}." if len(names) > 1 else "", folder, is_splice=False)
            self._read_file(name, scope)

    def read_rescue(self, name: str) -> None:
        self._read_file(name, _Scope("", "", is_splice=False))

    def finish(self) -> Dag:
        order = {name: number for number, name in enumerate(self._dag.nodes)}
        for node in self._declared:
            for names in node.parents, node.children:
                if len(names) > 1:
                    names[:] = sorted(set(names), key=order.__getitem__)
        return self._dag

    def place_of_edge(self, parent: Node, child: Node) -> Place:
        return next(place for place, ups, downs in self._links if parent in ups and child in downs)

    def _read_file(self, name: str, scope: _Scope) -> None:
        path = posixpath.normpath(posixpath.join(self._cwd, name))
        if path in self._open:
            raise UserError(f"{name} includes or splices itself")
        if len(self._open) > MAX_DEPTH:
            raise UserError(f"files are spliced or included more than {MAX_DEPTH} deep")
        self._open.append(path)
        content = self._files.read(name, self._cwd)
        if len(_JOB_LINE.findall(content)) > MAX_NODES:  # Reading so many would take a while.
            raise UserError(f"{name} has more than {MAX_NODES:,} nodes")
        source = Source(name, content, self._dag.warnings)
        self._spend(1000)
        later, place = [], Place(name)
        try:
            for place, text in source:
                line = Line(place, text)
                if not self._declare(line, scope, source):
                    later.append(line)
            self._spend(len(later))
            for line in later:
                place = line.place
                self._obey(line, scope)
                line.end()
        except UserError as error:
            raise placed(error, place) from None
        _attach_descriptions(scope)
        self._open.pop()

    def _spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise UserError(f"the DAG has more than {MAX_STEPS:,} lines and edges")

    # The first reading

    def _declare(self, line: Line, scope: _Scope, source: Source) -> bool:
        """Say whether the line declares something."""
        if line.keyword == "NODE":  # HTCondor 24's other word for it.
            line.keyword = "JOB"
        if line.keyword in _DECLARATIONS:
            self._node(line, scope, source)
        elif line.keyword == "SPLICE":
            self._splice(line, scope)
        elif line.keyword == "SUBMIT-DESCRIPTION":
            name, opening = line.word("the name"), line.word("{")
            if not _opens(opening):
                line.fail(f"{excerpt(opening)} stands where {{ should")
            scope.descriptions.setdefault(name, (line.place, _inline(opening, source)[0]))
        elif line.keyword not in FORMS:
            hint = did_you_mean(line.keyword, FORMS)
            raise UserError(f"{excerpt(line.keyword)} is not a command of a DAG file.{hint}")
        else:
            return False
        return True

    def _node(self, line: Line, scope: _Scope, source: Source) -> None:
        kind = NodeKind(line.keyword)
        if kind is NodeKind.SUBDAG:
            line.choice("EXTERNAL")
        name = self._new_name(line, scope)
        node = Node(scope.prefix + name, kind, line.place, line.path("the file"), scope.folder)
        self._node_options(line, node)
        if kind is not NodeKind.SUBDAG and _opens(node.source):
            node.inline, options = _inline(node.source, source)
            node.source = _inline_name(line.place)
            scope.descriptions.setdefault(name, (line.place, node.inline))
            self._node_options(Line(line.place, f"{line.keyword} {options}"), node)
        elif kind is not NodeKind.SUBDAG and ".condor.sub" in node.source:
            raise UserError(f"to run a DAG as a node, write {FORMS['SUBDAG']}")
        if kind in (NodeKind.FINAL, NodeKind.PROVISIONER):
            if scope.is_splice:
                raise UserError(f"a splice cannot have a {kind.value} node")
            if (other := self._special.setdefault(kind, node)) is not node:
                raise UserError(f"a DAG has one {kind.value} node, and that is {other.name}")
        self._add(node)
        scope.nodes[name] = node

    def _node_options(self, line: Line, node: Node) -> None:
        if line.takes("DIR"):
            node.folder = posixpath.join(node.folder, line.path("the folder"))
        node.is_noop |= line.takes("NOOP")
        node.is_done |= node.kind is not NodeKind.FINAL and line.takes("DONE")
        line.end()

    def _new_name(self, line: Line, scope: _Scope) -> str:
        name = line.word("the name")
        if name.upper() in ("PARENT", "CHILD", _ALL_NODES):
            raise UserError(f"{name} is a keyword, so it cannot be a name")
        if name in scope.splices:
            raise UserError(f"{name} is the name of a splice already")
        if other := self._dag.nodes.get(scope.prefix + name):
            raise UserError(f"there is a node {name} already, at {other.place}")
        if "+" in name:
            self._dag.odd_name = self._dag.odd_name or line.place
        return name

    def _add(self, node: Node) -> None:
        if len(self._declared) == MAX_NODES:
            raise UserError(f"the DAG has more than {MAX_NODES:,} nodes")
        self._dag.nodes[node.name] = node
        self._declared.append(node)

    def _splice(self, line: Line, scope: _Scope) -> None:
        name, file, folder = self._new_name(line, scope), line.word("the file"), scope.folder
        if line.takes("DIR"):
            folder = posixpath.join(folder, line.word("the folder"))
        line.end()
        inner = _Scope(f"{scope.prefix}{name}+", folder, is_splice=True)
        before = len(self._declared)
        self._read_file(posixpath.join(folder, file), inner)
        members = [node for node in self._declared[before:] if node.kind.has_edges]
        inner.first = [node for node in members if not node.parents]
        inner.last = [node for node in members if not node.children]
        scope.splices[name] = inner

    # The second reading

    def _obey(self, line: Line, scope: _Scope) -> None:
        keyword, find = line.keyword, partial(self._find, scope)
        if keyword == "PARENT":
            self._parent(line, scope)
        elif keyword in commands.ABOUT_NODES:
            self._about_nodes(line, find)
        elif keyword == "CATEGORY":
            commands.category(line, find, scope.prefix if scope.is_splice else "")
        elif keyword == "MAXJOBS":
            category = commands.category_of(line, scope.prefix if scope.is_splice else "")
            self._dag.category_limits[category] = line.number("the number", 0)
        elif keyword == "INCLUDE":
            self._read_file(posixpath.join(scope.folder, line.word("the file")), scope)
        elif keyword == "CONNECT":
            self._connect(line, scope)
        elif keyword in ("PIN_IN", "PIN_OUT"):
            nodes, pin = find(line.word("the node's name")), line.number("the pin", 1)
            scope.pins.setdefault((keyword, pin), []).extend(nodes)
        else:  # As on HTCondor, a splice's settings are passed over.
            dag = Dag() if scope.is_splice else self._dag
            commands.ABOUT_THE_DAG[keyword](line, dag, scope.folder)

    def _about_nodes(self, line: Line, find: commands.Find) -> None:
        try:
            commands.ABOUT_NODES[line.keyword](line, find)
        except _UnknownNodeError as error:
            if line.keyword not in ("DONE", "SAVE_POINT_FILE"):
                raise
            self._dag.doubts.append(f"{line.place}: {error}")
            line.skip_rest()

    def _find(self, scope: _Scope, name: str) -> Sequence[Node]:
        if node := scope.nodes.get(name) or self._dag.nodes.get(scope.prefix + name):
            return [node]
        if name.upper() == _ALL_NODES:
            self._spend(len(scope.nodes))
            left_out = NodeKind.FINAL, NodeKind.SERVICE
            return [node for node in scope.nodes.values() if node.kind not in left_out]
        if name in scope.splices:
            raise UserError(f"{name} is a splice, and only PARENT and CHILD can name one")
        hint = did_you_mean(name, scope.nodes) if len(scope.nodes) <= _MOST_COMPARED else ""
        if other := next((each for each in scope.nodes if each.lower() == name.lower()), None):
            hint = f" Did you mean {other}?"
        if name[0] == "#":
            hint = " A comment needs a line of its own."
        raise _UnknownNodeError(f"there is no node {excerpt(name)}.{hint}")

    def _parent(self, line: Line, scope: _Scope) -> None:
        words = line.words("the parent")
        split = next((at for at, word in enumerate(words) if word.upper() == "CHILD"), None)
        if split is None or split in (0, len(words) - 1):
            line.fail("the line needs a parent, CHILD and a child")
        parents = self._ends(words[:split], scope, are_parents=True)
        children = self._ends(words[split + 1 :], scope, are_parents=False)
        if len(parents) > 1 and len(children) > 1:
            # HTCondor makes such a node too, and counts and shows it.
            self._joins += 1
            name = f"{scope.prefix if scope.is_splice else ''}_condor_join_node{self._joins}"
            join = Node(name, NodeKind.JOB, line.place, "noop.sub", is_noop=True)
            self._add(join)
            self._link(line, parents, [join])
            parents = [join]
        self._link(line, parents, children)

    def _ends(self, names: list[str], scope: _Scope, *, are_parents: bool) -> list[Node]:
        """The nodes that one side of a PARENT line stands for."""
        found: list[Node] = []
        for name in dict.fromkeys(names):
            if splice := scope.splices.get(name):
                found += splice.last if are_parents else splice.first
            elif name.upper() == _ALL_NODES:
                raise UserError("ALL_NODES cannot be a parent or a child")
            else:
                found += self._find(scope, name)
        return found

    def _connect(self, line: Line, scope: _Scope) -> None:
        names = line.word("the first splice"), line.word("the second splice")
        if unknown := [name for name in names if name not in scope.splices]:
            raise UserError(f"there is no splice {excerpt(unknown[0])}")
        outs, ins = (
            {pin: nodes for (kind, pin), nodes in scope.splices[name].pins.items() if kind == side}
            for name, side in zip(names, ("PIN_OUT", "PIN_IN"), strict=True)
        )
        if not (outs and outs.keys() == ins.keys() == set(range(1, len(outs) + 1))):
            raise UserError(
                f"{names[0]}'s PIN_OUT lines and {names[1]}'s PIN_IN lines must have the same "
                "numbers, from 1 up"
            )
        pinned = {node for nodes in ins.values() for node in nodes}
        if orphans := [node for node in scope.splices[names[1]].first if node not in pinned]:
            raise UserError(f"{orphans[0].name} has no parent, so it needs a PIN_IN line")
        for pin, parents in outs.items():
            self._link(line, parents, ins[pin])

    def _link(self, line: Line, parents: list[Node], children: list[Node]) -> None:
        self._links.append((line.place, parents, children))
        self._spend(len(parents) * len(children))
        for node in *parents, *children:
            if not node.kind.has_edges:
                raise UserError(f"{node.name} is a {node.kind.value} node, so it has no edges")
        for parent in parents:
            for child in children:
                parent.children.append(child.name)
                child.parents.append(parent.name)


class _UnknownNodeError(UserError):
    pass


def _opens(word: str) -> bool:
    return word.startswith(("{", "@="))


def _inline(opening: str, source: Iterator[tuple[Place, str]]) -> tuple[str, str]:
    """The lines of a submit description, and what follows its closing mark."""
    closing = "}" if opening[0] == "{" else f"@{opening[2:]}"
    lines: list[str] = []
    for _, text in source:
        if text.startswith(closing):
            return "\n".join(lines), text.removeprefix(closing)
        lines.append(text)
    raise UserError(f"the submit description is never closed: end it with a line of {closing}")


def _inline_name(place: Place) -> str:
    return f"the description at {place}"


def _attach_descriptions(scope: _Scope) -> None:
    for node in scope.nodes.values() if scope.descriptions else ():
        if node.inline is None and (found := scope.descriptions.get(node.source)):
            node.source, node.inline = _inline_name(found[0]), found[1]
