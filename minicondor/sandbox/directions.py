"""The files that tell a job, and mc_chirp, mc_rsh and mpiexec inside it, where they are."""

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.jobs.codes import JobId
from minicondor.jobs.universes import traits_of
from minicondor.protocol.claims import Member, Stage
from minicondor.protocol.inside import host_name

from .environment import CHIRP_CONFIG_FILE, JOB_AD_FILE, MACHINE_AD_FILE, host_file_path


def directions(stage: Stage, slot: Ad, startd: str, config: Config) -> dict[str, Ad | str]:
    """By name in the scratch folder, or by absolute path, what each file holds."""
    files: dict[str, Ad | str] = {
        JOB_AD_FILE: stage.job,
        MACHINE_AD_FILE: slot,
        CHIRP_CONFIG_FILE: _chirp_config(stage, startd, config),
    }
    if stage.gang and stage.gang.members:
        files[host_file_path(stage)] = _host_file(stage.gang.members)
    return files


def _chirp_config(stage: Stage, startd: str, config: Config) -> Ad:
    job = stage.job
    cluster, proc = chirped_job(stage)
    wanted = job.boolean("WantIOProxy")
    ad = Ad(
        {
            "Pool": config.text("LOCAL_DIR"),
            "Startd": startd,
            "ClaimId": stage.claim_id,
            "ClusterId": cluster,
            "ProcId": proc,
            "Iwd": job.string("Iwd"),
            "Files": wanted,
            "Updates": job.boolean("WantRemoteUpdates", wanted),
        }
    )
    if stage.gang:
        ad["Spool"] = stage.spool
        ad["Node"] = stage.gang.node
        ad["Nodes"] = stage.gang.size
        ad["HeadStartd"] = stage.gang.head_startd
        ad["HeadClaimId"] = stage.gang.head_claim_id
    return ad


def chirped_job(stage: Stage) -> JobId:
    """The job whose ad a node reads and sets. For all the nodes of a parallel job, it is proc 0."""
    is_parallel = traits_of(stage.job).procs_are_one_job
    return stage.job.integer("ClusterId"), 0 if is_parallel else stage.job.integer("ProcId")


def _host_file(members: tuple[Member, ...]) -> str:
    """A line for each core, the one form that both MPICH and Open MPI read."""
    return "".join(f"{host_name(node)}\n" * member.cores for node, member in enumerate(members))
