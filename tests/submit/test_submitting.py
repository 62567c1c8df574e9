"""What mc_submit sends, prints, warns of and refuses."""

import random
import re

import pytest

from minicondor.classad import Ad
from minicondor.classad.words import join_words
from minicondor.jobs import words

PARALLEL = "universe = parallel\nmachine_count = 2\n"


@pytest.mark.parametrize(
    ("text", "flags", "output"),
    [
        ("queue 2", [], "Submitting job(s)..\n2 job(s) submitted to cluster 1.\n"),
        (PARALLEL + "queue 2", [], "Submitting job(s)..\n1 job(s) submitted to cluster 1.\n"),
        ("universe = mpi\nmachine_count = 2\nqueue 2", ["--terse"], "1.0 - 1.1\n"),
        (
            "queue",
            ["-dry-run:cluster=7", "ads"],
            "Dry-Run job(s).\n1 job(s) dry-run to cluster 7.\n",
        ),
    ],
)
def test_report(desk, text, flags, output):
    assert desk.submit(text, *flags) == 0
    assert (desk.out, desk.err) == (output, "")


def test_a_proc_holds_only_what_differs_from_its_cluster(desk):
    desk.submit("output = o.$(Process)\nlog = l.$(Cluster)\nhold = $(Process) == 1\nqueue 3")
    [cluster] = desk.clusters
    assert (cluster.ad["Owner"], cluster.ad["QDate"]) == ("ann", 1000)
    assert desk.values("TotalSubmitProcs") == [3, 3, 3]
    assert desk.values("HoldReasonCode") == [None, 15, None]
    assert dict(cluster.procs[2]) == {"Out": "o.2", "ProcId": 2}


def test_the_counters_follow_items_and_steps_unless_the_file_has_their_names(desk):
    desk.submit("arguments = $(Row) $(ItemIndex) $(Step) $(JobId)\nqueue 2 in (a b)")
    desk.submit("step = s\nrow = r\narguments = $(Row) $(ItemIndex) $(Step)\nqueue 2 in (a)")
    counted = ["0 0 0 1.0", "0 0 1 1.1", "1 1 0 1.2", "1 1 1 1.3"]
    assert desk.values("Args") == [*counted, "r 0 s", "r 0 s"]


def test_requirements_follow_a_request_that_varies(desk):
    desk.submit("queue request_gpus in (0 2 0)")
    assert ["GPUs" in expr.text for expr in desk.values("Requirements")] == [False, True, False]


def test_only_the_jobs_that_name_a_url_need_its_plugin(desk):
    desk.submit("queue transfer_input_files in (ftp://a/b run.sh ftp://a/c run.sh)")
    assert ['"ftp"' in expr.text for expr in desk.values("Requirements")] == [True, False] * 2


def test_a_later_job_may_have_an_output_where_the_first_has_none(desk):
    desk.submit("queue output in (/dev/null o)")
    assert desk.values("TransferOut") == [False, True]


@pytest.mark.parametrize(("knob", "clusters"), [("false", [1, 1, 1]), ("true", [1, 2, 2])])
def test_executable_stated_again(desk, knob, clusters):
    desk.environ["_CONDOR_SUBMIT_NEW_CLUSTER_PER_EXECUTABLE"] = knob
    desk.submit("queue\nexecutable = run.sh\nqueue\nqueue")
    assert desk.values("ClusterId") == clusters


def test_appended_lines_win_at_every_queue_statement(desk):
    desk.submit("output = a\nqueue\noutput = b\nqueue", "-a", "output = z", "-batch-name", 'x"y')
    assert desk.values("Out") == ["z", "z"]
    assert desk.values("JobBatchName") == ['x"y'] * 2


