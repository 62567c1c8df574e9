"""Prints values and syntax trees, in HTCondor's styles and in one that loses nothing."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from . import tree
from .parser import is_name
from .values import INFINITY, AbsTime, ListValue, RelTime, Special, Value, to_bytes

if TYPE_CHECKING:
    from .expr import Expr

_ESCAPES = {
    **{code: f"\\{code:03o}" for code in (*range(32), *range(127, 256))},
    **{
        ord(plain): "\\" + code for plain, code in zip("\a\b\f\n\r\t\v\\", "abfnrtv\\", strict=True)
    },
}


def quote(text: str) -> str:
    """A string literal in the new syntax."""
    return NEW.quoted(text, '"')


def unparse(value: Value | Expr, *, old: bool = False) -> str:
    return (OLD if old else NEW).value(value)


class Printer:
    """The new syntax, as HTCondor prints it."""

    def value(self, value: Value | Expr) -> str:
        match value:
            case str():
                return self.quoted(value, '"')
            case bool():
                return "true" if value else "false"
            case int():
                return str(value)
            case float():
                return self.real(value)
            case Special():
                return value.value
            case AbsTime() | RelTime():
                return self.time(value)
            case ListValue():
                return self.list([self.value(member) for member in value.members])
            case Mapping():
                return self.node(value.tree)
        return self.expression(value)

    def expression(self, expr: Expr) -> str:
        """Print an expression, and cache the text: a listing repeats the same few expressions."""
        if expr.printed is None:
            expr.printed = {}
        if self not in expr.printed:
            expr.printed[self] = self.node(expr.tree)
        return expr.printed[self]

    def node(self, node: tree.Node) -> str:  # noqa: C901
        show = self.node
        match node:
            case tree.Attribute(name, scope):
                return (scope.rstrip(".") + "." if scope else "") + self.name(name)
            case tree.Literal(value):
                return self.value(value)
            case tree.Chain(operators, operands):
                pairs = zip(operators, operands[1:], strict=True)
                rest = [f" {self.operator(operator)} {show(right)}" for operator, right in pairs]
                return show(operands[0]) + "".join(rest)
            case tree.Parens(inner):
                return f"({show(inner)})"
            case tree.Unary(operator, operand):
                return self.unary(operator, show(operand))
            case tree.Call(name, arguments):
                return f"{self.name(name)}({','.join([show(each) for each in arguments])})"
            case tree.Conditional(condition, then, otherwise):
                return f"{show(condition)} ? {show(then)} : {show(otherwise)}"
            case tree.Elvis(first, fallback):
                return f"{show(first)} ?: {show(fallback)}"
            case tree.Select(base, name):
                # A point straight after a number would be read as part of it.
                gap = " " if isinstance(base, tree.Literal) else ""
                return f"{show(base)}{gap}.{self.name(name)}"
            case tree.Subscript(base, key):
                return f"{show(base)}[{show(key)}]"
            case tree.ListOf(members):
                return self.list([show(member) for member in members])
            case tree.Record(names, members):
                # HTCondor keeps an ad's attributes in order of their names' length.
                named = sorted(
                    zip(names, members, strict=True),
                    key=lambda pair: (len(pair[0]), pair[0].lower()),
                )
                return self.record([f"{self.name(name)} = {show(each)}" for name, each in named])

    def quoted(self, text: str, mark: str) -> str:
        escaped = to_bytes(text).decode("latin-1").translate(_ESCAPES)
        return mark + escaped.replace(mark, "\\" + mark) + mark

    def name(self, name: str) -> str:
        return name if is_name(name) else self.quoted(name, "'")

    def real(self, number: float) -> str:
        if number != number:
            return 'real("NaN")'
        if abs(number) == INFINITY:
            return 'real("INF")' if number > 0 else 'real("-INF")'
        return self.finite(number) if number else str(number)

    def finite(self, number: float) -> str:
        return f"{number:.15E}"

    def time(self, value: AbsTime | RelTime) -> str:
        from .times import write_time

        return f'{"abs" if type(value) is AbsTime else "rel"}Time("{write_time(value)}")'

    def operator(self, operator: str) -> str:
        return {"=?=": "is", "=!=": "isnt"}.get(operator, operator)

    def unary(self, operator: str, operand: str) -> str:
        return f" {operator}{operand}"

    def list(self, members: Iterable[str]) -> str:
        return f"{{ {','.join(members)} }}"

    def record(self, members: Iterable[str]) -> str:
        return f"[ {'; '.join(members)} ]"


class _Old(Printer):
    """The old syntax, as in `condor_q -long`."""

    def quoted(self, text: str, mark: str) -> str:
        return mark + text.replace(mark, "\\" + mark) + mark

    def finite(self, number: float) -> str:
        text = f"{number:.16G}"
        return text if "." in text or "E" in text else text + ".0"

    def operator(self, operator: str) -> str:
        return operator


class _Exact(Printer):
    """New syntax that reads back as the same tree. HTCondor's drops a real's last digit."""

    def time(self, value: AbsTime | RelTime) -> str:
        return f'relTime("{value.seconds:.3f}")' if type(value) is RelTime else super().time(value)

    def real(self, number: float) -> str:
        return repr(number).replace("inf", "1e999")

    def operator(self, operator: str) -> str:
        return operator

    def unary(self, operator: str, operand: str) -> str:
        return f"- {operand}" if operator == "-" and operand[0].isdigit() else operator + operand


class _Indented(Printer):
    """What the function unparse() gives: each member of a list or ad on a line of its own."""

    def list(self, members: Iterable[str]) -> str:
        return self._block("{", ",\n".join(members), "}", " " * 3)

    def record(self, members: Iterable[str]) -> str:
        return self._block("[", "; \n".join(members), "]", " " * 4)

    def _block(self, opener: str, body: str, closer: str, indent: str) -> str:
        inside = f"\n{body}".replace("\n", "\n" + indent) if body else ""
        return f"\n{opener}{inside}\n{closer}".replace("\n", "\n" + indent)


NEW = Printer()
OLD = _Old()
EXACT = _Exact()
INDENTED = _Indented()
