"""A tool's view of a live pool."""

import errno
import os
import pwd
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar, cast

from minicondor.errors import UserError
from minicondor.folder import LOOPBACK, MASTER, PoolFolder
from minicondor.protocol.message import (
    SCHEDD,
    SCHEDD_VARIABLE,
    Malformed,
    Refusal,
    Refused,
    Request,
    UnknownMessage,
    Unreachable,
)

from .waiting import Patience

if TYPE_CHECKING:
    from minicondor.config import Config
    from minicondor.dag.files import Files

    from .connection import BlockingConnection

R = TypeVar("R")

_RESTART_TIMEOUT = 10.0
_ATTEMPTS = 5
"""How often a repeatable request is sent. It may itself be what kills the daemon."""


class LiveSession:
    has_job_files = True

    def __init__(
        self,
        environ: Mapping[str, str],
        folder: PoolFolder | None = None,
        cwd: str = ".",
        *,
        verbose: bool = False,
    ) -> None:
        """With `verbose`, a long wait is announced on standard error."""
        self._verbose = verbose
        self._patience: float | None = None
        self.doubt: str | None = None
        """What to tell a user who interrupts now, if a change was sent and is not yet answered."""
        self.environ = environ
        own = os.path.basename(environ.get(SCHEDD_VARIABLE, ""))
        self.schedd = own if own.startswith(f"{SCHEDD}.") else SCHEDD
        self._cwd = cwd
        self._folder = folder or PoolFolder.find(environ)
        self._kept: dict[str, BlockingConnection] | None = None

    def stay_connected(self) -> None:
        """Use one connection for all calls to a daemon, as suits a program that makes thousands."""
        self._kept = {}

    def impatient(self, seconds: float) -> "LiveSession":
        """A session for what the caller can do without. It gives up soon, and in silence."""
        session = LiveSession(self.environ, self._folder, self._cwd)
        session._patience, session.schedd = seconds, self.schedd
        return session

    @cached_property
    def config(self) -> "Config":
        from minicondor.config import Host, load_config

        path = self.environ.get("CONDOR_CONFIG")
        if not path and os.path.exists(self._folder.config_file):
            self._folder.check_owner()
            path = self._folder.config_file
        return load_config(path, host=Host.detect(), environ=self.environ)

    @property
    def user(self) -> str:
        try:
            return pwd.getpwuid(os.geteuid()).pw_name
        except KeyError:  # Containers often run under a number that has no name.
            return f"user{os.geteuid()}"

    @property
    def cwd(self) -> str:
        return os.path.abspath(self._cwd)

    @property
    def files(self) -> "Files":
        from minicondor.dag.files import Files

        return Files()

    def now(self) -> float:
        return time.time()

    def call(self, request: Request[R]) -> R:
        return self.call_at(self.schedd if request.daemon == SCHEDD else request.daemon, request)

    def call_at(self, daemon: str, request: Request[R]) -> R:
        if daemon == MASTER:
            return self.order(request)()
        with _reaching(daemon):
            return cast(R, _unless_refused(self._ask(daemon, request, self._wait_for(daemon))))

    def order(self, request: Request[R]) -> Callable[[], R]:
        """Send the master a request, and return a function that waits for the answer."""
        from minicondor.protocol import orders

        with _reaching(MASTER):
            token = orders.place(self._folder, request, self._wait_for(MASTER).pause)

        def await_answer() -> R:
            with _reaching(MASTER):
                answer = orders.collect(self._folder, token, self._wait_for(MASTER).pause)
            vars(self).pop("config", None)  # The master may have stored a new one.
            return cast(R, _unless_refused(answer))

        return await_answer

    def _wait_for(self, daemon: str) -> Patience:
        return Patience(f"the {daemon} to answer", verbose=self._verbose, patience=self._patience)

    def _ask(self, daemon: str, request: Request[R], wait: Patience) -> object:
        doubt, reached = None, []
        try:
            for _ in range(_ATTEMPTS if request.repeatable else 1):
                with suppress(ConnectionError), self._connection(daemon, wait) as connection:
                    doubt = self.doubt = _doubt_about(request)
                    reached.append(self._folder.locate(daemon))
                    return connection.call(_compact(request))
            if len(reached) > 1 and len(set(reached)) == 1:
                raise UnknownMessage("one process hung up each time, and lives on")
            raise Unreachable(
                f"the {daemon} stopped before it answered; see `minicondor logs {daemon}`"
            )
        except UnknownMessage as error:
            raise Unreachable(
                f"the {daemon} was started by another version of minicondor; "
                "run `minicondor down`, and then `minicondor up`"
            ) from error
        except (UserError, OSError, Malformed) as error:
            if doubt:
                raise Unreachable(f"{error}. {doubt}") from error
            raise
        finally:
            self.doubt = None

    @contextmanager
    def _connection(self, daemon: str, wait: Patience) -> Iterator["BlockingConnection"]:
        """A connection for one call. With `stay_connected`, only a failed call closes it."""
        connection = (self._kept or {}).pop(daemon, None) or self._connect(daemon, wait)
        connection.check = wait.check
        with ExitStack() as stack:
            stack.callback(connection.close)
            yield connection
            if self._kept is not None:
                self._kept[daemon] = connection
                stack.pop_all()

    def _connect(self, daemon: str, wait: Patience) -> "BlockingConnection":
        """Connect to a daemon, and wait for it if the master is restarting it."""
        from .connection import BlockingConnection

        deadline = time.monotonic() + _RESTART_TIMEOUT
        while True:
            self._folder.require_running()
            try:
                port = self._folder.locate(daemon)[1]
                return BlockingConnection(LOOPBACK, port, self._folder.key(), wait.check)
            except TimeoutError:
                pass  # It listens, but has too many callers waiting already.
            except (OSError, Malformed) as error:
                if daemon in self._folder.off():
                    from minicondor.protocol.master import switched_off

                    raise switched_off(daemon) from error
                if "." not in daemon and daemon.upper() not in self._daemon_list():
                    raise Unreachable(f"this pool's DAEMON_LIST has no {daemon.upper()}") from error
                if time.monotonic() > deadline:
                    raise Unreachable(
                        f"cannot reach the {daemon} ({error}); see `minicondor logs {daemon}`"
                    ) from error
            wait.pause(0.02)

    def _daemon_list(self) -> set[str]:
        return {name.upper() for name in self.config.names("DAEMON_LIST")}

    def read_log(self, path: str, offset: int) -> bytes:
        # A pipe would make us wait, and a device such as /dev/zero may never end.
        if os.path.exists(path) and not (
            os.path.isfile(path) or os.path.samefile(path, os.devnull)
        ):
            raise OSError(errno.EINVAL, "it is not a plain file", path)
        with open(path, "rb") as file:
            file.seek(offset)
            return file.read()

    def await_log(self, path: str, size: int, deadline: float | None) -> bool:
        # Any process, on any file system, may be the writer, so look, less often as time passes.
        pause = 0.001
        while os.stat(path).st_size == size:
            if deadline is not None and self.now() >= deadline:
                return False
            time.sleep(pause)
            pause = min(pause * 1.1, 0.1)
        return True


@contextmanager
def _reaching(daemon: str) -> Iterator[None]:
    try:
        yield
    except (OSError, Malformed) as error:
        raise Unreachable(f"the {daemon} did not answer: {error}") from error


def _unless_refused(answer: object) -> object:
    if isinstance(answer, Refusal):
        raise Refused(answer.reason)
    return answer


def _compact(request: Request[R]) -> object:
    """The request to send. As Rows, thousands of procs cost a fraction to pack and to unpack."""
    from minicondor.classad.rows import Rows
    from minicondor.protocol.queue import Cluster, Submit

    if not isinstance(request, Submit):
        return request
    return Submit(
        tuple(Cluster(one.number, one.ad, Rows.of(one.procs, None, {})) for one in request.clusters)
    )


def _doubt_about(request: Request[R]) -> str | None:
    """What the user must know if this request is sent and never answered."""
    from minicondor.protocol.queue import Submit

    if isinstance(request, Submit):
        return "The jobs may or may not have been queued: look with mc_q before you submit again"
    return None if request.repeatable else "It may or may not have done what was asked"
