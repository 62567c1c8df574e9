"""The syntax tree. It keeps the author's parentheses and spelling, as HTCondor prints them back."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from .values import AbsTime, RelTime, Scalar

# NamedTuple compiles each quoted annotation, which would add milliseconds to every tool's start.
if TYPE_CHECKING:
    Child: TypeAlias = "Node"
else:
    Child = object


class Literal(NamedTuple):
    value: Scalar | AbsTime | RelTime


class Attribute(NamedTuple):
    name: str
    scope: str = ""
    """Empty, MY or TARGET in the author's letter case, or "." for the outermost ad."""


class Parens(NamedTuple):
    inner: Child


class Unary(NamedTuple):
    operator: str
    operand: Child


class Chain(NamedTuple):
    """Operands joined from the left by operators of one precedence: `a + b - c`, `a && b && c`.

    Being flat, it is no deeper for being long. `is` and `isnt` are held as `=?=` and `=!=`.
    """

    operators: tuple[str, ...]
    operands: tuple[Child, ...]


class Conditional(NamedTuple):
    condition: Child
    then: Child
    otherwise: Child


class Elvis(NamedTuple):
    """`value ?: fallback`"""

    value: Child
    fallback: Child


class Select(NamedTuple):
    base: Child
    name: str


class Subscript(NamedTuple):
    base: Child
    key: Child


class Call(NamedTuple):
    name: str
    arguments: tuple[Child, ...]


class ListOf(NamedTuple):
    members: tuple[Child, ...]


class Record(NamedTuple):
    names: tuple[str, ...]
    members: tuple[Child, ...]


Node: TypeAlias = (
    Literal
    | Attribute
    | Parens
    | Unary
    | Chain
    | Conditional
    | Elvis
    | Select
    | Subscript
    | Call
    | ListOf
    | Record
)

SCOPE_NAMES = {"my": "my", "self": "my", "target": "target", "other": "target"}


def children(node: Node) -> tuple[Node, ...]:
    match node:
        case Literal() | Attribute():
            return ()
        case Parens(child) | Unary(_, child) | Select(child, _):
            return (child,)
        case Chain(_, nodes) | Call(_, nodes) | ListOf(nodes) | Record(_, nodes):
            return nodes
    return tuple(node)


def walk(node: Node) -> Iterator[Node]:
    """Every node of a tree, in the order of its text."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending.extend(reversed(children(node)))


def cost(node: Node) -> int:
    """The nodes that one run can visit. A member of a list or ad pays when it is read."""
    if isinstance(node, ListOf | Record):
        return 1
    return 1 + sum([cost(each) for each in children(node)])


def mentions(tree: Node) -> Iterator[tuple[str, str]]:
    """Each attribute named in a tree, as ("my", "target" or "", its name as written)."""
    for node in walk(tree):
        match node:
            case Attribute(name, scope) if scope or name.lower() not in SCOPE_NAMES:
                yield "my" if scope == "." else scope.lower(), name
            case Select(Attribute(scope, ""), name) | Subscript(
                Attribute(scope, ""), Literal(str(name))
            ) if scope.lower() in SCOPE_NAMES:
                yield SCOPE_NAMES[scope.lower()], name
