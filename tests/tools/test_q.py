import pytest

BANNER = "\n\n-- Schedd: pool.example.org : <127.0.0.1:9618?... @ 12/25/26 11:00:00\n"
ALL = "Total for all users: 6 jobs; 0 completed, 0 removed, 3 idle, 2 running, 1 held, 0 suspended"
JOB = """Owner = "alice"; QDate = 1798196340; JobUniverse = 5; Cmd = "/bin/sleep"; Args = "9";
    ImageSize = 2500; JobPrio = 0; RequestCpus = 1; RequestMemory = (ImageSize + 1023) / 1024;
    RemoteWallClockTime = 0.0; TotalSubmitProcs = 1; ProcId = 0; JobStatus = 1"""
RUNNING = "ClusterId = 1; TotalSubmitProcs = 3; JobStatus = 2; ShadowBday = 1798196390"


@pytest.fixture
def pool(canned):
    canned.queue = canned.parse(
        JOB,
        f'{RUNNING}; ProcId = 1; RemoteHost = "slot1@node1"; MemoryUsage = 7',
        f'{RUNNING}; ProcId = 2; RemoteHost = "slot1@node2"; RemoteWallClockTime = 90000.0',
        """ClusterId = 2; JobStatus = 5; JobPrio = 5; HoldReason = "no input";
           EnteredCurrentStatus = 1767312000""",
        'ClusterId = 3; JobBatchName = "sweep"; JobUniverse = 8; JobDescription = "pi"',
        'ClusterId = 4; JobBatchName = "sweep"; LastRemoteHost = "n"; NumShadowStarts = 2',
        'ClusterId = 5; JobBatchName = "sweep"; Owner = "bob"',
    )
    canned.ads = canned.parse(
        'Machine = "pool.example.org"',
        'MyType = "Scheduler"; Name = "pool.example.org"',
        'MyType = "Submitter"; Name = "bob@example.org"',
    )
    return canned


def table(text):
    return text.removeprefix(BANNER).split("\n\n")[0].splitlines()


def test_a_line_for_each_batch(pool):
    assert pool.out("mc_q") == BANNER + (
        "OWNER BATCH_NAME    SUBMITTED   DONE   RUN    IDLE   HOLD  TOTAL JOB_IDS\n"
        "alice ID: 1       12/25 10:59      1      2      _      _      3 1.1-2\n"
        "alice ID: 2       12/25 10:59      _      _      _      1      1 2.0\n"
        "alice sweep       12/25 10:59      _      _      2      _      2 3.0 ... 4.0\n"
        "bob   sweep       12/25 10:59      _      _      1      _      1 5.0\n\n"
        f"{ALL.replace('all users', 'query')} \n{ALL}\n\n"
    )


def test_an_empty_queue(canned):
    none = "0 jobs; 0 completed, 0 removed, 0 idle, 0 running, 0 held, 0 suspended"
    assert canned.out("mc_q") == BANNER + (
        "OWNER BATCH_NAME      SUBMITTED   DONE   RUN    IDLE   HOLD  TOTAL JOB_IDS\n\n"
        f"Total for query: {none} \nTotal for all users: {none}\n\n"
    )
    assert canned.out("mc_q", "-global") == "All queues are empty\n"


@pytest.mark.parametrize("choice", ["1.1", "-const ProcId==1", "-limit 1"])
def test_procs_that_were_not_asked_for_do_not_count_as_done(pool, choice):
    assert table(pool.out("mc_q", *choice.split())) == [
        "OWNER BATCH_NAME    SUBMITTED   DONE   RUN    IDLE  TOTAL JOB_IDS",
        "alice ID: 1       12/25 10:59      _      1      _      3 1.1",
    ]


def test_a_line_for_each_job(pool):
    assert table(pool.out("mc_q", "-nobatch", "1", "2", "3")) == [
        " ID      OWNER            SUBMITTED     RUN_TIME ST PRI SIZE CMD",
        "   1.1   alice          12/25 10:59   0+00:00:10 R  0    7.0 sleep 9",
        "   1.2   alice          12/25 10:59   1+01:00:10 R  0    2.4 sleep 9",
        "   2.0   alice          12/25 10:59   0+00:00:00 H  5    2.4 sleep 9",
        "   3.0   alice          12/25 10:59   0+00:00:00 I  0    2.4 (pi)",
    ]


def test_columns_grow_to_fit(canned):
    wide = 'ClusterId = 12345; ProcId = 1234; JobPrio = -1000; Owner = "averyverylongname"'
    canned.queue = canned.parse(JOB, "ClusterId = 7", wide)
    assert table(canned.out("mc_q", "-nobatch", "-wide:65")) == [
        " ID        OWNER            SUBMITTED     RUN_TIME ST PRI   SIZE",
        "    7.0    alice          12/25 10:59   0+00:00:00 I  0      2.4",
        "12345.1234 averyverylongn 12/25 10:59   0+00:00:00 I  -1000  2.4",
    ]


