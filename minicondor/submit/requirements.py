"""The rules for Requirements and Rank: the user's, and the clauses that submit adds."""

from collections.abc import Iterable, Iterator

from minicondor.classad import UNDEFINED, Expr, Stored, unparse
from minicondor.config.expressions import expression
from minicondor.jobs.containers import NEEDS
from minicondor.jobs.universes import Universe

from .draft import Draft, Rule

_OPSYS = {"opsys", "opsysandver", "opsyslongname", "opsysshortname", "opsysname", "opsyslegacy"}
_ENCRYPTION = (
    "EncryptInputFiles",
    "EncryptOutputFiles",
    "DontEncryptInputFiles",
    "DontEncryptOutputFiles",
)
_RECENT_STARTER = 'versioncmp(split(TARGET.CondorVersion)[1],"8.9.7") >= 0'


def rank(job: Draft) -> None:
    own = job.text("rank", "preferences") or _knob(job, "DEFAULT_RANK_VANILLA", "DEFAULT_RANK")
    terms = list(filter(None, [own, _knob(job, "APPEND_RANK_VANILLA", "APPEND_RANK")]))
    text = " + ".join(f"({term})" for term in terms) if len(terms) > 1 else "".join(terms)
    job["Rank"] = expression(text) if text else 0.0


def _knob(job: Draft, for_vanilla: str, for_all: str) -> str:
    is_vanilla = job.get("JobUniverse") == Universe.VANILLA
    return (job.config.text(for_vanilla) if is_vanilla else "") or job.config.text(for_all)


def requirements(tags: Iterable[str]) -> Rule:
    """Make the rule for Requirements. `tags` names the custom resources that the job requests."""
    ordered = ["Cpus", *sorted({"GPUs", *tags} - {"Cpus"}, key=str.lower)]

    def rule(job: Draft) -> None:
        texts = job.text("requirements"), _knob(job, "APPEND_REQ_VANILLA", "APPEND_REQUIREMENTS")
        # A clause is added unless the user's already mentions that attribute.
        tested = {name for text in texts if text for name in expression(text).references()}
        clauses = [f"({text})" for text in texts if text]
        if job.get("JobUniverse") != Universe.GRID:
            clauses += [*_platform(job, tested), *_resources(job, tested, ordered)]
            clauses += [*_capabilities(job, tested), *_extras(job)]
        if "my.requirements" not in job.macros.table:
            job["Requirements"] = expression(" && ".join(clauses) or "true")
        elif texts[0]:
            job.warn("+Requirements takes its place")
        if job.get("ShouldTransferFiles") != "YES":
            job.default("FileSystemDomain", job.config.text("FILESYSTEM_DOMAIN"))

    return rule


def _platform(job: Draft, tested: set[str]) -> Iterator[str]:
    if job.get("JobUniverse") == Universe.JAVA:
        yield "TARGET.HasJava"
        return
    if "arch" not in tested:
        yield f"(TARGET.Arch == {unparse(job.config.text('ARCH'), old=True)})"
    wants = (want for want in NEEDS if f"my.{want.lower()}" not in job.macros.table)
    needs = [f"TARGET.{NEEDS[want]}" for want in wants if job.get(want)]
    yield from needs
    if job.get("WantDocker") and job.get("DockerNetworkType") not in (None, "host", "none", "nat"):
        yield "StringListMember(My.DockerNetworkType,TARGET.DockerNetworks)"
    if not needs and not tested & _OPSYS:
        yield f"(TARGET.OpSys == {unparse(job.config.text('OPSYS'), old=True)})"


def _resources(job: Draft, tested: set[str], tags: list[str]) -> Iterator[str]:
    if job.get("RequestDisk") is None and "disk" not in tested:
        yield "(TARGET.Disk >= DiskUsage)"
    elif _exceeds(job.get("RequestDisk"), -1 if "disk" in tested else 0):
        yield "(TARGET.Disk >= RequestDisk)"
    if _exceeds(job.get("RequestMemory"), 1):
        yield "(TARGET.Memory >= RequestMemory)"
    for tag in tags:
        request = job.get(f"Request{tag}")
        if tag.lower() in tested or not _exceeds(request, 1 if tag == "Cpus" else 0):
            continue
        if isinstance(request, str):
            yield f"regexp(Request{tag},TARGET.{tag})"
        elif job.get(f"Require{tag}") is not None:
            yield f"(countMatches(MY.Require{tag},TARGET.Available{tag}) >= Request{tag})"
        else:
            yield f"(TARGET.{tag} >= Request{tag})"


def _exceeds(request: Stored | None, trivial: int) -> bool:
    if type(request) is int or type(request) is float:
        return request > trivial
    return (isinstance(request, Expr | str) and request != "") or request is UNDEFINED


def _capabilities(job: Draft, tested: set[str]) -> Iterator[str]:
    universe = job.get("JobUniverse")
    if job.get("EncryptExecuteDirectory"):
        yield "TARGET.HasEncryptExecuteDirectory"
    if universe == Universe.MPI and "hasmpi" not in tested:
        yield "TARGET.HasMPI"
    if universe in (Universe.SCHEDULER, Universe.LOCAL):
        return
    should = job.get("ShouldTransferFiles")
    shared = "(TARGET.FileSystemDomain == MY.FileSystemDomain)"
    if should == "NO":
        if "filesystemdomain" not in tested:
            yield shared
    elif "hasfiletransfer" not in tested:
        transfer = f"({' && '.join(_transfer_needs(job))})"
        either = should == "IF_NEEDED" and "filesystemdomain" not in tested
        yield f"({shared} || {transfer})" if either else transfer


def _extras(job: Draft) -> Iterator[str]:
    if job.get("DeferralPrepTime") is not None:
        from minicondor.jobs.deferral import IN_WINDOW

        yield "TARGET.HasJobDeferral"
        yield IN_WINDOW
    if job.get("WantFTOnCheckpoint"):
        yield "TARGET.HasSelfCheckpointTransfers"
    if "cuda_version" in job.macros.table and job.get("CUDAVersion") is not None:
        yield "CUDAVersion <= TARGET.CUDAMaxSupportedVersion"


def _transfer_needs(job: Draft) -> Iterator[str]:
    yield "TARGET.HasJobTransferPlugins" if job.get("TransferPlugins") else "TARGET.HasFileTransfer"
    if any(map(job.get, _ENCRYPTION)):
        yield "TARGET.HasPerFileEncryption"
    if (
        job.get("PreserveRelativePaths")
        or job.get("TransferCheckpoint")
        or job.get("WhenToTransferOutput") == "ON_SUCCESS"
    ):
        yield _RECENT_STARTER
    for scheme in filter(None, str(job.get("WantTransferPluginMethods") or "").split(",")):
        yield f"stringListIMember({unparse(scheme, old=True)},TARGET.HasFileTransferPluginMethods)"
