"""Kinds of machine, traces, and the figures that a run reports."""

import csv
import gzip

import pytest

from minicondor.errors import UserError
from minicondor.scenario import swf


def row(number, at, run_time, processors, user=1, status=1, requested=-1):
    fields = [number, at, -1, run_time, processors, -1, -1, requested, -1, -1, status, user]
    return " ".join(map(str, [*fields, *[-1] * 6])) + "\n"


ROWS = [row(1, 500, 100, 1), row(2, 510, 50, 4, user=2), row(3, 520, 100, 1, status=0)]
TRACE = "; Computer: none\n" + "".join(ROWS)
JOBS = [
    swf.TraceJob(500, 1, 100, 1, "user1", False),
    swf.TraceJob(510, 2, 50, 4, "user2", False),
    swf.TraceJob(520, 3, 100, 1, "user1", True),
]


def what_if(sim, trace=TRACE, machines="[[machine]]\ncount = 2\ncpus = 3", more=""):
    sim.file(trace, "t.swf")
    return sim.file(f"{machines}\n[workload]\ntrace = 't.swf'\n{more}")


@pytest.mark.parametrize(
    "text",
    [
        TRACE,
        "\ufeff" + TRACE.replace("\n", "\r\n"),
        TRACE.replace("\n", "\r"),
        TRACE.replace("\n", "\n\n  \n").replace(" ", "\t"),
        TRACE.replace(" 100 ", " 100.00 ").replace(" -1", " -1.0"),
        "Jobs of January 2026\n" + TRACE,
        "".join(reversed(ROWS)).rstrip(),
        row(9, 400, -1, -1, status=5) + TRACE + row(3, 520, 40, 1, status=2),
        TRACE.replace(ROWS[1], row(2, 510, 50, -1, user=2, requested=4)),
        b"; Contact: J\xf6rg\n" + TRACE.encode(),
    ],
    ids=range(10),
)
def test_a_trace_as_people_save_it(sim, text):
    assert swf.read_trace(sim.file(text, "t.swf")).jobs == JOBS


def test_a_gzipped_trace(sim, monkeypatch):
    packed = gzip.compress(TRACE.encode())
    assert swf.read_trace(sim.file(packed, "t.swf.gz")).jobs == JOBS
    with pytest.raises(UserError, match="cannot read"):
        swf.read_trace(sim.file(packed[:-20], "t.swf.gz"))
    with pytest.raises(UserError, match=r"name it \*\.gz"):
        swf.read_trace(sim.file(packed, "t.swf"))
    monkeypatch.setattr(swf, "MAX_BYTES", 100)
    with pytest.raises(UserError, match="limit"):
        swf.read_trace(sim.file(packed, "t.swf.gz"))


@pytest.mark.parametrize(
    ("trace", "words"),
    [
        (TRACE + "4 600 -1 5", "line 5: a job has 18 numbers, but this line has 4"),
        (row(1, 0, "1,5", 1) + TRACE, "line 1: field 4 is '1,5'"),
        (row(1, 0, "nan", 1), "field 4"),
        (row(1, 0, 5, 1.5), "field 5 is '1.5', not a whole number"),
        (TRACE + "The end", "line 5"),
        ("; nothing\n", "no job"),
    ],
    ids=range(6),
)
def test_a_bad_trace_is_refused_by_line(sim, trace, words):
    assert words in sim.error(what_if(sim, trace))


def test_jobs_that_are_left_out_are_counted(sim):
    name = what_if(sim, TRACE + row(4, 530, -1, 1), "[pool]\nuntil = 15")
    assert len(sim.json(name)["jobs"]) == 2
    assert sim.stderr.count("left out 1 job(s)") == 2


def test_a_trace_is_played_to_its_end_and_summed_up(sim):
    result = sim.json(what_if(sim))
    assert [(job["starts"], job["cores"]) for job in result["jobs"]] == [
        ([0], 1),
        ([10], 4),
        ([20], 1),
    ]
    summary = result["summary"]
    assert (summary["until"], summary["cores"], summary["core_seconds"]) == (120, 6, 400)
    assert summary["utilisation"] == pytest.approx(400 / 720, abs=1e-6)
    assert [(u["user"], u["share"]) for u in result["users"]] == [("user1", 0.5), ("user2", 0.5)]


def test_waits_in_a_full_pool(sim):
    trace = "".join(row(n, 0, 10, 1) for n in range(20))
    name = what_if(sim, trace, "[[machine]]")
    summary = sim.json(name)["summary"]
    waits = [summary[f"{kind}_wait"] for kind in ("mean", "median", "p95", "max")]
    assert waits == [95, 95, 180, 190]
    assert summary["waited_for"] == {"busy-slot": 1900}
    story = sim.story(name)
    assert "Job 20.0 (user1, 1 core) waited 3m10s, mostly for a free slot" in story
    assert story.count("Job ") == 3


