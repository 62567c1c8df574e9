"""The pytest fixtures. pytest loads this in everyone's runs, so it imports nothing of ours yet."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from minicondor import Pool, SyncPool

_POOLS = pytest.StashKey[list["SyncPool"]]()
_STORY_LINES = 200


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "minicondor(profile, nodes, slots, config, config_files, seed): the fixtures' pool",
    )


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(
    item: pytest.Item,
) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.failed and report.when == "call":
        for pool in item.stash.get(_POOLS, []):
            if pool._running:
                lines = pool.story().splitlines(keepends=True)
                report.sections.append(("The pool's story", "".join(lines[-_STORY_LINES:])))
    return report


def _options(request: pytest.FixtureRequest, cwd: Path) -> dict[str, Any]:
    options: dict[str, Any] = {"cwd": cwd}
    for marker in reversed(list(request.node.iter_markers("minicondor"))):
        options.update(marker.kwargs)
    return options


def _lend(request: pytest.FixtureRequest, pool: Pool) -> Iterator[Pool]:
    request.node.stash.setdefault(_POOLS, []).append(pool.sync)
    with pool.sync:
        yield pool


@pytest.fixture
def simulated_pool(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Pool]:
    """A minicondor.Pool in virtual time, set up by the test's `minicondor` marks."""
    from minicondor import Pool

    yield from _lend(request, Pool.simulated(**_options(request, tmp_path)))


@pytest.fixture
def live_pool(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Pool]:
    """A minicondor.Pool of real processes, whose jobs are submitted from `tmp_path`."""
    from minicondor import Pool

    options = _options(request, tmp_path)
    options.pop("seed", None)
    yield from _lend(request, Pool.live(**options))


@pytest.fixture
def sync_simulated_pool(simulated_pool: Pool) -> SyncPool:
    """`simulated_pool` for a test that is not async."""
    return simulated_pool.sync


@pytest.fixture
def sync_live_pool(live_pool: Pool) -> SyncPool:
    """`live_pool` for a test that is not async."""
    return live_pool.sync
