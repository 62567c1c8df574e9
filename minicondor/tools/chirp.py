"""mc_chirp: lets a running job reach its ad, its event log and the files where it was submitted.

Exit statuses are those of condor_chirp, which has 1 for some failures and 255 for most. Where
it reports a failure as success, this warns.
"""

import os
import sys
import time
from typing import BinaryIO

from minicondor.classad import Ad, ParseError, parse, unparse
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.protocol.admin import LogNote
from minicondor.protocol.inside import GetDelayed, SetDelayed
from minicondor.protocol.message import Refused
from minicondor.protocol.queue import Edit, QueryQueue, Selection
from minicondor.streams import note, warn

from .inside import own_job

_COMMANDS = {
    "get_job_attr": ("NAME", "print an attribute of the job's ad"),
    "set_job_attr": ("NAME EXPR", "set one; a string needs its double quotes"),
    "set_job_attr_delayed": ("NAME EXPR", "set one named Chirp..., by the job's end"),
    "get_job_attr_delayed": ("NAME", "print one that was set in that way"),
    "ulog": ("TEXT", "add an event to the job's log"),
    "put": ("LOCAL REMOTE", "copy a file, or standard input (-), to the submit side"),
    "fetch": ("REMOTE LOCAL", "copy a file from there, to a file or standard output (-)"),
    "remove": ("REMOTE", "delete a file there"),
    "stat": ("REMOTE", "print the size, mode and times of a file there"),
}
_PUT_FLAGS = """\
Flags of put, before its files:
  -mode LETTERS   create (c), truncate (t), append (a), fail if it exists (x); by default ct
  -perm OCTAL     a new file's permissions; by default 777, less the umask"""
_OPEN_FLAGS = {"c": os.O_CREAT, "t": os.O_TRUNC, "a": os.O_APPEND, "x": os.O_EXCL, "w": 0, "r": 0}
_STAT_LINES = ("mode", "nlink", "uid", "gid", "rdevice", "size", "blksize", "blocks")
_STAT_FIELDS = {"device": "dev", "inode": "ino", "rdevice": "rdev"}
"""The lines of `stat` whose names are not those of stat(2)."""
_NEEDS_PROXY = "this needs `want_io_proxy = true` in the submit file"
_MOST_DELAYED_BYTES = 1024
_FAILED = 255


def main(arguments: list[str], session: Session) -> int:
    if arguments[:1] in (["-h"], ["-help"], ["--help"]):
        print(_help())
        return 0
    if not arguments:
        print(_help())
        return _FAILED
    command, *words = arguments
    if command not in _COMMANDS:
        return _fail(f"the command {command!r} is unsupported; there are {', '.join(_COMMANDS)}")
    flags = {}
    while command == "put" and len(words) > 2 and words[0] in ("-mode", "-perm"):
        flags[words[0][1:]], words = words[1], words[2:]
    usage = _COMMANDS[command][0]
    if len(words) != len(usage.split()):
        return _fail(f"{command} must be followed by {usage}; quote a word that has spaces")
    chirp = _Chirp(*own_job("mc_chirp", session))
    try:
        status: int = getattr(chirp, command)(*words, **flags)
    except OSError as error:
        return _fail(_describe(error))
    except Refused as refusal:
        return _fail(str(refusal))
    return status


def _help() -> str:
    rows = (f"  {f'{name} {usage}':<33}{doc}" for name, (usage, doc) in _COMMANDS.items())
    summary = "For a running job. A REMOTE name is relative to the job's initialdir."
    return "\n".join(["Usage: mc_chirp COMMAND ...", "", summary, "", *rows, "", _PUT_FLAGS])


def _fail(text: str) -> int:
    note(f"ERROR: {text}")
    return _FAILED


def _describe(error: OSError) -> str:
    return f"{error.filename}: {error.strerror}" if error.filename else str(error.strerror)


