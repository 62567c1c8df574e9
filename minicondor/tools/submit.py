"""mc_submit: queues the jobs that a submit file describes, all of them or none."""

import os
import sys
from collections.abc import Sequence
from itertools import count

from minicondor.classad import Ad, format_long, unparse
from minicondor.classad.formats import without_line_breaks
from minicondor.client.session import Session
from minicondor.config.source import read_stream
from minicondor.errors import UserError
from minicondor.jobs.codes import WHOLE_CLUSTER
from minicondor.jobs.factories import MOST_JOBS, is_factory
from minicondor.jobs.universes import traits_of
from minicondor.protocol.queue import Act, Cluster, NewCluster, Selection, Submit
from minicondor.streams import printable_lines, warn
from minicondor.submit import Extras, read_submit_file
from minicondor.submit.reading import QUEUE

from . import locate
from .options import Command, Flag, Options
from .submit_warning import warn_if_hopeless

COMMAND = Command(
    "mc_submit",
    "[FLAGS] [NAME=VALUE...] [FILE | -]",
    "Queue the jobs that a submit file describes. With no FILE, read standard input.\n"
    "NAME=VALUE sets a command or macro before the file is read.",
    [
        Flag("f|ile", "FILE", "the submit file"),
        Flag("t|erse", "", "print only the range of job ids"),
        Flag("v|erbose", "", "print each job's ad"),
        Flag("i|nteractive", "", "queue one job that holds a slot, and give a shell there"),
        Flag("a|ppend", "LINE", "add a line before each `queue`, overriding the file"),
        Flag("q|ueue", "WORDS...", "the `queue` statement, for a file that has none"),
        Flag("b|atch-name", "NAME", "name the jobs, for mc_q"),
        Flag("batch-id", "ID", "set the jobs' JobBatchId"),
        Flag("d|isable", "", "let a missing input or output folder be only a warning"),
        Flag("dr|y-run", "FILE", "write the ads to FILE (- for standard output); queue nothing",
             modifiers="cluster=N"),
        Flag("du|mp", "FILE", "the same as -dry-run"),
        Flag("m|axjobs", "N", "queue nothing if there would be more than N jobs"),
        Flag("si|ngle-cluster", "", "queue nothing if there would be more than one cluster"),
        Flag("allow|-crlf-script", "", "accept a script that has DOS line ends"),
        Flag("n|ame", "SCHEDD", "submit to this one of the pool's schedds"),
        Flag("r|emote", "SCHEDD", "the same as -name with -spool"),
        locate.POOL,
        Flag("s|pool", "", "copy the inputs to the schedd, which keeps the outputs too"),
        Flag("u|nused", "", "toggle the warnings about unused lines", ignored=True),
        Flag("fa|ctory", "", "materialize the jobs late, even with no max_materialize or max_idle"),
        Flag("de|bug", "", "print debugging output", ignored=True),
    ],
)  # fmt: skip

_DAG_COMMANDS = {
    *("JOB", "NODE", "SUBDAG", "SPLICE", "FINAL", "SERVICE", "PARENT", "CONFIG", "DOT", "VARS"),
    *("SUBMIT-DESCRIPTION", "NODE_STATUS_FILE", "JOBSTATE_LOG", "SET_JOB_ATTR", "MAXJOBS"),
}
_INTERACTIVE_JOB = "priority = 1000\nrequest_memory = 512M\nqueue"


def main(arguments: list[str], session: Session) -> int:
    options = COMMAND.parse(arguments)
    locate.check_destination(options, session)
    if "name" not in options and (remote := options.value("remote")):
        locate.choose_schedd(remote, session)
    files = [word for word in options.positionals if not _is_setting(word)] + options.values("file")
    if len(files) > 1:
        raise UserError(f"give one submit file, not {' and '.join(files)}")
    name = files[0] if files and files != ["-"] else None
    if "queue" in options and not files:
        raise UserError("-queue takes all the words after it, so name the submit file first")
    is_interactive = "interactive" in options
    if name:
        text = session.files.read(name, session.cwd)
    else:
        text = _INTERACTIVE_JOB if is_interactive and not files else _stdin()
    if name and _is_dag(text):
        raise UserError(f"{name} is a DAG: use mc_submit_dag {name}")
    dump = _dump_file(options)
    new_cluster = (
        count(_first_number(options)).__next__ if dump else lambda: session.call(NewCluster())
    )
    clusters, warnings = read_submit_file(text, name, session, new_cluster, _extras(options))
    if is_interactive and clusters:
        from .interactive import only_job

        clusters = (only_job(clusters),)
    _check_size(clusters, options)
    if spools := bool(options.last("spool", "remote")):
        from minicondor.client.spooling import prepare

        for cluster in clusters:
            prepare(cluster)
    for warning in warnings:
        warn(warning)
    style = options.last("terse", "verbose") or ("verbose" if files == ["-"] else "")
    report = printable_lines(_report(clusters, style, dump))
    if clusters and not dump:
        _queue(clusters, report, session, spools=spools)
        return _log_in(clusters[0], session) if is_interactive else 0
    if dump and dump != "-":
        _write(dump, _listing(clusters), session.cwd)
    print(report, end="")
    return 0


def _queue(clusters: tuple[Cluster, ...], report: str, session: Session, *, spools: bool) -> None:
    """Queue the jobs, and say so before anything else can fail or be interrupted."""
    warnings = session.call(Submit(clusters))
    if spools:
        _spool(clusters, session)
    try:
        print(report, end="", flush=True)
    except OSError:
        numbers = ", ".join(str(cluster.number) for cluster in clusters)
        warn(f"the jobs were queued, as cluster {numbers}")
        raise
    for warning in warnings:
        warn(warning)
    warn_if_hopeless(clusters, session)


