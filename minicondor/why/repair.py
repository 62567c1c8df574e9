"""The edits that would make a job and one slot accept each other."""

from collections.abc import Iterator, Sequence

from minicondor.classad import Ad, Expr, Stored, evaluate, is_true, tree
from minicondor.config.spelling import nearest
from minicondor.scheduling import carving

from .blame import Leaf, refusals
from .clauses import Clause, resource_of
from .evidence import attributes, misspelt, misspelt_resource
from .terms import Term, conjunction, is_mine, replaced, rewritten, term_of
from .wording import shown

_NOT_THE_USERS = {"owner", "user", "clusterid", "procid", "jobuniverse", "qdate", "scheduler"}
_NOT_THE_USERS |= {"jobstatus", "imagesize", "diskusage", "numjobstarts", "globaljobid"}
_IDENTITIES = ("machine", "name", "filesystemdomain")
"""Attributes that name something. Another value is advised only as a correction of spelling."""
_NEAREST_OPERATOR = {">": ">=", ">=": ">=", "<": "<=", "<=": "<=", "==": "==", "=?=": "=?="}


def slot_comparisons(term: Term, job: Ad) -> Iterator[tuple[str, str, Term]]:
    for attribute, operator, other in term.comparisons():
        if not is_mine(attribute.scope, attribute.name, job):
            yield attribute.name, operator, other


def _unquoted(term: Term) -> int | None:
    text = term.node.value if isinstance(term.node, tree.Literal) else None
    return int(text) if isinstance(text, str) and text.isdecimal() and len(text) < 19 else None


def _enough(resource: str) -> tree.Node:
    sides = tree.Attribute(resource, "TARGET"), tree.Attribute(f"Request{resource}", "")
    return tree.Chain((">=",), sides)


