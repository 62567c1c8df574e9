"""The clauses of a job's Requirements: who wrote each, which slots pass it, and which conflict."""

import re
from collections.abc import Sequence
from functools import reduce
from itertools import combinations, islice
from operator import and_
from typing import NamedTuple

from minicondor.classad import Ad, Reads, is_true, trace, tree
from minicondor.scheduling.policy import schedd_policy

from .site_rules import is_from_transform
from .snapshot import Snapshot
from .terms import Term, term_of

_ADDED = (
    {"disk", "diskusage"},
    {"memory", "imagesize"},
    {"memory", "requestmemory", "imagesize"},
    {"requestmemory", "imagesize"},
    {"requiregpus", "availablegpus", "requestgpus"},
    {"scheddinterval", "deferraltime", "deferralpreptime", "deferralwindow"},
    {"ckptarch", "arch"},
    {"ckptopsys", "opsys"},
)
ABILITIES = {"filesystemdomain", "hasfiletransfer", "hasfiletransferpluginmethods", "hasmpi"}
ABILITIES |= {"hasjava", "hasdocker", "hascontainer", "hasdockerurl", "hassif", "hassandboximage"}
ABILITIES |= {"hasjobtransferplugins", "hasjobdeferral"}
"""What a slot can do for a job, in the clauses that submit adds."""
_MOST_COMBINATIONS = 20_000


class Clause(NamedTuple):
    term: Term
    adder: str
    """What added it: submit, or a transform. Empty if the user wrote it."""
    passing: int
    """A bit for each slot that satisfies it."""
    by_site: bool
    """The pool's config added it, by APPEND_REQUIREMENTS or a transform. A user cannot drop it."""

    @property
    def added(self) -> bool:
        return bool(self.adder)

    @property
    def author(self) -> str:
        return f"added by {self.adder}" if self.adder else "yours"


def clauses_of(snapshot: Snapshot, job: Ad, slots: Sequence[Ad]) -> list[Clause]:
    tops = _operands(term_of(job.get("Requirements", False)))
    transformed: list[Term] = []
    schedd = schedd_policy(snapshot.config).config
    # A transform adds its clauses around what submit made, which it may put in brackets.
    while found := [top for top in tops if is_from_transform(top, schedd)]:
        transformed += found
        tops = [top for top in tops if top not in found]
        tops = _operands(tops[0]) if len(tops) == 1 else tops
    # Submit puts what the user wrote first, in brackets, and then its own clauses.
    written = len(tops)
    while written and _looks_added(tops[written - 1], snapshot, first=written == 1):
        written -= 1
    clauses = []
    for index, top in enumerate([*tops, *transformed]):
        by_site = top in transformed or _is_appended(top, snapshot)
        adder = "a transform" if top in transformed else "submit" if index >= written else ""
        for term in top.conjuncts():
            clauses.append(Clause(term, adder, _passing(term, job, slots), by_site))
    return clauses


def _operands(term: Term) -> list[Term]:
    return term.parts if term.operator == "&&" else [term]


def _is_appended(term: Term, snapshot: Snapshot) -> bool:
    config = snapshot.config.scoped("SUBMIT")
    appended = map(config.expr, ("APPEND_REQUIREMENTS", "APPEND_REQ_VANILLA"))
    return any(each and term_of(each).node == term.node for each in appended)


def _looks_added(term: Term, snapshot: Snapshot, *, first: bool) -> bool:
    if _is_appended(term, snapshot):
        return True
    names = term.expr.references()
    if names == {"arch"} or (names == {"opsys"} and not first):
        [name] = names
        return any(
            operator == "=="
            and isinstance(other.node, tree.Literal)
            and (
                not snapshot.knows_pool
                or other.node.value == snapshot.config.scoped("SUBMIT").text(name)
            )
            for _, operator, other in term.comparisons()
        )
    if first:
        return names == {"hasjava"}
    abilities = names - {"condorversion"}
    return bool(resource_of(term) or names in _ADDED or (abilities and abilities <= ABILITIES))


def resource_of(term: Term) -> str | None:
    """The resource, if this says that a slot has as much of it as the job requests."""
    for attribute, operator, other in term.comparisons():
        request = other.node.name.lower() if isinstance(other.node, tree.Attribute) else ""
        if operator == ">=" and request == f"request{attribute.name.lower()}":
            return attribute.name
    # Submit takes a request in quotes for a pattern.
    pattern = re.fullmatch(r"regexp\(Request(Cpus|GPUs), ?TARGET\.\1\)", term.expr.text)
    return pattern[1] if pattern else None


def _passing(term: Term, job: Ad, slots: Sequence[Ad]) -> int:
    """A bit for each slot that passes. Those that agree on all that is read are tried once."""
    names: tuple[str, ...] = ()
    known: dict[tuple[object, ...], str] = {}
    reads, bits = Reads(), []
    for slot in slots:
        signature = slot.signature(names)
        if (bit := known.get(signature)) is None:
            bit = known[signature] = "1" if is_true(trace(term.expr, job, slot, reads)) else "0"
            if len(reads.target) > len(names):
                names, known = tuple(reads.target), {}
        bits.append(bit)
    return int("".join(reversed(bits)) or "0", 2)


def passing_all(clauses: Sequence[Clause], slots: int) -> int:
    return reduce(and_, (clause.passing for clause in clauses), (1 << slots) - 1)


def chosen(slots: Sequence[Ad], bits: int) -> list[Ad]:
    return [slot for slot, bit in zip(slots, reversed(f"{bits:b}"), strict=False) if bit == "1"]


def conflict(clauses: Sequence[Clause], slots: int) -> Sequence[Clause]:
    """The fewest clauses that no slot satisfies together.

    If there are too many sets to try, it gives one from which no clause can be left out.
    """
    choosy = [clause for clause in clauses if clause.passing.bit_count() < slots]
    if passing_all(choosy, slots):
        return ()
    sets = (each for size in range(len(choosy)) for each in combinations(choosy, size + 1))
    for each in islice(sets, _MOST_COMBINATIONS):
        if not passing_all(each, slots):
            return each
    for clause in list(choosy):
        rest = [other for other in choosy if other is not clause]
        if not passing_all(rest, slots):
            choosy = rest
    return choosy
