"""Rules for what kind of job it is: its universe, its container, and how many nodes it has."""

import re

from minicondor.config.spelling import did_you_mean
from minicondor.errors import UserError
from minicondor.jobs import containers
from minicondor.jobs.universes import TRAITS, Universe

from .draft import Draft

_NUMBERS = {
    **{row.name: int(number) for number, row in TRAITS.items()},
    "docker": int(Universe.VANILLA),
    "container": int(Universe.VANILLA),
}
_BY_NUMBER = {str(int(number)): row.name for number, row in TRAITS.items()}
_RUNNABLE = "minicondor runs the vanilla, parallel, mpi, scheduler and local universes"
_WARNINGS = {
    "grid": f"{_RUNNABLE}, and runs this job in a slot as a vanilla one",
    "java": f"{_RUNNABLE}, so no slot will match this job",
}
_GRIDS = ("condor", "batch", "arc", "ec2", "gce", "azure", "pbs", "lsf", "sge", "slurm")

NOT_TRANSFERRED = ("local", "docker", "oras")
"""The sources of the container images that do not go among a job's input files."""


def universe(job: Draft) -> None:
    name = (job.text("universe", "JobUniverse") or job.config.text("DEFAULT_UNIVERSE")).lower()
    name = _BY_NUMBER.get(name, name or "vanilla")
    if name not in _NUMBERS:
        raise UserError(f"{_RUNNABLE}.{did_you_mean(name, _NUMBERS)}")
    if job.cluster:
        if job.cluster["JobUniverse"] != _NUMBERS[name]:
            job.warn("the job keeps the universe of its cluster's first job")
    else:
        job["JobUniverse"] = _NUMBERS[name]
        job.constants["node"] = TRAITS[_NUMBERS[name]].node_placeholder
    if name in _WARNINGS:
        job.warn(_WARNINGS[name])
    if name == "grid":
        job["GridResource"] = resource = _needed(job, name, "grid_resource")
        if not resource.lower().startswith((*_GRIDS, "$$(")):
            raise UserError(f"it must start with one of {', '.join(_GRIDS)}")
    elif name == "docker":
        job["WantDocker"] = True
        job["DockerImage"] = _needed(job, name, "docker_image")
    elif _NUMBERS[name] == Universe.VANILLA:
        _container(job, needed=name == "container")
    if any(map(job.get, containers.NEEDS)) and job.config.boolean(containers.ON_HOST_KNOB):
        job.warn(containers.ON_HOST_WARNING)


def _needed(job: Draft, name: str, command: str) -> str:
    value = job.text(command)
    if value is None:
        raise UserError(f"the {name} universe needs {command}")
    return value.strip('"')


def _container(job: Draft, needed: bool) -> None:
    if image := job.text("docker_image"):
        if job.text("container_image"):
            raise UserError("give either docker_image or container_image")
        job["DockerImage"] = image.strip('"')
        job["WantDockerImage"] = True
    elif needed or job.text("container_image"):
        stays = job.boolean("transfer_container") is False
        image = _needed(job, "container", "container_image")
        scheme, is_url, _ = image.partition("://")
        source = scheme if is_url else "cedar"
        if stays or image.startswith("/cvmfs"):
            source = "local"
        name = image.rstrip("/").rpartition("/")[2]
        job["ContainerImage"] = image if source in NOT_TRANSFERRED else name
        job["ContainerImageSource"] = source
        kind = "SIF" if image.endswith(".sif") else "SandboxImage"
        job["WantDockerImage" if scheme == "docker" else f"Want{kind}"] = True
    else:
        return
    job["WantContainer"] = True


def node_count(job: Draft) -> None:
    traits = job.traits
    count = 1
    if traits.is_gang:
        count = _machine_count(job)
    elif job.text("machine_count"):
        job.warn("only the parallel and mpi universes read it")
    job["MinHosts"] = job["MaxHosts"] = count
    if traits.procs_are_one_job:
        job["WantIOProxy"] = job["JobRequiresSandbox"] = True


def _machine_count(job: Draft) -> int:
    text = job.text("machine_count", "MachineCount", "node_count", "NodeCount")
    if text is None:
        if job.cluster:
            return job.cluster.integer("MaxHosts")
        raise UserError("a parallel or mpi job needs `machine_count = N`, its number of nodes")
    digits = re.match(r"\+?0*([1-9][0-9]{0,8})(?![0-9])", text)
    if not digits:
        raise UserError("it must be a number of nodes, from 1 to 999,999,999")
    if digits[0] != text:
        job.warn(f"only the leading digits count, so the job has {digits[1]} node(s)")
    return int(digits[1])
