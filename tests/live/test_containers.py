"""Container jobs: under Apptainer, with none, and on the host."""

import re
import shutil
import subprocess

import pytest
from helpers import script

from minicondor import SyncPool

ON_HOST = "MINICONDOR_CONTAINERS_ON_HOST = true\n"
STAND_IN = """
    case $* in *docker://broken) echo FATAL: bad image; exit 255 ;; esac
    echo "$* $APPTAINERENV_TMPDIR ${APPTAINERENV_HOME-homeless}" |
        sed "s|$APPTAINER_CACHEDIR|SCRATCH|g"
"""
"""Prints what Apptainer would be given."""


def submit(pool, folder, lines):
    return pool.submit(f"initialdir = {folder}\noutput = out\nerror = err\n{lines}\nqueue")[0]


@pytest.fixture(scope="module")
def stand_in(tmp_path_factory):
    program = script(tmp_path_factory.mktemp("bin") / "apptainer", STAND_IN)
    with SyncPool.live(config=f"SINGULARITY = {program}") as pool:
        yield pool


@pytest.mark.filterwarnings("ignore:.*HTCondor 23 would")
@pytest.mark.parametrize(
    ("lines", "command"),
    [
        (
            "container_image = in/a.sif\nexecutable = /bin/ls\narguments = -l\ngetenv = HOME",
            "exec --bind SCRATCH:SCRATCH --pwd IWD --bind IWD IWD/in/a.sif /bin/ls -l SCRATCH",
        ),
        (
            "container_image = in/\nshould_transfer_files = yes\narguments = a",
            "run --bind SCRATCH:SCRATCH --pwd SCRATCH --home SCRATCH SCRATCH/in a SCRATCH",
        ),
        (
            "docker_image = x:1\nexecutable = IWD/in/a.sif\ntransfer_executable = true\n"
            "should_transfer_files = yes\ncontainer_target_dir = /srv",
            "exec --bind SCRATCH:/srv --pwd /srv --home SCRATCH docker://x:1 /srv/a.sif /srv",
        ),
    ],
)
def test_the_command_that_apptainer_gets(stand_in, tmp_path, lines, command):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.sif").write_text("an image")
    stand_in.wait(submit(stand_in, tmp_path, lines.replace("IWD", str(tmp_path))))
    said = (tmp_path / "out").read_text().replace(str(tmp_path), "IWD")
    always = "--silent --nocolor | --containall --no-eval --workdir SCRATCH| --userns"
    assert re.sub(always, "", said) == f"{command} homeless\n"


@pytest.mark.parametrize(
    ("image", "reason"),
    [("docker://broken", "exited with 255: FATAL: bad image"), ("/cvmfs/absent", "No such file")],
)
def test_an_image_that_cannot_start_holds_the_job(stand_in, tmp_path, image, reason):
    job = stand_in.wait(submit(stand_in, tmp_path, f"container_image = {image}"), "held")
    assert job["HoldReasonCode"] == 45
    assert reason in job["HoldReason"]


@pytest.mark.parametrize(
    ("lines", "lack"),
    [
        ("container_image = docker://x", "the pool has no Apptainer"),
        ("universe = docker\ndocker_image = x", "it needs Docker"),
    ],
)
def test_without_apptainer_the_job_waits_and_why_offers_the_knob(lines, lack):
    with SyncPool.simulated() as pool:
        [job] = pool.submit(f"executable = /bin/true\n{lines}\nqueue")
        pool.advance("1h")
        answer = pool.run(["mc_why", job]).stdout
        assert pool.job(job).status == "idle"
    assert answer.count(lack) == 1
    assert "--set MINICONDOR_CONTAINERS_ON_HOST=true" in answer
    assert "STARTD_ATTRS" not in answer


def test_on_the_host_each_run_is_warned_of(start_live, tmp_path):
    pool = start_live(ON_HOST)
    lines = "universe = docker\ndocker_image = x\nexecutable = /bin/false\nmax_retries = 1"
    with pytest.warns(match="runs on the host"):
        job = submit(pool, tmp_path, f"{lines}\nlog = log")
    assert pool.wait(job)["ExitCode"] == 1
    assert (tmp_path / "log").read_text().count("runs on the host, and not in its container") == 2


@pytest.mark.parametrize(("on_host", "ran"), [("false", False), ("true", True)])
def test_a_copied_site_runs_no_container_on_the_host_unasked(tmp_path, on_host, ran):
    (tmp_path / "slots").write_text(
        'Name = "slot1@a"\nCpus = 1\nMemory = 4096\nDisk = 9999999\nArch = "X86_64"\n'
        'OpSys = "LINUX"\nRequirements = true\nHasFileTransfer = true\nHasDocker = true\n'
    )
    (tmp_path / "job.sub").write_text(
        "universe = docker\ndocker_image = x\nexecutable = /bin/touch\n"
        f"arguments = {tmp_path}/ran\nshould_transfer_files = yes\nqueue"
    )
    steps = "mc_submit job.sub; while mc_q -af JobStatus | grep -q '[12]'; do sleep 0.05; done"
    flags = "--slots", "slots", "--set", f"MINICONDOR_CONTAINERS_ON_HOST={on_host}"
    command = ["minicondor", "run", *flags, "sh", "-c", f"{steps}; mc_q -af HoldReason"]
    said = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=60)
    assert (tmp_path / "ran").exists() == ran
    assert ("--set MINICONDOR_CONTAINERS_ON_HOST=true" in said) != ran


def test_a_pool_offers_containers_only_if_it_finds_apptainer(tmp_path, monkeypatch):
    def offers(*flags):
        command = ["minicondor", "run", "--nodes", "1", *flags, "mc_status", "-af", "HasSIF"]
        return subprocess.run(command, capture_output=True, text=True, check=True)

    if not shutil.which("apptainer") and not shutil.which("singularity"):
        done = offers("--set", "SINGULARITY=/absent/singularity")
        assert done.stdout == "undefined\n"
        assert "there is no /absent/singularity, so no slot runs containers" in done.stderr
    script(tmp_path / "apptainer", STAND_IN)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    assert offers().stdout == "true\n"


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """A folder with a shell, and the libraries that it needs."""
    if not shutil.which("apptainer"):
        pytest.skip("apptainer is not on PATH")
    root = tmp_path_factory.mktemp("images") / "tree"
    needs = subprocess.check_output(["ldd", "/bin/sh"], text=True)
    for name in "/bin/sh", *re.findall(r"(/\S+) \(", needs):
        (root / name[1:]).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(name, root / name[1:])
    for name in "dev", "etc", "proc", "srv", "sys", "tmp", "var/tmp":
        (root / name).mkdir(parents=True)
    return root


def test_under_apptainer_a_job_sees_its_image_and_not_the_host(start_live, image, tmp_path):
    body = f"""
        [ -e /usr/bin/env ] || [ -e {tmp_path} ] || echo "apart in $PWD with $WORDS" >result
        exit 7
    """
    pool = start_live()
    lines = f"""
        container_image = {image}
        container_target_dir = /srv
        executable = {script(tmp_path / "job.sh", body)}
        transfer_executable = true
        environment = "WORDS='`id` $HOME'"
        should_transfer_files = yes
    """
    assert pool.wait(submit(pool, tmp_path, lines))["ExitCode"] == 7, (tmp_path / "err").read_text()
    assert (tmp_path / "result").read_text() == "apart in /srv with `id` $HOME\n"
