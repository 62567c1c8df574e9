"""What a container job asks of a slot, and what to do when no slot offers it."""

from minicondor.classad import Ad

NEEDS = {
    "WantDocker": "HasDocker",
    "WantContainer": "HasContainer",
    "WantDockerImage": "HasDockerURL",
    "WantSIF": "HasSIF",
    "WantSandboxImage": "HasSandboxImage",
}
"""Each attribute of a job, and the attribute that a slot must then have."""

ON_HOST_KNOB = "MINICONDOR_CONTAINERS_ON_HOST"
ON_HOST_ATTRIBUTE = "RunsContainersOnHost"
"""The attribute of a slot on which that knob is true."""

ON_HOST_WARNING = f"this job runs on the host, and not in its container, as {ON_HOST_KNOB} is true"
ON_HOST_REMEDY = (
    f"To run it on the host, without its container, start the pool with --set {ON_HOST_KNOB}=true"
)


def wants_container(job: Ad) -> bool:
    return any(map(job.boolean, NEEDS))


def runs_on_host(job: Ad, slot: Ad) -> bool:
    """Whether a job asks for a container, and this slot is to run it without one."""
    return slot.boolean(ON_HOST_ATTRIBUTE) and wants_container(job)
