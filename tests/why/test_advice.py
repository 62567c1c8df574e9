"""Advice is safe to follow, and is in the words that the user wrote."""

import shlex

import pytest
from helpers import DEDICATED, gang, job, starts, static

FOUR = static(4)
CARVED = "NUM_CPUS = 8\nMEMORY = 8192\n"
CAMPUS = FOUR + 'Campus = "north.lab"\nSTARTD_ATTRS = Campus\n'
GPUS = f"""{CARVED}
MACHINE_RESOURCE_GPUs = a b
STARTD_ATTRS = $(STARTD_ATTRS) GPUs_a GPUs_b
GPUs_a = [Capability = 7.5; GlobalMemoryMb = 8000; MaxSupportedVersion = 12040]
GPUs_b = [Capability = 7.5; GlobalMemoryMb = 8000; MaxSupportedVersion = 12040]
"""


def transform(statement):
    return f"JOB_TRANSFORM_NAMES = Site\nJOB_TRANSFORM_Site @=end\n{statement}\n@end\n"


@pytest.mark.parametrize(
    "start",
    [
        "NODE_IS_HEALTHY =?= true",
        "ScratchMounted",
        "FreeScratch >= 10",
        "TARGET.SubmitterUserPrio < 0",
        'TARGET.SubmitterGroup =?= "physics"',
        'TARGET.AcctGroup =?= "physics"',
        'TARGET.x509UserProxyVOName =?= "cms"',
        'TARGET.FileSystemDomain == "far"',
    ],
)
def test_the_job_is_not_told_to_say_what_a_machine_or_daemon_should(play, ask, start):
    answer = ask(*play(f"{FOUR}START = {start}", job()))
    assert answer["cause"] == "slot-policy"
    assert [each for each in answer["remedies"] if "Set +" in each or "qedit" in each] == []


@pytest.mark.parametrize(
    "rule",
    [
        "APPEND_REQUIREMENTS = TARGET.Level >= 5",
        transform("SET Requirements ($(MY.Requirements)) && TARGET.Level >= 5"),
        transform("SET Requirements TARGET.Level >= 5 && $(MY.Requirements)"),
    ],
)
def test_a_clause_of_the_pools_is_not_the_users_to_change(play, ask, rule):
    answer = ask(*play(f"{FOUR}Level = 1\nSTARTD_ATTRS = Level\n{rule}", job()))
    adder = "submit" if "APPEND" in rule else "a transform"
    assert f"TARGET.Level >= 5, which {adder} added" in answer["summary"]
    assert "yours" not in answer["text"]
    assert [each for each in answer["remedies"] if "Level" in each] == []


@pytest.mark.parametrize(
    ("rule", "remedy"),
    [
        (transform("SET RequestMemory 5000"), "its JOB_TRANSFORM sets RequestMemory"),
        (
            "SUBMIT_REQUIREMENT_NAMES = Big\nSUBMIT_REQUIREMENT_Big = RequestMemory > 2000",
            "SUBMIT_REQUIREMENT_Big refuses",
        ),
    ],
)
def test_a_change_that_the_schedd_would_undo_or_refuse_is_not_advised(play, ask, rule, remedy):
    remedies = ask(*play(FOUR + rule, job(extra="request_memory = 3000")))["remedies"]
    assert remedy in remedies[0]
    assert not any("request_memory" in each for each in remedies)


@pytest.mark.parametrize(
    ("description", "extra", "evidence", "remedy"),
    [
        (CAMPUS, "+Want = north.lab\nrequirements = Campus == MY.Want",
         "needs double quotes", 'Set +Want = "north.lab";'),
        (CAMPUS, "requirements = Campus == north.lab", "double quotes", 'Campus == "north.lab";'),
        (FOUR, "requirements = OpSys == LINUX", "double quotes", 'to OpSys == "LINUX";'),
        (FOUR + 'START = TARGET.Project =?= "ice"', "+Project = ice",
         "double quotes", 'Set +Project = "ice";'),
        (CAMPUS, 'requirements = Campus == "$(where)"', "$(macro)", '"north.lab";'),
        (CARVED, "request_memory = $(size)GB", "a unit and no number", "Set request_memory = "),
        (CARVED, 'request_memory = "4GB"', "its quotes", "Set request_memory = 4096;"),
        (FOUR, 'request_memory = "4GB"', "it is 4096", "Set request_memory = 1024;"),
        (CARVED, 'request_cpus = "2"', "its quotes", "Set request_cpus = 2;"),
        (GPUS, "request_gpus = 1\ngpus_minimum_memory = 16GB\ngpus_minimum_capability = 7",
         "gpus_minimum_memory = 16384", "Set gpus_minimum_memory = 8000;"),
        (GPUS, "request_gpus = 1\ngpus_minimum_runtime = 13.1",
         "gpus_minimum_runtime = 13.1", "Set gpus_minimum_runtime = 12.4;"),
        (CARVED + "MACHINE_RESOURCE_GPUs = 2", "request_gpus = 1\ngpus_minimum_memory = 1GB",
         "no GPU's properties", "Drop gpus_minimum_memory;"),
    ],
)  # fmt: skip
def test_advice_is_in_the_users_words(play, ask, description, extra, evidence, remedy):
    pool, name = play(description, job(extra=extra))
    answer = ask(pool, name)
    assert evidence in answer["summary"]
    advice, _, command = answer["remedies"][0].partition(" Or: ")
    assert remedy in advice
    if command:
        assert pool.run(command).status == 0
        pool.wait(name, "running")


