import json
import signal
import sys

import pytest

from minicondor.cli.main import main


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value)


class Sim:
    """Runs `minicondor sim` in this process, in an empty folder."""

    def __init__(self, folder, monkeypatch, capsys):
        self.folder = folder
        self._monkeypatch = monkeypatch
        self._capsys = capsys
        self.stderr = ""

    def run(self, *arguments):
        self._monkeypatch.setattr(sys, "argv", ["minicondor", "sim", *arguments])
        status = main()
        stdout, self.stderr = self._capsys.readouterr()
        return status, stdout

    def story(self, *arguments):
        status, stdout = self.run(*arguments)
        assert status == 0, self.stderr
        return stdout

    def json(self, *arguments):
        return json.loads(self.story("--json", *arguments))

    def error(self, *arguments):
        assert self.run(*arguments) == (1, "")
        assert self.stderr.startswith("ERROR: ")
        assert self.stderr.count("\n") == 1
        return self.stderr

    def file(self, content, name="s.toml"):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def scenario(self, *steps, **pool):
        """Each step is a dict of its keys."""
        tables = [("[pool]", pool), *(("[[step]]", step) for step in steps)]
        return self.file(
            "".join(
                f"{heading}\n" + "".join(f"{k} = {toml(v)}\n" for k, v in table.items())
                for heading, table in tables
            )
        )

    def play(self, *steps, **pool):
        return self.json(self.scenario(*steps, **pool), "--logs")


@pytest.fixture
def sim(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    on_ctrl_c = signal.getsignal(signal.SIGINT)
    yield Sim(tmp_path, monkeypatch, capsys)
    signal.signal(signal.SIGINT, on_ctrl_c)