class Repair:
    def __init__(
        self, job: Ad, slot: Ad, clauses: Sequence[Clause], failing: Sequence[Clause]
    ) -> None:
        self._job, self._slot = job, slot
        self.edits: dict[str, Stored] = {}
        self.steps: list[str] = []
        self.touched: set[str] = set()
        nodes = [self._mend(c) if any(c is f for f in failing) else c.term.node for c in clauses]
        if any(node is not clause.term.node for node, clause in zip(nodes, clauses, strict=True)):
            self.edits["Requirements"] = conjunction([node for node in nodes if node is not None])
        changed = Ad(self.edits, job)
        if not slot.boolean("Requirements", False, changed):
            policy = term_of(slot.get("Requirements", False))
            for leaf in refusals(policy, changed, [slot], in_slot=True)[0].blame.leaves:
                self._satisfy(leaf)

    def _set(self, name: str, value: Stored) -> None:
        self.edits[name] = value
        self.touched.add(name.lower())
        is_request = name.lower().startswith("request")
        command = f"request_{name[7:].lower()}" if is_request else f"+{name}"
        self.steps.append(f"set {command} = {shown(value)}")

    def _mend(self, clause: Clause) -> tree.Node | None:
        term, slot = clause.term, self._slot
        if resource := resource_of(term):
            if meant := misspelt_resource(resource, [slot]):
                return self._respell_request(resource, meant)
            self._set(f"Request{resource}", slot.integer(resource))
            return term.node if resource in slot else None
        self.touched.add(term.expr.text)
        if self._request_instead(term):
            return None
        blame = refusals(term, self._job, [slot], in_slot=False)[0].blame
        leaves = [*blame.leaves, *blame.others]
        for node in self._rewrites(term, [leaf for leaf in leaves if not leaf.via]):
            if is_true(evaluate(Expr(node), self._job, slot)):
                new = shown(Expr(node))
                self.steps.append(
                    f"add {new} to requirements, in place of submit's {shown(term.expr)}"
                    if clause.added
                    else f"change {shown(term.expr)} to {new}"
                )
                return node
        if self._mend_reference(term, leaves):
            return term.node
        if all(leaf.via for leaf in blame.leaves):
            for leaf in blame.leaves:
                self._satisfy(leaf)
            if is_true(evaluate(term.expr, Ad(self.edits, self._job), slot)):
                return term.node
        if not clause.added:
            self.steps.append(f"drop {shown(term.expr)} from requirements")
            return None
        return self._mend_added(term)

    def _mend_added(self, term: Term) -> tree.Node:
        """Mend a clause that submit added, by changing the command that it comes from."""
        if term.expr.references() == {"filesystemdomain"}:
            self.steps.append("set should_transfer_files = YES")
            self.edits["ShouldTransferFiles"] = "YES"
            return tree.Attribute("HasFileTransfer", "TARGET")
        if "requiregpus" in term.expr.references():
            self.steps.append("drop require_gpus")
            self.edits["RequireGPUs"] = True
            return _enough("GPUs")
        return term.node

    def _rewrites(self, term: Term, leaves: Sequence[Leaf]) -> Iterator[tree.Node]:
        yield self._respelt(term)
        yield from filter(None, (self._loosened(term, leaf.term) for leaf in leaves))

    def _mend_reference(self, clause: Term, leaves: Sequence[Leaf]) -> bool:
        """Rewrite an attribute of the job, if a test of the slot alone fails in it."""
        for leaf in leaves:
            if any(name in self._job for name in leaf.term.expr.references()):
                continue
            stored = self._job.get(name := leaf.via[-1]) if leaf.via and not leaf.in_slot else None
            for node in self._rewrites(term_of(stored), [leaf]) if isinstance(stored, Expr) else ():
                if is_true(evaluate(clause.expr, Ad({name: Expr(node)}, self._job), self._slot)):
                    self._set(name, Expr(node))
                    return True
        return False

    def _respell_request(self, resource: str, meant: str) -> tree.Node:
        self.steps.append(f"write request_{meant.lower()} for request_{resource.lower()}")
        self.touched.add(f"request{resource.lower()}")
        self.edits[f"Request{meant}"] = self._job.get(f"Request{resource}", 0)
        self.edits[f"Request{resource}"] = 0
        return _enough(meant)

    def _request_instead(self, term: Term) -> bool:
        """Turn a clause on a resource into a request, since a dynamic slot gets only that."""
        slot = self._slot
        carved = carving.is_dynamic(slot)
        if not (carved or carving.is_partitionable(slot)):
            return False
        resources = {name.lower(): name for name in carving.resources(slot)}
        for name, operator, other in slot_comparisons(term, self._job):
            wanted = evaluate(other.expr, self._job, slot)
            if name.lower() in resources and operator in (">", ">=") and type(wanted) is int:
                self.steps.append(f"drop {shown(term.expr)} from requirements")
                least = wanted + 1 if operator == ">" else wanted
                amount = least if carved else slot.integer(name)
                self._set(f"Request{resources[name.lower()]}", amount)
                return True
        return False

    def _respelt(self, term: Term) -> tree.Node:
        job, slot = self._job, self._slot
        meant = {
            name: misspelt(name, in_slot, anywhere, job, [slot])
            for name, in_slot, anywhere in attributes(Leaf(term, True, False, ()), job, slot)
        }

        def respell(node: tree.Node) -> tree.Node:
            if isinstance(node, tree.Attribute):
                return node._replace(name=meant.get(node.name) or node.name)
            return node

        return rewritten(term.node, respell)

    def _loosened(self, clause: Term, test: Term) -> tree.Node | None:
        """The clause, with one of its tests given the nearest value that the slot passes."""
        for attribute, operator, other in test.comparisons():
            name, value = attribute.name.lower(), self._slot.eval(attribute.name, self._job)
            if is_mine(attribute.scope, name, self._job) or operator not in _NEAREST_OPERATOR:
                continue
            if isinstance(value, str):
                wanted = str(evaluate(other.expr, self._job, self._slot))
                if name in _IDENTITIES and not nearest(wanted, [value]):
                    continue
                operator = "=="
            elif type(value) is not int and type(value) is not float:
                continue
            elif (number := _unquoted(other)) is not None:
                new = tree.Chain((operator,), (attribute, tree.Literal(number)))
                if is_true(evaluate(Expr(new), self._job, self._slot)):
                    return replaced(clause.node, test.node, new)
            new = tree.Chain((_NEAREST_OPERATOR[operator],), (attribute, tree.Literal(value)))
            return replaced(clause.node, test.node, new)
        return None

    def _satisfy(self, leaf: Leaf) -> None:
        """Set the job's attribute that a test reads."""
        node = leaf.term.node
        my, target = (self._slot, self._job) if leaf.in_slot else (self._job, self._slot)
        wishes: list[tuple[tree.Attribute, object]] = []
        if isinstance(node, tree.Attribute):
            wishes.append((node, leaf.wanted))
        for attribute, operator, other in leaf.term.comparisons():
            value = evaluate(other.expr, my, target)
            if type(value) is bool and operator in ("!=", "=!="):
                wishes.append((attribute, value != leaf.wanted))
            elif leaf.wanted and operator in ("==", "=?=", "<=", ">="):
                wishes.append((attribute, value))
            elif leaf.wanted and type(value) is int and operator in ("<", ">"):
                wishes.append((attribute, value + (1 if operator == ">" else -1)))
        for attribute, wish in wishes:
            if (
                is_mine(attribute.scope, attribute.name, my) != leaf.in_slot
                and attribute.name.lower() not in _NOT_THE_USERS | self.touched
                and isinstance(wish, int | float | str)
                and not self._outgrows_slot(attribute.name, wish)
            ):
                self._set(attribute.name, wish)

    def _outgrows_slot(self, name: str, wish: float | str) -> bool:
        """Whether a request would be more than the slot has. Submit adds a clause for each."""
        is_request = name.lower().startswith("request") and not isinstance(wish, str | bool)
        return is_request and float(wish) > self._slot.number(name[7:])
