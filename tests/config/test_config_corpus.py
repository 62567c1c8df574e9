"""mc_config_val against answers recorded from HTCondor."""

import json
import os
from pathlib import Path
from types import SimpleNamespace

import pytest

from minicondor.config import Host, load_config
from minicondor.errors import UserError
from minicondor.tools import config_val

HOST = Host("node.example.org", 2, 4096, "X86_64", "LINUX")
LINES = Path(__file__).with_name("cases.jsonl").read_bytes().splitlines()


@pytest.mark.parametrize("case", list(map(json.loads, LINES)), ids=lambda case: case["id"])
def test_recorded_case(case, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in case["files"].items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_bytes(text.encode())
    environ = {"PATH": os.environ["PATH"], **case.get("env", {})}
    expected = case["expected"]
    if expected == "refused":
        with pytest.raises(UserError, match=r"^condor_config, line \d+: "):
            load_config("condor_config", host=HOST, environ=environ)
        return
    config = load_config("condor_config", host=HOST, environ=environ)
    Path("dump").write_text(config.dump())
    for read in config, load_config("dump", host=HOST, environ={}):
        status = config_val.main([*case.get("args", []), *expected], SimpleNamespace(config=read))
        values = [value for value in expected.values() if value is not None]
        assert status == (len(values) < len(expected))
        assert capsys.readouterr().out == "".join(f"{value}\n" for value in values)
