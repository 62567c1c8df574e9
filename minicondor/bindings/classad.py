"""What `import classad` gives under `minicondor run`: how version 1 differs from version 2.

An expression remembers the ad that it came from, has a truth value, and builds larger ones with
Python's operators. `Value.Undefined` is false.
"""

from collections.abc import Callable, Iterator
from enum import IntEnum
from typing import Any

from minicondor.classad import ERROR, is_true, tree
from minicondor.classad import Value as _Result

from . import ads, parsing
from .classad2 import Parser, version
from .errors import (
    ClassAdEnumError,
    ClassAdEvaluationError,
    ClassAdException,
    ClassAdInternalError,
    ClassAdOSError,
    ClassAdParseError,
    ClassAdTypeError,
    ClassAdValueError,
    lacking_names,
)
from .parsing import Input, quote

__all__ = [
    "Attribute", "ClassAd", "ClassAdEnumError", "ClassAdEvaluationError", "ClassAdException",
    "ClassAdInternalError", "ClassAdOSError", "ClassAdParseError", "ClassAdTypeError",
    "ClassAdValueError", "ExprTree", "Function", "Literal", "Parser", "Value", "parseAds",
    "parseNext", "parseOne", "quote", "unquote", "version",
]  # fmt: skip

globals().update(lacking_names("lastError parse parseOld parseOldAds register registerLibrary"))


class Value(IntEnum):
    Error = 1
    Undefined = 2

    def __bool__(self) -> bool:
        return bool(Literal(self))

    def __str__(self) -> str:
        return self.name


def _operand(value: object) -> tree.Node:
    node = ads.to_node(value)
    loose = isinstance(node, tree.Chain | tree.Conditional | tree.Elvis)
    return tree.Parens(node) if loose else node


def _operator(sign: str, *, reflected: bool = False) -> Callable[..., Any]:
    def build(self: "ExprTree", other: object) -> "ExprTree":
        left, right = (other, self) if reflected else (self, other)
        operands = _operand(left), _operand(right)
        return ExprTree._of(tree.Chain((sign,), operands), self._scope)

    return build


class ExprTree(ads.ExprTree):
    def _evaluate(self, scope: ads.ClassAd | None, target: ads.ClassAd | None) -> _Result:
        return super()._evaluate(self._scope if scope is None else scope, target)

    def sameAs(self, other: object) -> bool:
        return bool(super().__eq__(other))

    def __bool__(self) -> bool:
        value = self._evaluate(None, None)
        if value is ERROR:
            raise ClassAdEvaluationError(f"{self} evaluates to error")
        return bool(value) if isinstance(value, str) else is_true(value)

    def __int__(self) -> int:
        return int(self._number())

    def __float__(self) -> float:
        return float(self._number())

    def _number(self) -> float | str:
        value = self._evaluate(None, None)
        if not isinstance(value, int | float | str):
            raise ClassAdValueError(f"{self} does not evaluate to a number")
        return value

    and_, or_, is_, isnt_ = map(_operator, ("&&", "||", "=?=", "=!="))
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(_operator, "== != < <= > >=".split())  # noqa: SIM905


for _word, _sign in {
    "add": "+", "sub": "-", "mul": "*", "truediv": "/", "mod": "%",
    "and": "&", "or": "|", "xor": "^", "lshift": "<<", "rshift": ">>",
}.items():  # fmt: skip
    setattr(ExprTree, f"__{_word}__", _operator(_sign))
    setattr(ExprTree, f"__r{_word}__", _operator(_sign, reflected=True))


class ClassAd(ads.ClassAd):
    _expr_class = ExprTree
    _specials = Value
    _parse_error = ClassAdParseError


ExprTree._ad_class = ClassAd


def Attribute(name: str) -> ExprTree:
    return ExprTree._of(tree.Attribute(name))


def Literal(obj: object) -> ExprTree:
    return ExprTree._of(ads.to_node(obj))


def Function(name: str, *arguments: object) -> ExprTree:
    return ExprTree._of(tree.Call(name, tuple(map(ads.to_node, arguments))))


def parseAds(input: Input, parser: int = Parser.Auto) -> Iterator[ClassAd]:
    return map(ClassAd._of, parsing.read_all(input, parser, ClassAdParseError))


def parseOne(input: Input, parser: int = Parser.Auto) -> ClassAd:
    return ClassAd._of(parsing.read_merged(input, parser, ClassAdParseError))


def parseNext(input: Input, parser: int = Parser.Auto) -> ClassAd:
    ad = parsing.read_next(input, parser, ClassAdParseError)
    if ad is None:
        raise StopIteration("there are no more ads")
    return ClassAd._of(ad)


def unquote(input: str) -> str:
    return parsing.unquoted(input, ClassAdParseError)
