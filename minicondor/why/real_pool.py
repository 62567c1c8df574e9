"""Snapshots of a real HTCondor pool, through its own commands. They only read."""

import re
import subprocess
from collections.abc import Mapping

from minicondor.classad import Ad, ParseError, parse_ads
from minicondor.config import Config, Host, load_config
from minicondor.config.knobs import KNOBS
from minicondor.errors import UserError
from minicondor.jobs.codes import JobId, id_of

from .answer import Answer
from .explain import explain
from .listings import as_ours
from .snapshot import MOST_RIVALS, Snapshot, pick

_PATIENCE = 120
_FAMILIES = r".*_limit|concurrency_limit_.*|submit_requirement_.*|arch|opsys"
_UNSEEN = (
    "Not seen: other schedds' jobs, the exact time of the next cycle, and any config that the "
    "daemons' hosts have and this one lacks. Slots are as they last reported to the collector."
)


def why(environ: Mapping[str, str], now: float, job: JobId) -> Answer:
    snapshot = real_snapshot(job[0], environ, now)
    return explain(snapshot, pick(snapshot.jobs, job))


def real_snapshot(cluster: int | None, environ: Mapping[str, str], now: float) -> Snapshot:
    """With all the jobs of `cluster`, whatever their status."""
    queue = "condor_q", "-allusers"
    idle = _ads(environ, *queue, "-constraint", "JobStatus == 1", "-limit", str(MOST_RIVALS))
    asked = [] if cluster is None else _ads(environ, "condor_q", str(cluster))
    jobs = {id_of(job): job for job in (*idle, *asked)}
    running = _run(environ, *queue, "-constraint", "JobStatus == 2", "-af", "ClusterId").split()
    negotiator = next(iter(_ads(environ, "condor_status", "-negotiator")), None)
    config, unseen, accounts = _config(environ), [_UNSEEN], []
    if negotiator:
        try:
            accounts = _ads(environ, "condor_userprio", "-allusers", "-modular")
        except UserError as error:
            unseen.append(f"Nor were user priorities: {error}.")
    return Snapshot(
        now,
        [jobs[job] for job in sorted(jobs)],
        as_ours(_ads(environ, "condor_status"), config),
        config,
        knows_pool=True,
        negotiator=negotiator,
        accounts=accounts,
        running=len(running),
        all_rivals=len(idle) < MOST_RIVALS,
        unseen=unseen,
    )


def _config(environ: Mapping[str, str]) -> Config:
    """The knobs that mean the same to HTCondor and to us."""
    dump = _run(environ, "condor_config_val", "-dump", "-expand")
    settings = {}
    for name, value in re.findall(r"(?m)^([\w.]+) = (.*\S)", dump):
        scope, _, key = name.lower().partition(".")
        if _is_shared(key if scope in ("negotiator", "schedd") else name.lower()):
            settings[f"_CONDOR_{name}"] = value
    return load_config(None, host=Host.detect(), environ=settings)


def _is_shared(key: str) -> bool:
    if key in KNOBS:
        return not (KNOBS[key].ours or key.startswith(("minicondor_", "local_config_")))
    return bool(re.fullmatch(_FAMILIES, key))


def _ads(environ: Mapping[str, str], *command: str) -> list[Ad]:
    try:
        return parse_ads(_run(environ, *command, "-long"))
    except ParseError as error:
        raise UserError(f"in what {command[0]} printed, line {error.line}: {error}") from None


def _run(environ: Mapping[str, str], *command: str) -> str:
    try:
        done = subprocess.run(
            command,
            env=environ,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=_PATIENCE,
        )
    except OSError as error:
        raise UserError(
            f"cannot run {command[0]} ({error.strerror}): --htcondor needs HTCondor's commands on "
            "the PATH. Elsewhere, save listings and use --jobs and --slots"
        ) from None
    except subprocess.TimeoutExpired:
        raise UserError(f"{command[0]} did not answer in {_PATIENCE} s") from None
    if done.returncode:
        raise UserError(f"{command[0]} failed: {' '.join(done.stderr.split())[:300]}")
    return done.stdout
