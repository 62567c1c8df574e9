"""How a job is put in a container: the Apptainer command that HTCondor would give."""

import os
import posixpath as path
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from minicondor.classad import Ad, ParseError, evaluate, parse
from minicondor.config import Config
from minicondor.config.source import split_list
from minicondor.errors import UserError
from minicondor.jobs import containers, urls, words
from minicondor.jobs.universes import traits_of

from .transfer import Transfer

_NOT_PASSED = ("HOME", "APPTAINER_BIND", "APPTAINER_BINDPATH", "SINGULARITY_BIND")


def abilities(config: Config) -> dict[str, bool]:
    """What a slot's ad says of containers."""
    if config.boolean(containers.ON_HOST_KNOB):
        return dict.fromkeys((*containers.NEEDS.values(), "HasSingularity"), True)
    by_apptainer = (name for name in containers.NEEDS.values() if name != "HasDocker")
    offered = (*by_apptainer, "HasSingularity") if config.text("SINGULARITY") else ()
    return dict.fromkeys(offered, True)


class Container(NamedTuple):
    program: str
    options: Sequence[str]
    image: str
    scratch: str
    target: str
    """Where the scratch folder is, seen from inside."""

    def command(self, action: str, inside: Sequence[str] = ()) -> list[str]:
        """`action` is exec, run or test. For exec, `inside` starts with the program."""
        if action == "exec":
            inside = [self._moved(inside[0]), *inside[1:]]
        quietly = "--silent", "--nocolor"
        return [self.program, *quietly, action, *self.options, self.image, *inside]

    def environment(self, inside: Mapping[str, str]) -> dict[str, str]:
        """Apptainer's environment, from which it takes the job's."""
        is_apptainer = "apptainer" in path.basename(os.path.realpath(self.program))
        brand = "APPTAINER" if is_apptainer else "SINGULARITY"
        kept = {name: value for name, value in inside.items() if name not in _NOT_PASSED}
        passed = {name: self._moved(value) for name, value in kept.items()}
        if self.target != self.scratch:
            passed["_CONDOR_SCRATCH_DIR_OUTSIDE_CONTAINER"] = self.scratch
        return {
            **{f"{brand}ENV_{name}": value for name, value in passed.items()},
            **kept,
            f"{brand}_CACHEDIR": self.scratch,
            # Apptainer calls helpers, such as unsquashfs.
            "PATH": f"{path.dirname(self.program)}:{os.environ.get('PATH', os.defpath)}",
        }

    def _moved(self, text: str) -> str:
        return text.replace(self.scratch, self.target)


def container_of(
    config: Config, job: Ad, slot: Ad, transfer: Transfer, scratch: str
) -> Container | None:
    """The job's container, if it is to have one. Raises UserError if it cannot."""
    asked = containers.wants_container(job)
    by_site = config.is_set("SINGULARITY_JOB") and _value(config, "SINGULARITY_JOB", job, slot)
    if traits_of(job).runs_beside_schedd or not (asked or by_site in (True, 1)):
        return None
    if slot.boolean(containers.ON_HOST_ATTRIBUTE):
        if not job.string("Cmd"):
            raise UserError("the job has no executable, and only its image knows what to run")
        return None
    program = config.text("SINGULARITY")
    if job.boolean("WantDocker") or not program:
        lack = "minicondor cannot use Docker" if program else "Apptainer is not on the pool's PATH"
        raise UserError(f"{lack}. {containers.ON_HOST_REMEDY}")
    target = config.text("SINGULARITY_TARGET_DIR") or job.string("ContainerTargetDir") or scratch
    options = ["--containall", "--no-eval", "--workdir", scratch, "--bind", f"{scratch}:{target}"]
    if transfer.active:
        options += ["--pwd", target, "--home", scratch]
    else:
        options += ["--pwd", transfer.folder, "--bind", transfer.folder]
    options += _site_options(config, job, slot)
    return Container(program, options, _image(config, job, slot, transfer), scratch, target)


def _site_options(config: Config, job: Ad, slot: Ad) -> Iterator[str]:
    if os.geteuid() == 0:  # HTCondor runs no job as root, which may lack powers that it would use.
        yield "--userns"
    if slot.string("AssignedGPUs"):
        yield "--nv"
    for bind in split_list(_text(config, "SINGULARITY_BIND_EXPR", job, slot)):
        if os.path.exists(bind.partition(":")[0]):
            yield from ("--bind", bind)
    extra = _text(config, "SINGULARITY_EXTRA_ARGUMENTS", job, slot, or_as_written=True)
    yield from words.split_words(extra)


def _image(config: Config, job: Ad, slot: Ad, transfer: Transfer) -> str:
    """The image's URL, or its whole path."""
    image = _text(config, "SINGULARITY_IMAGE_EXPR", job, slot) or transfer.image
    if not image and (name := job.string("DockerImage")):
        image = name if urls.is_url(name) else f"docker://{name}"
    if not image:
        raise UserError("neither container_image nor SINGULARITY_IMAGE_EXPR names an image")
    return image if urls.is_url(image) else path.join(transfer.folder, image)


def _text(config: Config, knob: str, job: Ad, slot: Ad, *, or_as_written: bool = False) -> str:
    value = _value(config, knob, job, slot)
    return value if isinstance(value, str) else config.text(knob) if or_as_written else ""


def _value(config: Config, knob: str, job: Ad, slot: Ad) -> object:
    """A knob's value as an expression of the slot's, or its text if it is no expression."""
    text = config.text(knob)
    try:
        return evaluate(parse(text), slot, job)
    except ParseError:
        return text
