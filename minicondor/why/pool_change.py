"""The knobs with which a minicondor pool would fit a job that it can never run.

They are tried first: the pool's slots are laid out anew, and the job is matched against those.
Only a pool whose machines are all alike is considered.
"""

import math
import re
import shlex
from collections.abc import Sequence

from minicondor.classad import Ad, Stored, evaluate, parse, tree
from minicondor.config import Config
from minicondor.config.layout import SlotPlan, machine_resources, plan_slots
from minicondor.errors import UserError
from minicondor.jobs.universes import is_gang
from minicondor.scheduling import carving

from .answer import Finding, Remedy
from .blame import refusals
from .caveats import try_gang, try_serial
from .clauses import ABILITIES, resource_of
from .evidence import misspelt, misspelt_resource
from .gang_fit import most_nodes
from .limits import limit_needs
from .pool_view import PoolView
from .terms import is_mine, term_of
from .wording import shown

_TOTAL_KNOBS = {"Cpus": "NUM_CPUS", "Memory": "MEMORY", "Disk": "DISK"}
_MOST_MACHINES = 256


def with_pool_change(view: PoolView, procs: Sequence[Ad], found: list[Finding]) -> list[Finding]:
    """The findings, with the advice to change the pool if that alone would let the job run."""
    first = next((finding for finding in found if finding.never), None)
    if not (first and view.snapshot.schedd and view.emptied):
        return found
    try:
        remedy = _PoolChange(view, procs).remedy()
    except UserError:  # The slots cannot be laid out that way.
        return found
    if remedy is None:
        return found
    # On their own pool, the user is whoever runs it.
    kept = [each for each in first.remedies if not each.text.startswith("Ask whoever")]
    changed = first._replace(remedies=[*kept, remedy])
    return [changed if finding is first else finding for finding in found]