def _spool(clusters: Sequence[Cluster], session: Session) -> None:
    from minicondor.client.spooling import send_inputs
    from minicondor.jobs.actions import Action

    jobs = Selection(tuple((cluster.number, WHOLE_CLUSTER) for cluster in clusters))
    try:
        send_inputs(session, jobs)
    except UserError as error:
        session.call(Act(Action.REMOVE, jobs, "its inputs could not be spooled"))
        raise UserError(f"{error}. The jobs have been removed") from None


def _log_in(cluster: Cluster, session: Session) -> int:
    from .running_job import removed_on_failure, require_real_jobs
    from .ssh_to_job import log_in

    with removed_on_failure(job := (cluster.number, 0), session):
        require_real_jobs("mc_submit -interactive", session)
        return log_in(session, job, 0, [], wait=True)


def _is_dag(text: str) -> bool:
    """Whether the first statement is a DAG's command, and not a macro that has the same name."""
    for line in text.removeprefix("\ufeff").split("\n"):
        words = line.split(maxsplit=1)
        if words and not words[0].startswith("#"):
            return words[0].upper() in _DAG_COMMANDS and len(words) == 2 and words[1][0] not in "=@"
    return False


def _is_setting(word: str) -> bool:
    name, equals, _ = word.partition("=")
    return bool(equals) and "/" not in name


def _stdin() -> str:
    return read_stream(sys.stdin.buffer, "standard input")


def _dump_file(options: Options) -> str | None:
    """Where -dry-run or -dump writes the ads. None if the jobs are to be queued."""
    flag = options.last("dry-run", "dump")
    if flag and not options.value(flag):
        raise UserError(f"-{flag} needs a file's name, or - for standard output")
    return options.value(flag) if flag else None


def _first_number(options: Options) -> int:
    modifiers = "".join(use.modifiers for use in options.uses)
    number = modifiers.removeprefix("cluster=") or "1"
    if not (number.isascii() and number.isdigit() and len(number) < 10):
        raise UserError(f"-dry-run takes :cluster=N, not :{modifiers}")
    return int(number)


def _extras(options: Options) -> Extras:
    queue = " ".join(options.values("queue")) if "queue" in options else None
    appended = []
    for line in options.values("append"):
        if match := QUEUE.fullmatch(line.strip()):
            queue = match[1] or ""
        else:
            appended.append(line)
    for flag, attribute in ("batch-name", "JobBatchName"), ("batch-id", "JobBatchId"):
        if value := options.value(flag):
            text = " ".join(value.strip('"').splitlines())
            appended.append(f"+{attribute} = {unparse(text, old=True)}")
    for flag, command in ("disable", "skip_filechecks"), ("allow-crlf-script", "allow_crlf_script"):
        if flag in options:
            appended.append(f"{command} = true")
    before = list(filter(_is_setting, options.positionals))
    if "factory" in options:
        before.insert(0, f"max_materialize = {MOST_JOBS}")
    if "interactive" in options:
        before.insert(0, "executable = /bin/sh")
    return Extras(before, appended, queue, _stdin)


def _check_size(clusters: Sequence[Cluster], options: Options) -> None:
    jobs, most = sum(len(cluster.procs) for cluster in clusters), options.integer("maxjobs")
    if most and jobs > most:
        raise UserError(f"{jobs} jobs are more than -maxjobs {most}, so none is queued")
    if "single-cluster" in options and len(clusters) > 1:
        raise UserError(f"the jobs need {len(clusters)} clusters, but -single-cluster was given")


def _listing(clusters: Sequence[Cluster]) -> str:
    """The first job of each cluster in full, and how each other job differs from its cluster."""
    blocks = []
    for cluster in clusters:
        for number, proc in enumerate(cluster.procs):
            ad = proc if number else Ad(proc, cluster.ad)
            lines = (f"{name}={unparse(value, old=True)}" for name, value in ad.items())
            blocks.append("".join(f"{without_line_breaks(line)}\n" for line in lines) + "\n")
    return "".join(blocks)


def _write(name: str, text: str, cwd: str) -> None:
    try:
        with open(os.path.join(cwd, name), "w", encoding="utf-8", errors="surrogateescape") as file:
            file.write(text)
    except OSError as error:
        raise UserError(f"cannot write {name}: {error.strerror}") from None


def _report(clusters: Sequence[Cluster], style: str, dump: str | None) -> str:
    # HTCondor counts the procs of a parallel cluster as the one job that they make.
    sizes = {
        cluster.number: 1 if traits_of(cluster.ad).procs_are_one_job else len(cluster.procs)
        for cluster in clusters
    }
    listing = _listing(clusters) if dump == "-" else ""
    if style == "terse":
        return listing + "".join(f"{c}.0 - {c}.{size - 1}\n" for c, size in sizes.items())
    heading, verb = ("Dry-Run", "dry-run") if dump else ("Submitting", "submitted")
    if style == "verbose":
        ads = (
            f"** Proc {cluster.number}.{number}:\n{format_long(Ad(proc, cluster.ad))}\n"
            for cluster in clusters
            for number, proc in enumerate(cluster.procs)
        )
        return f"{heading} job(s)\n{listing}{''.join(ads)}"
    at_once = sum(len(cluster.procs) for cluster in clusters if not is_factory(cluster.ad))
    dots = "" if listing else "." * at_once
    totals = (f"{size} job(s) {verb} to cluster {c}.\n" for c, size in sizes.items())
    return f"{heading} job(s){dots}\n{listing}{''.join(totals)}"