def test_a_tried_file_has_its_empty_macro_named(simulate, ask, tmp_path):
    text = 'requirements = Campus == "$(where)" && SlotID >= $(least) + $(Process)\nleast = 1'
    (tmp_path / "job.sub").write_text(job(extra=text))
    details = ask(simulate(CAMPUS), "--submit", "job.sub")["details"]
    assert [line for line in details if "is empty" in line] == [
        "In job.sub, line 3, $(where) is empty: nothing sets where."
    ]


@pytest.mark.parametrize(
    ("memory", "target"),
    [("2000", "1"), ("2000 + $(Process)", "1.0"), ("ProcId < 2 ? 2000 : 100", "1.0")],
)
def test_procs_that_are_alike_are_edited_as_a_cluster(play, ask, memory, target):
    pool, _ = play(FOUR, job(extra=f"request_memory = {memory}", count=3))
    assert ask(pool, "1.0")["remedies"][0].endswith(f"condor_qedit {target} RequestMemory 1024")


@pytest.mark.parametrize(
    ("description", "text", "knob"),
    [
        (None, job(extra="request_memory = 64G\nrequest_cpus = 4"), "NUM_CPUS=4"),
        (None, gang(6), "MINICONDOR_NODES=6"),
        (None, gang(3, extra="request_gpus = 1", count=2), "MACHINE_RESOURCE_GPUs=1"),
        (FOUR, job(extra="request_memory = 2G"), "MEMORY=8192"),
        (FOUR, gang(5), "DedicatedScheduler="),
        (CARVED, job(extra="request_gpus = 2\nrequest_tapes = 1"), "MACHINE_RESOURCE_GPUs=2"),
        (
            CARVED,
            job(extra='requirements = HasGizmo && Site == "x" && Level >= 3'),
            "HasGizmo=true",
        ),
        (FOUR + "NEGOTIATOR.DB_LIMIT = 1", job(extra="concurrency_limits = db:2"), "DB_LIMIT=2"),
    ],
)
def test_the_pool_that_is_offered_runs_the_job(play, simulate, ask, description, text, knob):
    [offer] = [each for each in ask(*play(description, text))["remedies"] if "--set" in each]
    assert knob in offer
    settings = shlex.split(offer.partition(" with: ")[2])[1::2]
    lines = "\n".join(settings)
    fitted = simulate(f"{description}\n{lines}") if description else simulate(config=lines)
    fitted.wait(fitted.submit(text)[0], "running")


@pytest.mark.parametrize(
    ("description", "extra"),
    [
        (FOUR, "requirements = Memroy > 1"),
        (FOUR + "START = false", "request_memory = 2G"),
        (CARVED + "STARTD.MEMORY = 100", "request_memory = 2G"),
    ],
)
def test_no_pool_is_offered_that_would_not_help(play, ask, description, extra):
    answer = ask(*play(description, job(extra=extra)))
    assert answer["never"]
    assert not any("--set" in remedy for remedy in answer["remedies"])


@pytest.mark.parametrize("first", [job(9000, count=9), job(9000, "concurrency_limits = db")])
def test_a_held_job_is_not_told_to_wait(play, ask, first):
    held = job(extra="hold = true\nconcurrency_limits = db")
    answer = ask(*play(FOUR + "DB_LIMIT = 1", first, held))
    assert (answer["causes"], answer["remedies"]) == (["held"], ["Release it: condor_release 2.0"])


@pytest.mark.parametrize(
    "large", [job(extra="request_cpus = 8"), gang(1, extra="request_cpus = 8")]
)
def test_starvation_is_named_and_its_remedy_works(play, ask, large):
    small = job("$INT(length)", "length = 100 + 13 * ($(Process) % 8)", 100)
    pool, name = play(CARVED + DEDICATED, small, large.replace("queue", "priority = 9\nqueue"))
    answer = ask(pool, name)
    assert "being starved" in answer["summary"]
    assert "92 smaller jobs of cluster 1" in answer["text"]
    assert not any(remedy.startswith("Wait") for remedy in answer["remedies"])
    pool.advance(600)
    assert not starts(pool, name)
    assert pool.run(answer["remedies"][0].partition(": ")[2]).status == 0
    pool.advance(300)
    assert starts(pool, name)


@pytest.mark.parametrize("first", [job(9000, count=8), job(9000, "request_cpus = 4", 9)])
def test_a_job_that_only_waits_is_not_called_starved(play, ask, first):
    answer = ask(*play(CARVED, first, job(extra="request_cpus = 4")))
    assert (answer["cause"], "starved" in answer["text"]) == ("pool-busy", False)
