"""Plays each run of a study as a job on a real HTCondor pool.

A job repeats this command with `--play-run`, in a copy of the input files that keeps their
places relative to each other. It needs no shared file system, but it does need minicondor.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from minicondor.errors import UserError
from minicondor.jobs.codes import EventCode
from minicondor.jobs.log_reader import LogReader
from minicondor.jobs.logged_event import LoggedEvent
from minicondor.report.figures import Report
from minicondor.runtime.state import pack, unpack
from minicondor.version import __version__

from .interrupts import catch_interrupts

_STAMP = f"a report of minicondor {__version__}\n".encode()
_POLL = 0.25
_SUBMIT = """\
executable = play.sh
arguments = $(Process)
batch_name = minicondor
request_memory = 2GB
should_transfer_files = yes
transfer_input_files = inputs
transfer_output_files = report.$(Process)
error = errors.$(Process)
log = runs.log
{lines}
queue {runs}
"""
_SCRIPT = """\
#!/bin/sh
exec >"report.$1"
PATH={programs}:$PATH
mkdir -p {folder} && cd {folder} && exec minicondor {command} --play-run "$1" {arguments}
"""


def print_report(report: Report) -> None:
    """What a job does with its run."""
    sys.stdout.buffer.write(_STAMP + pack(report))


def play_as_jobs(
    runs: int, inputs: Iterable[str], lines: Sequence[str], progress: Callable[[float], None]
) -> list[Report]:
    """Submit the runs, and wait. `lines` are added to the submit file."""
    if not shutil.which("condor_submit"):
        raise UserError("--on htcondor needs HTCondor's condor_submit on the PATH")
    catch_interrupts()
    # Not in /tmp, which a schedd may have one of its own of.
    with tempfile.TemporaryDirectory(prefix="minicondor-runs-", dir=".") as name:
        folder = Path(name)
        _prepare(folder, runs, set(inputs), lines)
        cluster = _submit(folder)
        try:
            print(f"Waiting for cluster {cluster}, which has a job for each run.", file=sys.stderr)
            return _collect(folder, runs, progress)
        except BaseException:
            subprocess.run(["condor_rm", cluster], capture_output=True, check=False)
            raise


def _prepare(folder: Path, runs: int, inputs: set[str], lines: Sequence[str]) -> None:
    # File by file, since a copy of a read-only folder could not be filled or removed.
    for path in _files_in(inputs):
        copy = folder / f"inputs{os.path.abspath(path)}"
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, copy)
    command, *words = sys.argv[1:]
    words = [os.path.relpath(w) if w in inputs and os.path.isabs(w) else w for w in words]
    script = _SCRIPT.format(
        programs=shlex.quote(os.path.dirname(sys.executable)),
        folder=shlex.quote(f"inputs{os.getcwd()}"),
        command=command,
        arguments=shlex.join(words),
    )
    (folder / "play.sh").write_bytes(os.fsencode(script))
    (folder / "play.sh").chmod(0o755)
    (folder / "runs.sub").write_bytes(
        os.fsencode(_SUBMIT.format(lines="\n".join(lines), runs=runs))
    )


def _files_in(inputs: Iterable[str]) -> list[Path]:
    found = (each for path in map(Path, inputs) for each in (path, *path.rglob("*")))
    return [path for path in found if path.is_file()]


def _submit(folder: Path) -> str:
    done = subprocess.run(
        ["condor_submit", "-terse", "runs.sub"],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        errors="replace",
        check=False,
    )
    if done.returncode:
        raise UserError(f"condor_submit failed: {' '.join(done.stderr.split())}")
    sys.stderr.write(done.stderr)
    return done.stdout.split()[-1].partition(".")[0]


def _collect(folder: Path, runs: int, progress: Callable[[float], None]) -> list[Report]:
    reader = LogReader("the jobs' event log")
    reports: dict[int, Report] = {}
    while len(reports) < runs:
        time.sleep(_POLL)
        with open(folder / "runs.log", "rb") as log:
            log.seek(reader.offset)
            events = reader.feed(log.read())
        for event in events:
            if event.code in (EventCode.HELD, EventCode.ABORTED):
                raise _failure(event, " ".join(event.text.split()))
            if event.code == EventCode.TERMINATED:
                reports[event.proc] = _report(folder, event)
        progress(len(reports))
    return [reports[number] for number in range(runs)]


def _report(folder: Path, ended: LoggedEvent) -> Report:
    data = (folder / f"report.{ended.proc}").read_bytes()
    if "(return value 0)" not in ended.text:
        said = (folder / f"errors.{ended.proc}").read_text(errors="replace").strip().splitlines()
        reason = said[-1] if said else ended.text.splitlines()[1].strip()
        if "(return value 127)" in ended.text:
            reason += ". Install minicondor where the pool's machines can run it"
        raise _failure(ended, reason.removeprefix("ERROR: "))
    if not data.startswith(_STAMP):
        raise _failure(ended, f"its machine has another version of minicondor than {__version__}")
    report: Report = unpack(data.removeprefix(_STAMP))
    return report


def _failure(event: LoggedEvent, reason: str) -> UserError:
    return UserError(f"job {event.cluster}.{event.proc} did not play its run: {reason}")
