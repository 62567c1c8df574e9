"""Builds a syntax tree from tokens, by precedence climbing."""

from collections.abc import Iterator

from . import tree
from .lexer import END, KEYWORDS, ParseError, check_size, line_of, tokenize, unquote
from .limits import MAX_NESTING, raise_recursion_limit
from .tree import Node
from .values import INT_MAX, INT_MIN

_WORD_OPERATORS = {"is": "=?=", "isnt": "=!="}
RESERVED = {*KEYWORDS, *_WORD_OPERATORS}
_LEVELS = "||", "&&", "|", "^", "&", "== != =?= =!=", "< <= > >=", "<< >> >>>", "+ -", "* / %"
_PRECEDENCE = {name: level for level, names in enumerate(_LEVELS, 1) for name in names.split()}
_SHALLOW = 50
_HINTS = {
    "=": "compare with ==",
    "and": "write &&",
    "or": "write ||",
    "#": "a comment cannot follow an expression",
    **dict.fromkeys("“”‘’", 'use straight quotes: "'),  # noqa: RUF001
}


def parse_tree(text: str, old: bool) -> Node:
    check_size(text, old)
    parser = _Parser(text, old=old)
    node = parser.expression()
    parser.check_height(node)
    parser.expect(END, "an operator or the end")
    return node


def parse_records(text: str) -> Iterator[tree.Record]:
    """Ads in the new syntax: one after another, or as the list that `-long:new` prints."""
    parser = _Parser(text, old=False)
    closer = "}" if parser.accept("{") else END
    while not parser.accept(closer):
        parser.expect("[")
        record = parser.record()
        parser.check_height(record)
        yield record
        parser.accept(",")
    if closer != END:
        parser.expect(END, "the end")


def is_name(text: str) -> bool:
    """Whether an attribute's name needs no quotes."""
    return text.isascii() and text.isidentifier() and text.lower() not in RESERVED


def _is_number(token: str) -> bool:
    first = token.lstrip("-.")[:1]
    return first.isascii() and first.isdigit()


