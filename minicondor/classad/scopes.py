"""Finds what a name means: in an ad, in the ads around it, in the target, or built in."""

from .ad import NO_AD, Ad
from .expr import Expr, Stored
from .run import Evaluation
from .values import ERROR, UNDEFINED, ListValue, Value, bad_operands, narrow

BUILT_IN = frozenset({"my", "self", "target", "other", "parent", "root", "toplevel", "currenttime"})


class Nested(Ad):
    """An ad written inside an expression, which sees the names of the ad around it."""

    __slots__ = ("outer", "sees_target", "target")

    def __init__(self, attributes: Ad, outer: Ad, target: Ad, sees_target: bool = False) -> None:
        super().__init__(parent=attributes)
        self.outer = outer
        self.target = target
        self.sees_target = sees_target


def outermost(ad: Ad) -> Ad:
    while isinstance(ad, Nested):
        ad = ad.outer
    return ad


def root(my: Ad, target: Ad) -> Ad:
    """The ad in which `.name` is looked up: the outermost one or, in a match, an empty one."""
    return outermost(my) if target is NO_AD else NO_AD


def target_of(ad: Ad, my: Ad, target: Ad) -> Ad:
    """What TARGET means inside `ad`, which was reached from `my`."""
    if isinstance(ad, Nested):
        return ad.target
    top = outermost(my)
    return target if ad is top else top


def locate(key: str, ad: Ad) -> tuple[Stored | None, Ad]:
    """What is stored under a name, in an ad or the nearest around it; and which ad that is."""
    while (value := ad.find(key)) is None and isinstance(ad, Nested):
        ad = ad.outer
    return value, ad


def look_up(key: str, my: Ad, target: Ad, run: Evaluation, scoped: bool) -> Value:
    value, owner = locate(key, my)
    if value is not None:
        return run.follow(value, key, owner, target) if isinstance(value, Expr) else value
    if key in BUILT_IN:
        return _built_in(key, my, target, run)
    # HTCondor falls back on the target from the outermost ad, but not from one inside it.
    if scoped or (isinstance(my, Nested) and not my.sees_target):
        return UNDEFINED
    return look_up(key, target, owner, run, scoped=True)


def _built_in(key: str, my: Ad, target: Ad, run: Evaluation) -> Value:
    match key:
        case "currenttime":
            return run.now()
        case "my" | "self":
            return my
        case "target" | "other":
            return UNDEFINED if target is NO_AD else target
        case "parent":
            return my.outer if isinstance(my, Nested) else UNDEFINED
    return root(my, target)


def select(base: Value, key: str, my: Ad, target: Ad, run: Evaluation) -> Value:
    """`base.key`. On a list, it selects from each member."""
    if isinstance(base, Ad):
        return look_up(key, base, target_of(base, my, target), run, scoped=True)
    if isinstance(base, ListValue):
        return ListValue([select(each, key, my, target, run) for each in run.members(base)])
    return bad_operands(base)


def subscript(base: Value, index: Value, my: Ad, target: Ad, run: Evaluation) -> Value:
    """`base[index]`. Unlike selection, it does not look in the ads around `base`."""
    if isinstance(base, ListValue) and type(index) is int:
        index = narrow(index)
        return run.member(base, index) if 0 <= index < len(base) else ERROR
    if isinstance(base, Ad) and isinstance(index, str):
        run.spend_on_text(len(index))
        key = index.lower()
        return UNDEFINED if base.find(key) is None else select(base, key, my, target, run)
    return bad_operands(base, index)
