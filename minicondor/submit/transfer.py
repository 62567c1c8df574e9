"""Rules for file transfer, and for the sizes that follow from it."""

from minicondor.config.file_sharing import shares_files
from minicondor.errors import UserError
from minicondor.jobs.urls import is_url, plugins_by_scheme, scheme_of
from minicondor.jobs.words import file_list, output_remaps

from .draft import Draft
from .paths import check_readable, file_name, full_path
from .resources import KIB, size
from .universe import NOT_TRANSFERRED

_SHOULD = {"YES": "YES", "TRUE": "YES", "NO": "NO", "FALSE": "NO", "IF_NEEDED": "IF_NEEDED"}
_WHEN = {
    **dict.fromkeys(("ON_EXIT", "ONEXIT"), "ON_EXIT"),
    **dict.fromkeys(("ON_EXIT_OR_EVICT", "ALWAYS"), "ON_EXIT_OR_EVICT"),
    **dict.fromkeys(("ON_SUCCESS", "ONSUCCESS"), "ON_SUCCESS"),
    **dict.fromkeys(("NEVER", ""), ""),
}
_METHODS = "WantTransferPluginMethods"
_KEYS = ("EC2AccessKeyId", "EC2SecretAccessKey")


def mode(job: Draft) -> None:
    given = job.text("should_transfer_files", "ShouldTransferFiles")
    given = given or job.cluster.string("ShouldTransferFiles")
    usual = job.config.text("SUBMIT_DEFAULT_SHOULD_TRANSFER_FILES") or "IF_NEEDED"
    should = _SHOULD.get((given or usual).upper())
    if should is None:
        raise UserError("should_transfer_files must be YES, NO or IF_NEEDED")
    when = _WHEN.get((job.text("when_to_transfer_output", "WhenToTransferOutput") or "").upper())
    if when is None:
        raise UserError("it must be ON_EXIT, ON_EXIT_OR_EVICT or ON_SUCCESS")
    if when and should == "NO":
        raise UserError("it contradicts `should_transfer_files = NO`: remove one of them")
    if when == "ON_EXIT_OR_EVICT" and should == "IF_NEEDED":
        if given:
            raise UserError("it needs `should_transfer_files = YES`, not IF_NEEDED")
        should = "YES"
    job["ShouldTransferFiles"] = should
    if when:
        job["WhenToTransferOutput"] = when
    elif should != "NO":
        job.default("WhenToTransferOutput", "ON_EXIT")


def inputs(job: Draft) -> None:
    names = _files(job, "transfer_input_files", "TransferInputFiles") or []
    for name in names:
        check_readable(job, name)
    if job.get("ContainerImageSource") not in (None, *NOT_TRANSFERRED):
        image = job.text("container_image") or ""
        names += file_list(image)
        _check_image(job, image)
    if names:
        job["TransferInput"] = ",".join(names)


def _check_image(job: Draft, image: str) -> None:
    """Warn of the names that we understand, and with which HTCondor 23 never starts the job."""
    if is_url(image):
        return
    check_readable(job, image)
    if not _may_not_transfer(job):
        if image.endswith("/"):
            job.warn("HTCondor 23 would send the folder's contents: leave out the last slash")
    elif "/" in image.removeprefix("./").rstrip("/"):
        job.warn(
            "on a slot that shares this machine's files, HTCondor 23 would look for it in "
            "initialdir: add `should_transfer_files = YES` or `transfer_container = false`"
        )


def outputs(job: Draft) -> None:
    names = _files(job, "transfer_output_files", "TransferOutputFiles")
    if names is not None:
        job["TransferOutput"] = ",".join(names)
    if remaps := job.text("transfer_output_remaps", "TransferOutputRemaps"):
        if '"' not in remaps:
            job.warn("HTCondor before 24.5 refuses it without double quotes around it")
            remaps = f'"{remaps}"'
        if len(remaps) < 2 or remaps[0] != '"' or remaps[-1] != '"':
            raise UserError('it needs double quotes, as in "old = new; other = folder/other"')
        job.put("TransferOutputRemaps", remaps[1:-1] or None)


def _files(job: Draft, *names: str) -> list[str] | None:
    text = file_name(job, *names)
    if text is None:
        return None
    if text == '""':
        return []
    if job.get("ShouldTransferFiles") == "NO":
        raise UserError("it contradicts `should_transfer_files = NO`: remove one of them")
    return file_list(text)


def url_schemes(job: Draft) -> None:
    """List the schemes for which the job needs a slot's plugin."""
    inputs, remaps, destination, plugins = (
        str(job.get(name) or "")
        for name in (
            "TransferInput",
            "TransferOutputRemaps",
            "OutputDestination",
            "TransferPlugins",
        )
    )
    if destination and not is_url(destination) and job.text("output_destination"):
        job.warn("it has no effect, since it is not a URL such as file:///data/results")
    if _METHODS in job.cluster:  # A later job must not inherit the first one's.
        job[_METHODS] = ""
    if "://" not in inputs + remaps + destination:
        return
    needed: set[str] = set()
    for command, names in (
        ("transfer_input_files", file_list(inputs)),
        ("transfer_output_remaps", output_remaps(remaps).values()),
        ("output_destination", [destination]),
    ):
        if schemes := set(filter(None, map(scheme_of, names))):
            schemes.difference_update(plugins_by_scheme(plugins))
            job.text(command)  # So that a warning names its line.
            _check_urls(job, schemes)
            needed |= schemes
    job.put(_METHODS, ",".join(sorted(needed)) or None)


def _check_urls(job: Draft, schemes: set[str]) -> None:
    if _may_not_transfer(job):
        job.warn(
            "a slot that shares this machine's files transfers nothing, not even a URL: "
            "add `should_transfer_files = YES`"
        )
    if schemes & {"s3", "gs"} and not all(map(job.get, _KEYS)):
        job.warn(
            "HTCondor refuses an s3 or gs URL without aws_access_key_id_file and "
            "aws_secret_access_key_file"
        )


def _may_not_transfer(job: Draft) -> bool:
    """Whether the job would use its files where they are, on this pool's slots."""
    return job.get("ShouldTransferFiles") != "YES" and shares_files(job.config)


def sizes(job: Draft) -> None:
    program = job.get("ExecutableSize")
    program = program if isinstance(program, int) else 0
    names = file_list(str(job.get("TransferInput") or ""))
    if job.get("TransferIn") is not False:
        names.append(str(job.get("In")))
    folder = str(job.get("Iwd"))
    total = program + sum(job.file_checks.size(full_path(folder, name)) or 0 for name in names)
    job["TransferInputSizeMB"] = total // 1024
    job["ImageSize"] = _stated_size(job, "image_size", "ImageSize") or program
    job["DiskUsage"] = _stated_size(job, "disk_usage", "DiskUsage") or total


def _stated_size(job: Draft, *names: str) -> int | None:
    text = job.text(*names)
    value = size(text, KIB) if text else None
    if text and not value:
        raise UserError("it must be a size above 0, such as 500MB")
    return value
