"""A Pool's backend that drives a real HTCondor pool through its `condor_*` commands.

Other people's work shares that pool. Every job submitted from here carries a tag, and every query
and action is confined to that tag.
"""

import os
import re
import secrets
import tempfile
import time
import warnings
from collections.abc import Callable, Sequence
from typing import NoReturn, TypeVar, cast

from minicondor.classad import Ad, parse_ads
from minicondor.client.live_session import LiveSession
from minicondor.config.macros import literal
from minicondor.config.source import read_file
from minicondor.errors import UserError
from minicondor.events.rendering import LogLine
from minicondor.jobs.actions import Action, Outcome
from minicondor.jobs.codes import JobId, constraint_for, format_id, id_of
from minicondor.protocol.ads import MACHINE, QueryAds
from minicondor.protocol.late_jobs import QueryFactories
from minicondor.protocol.message import Refused, Request
from minicondor.protocol.queue import Act, QueryHistory, QueryQueue, QueueListing, Selection
from minicondor.tools.launch import TOOLS

from .backend import Path
from .live import poll, run_command
from .records import Completed

R = TypeVar("R")

_TAG = "MinicondorPool"
_PAUSE = 0.25
_ACTIONS = {
    Action.HOLD: "condor_hold",
    Action.RELEASE: "condor_release",
    Action.REMOVE: "condor_rm",
    Action.VACATE: "condor_vacate_job",
}


def unmet_option(
    *,
    profile: str = "htcondor-23",
    nodes: int | None = None,
    slots: Path | None = None,
    config: str = "",
    config_files: Sequence[Path] = (),
) -> str | None:
    """Name the first option of `Pool.live` that the real pool does not meet, if any.

    The pool meets a config when one of its own files holds those lines word for word.
    """
    if profile != "htcondor-23":
        return f"profile ({profile})"
    if nodes is not None:
        return f"nodes ({nodes})"
    if slots is not None:
        return f"slots ({slots})"
    wanted = {f"config file {path}": read_file(os.fspath(path), ".") for path in config_files}
    if config.strip():
        wanted["config"] = config
    if not wanted:
        return None
    command = ("condor_config_val", "-config")
    listed = _output(command, run_command(command, ".", os.environ)).splitlines()
    paths = filter(os.path.isfile, map(str.strip, listed))
    had = "".join(f"\n{read_file(path, '.')}\n" for path in paths)
    return next((what for what, text in wanted.items() if f"\n{text.strip()}\n" not in had), None)


def _output(command: Sequence[str], done: Completed) -> str:
    if done.status:
        raise Refused(f"{command[0]} failed: {(done.stderr or done.stdout).strip()}")
    return done.stdout


