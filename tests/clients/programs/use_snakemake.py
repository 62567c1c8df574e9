"""Snakemake submits and follows jobs through `htcondor2`, though the real wheel is installed."""

import os
import subprocess
import sys
from pathlib import Path

Path("Snakefile").write_text("""
rule loud:
    input: "where.txt"
    output: "loud.txt"
    shell: "tr a-z A-Z < {input} > {output}"

rule where:
    output: "where.txt"
    shell: "echo $BATCH_SYSTEM > {output}"

rule failing:
    output: "absent.txt"
    shell: "false"
""")
SNAKEMAKE = [
    *(sys.executable, "-m", "snakemake", "--executor=htcondor", "--jobs=1", "--scheduler=greedy"),
    *("--seconds-between-status-checks=1", "--default-resources=getenv='true'"),
]
os.environ["XDG_CACHE_HOME"] = os.path.abspath("cache")

subprocess.run([*SNAKEMAKE, "--htcondor-jobdir=first", "loud.txt"], check=True)
assert Path("loud.txt").read_text() == "HTCONDOR\n"
# The executor can crash as it starts, if its polling thread finds an earlier run's event log.
assert subprocess.run([*SNAKEMAKE, "--htcondor-jobdir=second", "absent.txt"]).returncode == 1
assert subprocess.check_output(["condor_history", "-af", "ExitCode"]).split() == [b"1", b"0", b"0"]
