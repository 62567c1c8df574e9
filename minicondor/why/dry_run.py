"""The ads that a real pool's own `condor_submit` makes of a submit file."""

import re
import sys

from minicondor.classad import Ad
from minicondor.errors import UserError
from minicondor.protocol.queue import Cluster

from .real_commands import RealCommands, ads_in, complaint

_ATTRIBUTE = re.compile(r"(?m)^(\w+) ?=.*")
# A dry run of jobs that the schedd is to make later prints no procs.
_ALL_AT_ONCE = "max_idle", "max_materialize"


def dry_run(commands: RealCommands, name: str, cwd: str, owner: str, most: int) -> list[Cluster]:
    """Nothing is queued. It stops after `most` jobs."""
    command = ["condor_submit", "-dry-run", "-", "-maxjobs", str(most)]
    for key in _ALL_AT_ONCE:
        command += ["-append", f"{key}="]
    done = commands.run([*command, "-file", name], cwd=cwd)
    if done.returncode and "-maxjobs" not in done.stderr:
        raise UserError(f"condor_submit refuses {name}: {complaint(done)}")
    if not done.returncode:
        sys.stderr.write(done.stderr)
    # A cluster's attributes follow its ClusterId, and a proc's own follow its ProcId.
    lines = []
    for line in _ATTRIBUTE.finditer(done.stdout):
        lines += ["", line[0]] if line[1] in ("ClusterId", "ProcId") else [line[0]]
    clusters: list[tuple[Ad, list[Ad]]] = []
    for ad in ads_in("\n".join(lines), "condor_submit"):
        if "ClusterId" in ad:
            ad["Owner"] = owner
            clusters.append((ad, []))
        elif clusters:
            clusters[-1][1].append(ad)
    return [Cluster(ad.integer("ClusterId"), ad, tuple(procs)) for ad, procs in clusters]
