"""MPICH and Open MPI 4 and 5 across a gang's slots: the examples, LIBEXEC, and `universe = mpi`."""

import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from helpers import script

from minicondor import SyncPool

EXAMPLES = Path(__file__).parents[2] / "examples"
OPEN_MPIS = ["openmpi4", "openmpi5"]
PI = [f"rank {rank} of 4: pi is 3.1415926536" for rank in range(4)]
ORTED_WRAPPER = """
    libexec=$(condor_config_val libexec)
    "$libexec/orted_launcher.sh" &
    [ "$_CONDOR_PROCNO" = 0 ] || { wait; exit; }
    export OMPI_MCA_plm_rsh_agent=$libexec/get_orted_cmd.sh OMPI_MCA_plm_rsh_no_tree_spawn=1
    export OMPI_MCA_btl_tcp_if_exclude=lo
    mpirun -v --bind-to none -host 0:2,1:2 "$@"
    status=$?
    wait
    exit $status
"""
SSHD_PRELUDE = """
    libexec=$(condor_config_val libexec)
    . "$libexec/sshd.sh" "$_CONDOR_PROCNO" "$_CONDOR_NPROCS"
    [ "$_CONDOR_PROCNO" = 0 ] || { wait; exit; }
"""


def tools_of(mpi):
    folder = Path(sys.prefix, "" if mpi == "mpich" else mpi, "bin")
    if not (folder / "mpicc").exists():
        pytest.skip(f"{mpi} is not in {folder.parent}; .ci/run installs it")
    return folder


@pytest.fixture(scope="module")
def pool():
    with SyncPool.live() as pool:
        yield pool


@pytest.fixture(scope="module")
def build(tmp_path_factory, compiler):
    @cache
    def build(mpi, source=EXAMPLES / "mpi/pi.c"):
        path = tmp_path_factory.mktemp(mpi) / source.stem
        subprocess.run([tools_of(mpi) / compiler, source, "-o", path], check=True)
        return path

    return build


@pytest.fixture
def run(pool, tmp_path):
    """Runs a gang with one MPI on its PATH. Gives its ad, sorted output, and node 0's errors."""

    def run(executable, lines, mpi=None):
        path = os.pathsep.join([*([str(tools_of(mpi))] if mpi else []), os.defpath])
        [job] = pool.submit(f"""
            executable = {executable}
            environment = "PATH={path} HOME={tmp_path}"
            initialdir = {tmp_path}
            should_transfer_files = yes
            output = out.$(NODE)
            error = err.$(NODE)
            {lines}
            queue
        """)
        ended = pool.wait(job)
        said = "".join(each.read_text() for each in tmp_path.glob("out.*"))
        return ended, sorted(said.splitlines()), (tmp_path / "err.0").read_text()

    return run


@pytest.fixture
def run_example(tmp_path):
    def run_example(name):
        shutil.copytree((EXAMPLES / name).parent, tmp_path, dirs_exist_ok=True)
        stem = Path(name).stem
        steps = f"mc_submit {stem}.sub && mc_wait -wait 60 {stem}.log"
        subprocess.run(["minicondor", "run", "sh", "-c", steps], cwd=tmp_path, check=True)
        print(*(each.read_text() for each in tmp_path.glob("*.err")), file=sys.stderr)
        return sorted("".join(each.read_text() for each in tmp_path.glob("*.out")).splitlines())

    return run_example


@pytest.mark.parametrize(
    ("example", "mpi"),
    [
        ("mpiexec/mpich.sub", "mpich"),
        ("mpiexec/openmpi.sub", "openmpi4"),
        ("mpiexec/openmpi.sub", "openmpi5"),
        ("both-pools/mpi.sub", "mpich"),
        ("both-pools/mpi.sub", "openmpi4"),
        ("both-pools/mpi.sub", "openmpi5"),
    ],
)
def test_an_example_wrapper(run_example, build, example, mpi, tmp_path, monkeypatch):
    shutil.copy(build(mpi), tmp_path)
    monkeypatch.setenv("PATH", str(tools_of(mpi)), prepend=os.pathsep)
    assert run_example(example) == PI


def test_the_rendezvous_example(run_example):
    said = run_example("both-pools/rendezvous.sub")
    assert said == [f"node {node} of 4: the sum is 6" for node in range(4)]


@pytest.mark.parametrize("mpi", OPEN_MPIS)
def test_the_orted_helpers_put_each_rank_on_its_node(run, build, mpi, tmp_path):
    rank = f'echo "$OMPI_COMM_WORLD_RANK on $_CONDOR_PROCNO"; {build(mpi)}'
    lines = f"universe = parallel\nmachine_count = 2\narguments = {script(tmp_path / 'r', rank)}"
    job, said, errors = run(script(tmp_path / "job.sh", ORTED_WRAPPER), lines, mpi)
    assert said == ["0 on 0", "1 on 0", "2 on 1", "3 on 1", *PI], errors
    assert job["ExitCode"] == 0


