"""Spooled jobs, whose files are kept in a folder of the schedd's and not where they were submitted.

Such a job's Iwd is that folder, and its files have the names that they arrive under. Each
attribute that had to change for that is kept as it was, with `SUBMIT_` before its name.
"""

import posixpath as path
import re
from collections.abc import Callable, Iterable

from minicondor.classad import UNDEFINED, Ad, Stored, parse
from minicondor.jobs import urls
from minicondor.jobs.codes import HoldCode, JobStatus
from minicondor.jobs.words import file_list, output_remaps

from .transfer import Copy, Outputs, Transfer

_PREFIX = "SUBMIT_"
_NULL = "/dev/null"
_STREAMS = ("Out", "Err", "UserLog")

ON_HOLD: dict[str, Stored] = {
    "JobStatus": int(JobStatus.HELD),
    "HoldReason": "Spooling input data files",
    "HoldReasonCode": int(HoldCode.SPOOLING_INPUT),
}
"""How a job is submitted whose inputs are yet to be copied."""

FOR_TEN_DAYS = parse(
    "JobStatus == 4 && (CompletionDate =?= undefined || CompletionDate == 0"
    " || ((time() - CompletionDate) < 864000))"
)
"""The `leave_in_queue` of a spooled job that has none of its own."""


def is_spooled(job: Ad) -> bool:
    return "SUBMIT_Iwd" in job


def move_to_spool(job: Ad, folder: str) -> None:
    """Make a job's ad name its files as they will be in `folder`."""
    transfer = _transfer(job, folder)
    names: dict[str, Stored] = {"Iwd": folder}
    if transfer.sends_executable:
        names["Cmd"] = path.basename(job.string("Cmd"))
    if transfer.copies("In") and not urls.is_url(job.string("In")):
        names["In"] = path.basename(job.string("In"))
    if inputs := file_list(job.string("TransferInput")):
        arrivals = (name if urls.is_url(name) else transfer.arrival("", name) for name in inputs)
        names["TransferInput"] = ",".join(arrivals)
    if plugins := urls.plugins_by_scheme(job.string("TransferPlugins")):
        entries = (f"{scheme} = {urls.file_name(name)}" for scheme, name in plugins.items())
        names["TransferPlugins"] = "; ".join(entries)
    sources: dict[str, str] = {}
    for stream in _STREAMS:
        if (source := job.string(stream)) not in ("", _NULL):
            is_free = sources.setdefault(path.basename(source), source) == source
            names[stream] = path.basename(source) if is_free else f"_condor_{stream.lower()}"
    if remaps := job.string("TransferOutputRemaps"):
        names["TransferOutputRemaps"] = _remaps_to_urls(remaps) or UNDEFINED
    for name, value in names.items():
        if value != job[name]:
            job[_PREFIX + name], job[name] = job[name], value


def _remaps_to_urls(remaps: str) -> str:
    """The remaps that the slot still acts on. The others wait until the outputs are fetched."""
    kept = (pair for pair in output_remaps(remaps).items() if urls.is_url(pair[1]))
    return "; ".join(" = ".join(re.sub("([=;])", r"\\\1", name) for name in pair) for pair in kept)


def inputs(job: Ad) -> list[Copy]:
    """What is copied into the spool folder of a job that has been moved there."""
    copies = _transfer(_as_submitted(job), job.string("Iwd")).inputs()
    return [copy for copy in copies if not copy.has_url]


def outputs(job: Ad, changed: Iterable[str], exists: Callable[[str], bool]) -> list[Copy]:
    """What is copied back. `changed` are the entries of the spool folder that are not inputs."""
    submitted, folder = _as_submitted(job), job.string("Iwd")
    streams = {job.string(name): submitted.string(name) for name in _STREAMS}
    copies = [
        Copy(path.join(folder, name), path.join(submitted.string("Iwd"), to), if_present=True)
        for name, to in streams.items()
        if name not in ("", _NULL)
    ]
    others = [name for name in sorted(changed) if name not in streams]
    # A job that ran in the spool folder has its outputs where it made them. One that ran in a
    # scratch folder has sent back `sub/file` as `file`, and only the contents of `sub/`.
    names: list[str] = []
    for name in file_list(job.string("TransferOutput")):
        if exists(path.join(folder, name)):
            names.append(name)
        else:
            names += others if name.endswith("/") else [path.basename(name)]
    submitted.update(Out=_NULL, Err=_NULL, WhenToTransferOutput="ON_EXIT")
    if "TransferOutput" in job:
        submitted["TransferOutput"] = ",".join(names)
    copies += _transfer(submitted, folder).outputs(Outputs.RESULTS, others, None)
    return [copy for copy in copies if not copy.has_url]


def _as_submitted(job: Ad) -> Ad:
    kept = {name.removeprefix(_PREFIX): job[name] for name in job if name.startswith(_PREFIX)}
    return Ad(kept, job)


def _transfer(job: Ad, folder: str) -> Transfer:
    """The spool folder is filled and emptied as a scratch folder would be."""
    return Transfer(Ad({"ShouldTransferFiles": "YES"}, job), Ad(), folder, "")