class CommandSession(LiveSession):
    """Answers a Pool's requests by running HTCondor's tools."""

    def __init__(self, cwd: str) -> None:
        tag = f'"{secrets.token_hex(8)}"'
        self._ours = f"{_TAG} =?= {tag}"
        # Set in the environment, the tag also marks what `Pool.run` submits.
        # `$(SUBMIT_ATTRS)` would be shorter, but makes condor_submit spin where that is not set.
        listed = run_command(("condor_config_val", "SUBMIT_ATTRS"), cwd, os.environ).stdout.strip()
        tagging = {"_CONDOR_SUBMIT_ATTRS": f"{listed} {_TAG}", f"_CONDOR_{_TAG}": tag}
        super().__init__({**os.environ, **tagging}, cwd=cwd)
        # A site's history is long, and nothing of ours is older than its present end.
        latest = self.output("condor_history", "-limit", "1", "-af", "ClusterId", "ProcId").split()
        self._since = ["-since", ".".join(latest)] if latest else []

    def output(self, *command: str) -> str:
        return _output(command, run_command(command, self.cwd, self.environ))

    def call_at(self, daemon: str, request: Request[R]) -> R:
        answer: object
        match request:
            case QueryQueue(selection=selection):
                answer = QueueListing("", "", self._jobs(selection, "condor_q"), ())
            case QueryFactories(selection=selection):
                answer = self._jobs(selection, "condor_q", "-factory")
            case QueryHistory(selection=selection):
                answer = self._jobs(selection, "condor_history", *self._since)
            case QueryAds() if request.my_type == MACHINE:
                test = request.constraint.text if request.constraint else "true"
                answer = self._ads("condor_status", "-constraint", test)
            case Act(action=action, selection=selection):
                answer = self._act(action, selection)
            case _:
                raise UserError("only a live or simulated pool can do that, not a real HTCondor")
        return cast(R, answer)

    def _ads(self, *command: str) -> tuple[Ad, ...]:
        return tuple(parse_ads(self.output(*command, "-long")))

    def _jobs(self, selection: Selection, *command: str) -> tuple[Ad, ...]:
        ids = " || ".join(map(constraint_for, selection.ids))
        tests = (self._ours, ids, selection.constraint.text if selection.constraint else "")
        return self._ads(*command, "-constraint", " && ".join(f"({t})" for t in tests if t))

    def _act(self, action: Action, selection: Selection) -> tuple[tuple[JobId, Outcome], ...]:
        ids = list(map(id_of, self._jobs(selection, "condor_q")))
        if not ids:
            return ()
        command = (_ACTIONS[action], *map(format_id, ids))
        done = run_command(command, self.cwd, self.environ)
        # The tools succeed if they could act on any job, and name each job that they could not.
        if not re.search(r"\bJob \d+\.\d+ ", done.stdout + done.stderr):
            _output(command, done)
        outcome = Outcome.WRONG_STATUS if done.status else Outcome.DONE
        if re.search(r"\balready\b", done.stderr):
            outcome = Outcome.ALREADY_DONE
        return tuple((job, outcome) for job in ids)


class HTCondorBackend:
    patience = 300.0

    def __init__(self, cwd: str) -> None:
        self.started = time.time()
        self.session = CommandSession(cwd)
        self.session.call(QueryQueue(Selection()))
        self._home = tempfile.TemporaryDirectory(prefix="minicondor-", ignore_cleanup_errors=True)

    def submit(self, text: str, name: str | None) -> list[str]:
        log = literal(os.path.join(self._home.name, "jobs.log"))
        with tempfile.NamedTemporaryFile(
            "w", encoding="utf-8", errors="surrogateescape", suffix=".sub", dir=self._home.name
        ) as file:
            print(text, file=file, flush=True)
            path = os.path.join(self.session.cwd, name or file.name)
            command = ("condor_submit", "-terse", f"log={log}", path)
            done = self.run(command)
        ranges = re.findall(r"^(\d+)\.(\d+) - \d+\.(\d+)$", _output(command, done), re.M)
        if said := done.stderr.strip():
            warnings.warn(said, stacklevel=3)
        return [
            f"{cluster}.{proc}"
            for cluster, first, last in ranges
            for proc in range(int(first), int(last) + 1)
        ]

    def run(self, command: Sequence[str]) -> Completed:
        name = command[0]
        if name.startswith("mc_"):
            name = TOOLS.get(name.removeprefix("mc_"), name)
        return run_command([name, *command[1:]], self.session.cwd, self.session.environ)

    def pass_time(self, seconds: float, done: Callable[[], bool] | None) -> bool:
        return poll(seconds, done, _PAUSE)

    def switch(self, name: str, *, on: bool) -> NoReturn:
        raise UserError("a real HTCondor's daemons serve other people too, so they are left alone")

    def simulation(self) -> NoReturn:
        raise UserError("only a simulated pool has a network that can be made to fail")

    def story(self) -> Sequence[LogLine]:
        return ()

    def close(self) -> None:
        with self._home:
            self.session.call(Act(Action.REMOVE, Selection(), ""))
