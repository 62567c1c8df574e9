"""The edits that would make a job and one slot accept each other."""

import re
from collections.abc import Iterator, Sequence

from minicondor.classad import Ad, Expr, Stored, evaluate, is_true, tree
from minicondor.config.spelling import nearest
from minicondor.scheduling import carving

from .blame import Leaf, refusals
from .clauses import Clause, resource_of
from .evidence import attributes, gpus_of, misspelt, misspelt_resource
from .submit_words import (
    as_written,
    command_for,
    gpu_bounds,
    gpu_commands,
    quoted_size,
    unquoted_text,
)
from .terms import Term, conjunction, is_mine, replaced, rewritten, term_of
from .wording import listed, shown

_NOT_THE_USERS = re.compile(
    r"owner|(os)?user|clusterid|procid|globaljobid|jobuniverse|jobstatus|qdate|scheduler"
    r"|imagesize|.*usage|residentsetsize|num(job|shadow|holds|restarts|ckpts|system).*|jobruncount"
    r"|(submitt[eo]r|remote|negotiator|last|entered|cumulative|committed|match_|machineattr).*"
    r"|(x509|authtoken|authenticated|acctgroup|accountinggroup|condor).*|.*domain|.*health.*",
    re.I,
)
"""Attributes that a daemon sets, or that vouch for who the user is. Advice never sets them."""
_IDENTITIES = ("machine", "name", "filesystemdomain")
"""Attributes that name something. Another value is advised only as a correction of spelling."""
_NEAREST_OPERATOR = {">": ">=", ">=": ">=", "<": "<=", "<=": "<=", "==": "==", "=?=": "=?="}


def slot_comparisons(term: Term, job: Ad) -> Iterator[tuple[str, str, Term]]:
    for attribute, operator, other in term.comparisons():
        if not is_mine(attribute.scope, attribute.name, job):
            yield attribute.name, operator, other


def _number_in_quotes(term: Term) -> int | None:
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
        nodes = [self._mend(each) if each in failing else each.term.node for each in clauses]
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
        self.steps.append(f"set {command_for(name)} = {as_written(name, value)}")

    def _mend(self, clause: Clause) -> tree.Node | None:
        term, slot = clause.term, self._slot
        if resource := resource_of(term):
            return self._mend_request(term, resource)
        self.touched.add(term.expr.text)
        if clause.by_site or self._quote_attribute(term) or self._mend_gpu_bounds(term):
            return term.node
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
            if self._holds(term, self.edits):
                return term.node
        if not clause.added:
            self.steps.append(f"drop {shown(term.expr)} from requirements")
            return None
        return self._mend_added(term)

    def _mend_request(self, term: Term, resource: str) -> tree.Node | None:
        if meant := misspelt_resource(resource, [self._slot]):
            return self._respell_request(resource, meant)
        most = self._slot.integer(resource)
        self._set(f"Request{resource}", min(quoted_size(self._job, resource) or most, most))
        if resource not in self._slot:
            return None
        return _enough(resource) if isinstance(term.node, tree.Call) else term.node

    def _mend_added(self, term: Term) -> tree.Node:
        """Mend a clause that submit added, by changing the command that it comes from."""
        if term.expr.references() == {"filesystemdomain"}:
            self.steps.append("set should_transfer_files = YES")
            self.edits["ShouldTransferFiles"] = "YES"
            return tree.Attribute("HasFileTransfer", "TARGET")
        if "requiregpus" in term.expr.references():
            self.steps.append(f"drop {listed(gpu_commands(self._job))}")
            self.edits["RequireGPUs"] = True
            return _enough("GPUs")
        return term.node

    def _rewrites(self, term: Term, leaves: Sequence[Leaf]) -> Iterator[tree.Node]:
        yield self._respelt(term)
        yield from self._quoted(term, leaves)
        yield from filter(None, (self._loosened(term, leaf.term) for leaf in leaves))

    def _quoted(self, clause: Term, leaves: Sequence[Leaf]) -> Iterator[tree.Node]:
        """The clause, with quotes around bare words that one of its tests compares."""
        for leaf in leaves:
            for side in leaf.term.parts if any(leaf.term.comparisons()) else ():
                if text := unquoted_text(side.expr, self._job, self._slot):
                    yield replaced(clause.node, side.node, tree.Literal(text))

    def _quote_attribute(self, clause: Term) -> bool:
        """Put quotes around the value of a job's attribute, if the clause then holds."""
        for _, name in tree.mentions(clause.node):
            text = unquoted_text(self._job.get(name), self._job, self._slot)
            if text and self._holds(clause, {name: text}):
                self._set(name, text)
                return True
        return False

    def _mend_gpu_bounds(self, clause: Term) -> bool:
        """Move commands such as gpus_minimum_memory to what one of the slot's GPUs has."""
        if "requiregpus" not in clause.expr.references():
            return False
        options: list[dict[str, Stored]] = []
        for gpu in gpus_of([self._slot]):
            options.append({})
            for test, prop, bound in gpu_bounds(self._job):
                has = gpu.eval(prop)
                if not isinstance(has, int | float):
                    continue
                if not is_true(evaluate(test, Ad({prop: has}, self._job))):
                    options[-1][bound] = has
        for edits in sorted(options, key=len):
            if edits and self._holds(clause, edits):
                for name, value in edits.items():
                    self._set(name, value)
                return True
        return False

    def _holds(self, clause: Term, edits: dict[str, Stored]) -> bool:
        return is_true(evaluate(clause.expr, Ad(edits, self._job), self._slot))

    def _mend_reference(self, clause: Term, leaves: Sequence[Leaf]) -> bool:
        """Rewrite an attribute of the job, if a test of the slot alone fails in it."""
        for leaf in leaves:
            if any(name in self._job for name in leaf.term.expr.references()):
                continue
            stored = self._job.get(name := leaf.via[-1]) if leaf.via and not leaf.in_slot else None
            for node in self._rewrites(term_of(stored), [leaf]) if isinstance(stored, Expr) else ():
                if self._holds(clause, {name: Expr(node)}):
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
            elif (number := _number_in_quotes(other)) is not None:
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
                and self._is_for_the_user(attribute)
                and attribute.name.lower() not in self.touched
                and isinstance(wish, int | float | str)
                and not self._outgrows_slot(attribute.name, wish)
            ):
                self._set(attribute.name, wish)

    def _is_for_the_user(self, attribute: tree.Attribute) -> bool:
        """Whether the user may set this in the job.

        A bare name that neither ad has may be one that the machine failed to set, such as the
        result of a health check. A job that set it would get past that check.
        """
        is_the_jobs = bool(attribute.scope) or attribute.name in self._job
        return is_the_jobs and not _NOT_THE_USERS.fullmatch(attribute.name)

    def _outgrows_slot(self, name: str, wish: float | str) -> bool:
        """Whether a request would be more than the slot has. Submit adds a clause for each."""
        is_request = name.lower().startswith("request") and not isinstance(wish, str | bool)
        return is_request and float(wish) > self._slot.number(name[7:])
