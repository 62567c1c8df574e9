"""What `mc_why --htcondor` asks a real pool, with scripts in the place of HTCondor's commands."""

import json
import os

import pytest
from helpers import script

from minicondor.errors import UserError
from minicondor.tools import why
from minicondor.why import real_commands
from minicondor.why.real_commands import RealCommands

SLOT = """Name = "slot1@a.lab"
State = "Unclaimed"
Memory = 1000
Requirements = true
"""
JOB = """ClusterId = 7
ProcId = 3
JobStatus = 1
JobUniverse = 5
AcctGroup = "physics"
Requirements = true
"""
DRY_RUN = """Dry-Run job(s)
ClusterId=1
Owner=undefined
JobUniverse=5
RequestMemory=10
Requirements=(TARGET.Memory >= RequestMemory)
ProcId=0
JobStatus=1
.
ProcId=1
JobStatus=1
Big=true
.
2 job(s) dry-run to cluster 1.
"""
TRANSFORM = "JOB_TRANSFORM_NAMES = T\nLARGE = 5000\nJOB_TRANSFORM_T @=end\n{}\n@end\n".format
MAP = "SCHEDD_CLASSAD_USER_MAP_NAMES = m\nCLASSAD_USER_MAPFILE_m = {}\n".format


class Terminal:
    user = "ann"

    def __init__(self, folder):
        self.cwd = str(folder)
        self.environ = {"PATH": f"{folder}:{os.defpath}"}

    def now(self):
        return 1e9


@pytest.fixture
def ask_site(tmp_path, capsys):
    """Gives mc_why's answer, and the commands that it ran."""

    def run(*arguments, schedd_config=""):
        printed = {"slot": SLOT, "job": JOB, "dry": DRY_RUN, "schedd": schedd_config, "job.sub": ""}
        for name, text in printed.items():
            (tmp_path / name).write_text(text)
        for tool, body in {
            "condor_q": "*-af*) ;; *) cat job",
            "condor_status": """*-negotiator*) echo 'Name = "cm"' ;; *) cat slot""",
            "condor_config_val": "*-schedd*) cat schedd",
            "condor_userprio": "*) echo denied >&2; exit 1",
            "condor_submit": "*) cat dry",
        }.items():
            logged = f'cd {tmp_path}; echo "{tool} $*" >> asked'
            script(tmp_path / tool, f'{logged}\ncase "$*" in {body} ;; esac')
        assert why.main(["--htcondor", "--json", *arguments], Terminal(tmp_path)) == 0
        return json.loads(capsys.readouterr().out), (tmp_path / "asked").read_text().splitlines()

    return run


@pytest.mark.parametrize("job", [["7.3"], ["7"], []])
def test_no_more_than_a_limited_number_of_jobs_is_fetched(ask_site, job):
    answer, asked = ask_site(*job)
    fetches = [line for line in asked if line.startswith("condor_q") and "-long" in line]
    assert answer["job"] == "7.3"
    assert [line.split()[-3:-1] for line in fetches] == [["-limit", "1"], ["-limit", "2000"]]


def test_the_first_sentence_admits_what_was_not_seen(ask_site):
    answer, _ = ask_site("7.3")
    assert answer["summary"].startswith("Job 7.3 cannot start yet, as far as the pool shows: ")
    assert answer["summary"].endswith("unless something that was not seen holds it back.")
    assert "User priorities were not seen: condor_userprio failed: denied." in answer["details"]


def test_name_and_pool_choose_the_daemons(ask_site):
    _, asked = ask_site("-name", "ap2", "-pool", "cm.lab", "7.3")
    remote = [line for line in asked if line != "condor_config_val -dump"]
    assert all("-pool cm.lab" in line for line in remote)
    assert all("-name ap2" in line for line in remote if "condor_q" in line or "-schedd" in line)
    assert "condor_config_val -summary -negotiator -name cm -pool cm.lab" in remote


def test_a_file_is_read_by_the_real_submit_and_then_transformed(ask_site):
    config = TRANSFORM('REQUIREMENTS Big && Owner == "ann"\nSET RequestMemory $(LARGE)')
    answer, _ = ask_site("--submit", "job.sub", schedd_config=config)
    assert answer["summary"].startswith("If submitted, proc 1 would never start")
    assert "5000 MB" in answer["summary"]


def test_a_transform_in_classad_form_is_applied_with_the_schedds_map(ask_site, tmp_path):
    (tmp_path / "sizes").write_text("* ann 7000\n")
    config = TRANSFORM('[ eval_set_RequestMemory = int(userMap("m", Owner)) + $(LARGE) ]')
    answer, _ = ask_site("--submit", "job.sub", schedd_config=config + MAP(tmp_path / "sizes"))
    assert answer["never"]
    assert "12000 MB" in answer["summary"].replace(",", "")


@pytest.mark.parametrize("text", ["include : more", 'EVALSET Group userMap("m", Owner)'])
def test_a_transform_that_we_cannot_apply_is_admitted_to(ask_site, text):
    answer, _ = ask_site("--submit", "job.sub", schedd_config=TRANSFORM(text) + MAP("/no/such"))
    assert not answer["never"]
    assert "unless the schedd's transforms change that" in answer["summary"]


def test_a_command_that_hangs_is_named_and_given_up_on(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(real_commands, "SILENCE", 0.0)
    monkeypatch.setattr(real_commands, "PATIENCE", 0.05)
    os.mkfifo(tmp_path / "silent")
    script(tmp_path / "condor_q", f"read line < {tmp_path}/silent")
    with pytest.raises(UserError, match="condor_q did not answer"):
        RealCommands(Terminal(tmp_path).environ).text("condor_q")
    assert capsys.readouterr().err.startswith("Waiting for condor_q")
