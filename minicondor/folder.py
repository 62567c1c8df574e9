"""A live pool's folder: its layout, who may use it, and where its pool runs.

Tools read this on every run, so it works on plain strings and imports little.
"""

import errno
import fcntl
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress

from .errors import UserError

VARIABLE = "MINICONDOR_DIR"
MASTER = "master"
LOOPBACK = "127.0.0.1"
MAX_PATH = 450
"""The longest path of a pool's folder, in bytes. SQLite cannot open a path of over 512."""


def is_too_long(path: str) -> bool:
    return len(os.fsencode(os.path.realpath(path))) > MAX_PATH


_NOTICE = ".notice."
_HOST = ".host"


def write_whole(path: str, data: bytes) -> None:
    """Replace a file atomically: a reader sees the old contents or the new, and never a part."""
    parent, name = os.path.split(path)
    draft = os.path.join(parent, f".draft.{name}")
    try:
        with open(draft, "wb") as file:
            file.write(data)
    except OSError as error:
        raise OSError(error.errno, error.strerror, path) from None
    os.replace(draft, path)


def try_lock(descriptor: int, kind: int = fcntl.LOCK_EX) -> bool:
    """Take a flock if that needs no wait."""
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def is_still_at(path: str, info: os.stat_result) -> bool:
    """Whether the file that `info` describes has this path, and was not deleted or moved."""
    try:
        return os.path.samestat(os.stat(path), info)
    except OSError as error:
        # A passing fault, as of a network file system, does not show that the file has gone.
        return error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.ESTALE)


def _has_open(pid: int, path: str) -> bool:
    """Whether a process on this host has this file open."""
    with suppress(OSError):
        wanted = os.stat(path)
        for descriptor in os.listdir(f"/proc/{pid}/fd"):
            with suppress(OSError):
                if os.path.samestat(os.stat(f"/proc/{pid}/fd/{descriptor}"), wanted):
                    return True
    return False


def _whereabouts() -> list[str]:
    """What sets this host or container apart: its boot, its network and its process ids."""
    with open("/proc/sys/kernel/random/boot_id", "rb") as file:
        boot = file.read().decode().strip()
    return [boot, os.readlink("/proc/self/ns/net"), os.readlink("/proc/self/ns/pid")]


def _check_owner(path: str, info: os.stat_result) -> None:
    if info.st_uid != os.geteuid():
        raise UserError(
            f"{path} belongs to another user; name a folder of your own with {VARIABLE}"
        )


