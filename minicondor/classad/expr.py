"""An expression: its text, its tree and its closure, each made once and only when needed."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, TypeAlias

from .lexer import KEYWORDS
from .values import AbsTime, RelTime, Scalar

if TYPE_CHECKING:
    from .printer import Printer
    from .run import Code
    from .tree import Node

_CACHE_ENTRIES = 4096
_LONGEST_CACHED = 16_384
_STEPS_PER_ENTRY = 10


class Expr:
    """Immutable, and equal to any other with the same text. `parse` makes one."""

    __slots__ = ("_references", "_text", "_tree", "code", "printed", "steps")

    def __init__(self, tree: Node | None, text: str = "") -> None:
        self._tree = tree
        self._text = text
        self._references: frozenset[str] | None = None
        self.code: Code | None = None
        self.steps = 0
        self.printed: dict[Printer, str] | None = None

    @staticmethod
    def from_text(text: str) -> Expr:
        """The expression whose `.text` this is. It is not parsed until it is needed."""
        return _shared(text) if len(text) <= _LONGEST_CACHED else Expr(None, text)

    @property
    def text(self) -> str:
        """Canonical new syntax, which `parse` reads back identically."""
        if not self._text:
            from .printer import EXACT

            self._text = EXACT.node(self.tree)
        return self._text

    @property
    def tree(self) -> Node:
        if self._tree is None:
            self._tree = _tree_of(self._text, old=False)
        return self._tree

    def compile(self) -> Code:
        """Set `code`, and `steps`: what one run of it costs an evaluation."""
        from .compiler import compile_tree
        from .tree import cost

        self.steps = _STEPS_PER_ENTRY + cost(self.tree)
        self.code = compile_tree(self.tree)
        return self.code

    def stored(self) -> Stored:
        """What an ad keeps for this: a plain literal's value, or else the expression."""
        text = self._text
        if not text or text[0] in '"-0123456789' or text in KEYWORDS:
            return stored_form(self.tree, self)
        return self

    def references(self) -> frozenset[str]:
        """The lower-case names of the attributes mentioned, whatever their scope."""
        if self._references is None:
            from .tree import mentions

            self._references = frozenset(name.lower() for _, name in mentions(self.tree))
        return self._references

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expr) and self.text == other.text

    def __hash__(self) -> int:
        return hash(self._text or self.text)

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return Expr.from_text, (self.text,)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Expr({self.text!r})"


Stored: TypeAlias = Scalar | Expr


def stored_form(node: Node, expr: Expr | None = None) -> Stored:
    """A plain literal's value; for any other tree, `expr` or a new expression."""
    from .tree import Literal

    if isinstance(node, Literal) and not isinstance(node.value, AbsTime | RelTime):
        return node.value
    return expr or Expr(node)


def parse(text: str, *, old: bool = False) -> Expr:
    """Raises ParseError. With `old`, a backslash in a string escapes nothing but a quote."""
    return _parse(text, old) if len(text) <= _LONGEST_CACHED else Expr(_tree_of(text, old))


def _tree_of(text: str, old: bool) -> Node:
    from .parser import parse_tree

    return parse_tree(text, old)


@lru_cache(_CACHE_ENTRIES)
def _parse(text: str, old: bool) -> Expr:
    tree = _tree_of(text, old)
    expr = _shared(Expr(tree).text)
    expr._tree = tree
    return expr


@lru_cache(_CACHE_ENTRIES)
def _shared(text: str) -> Expr:
    return Expr(None, text)
