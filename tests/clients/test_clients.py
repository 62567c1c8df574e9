"""Real clients, unmodified, each in a virtual environment that has nothing of ours.

They download packages, so they run only when asked for: `scripts/test -m clients`.
"""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.clients

PROGRAMS = Path(__file__).parent / "programs"
CLIENTS = {
    "dask": ["dask-jobqueue==0.9.0"],
    "parsl": ["parsl==2026.10.26"],
    "pycondor": ["pycondor==0.6.1"],
    "snakemake": ["snakemake==9.27.2", "snakemake-executor-plugin-htcondor==0.3.0"],
    "toil": ["toil==9.6.0", "htcondor==23.10.29"],
    "joblib": ["joblib-htcondor==0.2.3"],
}


@pytest.mark.parametrize("name", CLIENTS)
def test_client(name, cache, tmp_path):
    python = cache.mkdir(f"client-{name}") / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", *CLIENTS[name]], check=True)
    program = PROGRAMS / f"use_{name}.py"
    command = ["minicondor", "run", "--", "timeout", "300", python, program]
    assert subprocess.run(command, cwd=tmp_path).returncode == 0