def test_the_orted_helpers_end_when_mpirun_fails_before_it_calls_them(run, tmp_path):
    wrapper = script(tmp_path / "job.sh", ORTED_WRAPPER.replace("mpirun", "false"))
    assert run(wrapper, "universe = parallel\nmachine_count = 2")[0]["ExitCode"] == 1


def test_condor_ssh_logs_in_to_a_node_of_the_contact_file(run, tmp_path):
    body = """
        cut -d' ' -f1,2 contact
        there=$("$libexec/condor_ssh" 1 'echo $PWD $HOME $_CONDOR_PROCNO')
        folder=$(awk '$1 == 1 {print $5}' contact)
        [ "$there" = "$folder $folder" ] && [ "$folder" != "$PWD" ] && echo in its own folder
        "$libexec/condor_ssh" -x 1 -n exit 7; echo status $?
        "$libexec/condor_ssh" 2 true || echo no such node
    """
    wrapper = script(tmp_path / "job.sh", SSHD_PRELUDE + body)
    _, said, errors = run(wrapper, "universe = parallel\nmachine_count = 2")
    assert said == ["0 127.1.0.1", "1 127.1.0.2", "in its own folder", "no such node", "status 7"]
    assert errors == "ERROR: 2 is not a node in the contact file\n"


@pytest.mark.parametrize("mpi", ["mpich", *OPEN_MPIS])
def test_mpirun_takes_the_hosts_of_the_contact_file(run, build, mpi, tmp_path):
    body = f"cut -d' ' -f2 contact >machines; mpirun -np 4 -machinefile machines {build(mpi)}"
    wrapper = script(tmp_path / "job.sh", SSHD_PRELUDE + body)
    _, said, errors = run(wrapper, "universe = parallel\nmachine_count = 4", mpi)
    assert said == PI, errors
    assert "on HTCondor it would use plain ssh" in errors


@pytest.mark.parametrize("mpi", OPEN_MPIS)
@pytest.mark.parametrize(
    ("how", "code"),
    [("behave", 0), ("abort", 5), ("die", 137), ("fail-after", 7), ("forget", 1)],
)
def test_an_open_mpi_rank_ends_the_job_with_its_status(run, build, mpi, how, code):
    program = build(mpi, Path(__file__).with_name("ranks.c"))
    job, said, errors = run(program, f"universe = mpi\nmachine_count = 3\narguments = {how}")
    assert (128 + job["ExitSignal"] if job["ExitBySignal"] else job["ExitCode"]) == code, errors
    assert said == [f"rank {rank} is here" for rank in range(3)]


@pytest.mark.parametrize(("built_with", "on_path"), [("openmpi5",) * 2, ("mpich", "openmpi4")])
def test_a_script_may_start_either_kind_of_rank(run, build, built_with, on_path, tmp_path):
    wrapper = script(tmp_path / "job.sh", f"exec {build(built_with)}")
    job, said, errors = run(wrapper, "universe = mpi\nmachine_count = 4", on_path)
    assert (job["ExitCode"], said) == (0, PI), errors


@pytest.mark.parametrize("mpi", OPEN_MPIS)
def test_ranks_that_have_no_mpirun_fail_rather_than_run_alone(run, build, mpi, tmp_path):
    if shutil.which("ompi_info") or Path("/usr/lib64/openmpi").exists():
        pytest.skip("the pool has an Open MPI of its own")
    installed = f"PATH={tools_of(mpi)}:$PATH OPAL_PREFIX={tools_of(mpi).parent}"
    wrapper = script(tmp_path / "job.sh", f"{installed} exec {build(mpi)}")
    job, said, _ = run(wrapper, "universe = mpi\nmachine_count = 2")
    errors = "".join(each.read_text() for each in tmp_path.glob("err.*"))
    assert job["ExitCode"] != 0
    assert not any(re.match("rank . of", line) for line in said)
    assert "no-mpirun-on-PATH" in errors


def test_submit_warns_of_an_mpi_program_with_no_launcher(build):
    def warns(universe, program):
        text = f"universe = {universe}\nexecutable = {program}\nmachine_count = 2\nqueue"
        command = ["minicondor", "run", "--no-pool", "mc_submit", "-dry-run", os.devnull]
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
        return "alone, as rank 0 of 1" in done.stderr

    assert warns("parallel", build("mpich"))
    assert not warns("mpi", build("mpich"))
    assert not warns("parallel", "/bin/true")
