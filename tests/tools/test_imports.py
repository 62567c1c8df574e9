"""A tool's run is mostly imports, so a feature that is not used must not be imported."""

import sys
from importlib.util import find_spec

import pytest

HEAVY = {"asyncio", "dataclasses", "subprocess"}
UNUSED = {
    "mc_q": {
        *("classad.tree", "classad.parser", "classad.printer", "classad.formats"),
        *("config", "jobs.actions", "tools.output_ads", "tools.output_rows"),
    },
    "mc_submit job.sub": {
        *("classad.compiler", "jobs.actions", "jobs.cron", "jobs.deferral", "submit.tables"),
        *("client.spooling", "tools.interactive", "why"),
    },
    "mc_wait job.log": {"classad", "client.connection", "config", "protocol.queue"},
    "mc_rm -all": {"config"},
}


@pytest.fixture
def imported(start_live, tmp_path):
    pool = start_live(nodes=1)
    (tmp_path / "job.sub").write_text("executable = /bin/true\nlog = job.log\nqueue 2")

    def modules_of(command):
        launch = "import sys; del sys.argv[0]; from minicondor.tools.launch import main; main()"
        done = pool.run([sys.executable, "-X", "importtime", "-c", launch, *command.split()])
        assert done.status == 0, done.stderr
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    return modules_of


def test_the_common_tools_import_nothing_that_they_do_not_use(imported):
    for command, unused in UNUSED.items():
        modules = imported(command)
        assert "minicondor.client.live_session" in modules
        banned = {*HEAVY, *(f"minicondor.{name}" for name in unused)}
        assert all(map(find_spec, banned)), "a module has been renamed"
        assert not modules & banned, command
