import pytest


@pytest.fixture
def pool(canned):
    canned.history = canned.parse(
        """Owner = "alice"; ProcId = 0; QDate = 1798196340; Cmd = "/bin/sleep"; JobStatus = 4;
           RemoteWallClockTime = 3.0; CompletionDate = 1798196400""",
        "ClusterId = 3; JobStatus = 3; RemoteWallClockTime = 0.0; CompletionDate = undefined",
        'ClusterId = 1; Arguments = "9000 more"',
        'ClusterId = 2; Owner = "bob"; Args = "3"',
    )
    return canned


def test_the_table(pool):
    assert pool.out("mc_history") == (
        " ID     OWNER          SUBMITTED   RUN_TIME     ST COMPLETED   CMD            \n"
        "3.0     alice          12/25 10:59              X              /bin/sleep     \n"
        "1.0     alice          12/25 10:59   0+00:00:03 C  12/25 11:00 /bin/sleep 9000 more\n"
        "2.0     bob            12/25 10:59   0+00:00:03 C  12/25 11:00 /bin/sleep 3   \n"
    )


@pytest.mark.parametrize(
    ("flags", "clusters"),
    [
        ("-match 2", "31"),
        ("-limit 0", "312"),
        ("-forwards -limit 2", "21"),
        ("-forwards -backwards", "312"),
        ("-since 2.0", "31"),
        ("-since JobStatus==4", "3"),
        ("-since 9 -match 2", "31"),
        ("-completedsince 1798196400", "3"),
        ("-completedsince 1798196400 -since 2", "31"),
        ("-since 2 -completedsince -1", "312"),
        ("-scanlimit 2", "31"),
        ("-scanlimit 2 bob", ""),
        ("-local -stream-results", "312"),
        ("bob 3.0", "32"),
        ("alice -constraint JobStatus==4", "1"),
    ],
)
def test_choice_and_order(pool, flags, clusters):
    assert pool.out("mc_history", *flags.split(), "-format", "%d", "ClusterId") == clusters


def test_json_lines(pool):
    assert pool.out("mc_history", "-jsonl", "-attributes", "Owner,ClusterId", "1", "2") == (
        '{"ClusterId": 1,"Owner": "alice"}\n{"ClusterId": 2,"Owner": "bob"}\n'
    )


def test_no_job_is_an_empty_json_list(pool):
    assert pool.out("mc_history", "9", "-json") == "[\n]\n"


@pytest.mark.parametrize("flags", ["-scanlimit 2", "-since 1", "-completedsince 1798196400"])
def test_a_scan_that_stops_reads_no_further(pool, flags):
    pool.history = history = iter(pool.history)
    pool.out("mc_history", *flags.split(), "bob")
    assert next(history)["ClusterId"] == 2
