"""Rules for what a job runs: its executable, arguments and environment."""

import re
from functools import lru_cache

from minicondor.classad.words import join_words, split_old_words
from minicondor.config import functions
from minicondor.config.spelling import nearest
from minicondor.errors import UserError
from minicondor.jobs import words

from .draft import Draft
from .paths import file_name, full_path


def executable(job: Draft) -> None:
    if job.text("shell"):
        job.is_newer()
        job["Cmd"], job["TransferExecutable"] = "/bin/sh", False
        job.default("ExecutableSize", 0)
        return
    transfer = _transfers_executable(job)
    contained = job.get("WantDocker") or job.get("WantContainer")
    name = file_name(job, "executable", "Cmd") or ""
    if not name and not contained:
        if job.cluster:
            return
        raise UserError(_no_executable(job))
    if transfer is None:
        transfer = not (contained and name[:1] in ("", "/"))
    # A relative name starts from the current folder, not from initialdir.
    path = full_path(job.submitter.cwd, name) if transfer else name
    size = job.file_checks.size(full_path(str(job.get("Iwd")), path)) if name else 0
    job["Cmd"] = path
    if not transfer:
        job["TransferExecutable"] = False
    elif "$$(" not in path:
        try:
            if size is None:
                raise UserError(f"the executable {path} does not exist")
            _check_contents(job, path)
        except UserError as error:
            if job.checks_executable:
                raise
            job.warn(str(error), "cannot run")
    job.default("ExecutableSize", size or 0)


def _transfers_executable(job: Draft) -> bool | None:
    text = job.text("transfer_executable", "TransferExecutable")
    if text is None:
        return None
    transfer = text[0] not in "fF"
    if text.lower() not in ("true", "false"):
        job.warn(f"HTCondor reads it as {str(transfer).lower()}: write true or false")
    return transfer


def _no_executable(job: Draft) -> str:
    found = job.macros.table.get(nearest("executable", job.macros.table) or "")
    if found and found.name.lower() != "executable":
        return f"the job has no executable. Is {found.name}, on line {found.place.line}, misspelt?"
    return "the job has no executable: put `executable = PROGRAM` before `queue`"


def _check_contents(job: Draft, path: str) -> None:
    line = job.file_checks.first_line(path)
    if line == b"":
        raise UserError(f"the executable {path} is empty")
    is_dos_script = line and line.startswith(b"#!") and line.endswith(b"\r\n")
    if is_dos_script and not job.boolean("allow_crlf_script"):
        raise UserError(
            f"the script {path} has DOS (CRLF) line ends, so Linux cannot start it: convert it "
            "with dos2unix, or give -allow-crlf-script"
        )
    if (
        job.traits.procs_are_one_job
        and job.get("MaxHosts") != 1
        and job.file_checks.is_mpi_program(path)
    ):
        job.warn(
            "each node would run this MPI program alone, as rank 0 of 1. Start it from a wrapper "
            "such as openmpiscript or, on minicondor only, use `universe = mpi`"
        )


def arguments(job: Draft) -> None:
    if command := job.text("shell"):
        job["Arguments"] = join_words(["-c", command])
        return
    text = job.text("arguments", "Args", "arguments2")
    if text is None:
        if not job.cluster:
            job["Arguments"] = ""
    elif text.startswith('"'):
        job["Arguments"] = join_words(words.split_words(words.unquote(text)))
    elif '"' in text.replace('\\"', ""):
        raise UserError(
            "a double quote needs a backslash here. To keep words together, write \"a 'b c'\""
        )
    else:
        job["Args"] = " ".join(split_old_words(text.replace('\\"', '"')))
        if job.cluster.table.get("arguments"):
            job.warn("the quoted arguments of the cluster's first job win: quote these too")


def imported_environment(job: Draft) -> None:
    if not job.cluster:
        job["Environment"] = words.join_environment(_imported(job))
    elif imported := _imported(job):
        job["Environment"] = words.join_environment(imported | words.job_environment(job.cluster))


def _imported(job: Draft) -> dict[str, str]:
    text = job.text("getenv", "get_env") or "false"
    everything = functions.boolean(text)
    if everything is False:
        return {}
    if everything and not job.config.boolean("SUBMIT_ALLOW_GETENV"):
        raise UserError("SUBMIT_ALLOW_GETENV forbids it: list the variables that the job needs")
    if text.lower() in ("yes", "no"):
        job.warn("it is taken as a variable's name: write true or false")
    patterns = [] if everything else re.findall(r"[^,;\s]+", text)
    wanted = _any_of([pattern for pattern in patterns if pattern[0] != "!"] or ["*"])
    unwanted = _any_of([pattern[1:] for pattern in patterns if pattern[0] == "!"])
    return {
        name: value
        for name, value in job.submitter.environ.items()
        if wanted.fullmatch(name) and not unwanted.fullmatch(name) and "\n" not in value
    }


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    wild = (".*".join(map(re.escape, pattern.split("*", 2))) for pattern in patterns)
    return re.compile("|".join(wild), re.I)


def environment(job: Draft) -> None:
    """Add `environment` to what getenv imported or, in a later job, to the cluster's."""
    if text := job.text("environment", "env", "environment2"):
        given = words.typed_environment(text)
        imported = _variables(str(job.get("Environment")))
        job["Environment"] = " ".join(
            entry for _, entry in sorted((imported | _entries(given)).items())
        )


@lru_cache(maxsize=1)
def _variables(text: str) -> dict[str, str]:
    return _entries(words.split_environment(text))


def _entries(variables: dict[str, str]) -> dict[str, str]:
    """Quote each variable as `NAME=value`, so that the work can be cached for further jobs."""
    return {name: join_words([f"{name}={value}"]) for name, value in variables.items()}
