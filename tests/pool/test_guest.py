"""minicondor in other people's environments: their pytest, their msgpack, their system."""

import os
import subprocess
import sys
import sysconfig

import pytest
from helpers import job

TESTS = """
def test_sum():
    assert 1 + 1 == 2

def test_pool(sync_simulated_pool):
    sync_simulated_pool.submit("executable = /bin/true\\nqueue")
    assert sync_simulated_pool.wait("1.0")["ExitCode"] == 1
"""


def run(folder, *command, **variables):
    environ = {**os.environ, **variables}
    return subprocess.run(command, cwd=folder, env=environ, capture_output=True, text=True)


def environment(folder, *requirements):
    """The Python of a new virtual environment with these packages."""
    python = folder / "venv/bin/python"
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    subprocess.run([python, "-m", "pip", "-q", "install", *requirements], check=True)
    return python


@pytest.mark.clients
@pytest.mark.parametrize(
    ("version", "pluggy"),
    [("6.0.0", "0.13.1"), ("6.2.5", "1.0.0"), ("7.2.1", "1.0.0"), ("8.0.0", "1.3.0")],
)
def test_the_plugin_works_in_an_old_pytest(tmp_path, version, pluggy):
    python = environment(tmp_path, f"pytest=={version}", f"pluggy=={pluggy}")
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "ours.pth").write_text(
        f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})"
    )
    (tmp_path / "test_x.py").write_text(TESTS)
    # pytest 6.0 cannot rewrite asserts for Python 3.11, and our pytest-asyncio is too new for it.
    done = run(
        tmp_path,
        python,
        "-m",
        "pytest",
        "--assert=plain",
        "-p",
        "no:asyncio",
        "-p",
        "no:anyio",
        "--htcondor",
    )
    assert f"pytest-{version}" in done.stdout
    assert "1 failed, 1 passed" in done.stdout
    assert "The pool's story" in done.stdout


@pytest.mark.parametrize("kind", ["action='store_true'", "default='no'"])
def test_a_project_may_have_its_own_htcondor_option(tmp_path, kind):
    (tmp_path / "conftest.py").write_text(
        f"def pytest_addoption(parser): parser.addoption('--htcondor', {kind})"
    )
    (tmp_path / "test_x.py").write_text(TESTS)
    assert "1 failed, 1 passed" in run(tmp_path, sys.executable, "-m", "pytest").stdout


def test_a_conftest_may_load_the_plugin_itself(tmp_path):
    (tmp_path / "conftest.py").write_text("pytest_plugins = ['minicondor.pool.plugin']")
    (tmp_path / "test_x.py").write_text(TESTS)
    command = sys.executable, "-m", "pytest", "--htcondor"
    assert (
        "1 failed, 1 passed" in run(tmp_path, *command, PYTEST_DISABLE_PLUGIN_AUTOLOAD="1").stdout
    )


def test_importing_minicondor_before_pytest_draws_no_warning(tmp_path):
    (tmp_path / "test_x.py").write_text(TESTS)
    code = "import minicondor, pytest; pytest.main(['-Werror', '-pno:asyncio', '-k', 'sum'])"
    assert "1 passed, 1 deselected in" in run(tmp_path, sys.executable, "-c", code).stdout


def query_beside_msgpack(folder, python, imports):
    """What a client sees of the queue, and of its own msgpack."""
    code = f"import {imports}; print(htcondor2.Schedd().query(), msgpack.version)"
    done = run(folder, "minicondor", "run", "--nodes=1", python, "-c", code)
    assert done.stderr == ""
    return done.stdout


IMPORTS = ["msgpack, htcondor2", "htcondor2, msgpack"]


@pytest.mark.parametrize("imports", IMPORTS)
def test_the_bindings_neither_use_nor_replace_the_clients_msgpack(tmp_path, imports):
    (tmp_path / "msgpack.py").write_text("version = 'theirs'")
    assert query_beside_msgpack(tmp_path, sys.executable, imports) == "[] theirs\n"


@pytest.mark.clients
@pytest.mark.parametrize("version", [(0, 6, 2), (1, 0, 8)])
def test_the_bindings_work_beside_an_old_msgpack(tmp_path, version):
    python = environment(tmp_path, "msgpack=={}.{}.{}".format(*version))
    for imports in IMPORTS:
        assert query_beside_msgpack(tmp_path, python, imports) == f"[] {version}\n"


@pytest.fixture
def as_on_macos(tmp_path):
    """Runs a command in a Python that says it is macOS's, and lacks what that one lacks."""
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(
        "import os, select, signal, sys, sysconfig\n"
        "sysconfig.get_config_vars()\n"
        "sys.platform = 'darwin'\n"
        "del os.sched_getaffinity, os.waitid, os.pipe2, select.epoll\n"
        "del signal.sigwaitinfo, signal.sigtimedwait\n"
    )
    return lambda command: run(tmp_path, *command.split(), PYTHONPATH=str(tmp_path / "site"))


def test_what_needs_no_live_pool_needs_no_linux(as_on_macos, simulate, tmp_path):
    (tmp_path / "job.sub").write_text(job())
    (tmp_path / "slots").write_text(simulate().run("mc_status -long").stdout)
    (tmp_path / "s.toml").write_text(
        f"[pool]\nuntil = 99\n[[step]]\nat = 0\nsubmit = '''{job()}'''"
    )
    assert "Dry-Run" in as_on_macos("mc_submit -dry-run - job.sub").stdout
    assert "the job would" in as_on_macos("mc_why --slots slots --submit job.sub").stdout
    assert '"completed"' in as_on_macos("minicondor sim s.toml --json").stdout


@pytest.mark.parametrize("command", ["minicondor up", "minicondor run true"])
def test_a_live_pool_says_that_it_needs_linux(as_on_macos, command):
    done = as_on_macos(command)
    assert done.returncode == 1
    assert done.stderr.startswith("ERROR: a live pool needs Linux")
