"""Snapshots from what `condor_q` and `condor_status` printed, in any release."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from minicondor.ad_files import read_listing
from minicondor.classad import Ad, parse
from minicondor.config import Config, Host, load_config
from minicondor.config.macros import literal
from minicondor.errors import UserError
from minicondor.jobs.codes import id_of
from minicondor.jobs.universes import is_gang
from minicondor.scheduling import carving
from minicondor.scheduling.policy import DEDICATED_PREFIX
from minicondor.site.submit_host import typical_settings

from .snapshot import Snapshot

_NUMBERS = "ClusterId", "ProcId", "JobStatus"
_JOB = "condor_q", ("job",), (*_NUMBERS, "Requirements")
_SLOT = "condor_status", ("machine", "slot"), ("Name", "State", "Requirements")
_CLOCKS = "ServerTime", "LastHeardFrom", "MyCurrentTime"


def read_snapshot(jobs: str | None, slots: str, cwd: str, now: float) -> Snapshot:
    """`now` serves if the listings do not say when they were saved."""
    queue = _read(jobs, cwd, *_JOB) if jobs else []
    machines = list({slot.string("Name"): slot for slot in _read(slots, cwd, *_SLOT)}.values())
    name_schedulers(queue, machines)
    config = load_config(None, host=Host.detect(), environ={})
    saved = max(ad.number(name) for ad in (*queue, *machines) for name in _CLOCKS)
    unseen = (
        "Not seen in these listings: whether a negotiator runs and when, user priorities, and the "
        "pool's config, such as its limits and preemption."
    )
    return Snapshot(
        saved or now,
        sorted({id_of(job): job for job in queue}.values(), key=id_of),
        as_ours(machines, config),
        config,
        unseen=[unseen],
        hedge="as far as these listings show",
    )


def on_typical_host(snapshot: Snapshot) -> Snapshot:
    """With the platform and domains that a job would get if it were submitted at that site."""
    machines = defaultdict(list)
    for slot in snapshot.slots:
        machines[slot.string("Machine")].append(slot)
    settings = typical_settings(list(machines.values()))
    environ = {f"_CONDOR_{knob}": literal(text) for knob, text in settings.items()}
    return snapshot._replace(config=load_config(None, host=Host.detect(), environ=environ))


def _read(name: str, cwd: str, tool: str, types: Sequence[str], needed: Sequence[str]) -> list[Ad]:
    how = f"save whole ads, with `{tool} -long` or `-json`"
    listing = read_listing(name, cwd)
    wanted = [(at, ad) for at, ad in listing if ad.string("MyType", types[0]).lower() in types]
    if not wanted:
        place, ad = listing[0]
        raise UserError(f"{place}: this is a {ad.string('MyType')[:60]} ad: {how}")
    for place, ad in wanted:
        for attribute in needed:
            if attribute not in ad:
                raise UserError(f"{place}: this ad has no {attribute}: {how}")
            if attribute in _NUMBERS and type(ad[attribute]) is not int:
                raise UserError(f"{place}: {attribute} must be a whole number, with no quotes")
    return [ad for _, ad in wanted]


def likely_scheduler(jobs: Sequence[Ad], slots: Sequence[Ad]) -> str:
    """The dedicated scheduler that most gangs name, or else most slots."""
    named = Counter(job.string("Scheduler") for job in jobs if is_gang(job) and "Scheduler" in job)
    named = named or Counter(slot.string("DedicatedScheduler") for slot in slots)
    del named[""]
    return named.most_common(1)[0][0] if named else f"{DEDICATED_PREFIX}HOST"


def name_schedulers(jobs: Sequence[Ad], slots: Sequence[Ad]) -> None:
    """Give each gang its Scheduler. HTCondor sets it only in the first pass that sees the gang."""
    unnamed = [job for job in jobs if is_gang(job) and "Scheduler" not in job]
    guess = likely_scheduler(jobs, slots) if unnamed else ""
    for job in unnamed:
        schedd = job.string("GlobalJobId").partition("#")[0]
        job["Scheduler"] = DEDICATED_PREFIX + schedd if schedd else guess


def as_ours(slots: list[Ad], config: Config) -> list[Ad]:
    """Add what our slots advertise, and HTCondor's leave to be inferred."""
    for slot in slots:
        # A slot that drains or changes hands may not show its START, which is then taken as true.
        if slot.get("Requirements") is False:
            slot.setdefault("Start", True)
        if carving.is_partitionable(slot):
            slot.setdefault("MachineResources", "Cpus Memory Disk")
            for name, left in carving.resources(slot).items():
                slot.setdefault(f"TotalSlot{name}", left)
                if f"Consumption{name}" not in slot and name.isidentifier() and name.isascii():
                    rounding = config.expr(f"MODIFY_REQUEST_EXPR_REQUEST{name}")
                    slot[f"Consumption{name}"] = rounding or parse(f"TARGET.Request{name}")
        # A dedicated claim shows the user whose gang it was made for, and that gang's universe.
        elif "DedicatedScheduler" in slot and "RemoteUser" in slot and is_gang(slot):
            slot["AccountingGroup"] = slot.string("DedicatedScheduler")
    return slots
