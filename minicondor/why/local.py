"""Why a scheduler- or local-universe job waits. It needs no slot, only the schedd's consent."""

from minicondor.classad import Ad, Expr, Reads, evaluate, is_true, trace
from minicondor.jobs.universes import traits_of
from minicondor.plurals import count
from minicondor.scheduling import local
from minicondor.scheduling.causes import Cause, Rejection

from .answer import Finding, Remedy
from .clauses import resource_of
from .pool_view import PoolView
from .terms import Term, term_of
from .wording import amount, shown

_COUNTS = {
    local.total(universe, status).lower()
    for universe in local.UNIVERSES
    for status in ("Idle", "Running")
}


def local_finding(view: PoolView, job: Ad) -> Finding:
    snapshot, universe = view.snapshot, traits_of(job).name
    plans = snapshot.plans.local if snapshot.plans else None
    host = local.host_ad(view.schedd, plans.totals if plans else {})
    owner_runs = plans.by_owner.get(job.string("Owner"), 0) if plans else 0
    failing = _failing(job, host)
    if snapshot.schedd:
        rejection = local.refusal(view.schedd, host, job, owner_runs)
    else:
        # Of another pool's schedd we know only that, like every schedd, it offers one core.
        failing = [term for term in failing if _resource(term) == "cpus"]
        rejection = Rejection(Cause.JOB_REQUIREMENTS) if failing else None
        host = host.project(["Cpus"])
    if rejection is None:
        return Finding(
            Cause.NEEDS_NO_SLOT,
            f"it is in the {universe} universe, where the schedd starts jobs without a slot",
            ["The schedd looks at such jobs when it counts its queue, and when one of them ends."],
        )
    if rejection.cause is Cause.JOB_REQUIREMENTS:
        return _unmet(job, host, failing)
    return _limited(view, job, host, rejection)


def _failing(job: Ad, host: Ad) -> list[Term]:
    clauses = term_of(job.get("Requirements", True)).conjuncts()
    return [term for term in clauses if not is_true(evaluate(term.expr, job, host))]


def _resource(term: Term) -> str:
    return (resource_of(term) or "").lower()


def _unmet(job: Ad, host: Ad, failing: list[Term]) -> Finding:
    universe = traits_of(job).name
    details = [f"A {universe}-universe job is matched with the schedd's own ad, not with a slot."]
    remedies = []
    for term in failing:
        resource = _resource(term)
        if resource in host:
            request, offered = f"Request{resource.title()}", host.integer(resource)
            details.append(
                f"{shown(term.expr)} fails: {request} is {shown(job.eval(request, host))}, "
                f"and the schedd offers each such job {amount(offered, resource)}."
            )
            edits = {request: offered} if local.suits(host, Ad({request: offered}, job)) else {}
            less = "" if resource == "cpus" else " or less"
            remedies.append(Remedy(f"Set {request} to {offered}{less}.", edits))
        else:
            details.append(f"{shown(term.expr)} is not true of the schedd.")
            remedies.append(Remedy(f"Take {shown(term.expr)} out of the job's requirements."))
    remedies.append(Remedy("Or use universe = vanilla, to run in a slot."))
    never = not all(_may_change(term.expr, job, host) for term in failing)
    summary = "the schedd, beside which it would run, does not satisfy its requirements"
    return Finding(Cause.JOB_REQUIREMENTS, summary, details, remedies, never)


def _may_change(expr: Expr, my: Ad, target: Ad) -> bool:
    """Whether an expression reads the clock, chance or the schedd's counts."""
    trace(expr, my, target, reads := Reads())
    return reads.volatile or not _COUNTS.isdisjoint(reads.my | reads.target)


def _limited(view: PoolView, job: Ad, host: Ad, rejection: Rejection) -> Finding:
    knob, universe = rejection.limit, traits_of(job).name
    running = count(rejection.in_use, f"{universe}-universe job")
    whose = f"{job.string('Owner')} has" if knob == local.PER_OWNER else "the schedd has"
    remedies = [Remedy(f"Change {knob} and run condor_reconfig.")]
    if rejection.in_use:
        remedies.insert(0, Remedy("Wait for one of those jobs to end."))
    start = view.schedd.config.expr(local.start_knob(traits_of(job)))
    may_pass = rejection.allowed > 0 or (
        knob != local.PER_OWNER and start is not None and _may_change(start, host, job)
    )
    return Finding(
        Cause.SCHEDD_POLICY,
        f"{whose} {running} running, and {knob} is {view.schedd.config.text(knob)}",
        remedies=remedies,
        never=not may_pass,
    )