def test_gangs_queue_behind_each_other_and_one_too_big_ends_nothing(sim):
    trace = row(1, 0, 100, 6) + row(2, 10, 100, 6) + row(3, 20, 100, 2) + row(4, 300, 1, 7)
    result = sim.json(what_if(sim, trace + row(5, 310, 10, 1)))
    assert [job["waited_for"] for job in result["jobs"][1:4]] == [
        {"busy-slot": 90},
        {"earlier-gangs": 80, "busy-slot": 100},
        {"never-fits": 20},
    ]
    assert result["summary"]["never_started"] == 1


def test_each_kind_of_machine_is_as_described(sim):
    result = sim.json(
        sim.file("""
        [pool]
        until = 1
        [[machine]]
        cpus = 2
        memory = 1000
        [[machine]]
        count = 2
        cpus = 8
        partitionable = true
        config = '''
          Rack = "b"
          STARTD_ATTRS = $(STARTD_ATTRS) Rack
        '''
        [[step]]
        at = 1
        command = "mc_status -af Name Cpus Memory Rack isString(DedicatedScheduler)"
        """)
    )
    assert result["commands"][0]["stdout"].splitlines() == [
        "slot1@node1 1 500 undefined true",
        "slot2@node1 1 500 undefined true",
        "slot1@node2 8 16384 b true",
        "slot1@node3 8 16384 b true",
    ]


def test_a_workload_can_be_moved_cut_and_given_submit_lines(sim):
    more = "at = '1m'\njobs = 1\nsubmit = 'accounting_group = physics'"
    [job] = sim.json(what_if(sim, more=more))["jobs"]
    assert (job["submitted"], job["user"]) == (60, "physics.user1")


def test_the_csv_has_a_row_for_each_job(sim):
    sim.story(what_if(sim, more="submit = '+AccountingGroup = \"=1+1\"'"), "--csv", "jobs.csv")
    with open("jobs.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(r["trace_job"], r["cores"], r["started"], r["run_time"]) for r in rows] == [
        ("1", "1", "0.0", "100.0"),
        ("2", "4", "10.0", "50.0"),
        ("3", "1", "20.0", "100.0"),
    ]
    assert rows[0]["user"] == "'=1+1"


def test_vary_compares_a_knobs_values(sim):
    vary = "lost-reschedule", "--vary", "NEGOTIATOR_INTERVAL=40, max({50, 60}),300"
    result = sim.json(*vary, "--csv", "jobs.csv")
    waits = {run["value"]: run["jobs"][0]["wait"] for run in result["runs"]}
    assert waits == {"40": 42, "max({50, 60})": 62, "300": 302}
    with open("jobs.csv", newline="") as file:
        assert [row["NEGOTIATOR_INTERVAL"] for row in csv.DictReader(file)] == list(waits)
    assert "mean wait 42s 1m2s 5m2s" in " ".join(sim.story(*vary).split())


def test_the_shipped_what_if_accounts_for_every_second_of_waiting(sim):
    result = sim.json("what-if")
    assert result["summary"]["completed"] == 200
    assert "messages" not in result["summary"]["waited_for"]
    for job in result["jobs"]:
        assert sum(job["waited_for"].values()) == pytest.approx(job["starts"][0] - job["submitted"])


def test_a_traces_jobs_can_take_their_processors_from_one_machine(sim):
    machine = "[[machine]]\ncount = 2\ncpus = 4\npartitionable = true"
    look = "[[step]]\nat = 5\ncommand = 'mc_q -allusers -af JobUniverse RequestCpus MaxHosts'"

    def queue(multicore):
        name = what_if(sim, row(1, 0, 9, 2) + row(2, 0, 9, 4), machine, f"{multicore}\n{look}")
        return sim.json(name)["commands"][0]["stdout"].splitlines()

    assert queue("multicore = true") == ["5 2 1", "5 4 1"]
    assert queue("multicore = 2") == ["5 2 1", "11 1 4"]
    assert queue("multicore = false") == ["11 1 2", "11 1 4"]
    assert "multicore is 'yes'" in sim.error(what_if(sim, more="multicore = 'yes'"))


def test_load_brings_a_traces_jobs_closer_together(sim):
    result = sim.json(what_if(sim, more="load = 2.5\nat = 100"))
    assert [job["submitted"] for job in result["jobs"]] == [100, 104, 108]
    assert result["summary"]["core_seconds"] == 400
    assert "load is '0'" in sim.error(what_if(sim, more="load = 0"))


def test_extra_columns_draw_one_warning(sim):
    trace = swf.read_trace(sim.file("".join(ROWS).replace("\n", " 7 gpu-queue\n"), "t.swf"))
    assert trace.jobs == JOBS
    assert len(trace.warnings) == 1 and "line 1: what follows" in trace.warnings[0]
