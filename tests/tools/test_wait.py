"""mc_wait, and the reader of event logs beneath it."""

import pytest

from minicondor.jobs.log_reader import LogReader
from minicondor.jobs.logged_event import LoggedEvent

PATH = "/home/alice/j.log"
TITLES = {
    0: "Job submitted from host: <127.0.0.1:1>",
    1: "Job executing on host: MPI_job",
    5: "Job terminated.\n\t(1) Normal termination (return value 0)\n\n\tof its own accord",
    9: "Job was aborted.\n\twaited...",
    12: "Job was held.\n\tcafé",
    14: "Node 1 executing on host: <127.0.0.1:2>",
    15: "Node 1 terminated.",
}


def event(code, cluster, proc=0, node=0):
    job = f"{cluster:03}.{proc:03}.{node:03}"
    return f"{code:03} ({job}) 2026-12-25 10:59:05 {TITLES[code]}\n...\n".encode()


def write(pool, *parts):
    """The log holds the first part, and gains another each time the tool waits."""
    pool.logs[PATH], *pool.rewrites = (b"".join(parts[: n + 1]) for n in range(len(parts)))


def test_an_event_is_read_once_and_only_when_whole():
    log = event(12, 1234, 5) + event(5, 2, 0, 3)
    for cut in range(len(log)):
        reader = LogReader("j.log")
        early = reader.feed(log[:cut])
        assert len(early) == (cut >= len(event(12, 1234, 5)))
        assert early + reader.feed(log[cut:]) == [
            LoggedEvent(12, 1234, 5, 0, "2026-12-25 10:59:05", TITLES[12]),
            LoggedEvent(5, 2, 0, 3, "2026-12-25 10:59:05", TITLES[5]),
        ]


def test_a_log_saved_by_an_editor_reads_the_same():
    log = event(0, 1) + event(9, 1)
    saved = b"\xef\xbb\xbf" + log.replace(b"\n...\n", b"\n...\n\n").replace(b"\n", b"\r\n")
    assert LogReader("j.log").feed(saved) == LogReader("j.log").feed(log)


def test_it_waits_for_every_job_to_end(canned):
    end = event(9, 1, 1)
    write(canned, event(0, 1) + event(0, 1, 1), event(5, 1), event(12, 1, 1), end[:-2], end[-2:])
    assert canned.out("mc_wait", "j.log") == "All jobs done.\n"
    assert (canned.rewrites, canned.requests) == ([], [])


def test_a_gang_ends_with_its_own_event_and_not_with_its_nodes(canned):
    start = event(0, 2) + event(14, 2, 0, 1) + event(1, 2)
    write(canned, start, event(15, 2) + event(15, 2, 0, 1), event(5, 2))
    assert canned.out("mc_wait", "-status", "j.log", "2") == (
        "2.0.0 submitted\n2.0.0 executing on host MPI_job\n2.0.0 completed\nAll jobs done.\n"
    )


def test_an_earlier_run_in_the_same_log_does_not_end_the_wait(canned):
    write(canned, event(0, 1) + event(5, 1) + event(0, 1))
    started = canned.clock
    assert canned("mc_wait", "-wait", "7", "j.log") == (1, "Time expired.\n", "")
    assert canned.clock == started + 7


@pytest.mark.parametrize(
    ("arguments", "status", "out"),
    [
        ("1.1", 0, "All jobs done."),
        ("1", 1, "Time expired."),
        ("-num 1", 0, "Specifed number of jobs (1) done."),
        ("-num 2", 1, "Time expired."),
        ("-all 1.1", 1, "Time expired."),
    ],
)
def test_waiting_for_some_jobs(canned, arguments, status, out):
    write(canned, event(0, 1) + event(0, 1, 1) + event(5, 1, 1))
    assert canned("mc_wait", "-wait", "0", "j.log", *arguments.split()) == (status, f"{out}\n", "")


def test_a_job_that_the_log_lacks_is_done_as_in_htcondor_but_with_a_warning(canned):
    write(canned, event(0, 1))
    warning = "WARNING: j.log has no event for the submit of job 9\n"
    assert canned("mc_wait", "j.log", "9") == (0, "All jobs done.\n", warning)


def test_echo(canned):
    write(canned, event(0, 2) + event(0, 1) + event(5, 1))
    echoed = (event(0, 1) + event(5, 1)).decode() + "All jobs done.\n"
    assert canned.out("mc_wait", "-echo:ISO_DATE", "j.log", "1") == echoed
    assert canned.out("mc_wait", "-echo", "j.log", "1") == echoed.replace("2026-12-25", "12/25")


def test_a_log_that_is_cut_short(canned):
    canned.logs[PATH], canned.rewrites = event(0, 1), [b""]
    assert "j.log was cut short" in canned("mc_wait", "j.log").err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nope.log", "Couldn't open nope.log: No such file or directory"),
        ("j.log", "j.log, line 2: 'executable = a' does not start an event"),
        ("j.log x", "Couldn't understand job number: x"),
        ("-num 0 j.log", "-num must be greater than zero"),
        ("", "takes a job event log"),
    ],
)
def test_refusals(canned, arguments, message):
    write(canned, b"\nexecutable = a\nqueue\n")
    status, out, err = canned("mc_wait", *arguments.split())
    assert (status, out) == (1, "")
    assert message in err


def test_a_file_of_one_unended_line_is_no_log_unless_an_event_may_be_starting(canned):
    canned.logs[PATH] = b"junk"
    assert "line 1: 'junk' does not start an event" in canned("mc_wait", "j.log").err
    canned.logs[PATH] = event(0, 1) + b"00"
    assert canned("mc_wait", "-wait", "0", "j.log").out == "Time expired.\n"
