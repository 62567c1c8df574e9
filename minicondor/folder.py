"""A live pool's folder: its layout, and who may use it.

Tools read this on every run, so it works on plain strings and imports little.
"""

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

    def publish(self, daemon: str, tcp_port: int = 0, udp_port: int = 0) -> None:
        """Record where this process listens, so that peers find it again after a restart.

        The address is the text of a symbolic link, which can be made even on a full disk.
        """
        draft = os.path.join(self.addresses, f".draft.{daemon}.{os.getpid()}")
        os.symlink(f"{os.getpid()} {tcp_port} {udp_port}", draft)
        os.replace(draft, os.path.join(self.addresses, daemon))

    def withdraw(self, daemon: str) -> None:
        with suppress(FileNotFoundError):
            os.unlink(os.path.join(self.addresses, daemon))

    def locate(self, daemon: str) -> tuple[int, int, int]:
        """A daemon's process id, TCP port and UDP port. Raises OSError."""
        address = os.readlink(os.path.join(self.addresses, os.path.basename(daemon)))
        pid, tcp_port, udp_port = map(int, address.split())
        return pid, tcp_port, udp_port

    def published(self) -> list[str]:
        return [name for name in os.listdir(self.addresses) if not name.startswith(".")]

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
