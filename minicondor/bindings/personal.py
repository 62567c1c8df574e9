"""`personal.PersonalPool`: a pool of the caller's own, which here is `minicondor up`."""

import atexit
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Any, ClassVar, Self

from minicondor.client.environment import UNSET, variables
from minicondor.client.live_session import LiveSession
from minicondor.folder import PoolFolder

from .collector import Collector
from .errors import HTCondorException
from .lacking import lack_methods
from .schedd import Schedd


class PersonalPoolState(StrEnum):
    UNINITIALIZED = "UNINITIALIZED"
    INITIALIZED = "INITIALIZED"
    STARTING = "STARTING"
    READY = "READY"
    STOPPING = "STOPPING"
    STOPPED = "STOPPED"


class PersonalPool:
    _schedd_class: ClassVar[type[Schedd]] = Schedd
    _collector_class: ClassVar[type[Collector]] = Collector

    def __init__(
        self,
        local_dir: Path | None = None,
        config: Mapping[str, str] | None = None,
        raw_config: str | None = None,
        detach: bool = False,
        use_config: bool = True,
    ) -> None:
        self.local_dir = Path(local_dir or Path.home() / ".condor" / "personal").absolute()
        self.state = PersonalPoolState.INITIALIZED
        self._folder = PoolFolder(str(self.local_dir / "minicondor"))
        knobs = (f"{name} = {value}" for name, value in (config or {}).items())
        self._config = "\n".join([*knobs, raw_config or ""])
        self._until_stopped = ExitStack()
        if use_config:
            self._until_stopped.enter_context(self.use_config())
        if not detach:
            atexit.register(self.stop)

    @classmethod
    def attach(cls, local_dir: Path | None = None) -> Self:
        pool = cls(local_dir, detach=True, use_config=False)
        if not pool._folder.is_running():
            raise HTCondorException(f"no personal pool is running in {pool.local_dir}")
        pool._until_stopped.enter_context(pool.use_config())
        pool.state = PersonalPoolState.READY
        atexit.register(pool.stop)
        return pool

    def detach(self) -> Self:
        atexit.unregister(self.stop)
        return self

    def start(self) -> Self:
        if self.state is not PersonalPoolState.READY:
            self._minicondor("up", "--config-text", self._config)
            self.state = PersonalPoolState.READY
        return self

    def stop(self) -> Self:
        if self.state is PersonalPoolState.READY:
            self._minicondor("down")
            self.state = PersonalPoolState.STOPPED
        self._until_stopped.close()
        return self

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __repr__(self) -> str:
        return f"PersonalPool(local_dir={self.local_dir}, state={self.state})"

    @contextmanager
    def use_config(self) -> Iterator[None]:
        """Point the commands and the bindings at this pool for a while."""
        ours = variables(self._folder, os.environ)
        before = {name: os.environ.pop(name) for name in (*ours, UNSET) if name in os.environ}
        os.environ.update(ours)
        try:
            yield
        finally:
            for name in ours:
                os.environ.pop(name, None)
            os.environ.update(before)

    @property
    def schedd(self) -> Schedd:
        with self.use_config():
            return self._schedd_class()

    @property
    def collector(self) -> Collector:
        with self.use_config():
            return self._collector_class()

    def get_config_val(self, macro: str, default: str | None = None) -> str:
        value = LiveSession({}, self._folder).config.get(macro) or default
        if value is None:
            raise KeyError(macro)
        return value

    def run_command(self, args: Sequence[str], **options: Any) -> subprocess.CompletedProcess[str]:
        usual = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "universal_newlines": True}
        options = usual | options
        with self.use_config():
            return subprocess.run(list(map(str, args)), **options)

    def _minicondor(self, *words: str) -> None:
        # The caller's Python may lack the daemons' dependencies.
        found = shutil.which("minicondor")
        program = [found] if found else [sys.executable, "-m", "minicondor"]
        command = [*program, *words, "--dir", self._folder.path]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            raise HTCondorException(done.stderr.strip())


lack_methods(PersonalPool, "who")