def test_simulated_jobs_need_no_files(desk):
    desk.has_job_files = False
    assert desk.submit("executable = none\ninitialdir = no\ninput = i\nlog = no/l\nqueue") == 0
    assert (desk.values("ImageSize"), desk.err) == ([1], "")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("executable = none\nqueue", "line 2: executable = 'none': .* does not exist"),
        ("executable = dos.sh\nqueue", "line 2: .* DOS"),
        ("executable =\nqueue", "line 2: .* no executable"),
        ("universe = parallel\nqueue", "line 3: .* needs `machine_count = N`"),
        ("universe = vanila\nqueue", "line 2: .* Did you mean vanilla"),
        ("request_memroy = 2GB\nqueue", "line 2: .* Did you mean request_memory"),
        ("output\xa0= o\nqueue", "line 2: .* a no-break space"),
        ("hold = yes\nqueue", "line 2: hold = 'yes': it must be true or false"),
        ("request_memory = 2GiB\nqueue", "line 2: .* 512MB or 2GB"),
        ("log = l\nqueue\n+A = 1 +\nqueue", r"line 4: \+A = '1 \+'"),
        ("+A = $(v)\nqueue v in (1 1+)", r"line 2: \+A = '1\+'"),
        (
            'queue priority from (\n"1"\n)',
            "line 2: priority = .* The item is from job.sub, line 3: quotes stay in an item",
        ),
        ("+A.B = 1\nqueue", r"line 2: \+A.B is not an attribute's name"),
        ("queue priority in (1 high)", "line 2: priority = 'high'"),
        ("skip_filechecks = false\ninput = none\nqueue", "line 3: .*none does not exist"),
        ("if true\nqueue\nendif", "line 4: the `queue` on line 3 cannot be inside an `if`"),
        ("queue 10000000", "line 2: .* MAX_JOBS_PER_SUBMISSION"),
        ("a = $(b)\nb = $(a)\noutput = $(a)\nqueue", "line 4: .* A -> B -> A"),
        (
            "a = " + "$(b)" * 90_000 + "\noutput = $(a)$(Step)\nqueue 999",
            "line 4: each job expands",
        ),
        ("include : job.sub\nqueue", "line 2: .* includes itself"),
        ("", "has no `queue` statement"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_names_its_line_and_leaves_nothing(desk, text, message):
    desk.write({"dos.sh": "#!/bin/sh\r\n"})
    assert desk.submit(text) == 1
    assert re.fullmatch(f"ERROR: job.sub,? {message}.*\n", desk.err), desk.err
    assert (desk.clusters, desk.out) == ([], "")
    assert {path.name for path in desk.folder.iterdir()} == {"dos.sh", "job.sub", "run.sh"}


@pytest.mark.parametrize(
    ("line", "warning"),
    [
        ("ouptut = o", "Did you mean output?"),
        ("request_memroy = 2", "Did you mean request_memory?"),
        ("arguments = \u201ca b\u201d", "a left double quotation mark (U+201C) is an ordinary"),
        ("output = o\xa0", "a no-break space (U+00A0) is an ordinary"),
        ("request_mem = 2", "Did you mean request_memory?"),
        ("require_gpu = true", "Did you mean require_gpus?"),
        ("request_cpu = 2", "Did you mean request_cpus?"),
        ("output = o # mine", "'# mine' is part of the value"),
        ('output = "my file"', "the quotes are part of the file's name"),
        ("input = none.$(Process)", "none.0 does not exist"),
        ("log = none/log", "is missing, or cannot be written to"),
        ("machine_count = 4", "only the parallel and mpi universes"),
        ("allowed_job_duration = 5\nuniverse = parallel\nmachine_count = 2", "does not limit"),
        ("stack_size = 9", "does not act on it"),
        ("notification = always", "sends no mail"),
        (
            "universe = grid\ngrid_resource = batch slurm",
            "runs this job in a slot as a vanilla one",
        ),
        ("universe = java", "no slot will match"),
        ("container_image = absent.sif", "absent.sif does not exist"),
        ("container_image = /bin/sh", "would look for it in initialdir"),
        ("container_image = ./\nshould_transfer_files = yes", "leave out the last slash"),
        ("output_destination = results", "it is not a URL"),
        ("cron_hour = 24\ncron_minute = 0", "a number that is not from 0 to 23 means any"),
        ("transfer_input_files = https://example.org/a", "add `should_transfer_files = YES`"),
        ("+WantParallelScheduling = true", "does not act on it"),
        ('+HookKeyword = "MINE"', "it runs no hook"),
        ('+PreCmd = "before.sh"', "it runs no hook"),
        ('+PostCmd = "after.sh"', "it runs no hook"),
        ("noop_job = true", "the job runs"),
        ("use_oauth_services = box", "it keeps no credentials"),
        ("ec2_ami_id = a", "sends no job to a grid, a cloud"),
        ("require_gpus = Capability > 7", "does not apply to this job"),
        ("requirements = A\n+Requirements = B", "+Requirements takes its place"),
        ("arguments = $(x:a-b)", "is not expanded"),
    ],
)
def test_a_doubtful_line_draws_one_warning(desk, line, warning):
    assert desk.submit(f"{line}\nqueue 3") == 0
    [printed] = desk.err.splitlines()
    assert printed.startswith("WARNING: job.sub, line 2: ")
    assert warning in printed


def test_what_asks_for_nothing_that_we_lack_draws_none(desk):
    lines = "noop_job = false", "notify_user = a@b", "run_as_owner = true", "+WantDocker = false"
    lines += "next_job_start_delay = 5", "submit_event_user_notes = mine"
    assert desk.submit("\n".join([*lines, "use_x509userproxy = False", "queue"])) == 0
    assert desk.err == ""


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ("arguments = a \\\n# b\n c\nqueue", "line 3: the comment is skipped"),
        ("queue arguments from (\n\na c\n)", "line 3: blank lines are skipped"),
    ],
)
def test_where_htcondor_would_misread_the_clean_result_comes_with_a_warning(desk, text, warning):
    desk.submit(text)
    assert desk.values("Args") == ["a c"]
    assert desk.err.startswith(f"WARNING: job.sub, {warning}")