class _PoolChange:
    def __init__(self, view: PoolView, procs: Sequence[Ad]) -> None:
        self._view, self._procs, self._job = view, procs, procs[0]
        self._config = view.snapshot.config.scoped("STARTD")
        machine = view.emptied[0].ad.string("Machine")
        slots = (slot.ad for slot in view.emptied if slot.ad.string("Machine") == machine)
        self._slots = sorted(slots, key=lambda slot: slot.integer("SlotID"))

    def remedy(self) -> Remedy | None:
        if not self._are_machines_as_configured():
            return None
        attributes = self._attributes()
        sizes = self._sizes()
        machines = self._config.integer("MINICONDOR_NODES") or 1
        settings = {**sizes, **self._limits(), **{k: shown(v) for k, v in attributes.items()}}
        if attributes:
            settings["STARTD_ATTRS"] = " ".join(["$(STARTD_ATTRS)", *attributes])
        plans = self._plans(sizes)
        if len(plans) != len(self._slots) or self._is_overridden(settings):
            return None
        slots = [_laid_out(*pair, attributes) for pair in zip(self._slots, plans, strict=True)]
        needed = max(machines, self._machines_needed(slots))
        if needed > machines:
            settings["MINICONDOR_NODES"] = str(needed)
        if not settings or needed > _MOST_MACHINES:
            return None
        caveat = self._trial(slots, needed if is_gang(self._job) else 1)
        if caveat is None:
            return None
        flags = " ".join(f"--set {shlex.quote(f'{k}={v}')}" for k, v in settings.items())
        unless = " (and without --nodes)" if needed > machines else ""
        text = f"Or make the pool fit the job{caveat}. Start it anew{unless} with: {flags}"
        return Remedy(text)

    def _are_machines_as_configured(self) -> bool:
        """False if some node has knobs of its own, or the slots are copied from a listing."""
        if any(re.match(r"node\d+\.", name, re.I) for name in self._config.defined()):
            return False
        planned = [plan.resources for plan in plan_slots(self._config)]
        return planned == [carving.resources(slot) for slot in self._slots]

    def _is_overridden(self, settings: dict[str, str]) -> bool:
        """Whether a knob with a daemon's prefix would beat one of these."""
        scoped = {name.upper().partition(".")[2] for name in self._config.defined()}
        return any(knob.upper() in scoped for knob in settings)

    def _limits(self) -> dict[str, str]:
        settings = {}
        for name, amount in limit_needs(self._procs).items():
            if amount > self._view.negotiator.limit(name):
                knob = f"{name.upper()}_LIMIT"
                is_scoped = self._config.is_set(f"NEGOTIATOR.{knob}")
                settings[f"NEGOTIATOR.{knob}" if is_scoped else knob] = f"{amount:g}"
        return settings

    def _attributes(self) -> dict[str, Stored]:
        """What the job's requirements look for in a slot, and the slots lack."""
        job, slot = self._job, self._slots[0]
        found: dict[str, Stored] = {}
        if is_gang(job) and slot.string("DedicatedScheduler") != self._view.scheduler(job):
            found["DedicatedScheduler"] = self._view.scheduler(job)
        whole = term_of(job.get("Requirements", False))
        if job.boolean("Requirements", target=slot):
            return found
        for leaf in refusals(whole, job, [slot], in_slot=False)[0].blame.leaves:
            if leaf.in_slot or not leaf.wanted:
                continue
            wishes: list[tuple[tree.Attribute, object]] = [
                (attribute, evaluate(other.expr, job, slot))
                for attribute, operator, other in leaf.term.comparisons()
                if operator in ("==", "=?=", ">=", "<=") and not resource_of(leaf.term)
            ]
            if isinstance(leaf.term.node, tree.Attribute):
                wishes.append((leaf.term.node, True))
            for (name, scope), value in wishes:
                is_lacking = not (name in slot or is_mine(scope, name, job))
                # To advertise an ability does not give it to the slot.
                can_be_given = is_lacking and name.lower() not in ABILITIES
                if can_be_given and isinstance(value, int | float | str) and value != "":
                    found[name] = value
        return {n: v for n, v in found.items() if not misspelt(n, True, True, job, [slot])}

    def _sizes(self) -> dict[str, str]:
        """The knobs that give the slots of the first slot's type all that the job requests."""
        slot, plans = self._slots[0], plan_slots(self._config)
        has = plans[0].resources
        wanted = dict(has)
        clauses = term_of(self._job.get("Requirements", False)).conjuncts()
        for name in dict.fromkeys([*has, *filter(None, map(resource_of, clauses))]):
            asked = max(proc.number(f"Request{name}", 0, slot) for proc in self._procs)
            is_real = name in has or not misspelt_resource(name, [slot])
            if is_real and has.get(name, 0) < asked < math.inf:
                wanted[name] = math.ceil(asked)
        alike = sum(plan.type_id == plans[0].type_id for plan in plans)
        totals = machine_resources(self._config)
        settings = {}
        for name, amount in wanted.items():
            if more := alike * (amount - has.get(name, 0)):
                reserved = self._config.integer("RESERVED_MEMORY") if name == "Memory" else 0
                knob = _TOTAL_KNOBS.get(name, f"MACHINE_RESOURCE_{name}")
                settings[knob] = str(totals.get(name, 0) + reserved + more)
        if settings and plans[0].type_id and self._plans(settings)[0].resources != wanted:
            shares = (f"{name.lower()}={n}" for name, n in wanted.items() if name != "Disk")
            settings[f"SLOT_TYPE_{plans[0].type_id}"] = ",".join(shares)
        return settings

    def _plans(self, settings: dict[str, str]) -> list[SlotPlan]:
        return plan_slots(_with(self._config, settings) if settings else self._config)

    def _machines_needed(self, slots: Sequence[Ad]) -> int:
        if not is_gang(self._job):
            return 1
        shares = (
            proc.integer("MaxHosts") / max(sum(most_nodes(slot, proc) for slot in slots), 1)
            for proc in self._procs
        )
        return math.ceil(sum(shares) - 1e-9)

    def _trial(self, slots: Sequence[Ad], machines: int) -> str | None:
        copies = [
            Ad({"Name": f"{slot.string('Name')}.{number}"}, slot)
            for number in range(machines)
            for slot in slots
        ]
        view = PoolView(self._view.snapshot._replace(slots=copies))
        if is_gang(self._job):
            return try_gang(view, self._procs, view.emptied)
        return try_serial(view, self._job)


def _with(config: Config, settings: dict[str, str]) -> Config:
    changed = config.scoped("STARTD")
    changed.adopt(config.dump() + "".join(f"{k} = {v}\n" for k, v in settings.items()))
    return changed


def _laid_out(slot: Ad, plan: SlotPlan, attributes: dict[str, Stored]) -> Ad:
    changed = slot.copy()
    changed.update(attributes, MachineResources=" ".join(plan.resources))
    for name, amount in plan.resources.items():
        changed[name] = changed[f"TotalSlot{name}"] = amount
        changed.setdefault(f"Consumption{name}", parse(f"TARGET.Request{name}"))
    return changed