class _Chirp:
    """A method for each command, which returns the exit status."""

    def __init__(self, config: Ad, pool: Session) -> None:
        self._config = config
        self._pool = pool
        self._job = config.integer("ClusterId"), config.integer("ProcId")
        self._claim, self._startd = config.string("ClaimId"), config.string("Startd")

    def get_job_attr(self, name: str) -> int:
        if not self._config.boolean("Updates"):
            print("(null)")
            warn(_NEEDS_PROXY)
            return 0
        jobs = self._pool.call(QueryQueue(Selection((self._job,)), (name,))).jobs
        return _show(jobs[0] if jobs else Ad(), name)

    def set_job_attr(self, name: str, value: str) -> int:
        if not self._config.boolean("Updates"):
            return _fail(_NEEDS_PROXY)
        if changes := _assignment(name, value):
            self._pool.call(Edit(Selection((self._job,)), changes))
        return 0

    def get_job_attr_delayed(self, name: str) -> int:
        return _show(self._pool.call_at(self._startd, GetDelayed(self._claim)), name)

    def set_job_attr_delayed(self, name: str, value: str) -> int:
        if not name.lower().startswith("chirp"):
            raise UserError(f"a delayed attribute's name must begin with Chirp, unlike {name}")
        if len(os.fsencode(name + value)) > _MOST_DELAYED_BYTES:
            raise UserError(
                f"{name} is over the {_MOST_DELAYED_BYTES} bytes of a delayed attribute"
            )
        if changes := _assignment(name, value):
            self._pool.call_at(self._startd, SetDelayed(self._claim, changes))
        return 0

    def ulog(self, text: str) -> int:
        if not self._config.boolean("Updates"):
            return _fail(_NEEDS_PROXY)
        self._pool.call(LogNote(self._job, text))
        return 0

    def put(self, local: str, remote: str, mode: str = "ct", perm: str = "777") -> int:
        if not mode or not set(mode) <= set(_OPEN_FLAGS):
            return _fail(f"-mode takes letters from {''.join(_OPEN_FLAGS)}, not {mode!r}")
        if not perm or perm.strip("01234567") or int(perm, 8) > 0o7777:
            return _fail(f"-perm takes octal permissions such as 644, not {perm!r}")
        flags = os.O_WRONLY | sum(_OPEN_FLAGS[letter] for letter in set(mode))
        with _open_local(local, "rb") as source:
            if not self._config.boolean("Files"):
                raise UserError(_NEEDS_PROXY)
            _refuse_same(source, self._remote(remote))
            with open(os.open(self._remote(remote), flags, int(perm, 8)), "wb") as destination:
                _copy(source, destination)
        return 0

    def fetch(self, remote: str, local: str) -> int:
        if not self._config.boolean("Files"):
            raise UserError(_NEEDS_PROXY)
        try:
            descriptor = os.open(self._remote(remote), os.O_RDONLY)
        except OSError as error:
            raise UserError(_describe(error)) from error
        with open(descriptor, "rb") as source:
            _refuse_same(source, local)
            with _open_local(local, "wb") as destination:
                _copy(source, destination)
        return 0

    def remove(self, remote: str) -> int:
        if not self._config.boolean("Files"):
            return _fail(_NEEDS_PROXY)
        os.unlink(self._remote(remote))
        return 0

    def stat(self, remote: str) -> int:
        if not self._config.boolean("Files"):
            return _fail(_NEEDS_PROXY)
        try:
            info = os.stat(self._remote(remote))
        except OSError as error:
            # HTCondor's own orted_launcher.sh looks for this word, in this case.
            print(f"Error: {_describe(error)}", file=sys.stderr)
            return _FAILED
        for name in "device", "inode", *_STAT_LINES:
            print(f"{name}: {getattr(info, f'st_{_STAT_FIELDS.get(name, name)}')}")
        for name in "atime", "mtime", "ctime":
            print(f"{name}: {time.ctime(getattr(info, f'st_{name}'))}")
        return 0

    def _remote(self, name: str) -> str:
        """The path of a file on the submit side, which is this machine too."""
        return os.path.join(self._config.string("Iwd"), name)


def _show(ad: Ad, name: str) -> int:
    print(unparse(ad[name], old=True) if name in ad else "UNDEFINED")
    return 0


def _assignment(name: str, value: str) -> Ad | None:
    if not (name.isascii() and name.isidentifier()):
        raise UserError(f"{name!r} is not an attribute's name")
    try:
        return Ad({name: parse(value, old=True)})
    except ParseError as error:
        warn(f"{name} is not set, since {value!r} is no expression ({error}); quote a string")
        return None


def _open_local(name: str, mode: str) -> BinaryIO:
    if mode == "rb":
        return open(0 if name == "-" else name, "rb")
    return open(1 if name == "-" else name, "wb")


def _refuse_same(source: BinaryIO, destination: str) -> None:
    """Refuse to copy a file onto itself, as a job that runs in its initialdir could ask."""
    if os.path.isfile(destination) and os.path.samefile(source.fileno(), destination):
        raise UserError(f"{destination} is both the local and the remote file")


def _copy(source: BinaryIO, destination: BinaryIO) -> None:
    from shutil import copyfileobj

    copyfileobj(source, destination)
