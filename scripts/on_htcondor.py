"""Run each behaviour test on a real HTCondor pool of its own, with the config in its mark."""

import argparse
import contextlib
import io
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import pytest

WITH_HTCONDOR = str(Path(__file__).with_name("with-htcondor"))


class Collector:
    """A pytest plugin that notes each test's config by the test's id."""

    def __init__(self) -> None:
        self.configs: dict[str, str] = {}

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        for item in session.items:
            mark = item.get_closest_marker("minicondor")
            self.configs[item.nodeid] = mark.kwargs.get("config", "") if mark else ""


def run(test: str, config: str) -> tuple[str, str]:
    """How the test ended, and what was printed."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "pool.config").write_text(config)
        report = Path(folder, "report.xml")
        pool = [WITH_HTCONDOR, "-c", f"{folder}/pool.config", "--"]
        options = ["--htcondor", "-q", "--tb=short", "-rs", "-p", "no:cacheprovider"]
        options += [f"--basetemp={folder}/tmp", f"--junit-xml={report}"]
        done = subprocess.run(
            [*pool, "timeout", "-v", "300", sys.executable, "-m", "pytest", *options, test],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        if done.returncode:
            return "failed", done.stdout
        skip = ElementTree.parse(report).find(".//skipped")
        if skip is None:
            return "passed", ""
        # A skip here would hide a test that never met HTCondor.
        expected = skip.get("type") == "pytest.xfail"
        return ("differs", "") if expected else ("failed", done.stdout)


def main() -> int:
    parser = argparse.ArgumentParser("scripts/test-on-htcondor", description=__doc__)
    parser.add_argument("-j", type=int, default=3, metavar="N", help="pools to run at once")
    parser.add_argument("-k", default="", metavar="EXPRESSION", help="as for pytest")
    parser.add_argument("paths", nargs="*", default=["tests/behaviour"])
    options = parser.parse_args()

    collector = Collector()
    configs = collector.configs
    with contextlib.redirect_stdout(io.StringIO()) as said:
        status = pytest.main(["--collect-only", "-k", options.k, *options.paths], [collector])
    if status:
        sys.exit(said.getvalue())
    # The first call installs HTCondor, which several at once must not try.
    if subprocess.run([WITH_HTCONDOR, "--no-pool", "condor_version"]).returncode:
        return 1

    counts: Counter[str] = Counter()
    with ThreadPoolExecutor(max(options.j, 1)) as threads:
        results = threads.map(run, configs, configs.values())
        for test, (outcome, output) in zip(configs, results, strict=True):
            counts[outcome] += 1
            print(f"{outcome:8}{test}\n{output}", end="", flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.most_common()))
    return 1 if counts["failed"] else 0


if __name__ == "__main__":
    sys.exit(main())