class _Parser:
    def __init__(self, text: str, old: bool) -> None:
        self.text = text
        self.old = old
        self.tokens = tokenize(text, old)
        self.at = 0
        self.depth = 0

    def error(self, message: str) -> ParseError:
        return ParseError(message, line_of(self.text, self.old, self.at))

    def unexpected(self, wanted: str) -> ParseError:
        token = self.tokens[self.at]
        found = repr(token[:40]) if token else "the end"
        after = f" after {self.tokens[self.at - 1][:40]!r}" if self.at else ""
        hint = _HINTS.get(token.lower())
        return self.error(f"expected {wanted}{after}, found {found}{f' ({hint})' if hint else ''}")

    def accept(self, token: str) -> bool:
        if self.tokens[self.at] != token:
            return False
        self.at += 1
        return True

    def expect(self, token: str, wanted: str = "") -> None:
        if not self.accept(token):
            raise self.unexpected(wanted or repr(token))

    def descend(self) -> None:
        self.depth += 1
        self.allow_depth(self.depth)

    def allow_depth(self, depth: int) -> None:
        if depth > _SHALLOW:
            raise_recursion_limit()
        if depth > MAX_NESTING:
            raise self.error(f"the expression is nested more than {MAX_NESTING} deep")

    def check_height(self, node: Node) -> None:
        """Refuse a tree that is too deep. `a.b.c` is parsed in a loop, which `descend` misses."""
        if self.at <= _SHALLOW:
            return
        level, height = [node], 0
        while level := [child for each in level for child in tree.children(each)]:
            height += 1
            self.allow_depth(height)

    def expression(self) -> Node:
        self.descend()
        node = self.binary(1)
        if self.accept("?"):
            if self.accept(":"):
                node = tree.Elvis(node, self.expression())
            else:
                then = self.expression()
                self.expect(":")
                node = tree.Conditional(node, then, self.expression())
        self.depth -= 1
        return node

    def operator(self) -> str:
        """The next token, read as a binary operator. A negative number counts as a minus."""
        token = self.tokens[self.at]
        return "-" if token[:1] == "-" else _WORD_OPERATORS.get(token.lower(), token)

    def binary(self, lowest: int) -> Node:
        node = self.unary()
        operator = self.operator()
        while (level := _PRECEDENCE.get(operator, 0)) >= lowest:
            self.descend()
            operators, operands = [], [node]
            while _PRECEDENCE.get(operator) == level:
                if operator == "-" and self.tokens[self.at] != "-":
                    # In `a -1` the token is "-1": take its sign, and leave the number.
                    self.tokens[self.at] = self.tokens[self.at][1:]
                else:
                    self.at += 1
                operators.append(operator)
                operands.append(self.binary(level + 1))
                operator = self.operator()
            node = tree.Chain(tuple(operators), tuple(operands))
            self.depth -= 1
        return node

    def unary(self) -> Node:
        token = self.tokens[self.at]
        if token not in ("!", "-", "+", "~"):
            return self.postfix(self.primary())
        self.at += 1
        self.descend()
        node = tree.Unary(token, self.unary())
        self.depth -= 1
        return node

    def postfix(self, node: Node) -> Node:
        while True:
            if self.accept("."):
                if (
                    isinstance(node, tree.Attribute)
                    and not node.scope
                    and node.name.lower() in ("my", "target")
                ):
                    node = tree.Attribute(self.name(), node.name)
                    continue
                node = tree.Select(node, self.name())
            elif self.accept("["):
                node = tree.Subscript(node, self.expression())
                self.expect("]")
            else:
                return node

    def primary(self) -> Node:
        token = self.tokens[self.at]
        if token.lower() in KEYWORDS:
            self.at += 1
            return tree.Literal(KEYWORDS[token.lower()])
        if is_name(token) or token[:1] == "'":
            name = self.name()
            return self.call(name) if self.accept("(") else tree.Attribute(name)
        if token[:1] == '"':
            parts = []
            while self.tokens[self.at][:1] == '"':
                parts.append(self.quoted())
            return tree.Literal("".join(parts))
        if _is_number(token):
            return tree.Literal(self.number())
        if self.accept("("):
            inner = self.expression()
            self.expect(")")
            return tree.Parens(inner)
        if self.accept("{"):
            return tree.ListOf(self.sequence("}", ","))
        if self.accept("["):
            return self.record()
        if self.accept("."):
            return tree.Attribute(self.name(), ".")
        raise self.unexpected("a value")

    def name(self) -> str:
        token = self.tokens[self.at]
        if token[:1] == "'":
            return self.quoted()
        if not is_name(token):
            raise self.unexpected("an attribute's name")
        self.at += 1
        return token

    def quoted(self) -> str:
        try:
            text = unquote(self.tokens[self.at], self.old)
        except ValueError as error:
            raise self.error(f"{error} in {self.tokens[self.at][:40]!r}") from None
        self.at += 1
        return text

    def number(self) -> int | float:
        token = self.tokens[self.at]
        digits = token.removeprefix("-")
        if not token[-1].isdigit() or ".e" in token.lower():
            raise self.error(f"the number {token[:40]} lacks a digit after its point or exponent")
        if digits.isdigit() and digits.startswith("0") and digits != "0":
            raise self.error(f"the integer {token[:40]} cannot start with 0")
        self.at += 1
        if not digits.isdigit():
            return float(token)
        # HTCondor reads an integer that does not fit in 64 bits as 0.
        return int(token) if len(digits) < 20 and INT_MIN <= int(token) <= INT_MAX else 0

    def sequence(self, closer: str, *separators: str) -> tuple[Node, ...]:
        if self.accept(closer):
            return ()
        nodes = [self.expression()]
        while self.tokens[self.at] in separators:
            self.at += 1
            nodes.append(self.expression())
        self.expect(closer, f"',' or {closer!r}")
        return tuple(nodes)

    def call(self, name: str) -> Node:
        arguments = self.sequence(")", ",", ";")
        match name.lower(), arguments:
            case ("abstime" | "reltime") as kind, [tree.Literal(str(text))]:
                # This is how a time is written, so a bad one is a syntax error.
                from .times import read_absolute, read_relative

                time = read_absolute(text) if kind == "abstime" else read_relative(text)
                if time is None:
                    raise self.error(f"{name}() cannot read {text[:40]!r} as a time")
                return tree.Literal(time)
        return tree.Call(name, arguments)

    def record(self) -> tree.Record:
        members: dict[str, tuple[str, Node]] = {}
        while not self.accept("]"):
            name = self.name()
            self.expect("=")
            spelling = members.get(name.lower(), (name,))[0]
            members[name.lower()] = spelling, self.expression()
            if self.tokens[self.at] != "]":
                self.expect(";", "';' or ']'")
            while self.accept(";"):
                pass
        pairs = members.values()
        return tree.Record(tuple(name for name, _ in pairs), tuple(node for _, node in pairs))
