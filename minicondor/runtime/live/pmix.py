"""PMIx: how the ranks of an Open MPI program find each other under `universe = mpi`.

Only Open MPI's own mpirun serves that protocol. While node 0 stages, its starter has one mpirun
start a placeholder for each rank, all on this machine. A placeholder saves the variables that
mpirun gives it, and waits. Each starter then starts its rank with those variables, and mpirun takes
the rank for the placeholder. When a rank exits with 0, so does its placeholder, and mpirun judges
whether the rank had finalized.
"""

import asyncio
import os
import re
import signal
import tempfile
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from minicondor import open_mpi
from minicondor.errors import UserError
from minicondor.jobs.endings import Exit
from minicondor.sandbox.launch import Launch

from .process import LiveProcess
from .removal import remove_tree
from .tasks import first_to_end

OPEN_MPI_LIBRARY = "open-pal"
"""One that no other MPI has."""

_PLACEHOLDER = """
exec 3<>"$0/release.$OMPI_COMM_WORLD_RANK"
cat "/proc/$$/environ" >"$0/variables.$OMPI_COMM_WORLD_RANK" && echo >"$0/ready" && read -r _ <&3
"""
_NO_LAUNCHER = {"OMPI_MCA_pml": "no-mpirun-on-PATH-or-in-OPENMPI_INSTALL_PATH"}
"""Open MPI lacks such a component, so MPI_Init fails and names it, rather than run a rank alone."""
_FOR_MPICH = {"MPIR_CVAR_PMI_VERSION": "1"}
"""MPICH aborts if it is offered both protocols and not told which to take."""
_SHARED_MEMORY = "/dev/shm"
_PATIENCE = 120
_MOST_QUOTED = 400


def as_rank(launch: Launch, folder: str, rank: int) -> tuple[Launch, bool]:
    """Add Open MPI's variables to a rank's launch, and say whether an mpirun serves it."""
    try:
        saved = Path(folder, f"variables.{rank}").read_bytes()
    except OSError:
        return replace(launch, environment={**launch.environment, **_NO_LAUNCHER}), False
    given = dict(os.fsdecode(each).partition("=")[::2] for each in saved.split(b"\0"))
    environment = {**_FOR_MPICH, **_at_home(launch), **open_mpi.own_variables(given)}
    return replace(launch, environment=environment), True


async def mpi_libraries(launch: Launch, folder: str) -> dict[str, str]:
    """By name, the paths of the MPI libraries that a program is linked with. A script has none."""
    listing = os.path.join(folder, "libraries")
    environment = {**launch.environment, "PATH": os.defpath}
    command = "ldd", launch.command[0]
    try:
        lister = Launch(command, environment, launch.folder, os.devnull, listing, os.devnull)
        await LiveProcess(lister).wait()
        text = os.fsdecode(Path(listing).read_bytes())
    except OSError:
        return {}
    return dict(
        re.findall(rf"^\s*lib(mpi|mpich|{OPEN_MPI_LIBRARY})\.so\S* => (/.*) \(", text, re.M)
    )


def choose_mpirun(libraries: dict[str, str], launch: Launch, install_path: str) -> str | None:
    """The mpirun for a program that is, or may start, an Open MPI program."""
    linked = libraries.get(OPEN_MPI_LIBRARY)
    return (
        (linked and open_mpi.mpirun_beside(os.path.dirname(linked)))
        or open_mpi.mpirun_on(launch.environment["PATH"])
        or open_mpi.mpirun_under(install_path)
    )


class Mpirun:
    """The mpirun of one run of a gang. `folder` is one that all the nodes know."""

    def __init__(self, program: str, folder: str) -> None:
        self._program = program
        self._folder = folder
        self._words = Path(folder, "mpirun.out")
        self._process: LiveProcess | None = None
        self._temporary: str | None = None
        self._ready = 0
        self.exit: Exit | None = None
        """Set once `wait` has seen mpirun end."""

    async def start(self, rank0: Launch, size: int) -> None:
        """Return once every rank's variables are saved. Raises OSError or UserError."""
        for name in "ready", *(f"release.{rank}" for rank in range(size)):
            os.mkfifo(os.path.join(self._folder, name), 0o600)
        shared = _SHARED_MEMORY if os.access(_SHARED_MEMORY, os.W_OK) else self._folder
        self._temporary = tempfile.mkdtemp("", "minicondor-", shared)
        pipe = os.open(os.path.join(self._folder, "ready"), os.O_RDWR | os.O_NONBLOCK)
        try:
            self._process = LiveProcess(self._launch(rank0, size, self._temporary))
            await first_to_end(self._count_ready(pipe, size), self.wait(), timeout=_PATIENCE)
        finally:
            os.close(pipe)
        if self._ready < size:
            said = " ".join(re.sub(r"-{4,}", "", self._words.read_text(errors="replace")).split())
            raise UserError(said[:_MOST_QUOTED] or "it started no ranks, and said nothing")

    def release(self, rank: int) -> None:
        """Have a rank's placeholder exit with 0, as the rank has."""
        with suppress(OSError):
            _append(os.path.join(self._folder, f"release.{rank}"), b"\n")

    async def wait(self) -> None:
        if self._process:
            self.exit = await self._process.wait()

    async def stop(self) -> None:
        """Kill mpirun if it still runs, and remove its files and the ranks' shared memory."""
        if self._process:
            self._process.signal(signal.SIGKILL)
            await self.wait()
        if self._temporary:
            remove_tree(self._temporary)

    def copy_words(self, path: str) -> None:
        """Add all that mpirun has said to a file."""
        with suppress(OSError):
            _append(path, self._words.read_bytes())

    async def _count_ready(self, pipe: int, size: int) -> None:
        loop, readable = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(pipe, readable.set)
        try:
            while self._ready < size:
                await readable.wait()
                readable.clear()
                with suppress(BlockingIOError):
                    self._ready += len(os.read(pipe, size))
        finally:
            loop.remove_reader(pipe)

    def _launch(self, rank0: Launch, size: int, temporary: str) -> Launch:
        environment = {
            # The ranks share this machine's cores, whatever their slots say.
            "OMPI_MCA_mpi_yield_when_idle": "1",
            **_at_home(rank0),
            "TMPDIR": temporary,
            "OMPI_MCA_btl_vader_backing_directory": temporary,
            "OMPI_MCA_btl_sm_backing_directory": temporary,
        }
        command = (
            *(self._program, "--host", f"localhost:{size}", "--bind-to", "none", "-n", str(size)),
            *("/bin/sh", "-c", _PLACEHOLDER, self._folder),
        )
        words = str(self._words)
        return Launch(command, environment, rank0.folder, os.devnull, words, words)


def _at_home(launch: Launch) -> dict[str, str]:
    """A launch's environment with a HOME, without which Open MPI 5 does not start."""
    return {"HOME": launch.environment["_CONDOR_SCRATCH_DIR"], **launch.environment}


def _append(path: str, data: bytes) -> None:
    """Write to a file or a named pipe, and never wait for a reader."""
    with open(os.open(path, os.O_WRONLY | os.O_APPEND | os.O_NONBLOCK), "wb", 0) as file:
        file.write(data)
