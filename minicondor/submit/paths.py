"""Rules for a job's folder, standard streams and event log."""

import re

from minicondor.config.functions import boolean
from minicondor.errors import UserError
from minicondor.jobs.universes import NODE_PLACEHOLDERS

from .draft import Draft, Rule

NULL = "/dev/null"
_KNOWN_LATER = ("$$(", "://", *NODE_PLACEHOLDERS)


def full_path(folder: str, name: str) -> str:
    """Join a folder and a name as HTCondor does: `.` and `..` stay, and doubled slashes go."""
    path = name if name.startswith("/") else f"{folder}/{name}"
    return re.sub("//+", "/", path) if "//" in path else path


def is_known_now(path: str) -> bool:
    """Whether a path names a local file already, and not only once the job matches or starts."""
    return not any(mark in path for mark in _KNOWN_LATER)


def file_name(job: Draft, *names: str) -> str | None:
    text = job.text(*names)
    if text and text[0] in "\"'" and text != '""':
        job.warn("the quotes are part of the file's name: leave them out, even around blanks")
    return text


def check_readable(job: Draft, name: str) -> None:
    path = full_path(str(job.get("Iwd")), name)
    if is_known_now(name) and job.file_checks.size(path) is None:
        _report(job, f"{path} does not exist", "missing")


def _check_writable(job: Draft, name: str) -> None:
    folder = full_path(str(job.get("Iwd")), name).rpartition("/")[0] or "/"
    if not job.file_checks.is_writable(folder) and is_known_now(folder) and folder != "/dev":
        _report(job, f"the folder {folder} is missing, or cannot be written to", "unwritable")


def _checks_files(job: Draft) -> bool:
    skip = job.macros.value("skip_filechecks")
    if skip and skip.lower() == "warn":
        return False
    return not (job.config.boolean("SUBMIT_SKIP_FILECHECKS") if skip is None else boolean(skip))


def _report(job: Draft, problem: str, kind: str) -> None:
    """Warn of a file problem, as HTCondor queues the job by default, or raise if checks are on."""
    if _checks_files(job):
        raise UserError(problem)
    job.warn(problem, kind)


def folder(job: Draft) -> None:
    cwd = job.submitter.cwd
    name = file_name(job, "initialdir", "Iwd", "initial_dir", "job_iwd")
    path = job["Iwd"] = full_path(cwd, name) if name else cwd
    if not job.file_checks.is_folder(path):
        raise UserError(f"there is no folder {path}")


def stream(attribute: str, command: str, alias: str) -> Rule:
    """The rule for one standard stream: its file, and whether and when that is transferred."""
    transfer_names = f"transfer_{command}", f"Transfer{attribute}"
    stream_names = f"stream_{command}", f"Stream{attribute}"

    def rule(job: Draft) -> None:
        transfer, streamed = job.boolean(*transfer_names), job.boolean(*stream_names)
        name = file_name(job, command, alias) or job.cluster.string(attribute, NULL)
        job[attribute] = name
        if transfer is False or name == NULL:
            job[transfer_names[1]] = False
            return
        job[stream_names[1]] = bool(streamed)
        if transfer_names[1] in job.cluster:
            job[transfer_names[1]] = True
        if command == "input":
            check_readable(job, name)
            return
        is_copied = job.get("ShouldTransferFiles") == "YES" and not streamed
        # The transfer makes the folders of a relative name.
        if _checks_files(job) or not is_copied or name.startswith("/"):
            _check_writable(job, name)

    return rule


def event_log(job: Draft) -> None:
    if name := file_name(job, "log", "UserLog"):
        job["UserLog"] = full_path(str(job.get("Iwd")), name)
        _check_writable(job, name)
