import itertools
import os
import shutil
import signal
import sysconfig
from contextlib import ExitStack

import pytest

from minicondor import SyncPool


@pytest.fixture(autouse=True, scope="session")
def _clean_environment(tmp_path_factory, pytestconfig):
    """Tests find this installation's commands, and never the developer's own pool."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        for name in [] if pytestconfig.getoption("htcondor") else list(os.environ):
            if name in ("MINICONDOR_DIR", "CONDOR_CONFIG") or name.upper().startswith("_CONDOR_"):
                patch.delenv(name)
        yield


@pytest.fixture(autouse=True, scope="session")
def _signals_are_heard():
    """A shell's `&` and nohup ignore these, and the commands that we start would inherit that."""
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
        if signal.getsignal(number) is signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


def _pool_maker(make, tmp_path):
    numbers = itertools.count()
    with ExitStack() as stack:

        def start(description=None, **options):
            if description is not None:
                path = tmp_path / f"pool{next(numbers)}.config"
                path.write_text(description)
                options["config_files"] = [path]
            return stack.enter_context(make(cwd=tmp_path, **options))

        yield start


@pytest.fixture
def simulate(tmp_path):
    """Starts a simulated pool: the default one, or the one that a config text describes."""
    yield from _pool_maker(SyncPool.simulated, tmp_path)


@pytest.fixture
def start_live(tmp_path):
    yield from _pool_maker(SyncPool.live, tmp_path)


@pytest.fixture(scope="session")
def compiler():
    if not shutil.which("gcc"):
        pytest.skip("MPICH's mpicc needs gcc")
    return "mpicc"
