"""mc_evicted_files: shows the files that are kept for a job's next run."""

import os
import shutil

from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.jobs.codes import WHOLE_CLUSTER, format_id, job_id
from minicondor.sandbox.transfer import checkpoint_folder

from .options import Command

COMMAND = Command(
    "mc_evicted_files",
    "[dir | list | get] CLUSTER.PROC...",
    "Find the files that a job saved at its last checkpoint or eviction.\n"
    "`dir` names their folder, `list` names them, and `get` copies them to a folder CLUSTER.PROC.",
    [],
)


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    words = list(options.positionals)
    verb = words.pop(0) if words[:1] in (["dir"], ["list"], ["get"]) else "dir"
    jobs = [job for job in map(job_id, words) if job and job[1] != WHOLE_CLUSTER]
    if not words or len(jobs) < len(words):
        raise UserError("give dir, list or get, and then jobs, as in: mc_evicted_files list 12.0")
    for name in map(format_id, jobs):
        folder = checkpoint_folder(os.path.join(session.config.text("SPOOL"), name), 0)
        if not (session.has_job_files and os.path.isdir(folder)):
            raise UserError(f"no files are kept for job {name}")
        if verb == "get":
            shutil.copytree(folder, os.path.join(session.cwd, name), dirs_exist_ok=True)
            print(f"Copied to '{name}'.")
        else:
            print(folder if verb == "dir" else "\n".join(sorted(os.listdir(folder))))
    return 0
