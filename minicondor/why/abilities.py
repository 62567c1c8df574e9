"""A job that waits for something that a minicondor slot lacks: a container, or a URL's plugin."""

import re

from minicondor.classad import Ad
from minicondor.jobs import containers
from minicondor.scheduling.causes import Cause

from .answer import Finding, Remedy
from .clauses import Clause
from .snapshot import Snapshot
from .wording import listed

_OF_CONTAINERS = {name.lower() for name in (*containers.NEEDS.values(), "HasSingularity")}
_ON_HOST = Remedy(f"{containers.ON_HOST_REMEDY}. Each run then draws a warning.")


def lacking_ability(clause: Clause, job: Ad, slots: list[Ad], snapshot: Snapshot) -> Finding | None:
    """The finding for a clause that no slot satisfies, if our own pool lacks what it asks for."""
    if not snapshot.schedd or snapshot.config.text("MINICONDOR_SITE"):
        return None
    read = clause.term.expr.references()
    if read and read <= _OF_CONTAINERS and not any(name in slot for name in read for slot in slots):
        return _no_container(job)
    if clause.added and "hasfiletransferpluginmethods" in read:
        return _no_plugin(job, slots)
    return None


def _no_container(job: Ad) -> Finding:
    if job.boolean("WantDocker"):
        summary = "it needs Docker, which minicondor cannot use"
        remedy = "For Apptainer to run it, write universe = container, with the same docker_image."
    else:
        summary = "it needs a container, and the pool has no Apptainer"
        remedy = "Start the pool with Apptainer on its PATH, or with its path in SINGULARITY."
    return Finding(Cause.JOB_REQUIREMENTS, summary, remedies=[Remedy(remedy), _ON_HOST])


def _no_plugin(job: Ad, slots: list[Ad]) -> Finding | None:
    offered = ",".join(slot.string("HasFileTransferPluginMethods") for slot in slots).split(",")
    wanted = re.findall(r"[^,]+", job.string("WantTransferPluginMethods"))
    if not (missing := [f"{scheme}://" for scheme in wanted if scheme not in offered]):
        return None
    remedy = Remedy(
        "Name a plugin for it in the job's transfer_plugins or the pool's FILETRANSFER_PLUGINS, "
        "or try the job on a local copy of the file."
    )
    summary = f"no slot has a file transfer plugin for {listed(missing)}"
    return Finding(Cause.JOB_REQUIREMENTS, summary, remedies=[remedy])
