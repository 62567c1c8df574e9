"""`ClassAd` and `ExprTree`, and the conversions between Python's values and the language's."""

from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from datetime import UTC, datetime
from enum import IntEnum
from typing import Any, ClassVar, Self

from minicondor import classad
from minicondor.classad import ERROR, UNDEFINED, Ad, Expr, ListValue, evaluate, is_true, tree
from minicondor.classad.expr import stored_form
from minicondor.classad.parser import parse_records
from minicondor.classad.printer import INDENTED, NEW
from minicondor.classad.values import INT_MAX, INT_MIN, AbsTime, RelTime, Special, from_bytes

from . import partial
from .errors import ClassAdException, raising, require, would_raise


class Value(IntEnum):
    Error = 1
    Undefined = 2


def to_node(value: object) -> tree.Node:
    """Convert a Python value to a syntax tree. A str becomes a literal, and is not parsed."""
    match value:
        case ExprTree():
            return value._expr.tree
        case ClassAd():
            return value._ad.tree
        case IntEnum() if type(value).__name__ == "Value":
            return tree.Literal(ERROR if value.name == "Error" else UNDEFINED)
        case Mapping():
            return tree.Record(tuple(map(_name, value)), tuple(map(to_node, value.values())))
        case Iterable() if not isinstance(value, str | bytes):
            return tree.ListOf(tuple(map(to_node, value)))
    return _literal(value)


def _literal(value: object) -> tree.Literal:
    match value:
        case None:
            return tree.Literal(UNDEFINED)
        case bool():
            return tree.Literal(value)
        case int() if not INT_MIN <= value <= INT_MAX:
            raise OverflowError(f"{value} does not fit a ClassAd integer, which has 64 bits")
        case int():
            return tree.Literal(int(value))
        case float():
            return tree.Literal(float(value))
        case str():
            return tree.Literal(str.__str__(value))
        case bytes():
            return tree.Literal(from_bytes(value))
        case datetime():
            return tree.Literal(AbsTime(int(value.timestamp()), 0))
    raise TypeError(f"a ClassAd cannot hold a {type(value).__name__}")


def _name(key: object) -> str:
    if not isinstance(key, str):
        raise TypeError(f"an attribute's name must be a string, not {key!r}")
    return key


class ExprTree:
    _ad_class: ClassVar[type["ClassAd"]]

    def __init__(self, expr: object = None) -> None:
        self._scope: ClassAd | None = None
        with raising(self._ad_class._parse_error):
            self._expr = classad.parse(expr) if isinstance(expr, str) else Expr(to_node(expr))

    @classmethod
    def _of(cls, node: tree.Node, scope: "ClassAd | None" = None) -> Self:
        made = cls.__new__(cls)
        made._expr, made._scope = Expr(node), scope
        return made

    def _evaluate(self, scope: "ClassAd | None", target: "ClassAd | None") -> classad.Value:
        for ad in scope, target:
            if not isinstance(ad, ClassAd | None):
                raise TypeError(f"a scope or target must be a ClassAd, not {type(ad).__name__}")
        my, theirs = (None if ad is None else ad._ad for ad in (scope, target))
        return evaluate(self._expr, my, theirs)

    def eval(self, scope: "ClassAd | None" = None, target: "ClassAd | None" = None) -> Any:
        return self._ad_class()._to_python(self._evaluate(scope, target))

    def simplify(self, scope: "ClassAd | None" = None, target: "ClassAd | None" = None) -> Self:
        return self._of(to_node(self.eval(scope, target)))

    def __eq__(self, other: object) -> Any:
        return isinstance(other, ExprTree) and self._expr == other._expr

    def __repr__(self) -> str:
        return NEW.value(self._expr)

    def __str__(self) -> str:
        return INDENTED.value(self._expr)

    def __reduce__(self) -> tuple[Any, ...]:
        if type(self) is ExprTree:
            would_raise(TypeError, "an ExprTree cannot be pickled or copied: use its text")
        return type(self), (self._expr.text,)


