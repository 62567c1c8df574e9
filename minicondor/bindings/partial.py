"""What an ad settles of an expression, and what it leaves open: `flatten` and the `*Refs`."""

from minicondor.classad import UNDEFINED, Ad, Expr, evaluate, is_true, tree
from minicondor.classad.values import Special


def references(node: tree.Node, ad: Ad) -> tuple[list[str], list[str]]:
    """The attributes that an expression reaches in an ad, and those that it needs from outside."""
    inside: dict[str, str] = {}
    outside: dict[str, str] = {}
    pending = [node]
    while pending:
        for scope, name in tree.mentions(pending.pop()):
            if scope == "target":
                outside.setdefault(f"target.{name.lower()}", f"TARGET.{name}")
            elif name not in ad:
                outside.setdefault(name.lower(), name)
            elif name.lower() not in inside:
                inside[name.lower()] = name
                if isinstance(value := ad[name], Expr):
                    pending.append(value.tree)
    return [*inside.values()], [*outside.values()]


def flatten(node: tree.Node, ad: Ad, within: frozenset[str] = frozenset()) -> tree.Node:
    """Replace each part that the ad settles by its value. `within` guards against a circle."""
    if (settled := _value(node, ad)) is not None:
        return settled

    def flat(child: tree.Node) -> tree.Node:
        return flatten(child, ad, within)

    match node:
        case tree.Attribute(name, scope) if (
            scope.lower() != "target" and name.lower() not in within
        ):
            value = ad.get(name)
            return (
                flatten(value.tree, ad, within | {name.lower()})
                if isinstance(value, Expr)
                else node
            )
        case tree.Conditional(condition, then, otherwise):
            if isinstance(test := flat(condition), tree.Literal) and type(test.value) is bool:
                return flat(then if is_true(test.value) else otherwise)
            return tree.Conditional(test, flat(then), flat(otherwise))
        case tree.Chain(operators, operands):
            return _folded(operators, tuple(map(flat, operands)), ad)
        case tree.Parens(inner):
            return tree.Parens(flat(inner))
        case tree.Unary(operator, operand):
            return tree.Unary(operator, flat(operand))
        case tree.Call(name, arguments):
            return tree.Call(name, tuple(map(flat, arguments)))
    return node


def _value(node: tree.Node, ad: Ad) -> tree.Literal | None:
    value = evaluate(Expr(node), ad)
    if not references(node, ad)[1] and isinstance(value, int | float | str | Special):
        return tree.Literal(value)
    # `false && x` and `true || x` need no x.
    is_logic = isinstance(node, tree.Chain) and node.operators[0] in ("&&", "||")
    if is_logic and (first := _value(tree.children(node)[0], ad)) and first.value is value:
        return None if value is UNDEFINED else first
    return None


def _folded(operators: tuple[str, ...], operands: tuple[tree.Node, ...], ad: Ad) -> tree.Node:
    """Join the operands at the left of a chain, as far as they are settled."""
    while len(operands) > 2 and (joined := _value(tree.Chain(operators[:1], operands[:2]), ad)):
        operators, operands = operators[1:], (joined, *operands[2:])
    return tree.Chain(operators, operands)
