"""The pytest fixtures.

pytest loads this in every run in the environment, whatever the project. So it imports nothing of
ours until it is used, and asks only for what pytest 6 and pluggy 0.13 have.
"""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import pytest

if TYPE_CHECKING:
    from minicondor import Pool, SyncPool

_POOLS: WeakKeyDictionary[pytest.Item, list[SyncPool]] = WeakKeyDictionary()
_BEGAN: WeakKeyDictionary[pytest.Item, float] = WeakKeyDictionary()
_STORY_LINES = 200


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    # A plugin that a conftest.py loads by its module's name comes too late for the next hook.
    if pluginmanager.get_plugin(__name__):
        _add_option(parser)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(parser: pytest.Parser) -> Generator[None, Any, None]:
    yield
    _add_option(parser)


def _add_option(parser: pytest.Parser) -> None:
    """Add --htcondor, unless the project has such an option: pytest fails on a second one."""
    try:
        _, unknown = parser.parse_known_and_unknown_args(["--htcondor"])
    except pytest.UsageError:  # Theirs takes a value.
        return
    if not unknown:
        return
    parser.getgroup("minicondor").addoption(
        "--htcondor",
        action="store_true",
        help="live_pool and sync_live_pool drive the real HTCondor whose condor_* are on PATH",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "minicondor(profile, nodes, slots, config, config_files, seed): the fixtures' pool",
    )


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item, call: pytest.CallInfo[None]
) -> Generator[None, Any, None]:
    outcome = yield
    began = _BEGAN.setdefault(item, call.start)
    report = None if outcome.excinfo else outcome.get_result()
    if report and report.failed:
        stories = [pool.story() for pool in _POOLS.get(item, []) if pool._running]
        if not stories and os.environ.get("MINICONDOR_DIR"):
            stories = [_outer_story(began)]
        for story in filter(None, stories):
            lines = story.splitlines(keepends=True)
            report.sections.append(("The pool's story", "".join(lines[-_STORY_LINES:])))


def _outer_story(began: float) -> str:
    """What the pool of `minicondor run -- pytest` has done since a test began."""
    from minicondor.events.log_files import LogFiles
    from minicondor.events.rendering import describe
    from minicondor.folder import PoolFolder

    try:
        entries = LogFiles(PoolFolder.find(os.environ).logs).read()
    except OSError:
        return ""
    return "".join(
        f"{entry['time'] - began:10.3f} {describe(entry)}\n"
        for entry in entries
        if entry["time"] >= began
    )


def _options(request: pytest.FixtureRequest, cwd: Path) -> dict[str, Any]:
    options: dict[str, Any] = {"cwd": cwd}
    for marker in reversed(list(request.node.iter_markers("minicondor"))):
        options.update(marker.kwargs)
    return options


def _use(request: pytest.FixtureRequest, pool: Pool) -> Iterator[Pool]:
    _POOLS.setdefault(request.node, []).append(pool.sync)
    with pool.sync:
        yield pool


@pytest.fixture
def simulated_pool(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Pool]:
    """A minicondor.Pool in virtual time, set up by the test's `minicondor` marks."""
    from minicondor import Pool

    yield from _use(request, Pool.simulated(**_options(request, tmp_path)))


@pytest.fixture
def live_pool(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Pool]:
    """A minicondor.Pool of real processes, whose jobs are submitted from `tmp_path`."""
    from minicondor import Pool

    options = _options(request, tmp_path)
    options.pop("seed", None)
    if request.config.getoption("htcondor", default=False) is True:
        from .htcondor import unmet_option

        if lacking := unmet_option(**{key: options[key] for key in options if key != "cwd"}):
            pytest.skip(f"the real HTCondor pool was not set up with this test's {lacking}")
        yield from _use(request, Pool.htcondor(cwd=options["cwd"]))
    else:
        yield from _use(request, Pool.live(**options))


@pytest.fixture
def sync_simulated_pool(simulated_pool: Pool) -> SyncPool:
    """`simulated_pool` for a test that is not async."""
    return simulated_pool.sync


@pytest.fixture
def sync_live_pool(live_pool: Pool) -> SyncPool:
    """`live_pool` for a test that is not async."""
    return live_pool.sync


@pytest.fixture
def condor_pool(sync_live_pool: SyncPool, monkeypatch: pytest.MonkeyPatch) -> SyncPool:
    """`sync_live_pool`, which the `condor_*` commands and the bindings use during the test."""
    from minicondor.client.environment import UNSET

    environ = sync_live_pool._backend.session.environ
    for name, value in environ.items():
        if name in ("MINICONDOR_DIR", "PATH", "PYTHONPATH") or name.startswith("_CONDOR_"):
            monkeypatch.setenv(name, value)
    if UNSET not in environ:
        monkeypatch.delenv(UNSET, raising=False)
    return sync_live_pool