def test_running_jobs(pool):
    assert pool.out("mc_q", "-run") == BANNER + (
        " ID      OWNER            SUBMITTED     RUN_TIME HOST(S)\n"
        "   1.1   alice          12/25 10:59   0+00:00:10 slot1@node1\n"
        "   1.2   alice          12/25 10:59   1+01:00:10 slot1@node2\n"
    )


def test_held_jobs(pool):
    assert table(pool.out("mc_q", "-held")) == [
        " ID      OWNER          HELD_SINCE  HOLD_REASON",
        "   2.0   alice           1/2  00:00 no input",
    ]


def test_idle_jobs(pool):
    assert table(pool.out("mc_q", "-idle", "alice")) == [
        " ID      OWNER          UNIVERSE  CPUS MEMORY STARTS LAST_HOST",
        "   3.0   alice          MPI          1      3      0 undefined",
        "   4.0   alice          Vanilla      1      3      2 n",
    ]


def test_totals(pool):
    query = "2 jobs; 0 completed, 0 removed, 0 idle, 2 running, 0 held, 0 suspended"
    assert pool.out("mc_q", "-run", "-totals") == f"{BANNER}Total for query: {query} \n{ALL}\n\n"


@pytest.mark.parametrize(
    ("arguments", "ids"),
    [
        (["1.2", "4", "9"], "1.2 4.0"),
        (["1."], "1.1 1.2"),
        (["bob", "1.1", "2"], "1.1 2.0 5.0"),
        (["bob", "1", "-const", "JobStatus == 1"], "5.0"),
        (["-const", "ProcId == 1 || ProcId == 0", "-const", "ClusterId < 3"], "1.1 2.0"),
        (["-submitter", "bob"], "5.0"),
        (["-name", "POOL", "-pool", "127.0.0.1", "-allusers", "2"], "2.0"),
        (['x" || true || "', "back\\"], ""),
    ],
)
def test_ids_and_owners_widen_the_choice_and_constraints_narrow_it(pool, arguments, ids):
    lines = pool.out("mc_q", *arguments, "-af:j", "Owner").splitlines()
    assert [line.split()[0] for line in lines] == ids.split()


def test_the_banner_names_the_submitter(pool):
    banner = "-- Submitter: bob@example.org : <127.0.0.1:9618?... : pool.example.org @ 12/25/26"
    assert banner in pool.out("mc_q", "-submitter", "bob@example.org")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-name far", "unknown host far: this pool's schedd is pool.example.org"),
        ("-pool far", "unknown host far: this pool is on pool.example.org"),
        ("-pool localhost:1", "unknown host localhost:1"),
        ("-submitter eve", "Collector has no record of submitter eve"),
        ("-run -hold", "incompatible"),
    ],
)
def test_refusals(pool, flags, message):
    status, out, err = pool("mc_q", *flags.split())
    assert (status, out) == (1, "")
    assert message in err


def test_jobads_reads_a_listing_in_place_of_the_queue(pool, tmp_path):
    saved = tmp_path / "saved"
    saved.write_text(pool.out("mc_q", "-long"))
    rows = table(pool.out("mc_q", "-nobatch"))
    pool.queue = []
    assert pool.out("mc_q", "-jobads", str(saved), "1", "-af", "ProcId") == "1\n2\n"
    assert pool.out("mc_q", "-jobads", str(saved), "-hold", "-af", "HoldReason") == "no input\n"
    assert pool.out("mc_q", "-jobads", str(saved), "-nobatch").splitlines()[3:-3] == rows
    assert "absent" in pool("mc_q", "-jobads", str(tmp_path / "absent")).err


def test_a_suspended_job_is_in_its_run_but_counts_as_idle_in_its_batch(canned):
    canned.queue = canned.parse(JOB, f'{RUNNING}; JobStatus = 7; RemoteHost = "slot1@node1"')
    assert table(canned.out("mc_q", "-run"))[1].split()[-2:] == ["0+00:00:10", "slot1@node1"]
    assert table(canned.out("mc_q"))[1].split()[-5:] == ["2", "_", "1", "3", "1.0"]


def test_a_job_that_is_transferring_its_output_counts_as_running(canned):
    canned.queue = canned.parse(JOB, "ClusterId = 1; JobStatus = 6")
    totals = "1 jobs; 0 completed, 0 removed, 0 idle, 1 running, 0 held, 0 suspended"
    assert canned.out("mc_q").count(totals) == 2


def test_io_lists_only_the_jobs_whose_files_are_moving(canned):
    earlier = "NumJobStarts = 1; BytesRecvd = 2048.0; BytesSent = 1024.0"
    canned.queue = canned.parse(
        JOB,
        f"{RUNNING}; TransferringInput = true; {earlier}",
        f"{RUNNING}; ProcId = 1; TransferringOutput = true",
        f"{RUNNING}; ProcId = 2",
    )
    assert [" ".join(line.split()) for line in table(canned.out("mc_q", "-io"))[1:]] == [
        "1.0 alice 1 < 2.0 KB 1.0 KB 3.0 KB transfer=in",
        "1.1 alice 0 > 0.0 KB 0.0 KB 0.0 KB transfer=out",
    ]