class ClassAd(MutableMapping[str, Any]):
    _expr_class: ClassVar[type[ExprTree]] = ExprTree
    _specials: ClassVar[type[IntEnum]] = Value
    _parse_error: ClassVar[type[Exception]] = ClassAdException
    _value_error: ClassVar[type[Exception]] = ClassAdException
    _no_names: ClassVar[tuple[str, ...]] = ("",)
    """What the `*Refs` methods give for no name at all."""

    def __init__(self, input: Mapping[str, object] | str | None = None) -> None:
        self._ad = Ad()
        if isinstance(input, str):
            with raising(self._parse_error):
                records = list(parse_records(input))
            if not records:
                raise self._parse_error("expected an ad in brackets")
            self._ad = Ad.from_tree(records[0])
        elif isinstance(input, Mapping):
            if not isinstance(input, dict):
                would_raise(TypeError, "a ClassAd is made from a dict or a string")
            self.update(input)
        elif input is not None:
            raise TypeError(f"a ClassAd is made from a dict or a string, not {input!r}")

    @classmethod
    def _of(cls, ad: Ad) -> Self:
        made = cls.__new__(cls)
        made._ad = ad
        return made

    def _to_python(self, value: classad.Value | Expr) -> Any:
        """Convert literals, lists and ads to Python values, and anything else to an ExprTree."""
        match value.tree if isinstance(value, Expr) else value:
            case Special() as special:
                return self._specials[special.name.title()]
            case tree.Literal(literal):
                return self._to_python(literal)
            case AbsTime(seconds):
                return self._moment(seconds)
            case RelTime(seconds):
                return float(seconds)
            case tree.ListOf(nodes):
                return [self._to_python(stored_form(node)) for node in nodes]
            case ListValue(members=members):
                return list(map(self._to_python, members))
            case tree.Record() as record:
                return self._nested(Ad.from_tree(record))
            case Ad() as ad:
                return self._nested(ad.copy())
        return self._expr_class._of(value.tree, self) if isinstance(value, Expr) else value

    def _moment(self, seconds: float) -> datetime:
        return datetime.fromtimestamp(seconds, UTC)

    def _nested(self, ad: Ad) -> Mapping[str, Any]:
        return self._of(ad)

    def __getitem__(self, key: str) -> Any:
        return self._to_python(self._ad[_name(key)])

    def __setitem__(self, key: str, value: object) -> None:
        name = _name(key)
        try:
            self._ad[name] = stored_form(to_node(value))
        except TypeError as error:
            raise self._value_error(f"{name}: {error}") from None

    def __delitem__(self, key: str) -> None:
        del self._ad[_name(key)]

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._ad))

    def __len__(self) -> int:
        return len(self._ad)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ClassAd) and self._ad == other._ad

    def __repr__(self) -> str:
        return NEW.value(self._ad)

    def __str__(self) -> str:
        return INDENTED.value(self._ad)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (Expr(self._ad.tree).text,)

    def lookup(self, attr: str) -> ExprTree:
        stored = self._ad[attr]
        node = stored.tree if isinstance(stored, Expr) else tree.Literal(stored)
        return self._expr_class._of(node, self)

    def eval(self, attr: str) -> Any:
        if attr not in self._ad:
            raise KeyError(attr)
        return self._to_python(self._ad.eval(attr))

    def matches(self, ad: "ClassAd") -> bool:
        """Whether this ad satisfies the other's Requirements."""
        require(ad, ClassAd, "the other ad")
        return is_true(ad._ad.eval("Requirements", self._ad))

    def symmetricMatch(self, ad: "ClassAd") -> bool:
        return self.matches(ad) and ad.matches(self)

    def printOld(self) -> str:
        return classad.format_long(self._ad) or "\n"

    def printJson(self) -> str:
        return classad.to_json(self._ad)

    def formatOld(self) -> str:
        return self.printOld()

    def formatJson(self) -> str:
        return self.printJson()

    def flatten(self, expr: ExprTree) -> Any:
        require(expr, ExprTree, "what is flattened")
        return self._to_python(Expr(partial.flatten(expr._expr.tree, self._ad)))

    def internalRefs(self, expr: ExprTree) -> list[str]:
        return self._references(expr)[0] or list(self._no_names)

    def externalRefs(self, expr: ExprTree) -> list[str]:
        return self._references(expr)[1] or list(self._no_names)

    def _references(self, expr: ExprTree) -> tuple[list[str], list[str]]:
        require(expr, ExprTree, "the expression")
        return partial.references(expr._expr.tree, self._ad)


ExprTree._ad_class = ClassAd