class PoolFolder:
    def __init__(self, path: str) -> None:
        self.path = os.path.abspath(path)
        self.key_file = self._at("pool.key")
        self.lock_file = self._at("pool.lock")
        self.config_file = self._at("pool.config")
        self.addresses = self._at("run")
        self._off_file = os.path.join(self.addresses, ".off")
        self.machines_file = os.path.join(self.addresses, ".machines")
        self.bin = self._at("bin")
        self.python = self._at("python")
        self.logs = self._at("log")
        self.spool = self._at("spool")
        self.execute = self._at("execute")

    @classmethod
    def find(cls, environ: Mapping[str, str], option: str | None = None) -> "PoolFolder":
        state = environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
        return cls(option or environ.get(VARIABLE) or os.path.join(state, "minicondor"))

    def _at(self, name: str) -> str:
        return os.path.join(self.path, name)

    def check_owner(self) -> None:
        """Refuse a folder of another user, who could choose what the pool runs."""
        with suppress(OSError):
            _check_owner(self.path, os.stat(self.path))

    def create(self) -> None:
        """Make the folder a pool's, unless it holds something else."""
        if is_too_long(self.path):
            raise UserError(f"{self.path} is longer than {MAX_PATH} bytes; name a shorter folder")
        os.makedirs(self.path, 0o700, exist_ok=True)
        self.check_owner()
        # The key comes first, so a folder that another `up` is filling is known for a pool's.
        if os.listdir(self.path) and not os.path.exists(self.key_file):
            raise UserError(f"{self.path} is not a pool's folder; name a new or empty one")
        os.chmod(self.path, 0o700)
        # Others may have left a key that they can read, or a queue, while the folder was open.
        for path in map(self._at, os.listdir(self.path)):
            with suppress(FileNotFoundError):
                _check_owner(path, os.lstat(path))
        os.close(os.open(self.key_file, os.O_WRONLY | os.O_CREAT, 0o600))
        for path in self.addresses, self.bin, self.python, self.logs, self.spool, self.execute:
            os.makedirs(path, exist_ok=True)

    def renew_key(self) -> None:
        with open(self.key_file, "wb") as file:
            file.write(os.urandom(32))

    def key(self) -> bytes:
        with open(self.key_file, "rb") as file:
            return file.read()

    def is_running(self) -> bool:
        """Whether a master holds the lock. Never ask in the master: closing the file unlocks it."""
        try:
            descriptor = os.open(self.lock_file, os.O_RDWR)
        except (FileNotFoundError, NotADirectoryError):
            return False
        try:
            os.lockf(descriptor, os.F_TEST, 0)
        except (BlockingIOError, PermissionError):
            return True
        finally:
            os.close(descriptor)
        return False

    def require_running(self) -> None:
        self.check_owner()
        if not self.is_running():
            raise UserError(
                f"no pool is running in {self.path}; start one with `minicondor up`, "
                f"or set {VARIABLE} to the folder of one that is"
            )
        self.require_here()

    def require_here(self, *, processes: bool = False) -> None:
        if where := self.elsewhere(processes=processes):
            raise UserError(
                f"the pool in {self.path} runs {where}; run this command there, "
                f"or set {VARIABLE} to another folder for a pool here"
            )

    def elsewhere(self, *, processes: bool = False) -> str | None:
        """Where the pool runs, if its ports or, with `processes`, its processes are out of reach.

        Hosts and containers may share the folder, but a pool serves only the one that it runs on.
        """
        try:
            boot, network, pids, host = os.readlink(os.path.join(self.addresses, _HOST)).split(
                " ", 3
            )
            our_boot, our_network, our_pids = _whereabouts()
        except OSError:  # The master is starting or exiting, or there is no /proc to ask.
            return None
        if boot != our_boot:
            return f"on {host}"
        if network != our_network or (processes and pids != our_pids):
            return f"in another container, on {host}"
        return None

    def publish_host(self) -> None:
        """Record where the pool runs, for `elsewhere`."""
        with suppress(FileNotFoundError, PermissionError):  # A sandbox may hide parts of /proc.
            self._link(_HOST, " ".join([*_whereabouts(), os.uname().nodename]))

    def master_pids(self) -> list[int]:
        """The master's process id, if a process of that id here has the pool's lock file open."""
        return [pid for pid in self._pids([MASTER]) if _has_open(pid, self.lock_file)]

    def daemon_pids(self) -> list[int]:
        """The daemons' process ids, for the processes here that have the daemons' lock open."""
        return [pid for pid in self._pids(self.published()) if _has_open(pid, self.addresses)]

    def _pids(self, daemons: Iterable[str]) -> set[int]:
        pids = set()
        for daemon in daemons:
            with suppress(OSError, ValueError):
                pids.add(self.locate(daemon)[0])
        return pids - {os.getpid()}

    def publish(self, daemon: str, tcp_port: int = 0, udp_port: int = 0) -> None:
        """Record where this process listens, so that peers find it again after a restart."""
        self._link(daemon, f"{os.getpid()} {tcp_port} {udp_port}")

    def _link(self, name: str, text: str) -> None:
        """Store a short text as a symbolic link, which can be made even on a full disk."""
        draft = os.path.join(self.addresses, f".draft.{name}.{os.getpid()}")
        os.symlink(text, draft)
        os.replace(draft, os.path.join(self.addresses, name))

    def withdraw(self, daemon: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(self.addresses, daemon))

    def locate(self, daemon: str) -> tuple[int, int, int]:
        """A daemon's process id, TCP port and UDP port. Raises OSError."""
        address = os.readlink(os.path.join(self.addresses, os.path.basename(daemon)))
        pid, tcp_port, udp_port = map(int, address.split())
        return pid, tcp_port, udp_port

    def published(self) -> list[str]:
        with suppress(FileNotFoundError, NotADirectoryError):
            return [name for name in os.listdir(self.addresses) if not name.startswith(".")]
        return []

    def give_notice(self, daemon: str) -> None:
        """Mark a daemon that is to stop while the others in its process go on."""
        write_whole(os.path.join(self.addresses, _NOTICE + daemon), b"")

    def lift_notice(self, daemon: str) -> None:
        self.withdraw(_NOTICE + daemon)

    def under_notice(self) -> list[str]:
        names = os.listdir(self.addresses)
        return [name.removeprefix(_NOTICE) for name in names if name.startswith(_NOTICE)]

    def store_config(self, text: str) -> None:
        write_whole(self.config_file, text.encode("utf-8", "surrogateescape"))

    def store_off(self, daemons: Iterable[str]) -> None:
        write_whole(self._off_file, " ".join(sorted(daemons)).encode())

    def off(self) -> list[str]:
        """The daemons that are switched off."""
        with suppress(FileNotFoundError), open(self._off_file) as file:
            return file.read().split()
        return []
