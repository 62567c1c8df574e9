"""An expression as a tree of parts that can each be evaluated and rewritten."""

from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

from minicondor.classad import Ad, Expr, Stored, tree

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_MIRRORED |= {"=?=": "=?=", "=!=": "=!="}


class Term:
    def __init__(self, node: tree.Node) -> None:
        while isinstance(node, tree.Parens):
            node = node.inner
        self.node: tree.Node = node
        self.expr = Expr(node)

    @cached_property
    def parts(self) -> list["Term"]:
        return [Term(child) for child in tree.children(self.node)]

    @property
    def operator(self) -> str:
        return self.node.operators[0] if isinstance(self.node, tree.Chain) else ""

    def conjuncts(self) -> Iterator["Term"]:
        if self.operator == "&&":
            for part in self.parts:
                yield from part.conjuncts()
        else:
            yield self

    def comparisons(self) -> Iterator[tuple[tree.Attribute, str, "Term"]]:
        """Each way to read this as an attribute, an operator and what it is compared with."""
        if self.operator in _MIRRORED and len(self.parts) == 2:
            left, right = self.parts
            if isinstance(left.node, tree.Attribute):
                yield left.node, self.operator, right
            if isinstance(right.node, tree.Attribute):
                yield right.node, _MIRRORED[self.operator], left


def term_of(stored: Stored) -> Term:
    return _term_of(stored) if isinstance(stored, Expr) else Term(tree.Literal(stored))


@lru_cache(1024)
def _term_of(expr: Expr) -> Term:
    return Term(expr.tree)


def is_mine(scope: str, name: str, my: Ad) -> bool:
    """Whether a reference is looked up in the expression's own ad, and not in the other."""
    return tree.SCOPE_NAMES.get(scope.lower()) != "target" and (bool(scope) or name in my)


def rewritten(node: tree.Node, change: Callable[[tree.Node], tree.Node]) -> tree.Node:
    """A copy of the tree, with `change` applied to each node, from the leaves up."""
    match node:
        case tree.Parens(inner):
            node = tree.Parens(rewritten(inner, change))
        case tree.Unary(operator, operand):
            node = tree.Unary(operator, rewritten(operand, change))
        case tree.Chain(operators, operands):
            node = tree.Chain(operators, tuple(rewritten(each, change) for each in operands))
        case tree.Call(name, arguments):
            node = tree.Call(name, tuple(rewritten(each, change) for each in arguments))
        case tree.Conditional() | tree.Elvis():
            node = type(node)(*(rewritten(each, change) for each in node))
    return change(node)


def replaced(whole: tree.Node, old: tree.Node, new: tree.Node) -> tree.Node:
    return rewritten(whole, lambda node: new if node == old else node)


def conjunction(nodes: list[tree.Node]) -> Expr:
    if len(nodes) < 2:
        return Expr(nodes[0] if nodes else tree.Literal(True))
    return Expr(tree.Chain(("&&",) * (len(nodes) - 1), tuple(map(tree.Parens, nodes))))
