"""Captures a minicondor pool, live or simulated."""

from minicondor.classad import Ad, parse
from minicondor.client.session import Session
from minicondor.config import Config
from minicondor.config.macros import literal
from minicondor.config.schedd_name import schedds
from minicondor.errors import UserError
from minicondor.protocol.admin import QueryAccounts
from minicondor.protocol.ads import MACHINE, NEGOTIATOR_AD, SCHEDULER, QueryAds
from minicondor.protocol.message import Unreachable
from minicondor.protocol.queue import QueryHistory, QueryQueue, Selection

from .folder import MINICONDOR, About, Taken
from .jobs import older_than
from .scheduling_knobs import scheduling_knobs
from .secrets import without_secrets


def capture_our_pool(session: Session, seconds: float) -> Taken:
    """With the history of so many seconds."""
    call, now = session.call, int(session.now())
    since, unseen = max(int(now - seconds), 0), []
    slots = call(QueryAds(MACHINE))
    if not slots:
        raise UserError("the pool has no slots, so there is nothing to capture")
    try:
        priorities = call(QueryAccounts())
    except Unreachable as error:
        priorities = ()
        unseen.append(f"User priorities could not be seen: {error}.")
    older = Selection(constraint=parse(older_than(since)))
    config, jobs, history = session.config, list[Ad](), list[Ad]()
    for schedd, name in schedds(config).items():
        try:
            queue = session.call_at(schedd, QueryQueue(Selection())).jobs
            jobs += (Ad({"ServerTime": now}, job) for job in queue)
            history += session.call_at(schedd, QueryHistory(Selection(), stop=older))
        except Unreachable as error:
            unseen.append(f"The jobs of {name} could not be seen: {error}.")
    listings = {
        "slots": slots,
        "jobs": jobs,
        "history": history,
        "priorities": priorities,
        "daemons": [
            ad for kind in (NEGOTIATOR_AD, SCHEDULER, "Defrag") for ad in call(QueryAds(kind))
        ],
    }
    knobs = scheduling_knobs(
        {name: _settings(config.scoped(name)) for name in ("submit", "schedd", "negotiator")}
        | {"startd": _settings(config.scoped("STARTD", "node1"))}
    )
    if any(name.lower().startswith("node") and "." in name for name in config.defined()):
        unseen.append("PREEMPT, CLAIM_WORKLIFE and the like were read on node1 alone.")
    about = About(MINICONDOR, now, since, unseen)
    return Taken(about, {name: without_secrets(ads) for name, ads in listings.items()}, knobs)


def _settings(config: Config) -> dict[str, str]:
    """A transform's macros may read the job, so it stays as written."""
    settings = {}
    for key in map(str.lower, [*config.in_scope(), "UID_DOMAIN", "FILESYSTEM_DOMAIN"]):
        if key.startswith("job_transform_") and key != "job_transform_names":
            settings[key] = config.macros().raw(key)
        else:
            settings[key] = literal(config.text(key))
    return settings