@pytest.mark.parametrize(
    ("rows", "arguments", "warning"),
    [
        ("1,2\r\n3,4\r\n", ["1|2", "3|4"], ""),
        ("\ufeff1,2\n3,4", ["1|2", "3|4"], "line 1: the file starts with a byte-order mark"),
        ("1,2\n\n3,4\n\n", ["1|2", "3|4"], "line 2: blank lines are skipped"),
        ("A,B\n3,4\n", ["A|B", "3|4"], "line 1: 'A,B': this line looks like a heading"),
        ("1,2\n3;4\n", ["1|2", "3;4|2"], "line 2: '3;4': there are fewer fields"),
        ("1,2,\n", ["1|2,"], "line 1: '1,2,': a field is empty"),
        ("x y,2\n", ["x|y,2"], "line 1: 'x y,2': a blank separates fields"),
        ("1 ,2\n", ["1|,2"], "line 1: '1 ,2': a field is empty"),
    ],
)
def test_items_as_people_save_them(desk, rows, arguments, warning):
    desk.write({"items": rows})
    desk.submit("arguments = $(a)|$(b)\nqueue a, b from items")
    assert desk.values("Args") == arguments
    assert desk.err.startswith(f"WARNING: items, {warning}") if warning else not desk.err


def test_the_starter_reads_back_what_submit_wrote(desk):
    desk.submit(
        """arguments = "-c 'a  b' '' ""q"" 'it''s'"\nenvironment = "A='x y' B="\n"""
        """transfer_output_remaps = "a = d/a; b\\=c = e"\nqueue"""
    )
    ad = desk.clusters[0].ad
    assert words.job_arguments(ad) == ["-c", "a  b", "", '"q"', "it's"]
    assert words.job_environment(ad) == {"A": "x y", "B": ""}
    assert words.output_remaps(ad["TransferOutputRemaps"]) == {"a": "d/a", "b=c": "e"}
    assert words.job_arguments(Ad({"Args": "a 'b"}, Ad({"Arguments": ""}))) == ["a", "'b"]


def test_joining_then_splitting_words_is_the_identity():
    rng = random.Random(1)
    for _ in range(500):
        listed = ["".join(rng.choices("a '\"\t\\", k=rng.randrange(5))) for _ in range(3)]
        assert words.split_words(join_words(listed)) == listed


def test_an_s3_url_without_keys_warns_that_htcondor_refuses_it(desk):
    text = "should_transfer_files = YES\ntransfer_input_files = s3://bucket/a\n"
    assert desk.submit(f"{text}transfer_plugins = s3 = run.sh\nqueue") == 0
    assert desk.err == ""
    assert desk.submit(f"{text}queue") == 0
    assert "line 3: transfer_input_files = 's3://bucket/a': HTCondor refuses" in desk.err
