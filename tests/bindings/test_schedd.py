"""The look-alikes on a live pool. Expected values are those of the real wheel on HTCondor 23.9."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from minicondor import SyncPool
from minicondor.bindings import classad, htcondor, htcondor2
from minicondor.bindings.htcondor2 import Collector, HTCondorException, JobAction, Submit

HELD = {"executable": "/bin/true", "hold": True, "+V": '"$(x)|$(y)|$(Item)"'}


@pytest.fixture(scope="module")
def pool():
    with SyncPool.live() as pool:
        yield pool


@pytest.fixture
def schedd(pool, monkeypatch, tmp_path):
    monkeypatch.setenv("MINICONDOR_DIR", pool._backend.session.environ["MINICONDOR_DIR"])
    monkeypatch.chdir(tmp_path)
    schedd = htcondor2.Schedd()
    schedd.act(JobAction.Remove, "true")
    return schedd


def values(schedd, name):
    return [ad[name] for ad in schedd.query(projection=[name])]


def test_a_job_runs_and_its_log_is_read_once(schedd):
    result = schedd.submit(Submit(executable="/bin/false", log="log"))
    log = htcondor2.JobEventLog("log")
    assert next(log.events(60)).type is htcondor2.JobEventType.SUBMIT
    copy = pickle.loads(pickle.dumps(log))
    ended = next(each for each in log if each.type is htcondor2.JobEventType.JOB_TERMINATED)
    assert (ended.cluster, ended["ReturnValue"]) == (result.cluster(), 1)
    assert list(log.events(0)) == []
    assert [each.type.name for each in copy.events(0)] == ["EXECUTE", "JOB_TERMINATED"]
    [ad] = schedd.history(f"ClusterId == {result.cluster()}", ["ExitCode"])
    assert dict(ad) == {"ExitCode": 1}


def test_the_schedds_own_warnings_are_logged(monkeypatch, caplog):
    config = """
        SUBMIT_REQUIREMENT_NAMES = Small
        SUBMIT_REQUIREMENT_Small = false
        SUBMIT_REQUIREMENT_Small_REASON = "ask for less"
        SUBMIT_REQUIREMENT_Small_IS_WARNING = true
    """
    with SyncPool.live(config=config) as pool:
        monkeypatch.setenv("MINICONDOR_DIR", pool._backend.session.environ["MINICONDOR_DIR"])
        htcondor2.Schedd().submit(Submit(HELD))
        with htcondor.Schedd().transaction() as transaction:
            htcondor.Submit(HELD).queue(transaction)
    assert caplog.text.count("ask for less") == 2


def test_a_missing_executable_is_queued_and_then_held(schedd, pool, caplog):
    cluster = schedd.submit(Submit(executable="/no/such")).cluster()
    assert "/no/such does not exist" in caplog.text
    pool.wait(str(cluster), "held")


@pytest.mark.parametrize(
    ("queue", "count", "itemdata", "expected"),
    [
        (None, 2, None, ["||", "||"]),
        (None, 0, [{"x": "a b", "y": "c,d"}, {"y": "#e", "x": ""}], ["a b|c,d|", "|#e|"]),
        (None, 2, ["p q", ""], ["||p q", "||p q", "||", "||"]),
        (None, 0, [")", "# x"], ["||)", "||# x"]),
        ("2 x in a b", 0, None, ["a||", "a||", "b||", "b||"]),
        ("2 x in a b", 1, None, ["a||", "b||"]),
        ("x,y from (\n1 2\n)", 0, None, ["1|2|"]),
    ],
)
def test_counts_and_items(schedd, caplog, queue, count, itemdata, expected):
    items = {"itemdata": iter(itemdata)} if itemdata else {}
    result = schedd.submit(Submit(HELD, queue), count, **items)
    assert (result.num_procs(), values(schedd, "V")) == (len(expected), expected)
    assert caplog.text == ""


def test_text_in_a_value_or_a_name_stays_text(schedd):
    description = Submit(HELD)
    description["note"] = "a\nqueue 5\n@end\nqueue 5"
    description["arguments"] = "ends\\"
    assert schedd.submit(description).num_procs() == 1
    assert values(schedd, "Args") == ["ends\\"]
    with pytest.raises(ValueError, match="no name"):
        description["a = 1\nqueue"] = "5"
    with pytest.raises(ValueError, match="line break"):
        schedd.submit(description, itemdata=iter(["a\nb"]))


def test_act_edit_and_history(schedd):
    first, second = (schedd.submit(Submit(HELD), 2).cluster() for _ in range(2))
    assert schedd.edit(first, "Note", '"x"') == 2
    assert len(schedd.query('Note == "x"')) == 2
    for spec in [f"{first}.0", "999.0"], "false", []:
        with pytest.raises(HTCondorException):
            schedd.edit(spec, "Other", "1")
    assert schedd.query("Other == 1") == []
    assert schedd.act(JobAction.Remove, [])["TotalSuccess"] == 0
    totals = schedd.act(JobAction.Remove, [f"{first}.0", "999.0"], reason="why")
    assert (totals["TotalSuccess"], totals["TotalNotFound"]) == (1, 1)
    assert schedd.act(JobAction.Remove, second)["TotalSuccess"] == 2
    assert schedd.history(match=3)[2]["RemoveReason"].startswith("why (by user ")
    recent = schedd.history("ProcId == 1", ["ClusterId"], since=first)
    assert [dict(ad) for ad in recent] == [{"ClusterId": second}]


def test_threads_share_a_schedd(schedd):
    description = Submit(HELD)
    with ThreadPoolExecutor(8) as threads:
        clusters = set(threads.map(lambda _: schedd.submit(description).cluster(), range(24)))
    assert len(clusters) == 24
    assert set(values(schedd, "ClusterId")) == clusters


def test_the_collector_knows_this_pool_only(schedd):
    kind = htcondor2.DaemonType.Schedd
    collector = Collector(htcondor2.param["COLLECTOR_HOST"])
    [located] = collector.locateAll(kind)
    assert htcondor2.Schedd(collector.locate(kind, located["Name"])).query("false") == []
    assert len(collector.query(htcondor2.AdType.Startd, projection=["Name"])) == 4
    assert collector.locate(kind, "other") is None
    with pytest.raises(htcondor.HTCondorLocateError):
        htcondor.Collector().locate(htcondor.DaemonTypes.Schedd, "other")
    with pytest.raises(HTCondorException, match="unknown host"):
        Collector("other.invalid").query()


def test_param_is_typed_and_can_be_set_until_a_reload(schedd):
    assert htcondor2.param["NEGOTIATOR_INTERVAL"] == 60
    htcondor2.param["MAX_JOBS_PER_SUBMISSION"] = "1"
    try:
        with pytest.raises(HTCondorException, match="MAX_JOBS_PER_SUBMISSION"):
            schedd.submit(Submit(HELD), 2)
    finally:
        htcondor2.reload_config()
    assert dict(htcondor2.param)["MAX_JOBS_PER_SUBMISSION"] > 1


def test_a_version_1_transaction_queues_all_or_nothing(schedd):
    old, description = htcondor.Schedd(), htcondor.Submit(HELD)
    with pytest.raises(ZeroDivisionError), old.transaction() as transaction:
        description.queue(transaction)
        raise ZeroDivisionError
    with old.transaction() as transaction:
        cluster = description.queue(transaction, 2)
        description.queue_with_itemdata(transaction, 1, iter([{"x": "a"}]))
        assert old.query() == []
    assert values(old, "V") == ["||", "||", "a||"]
    ad = next(old.xquery(requirements=classad.Attribute("ClusterId") == cluster))
    assert ad["RequestDisk"].eval() == ad["DiskUsage"]
    with pytest.raises(ValueError, match="ClusterId == "):
        old.act(htcondor.JobAction.Remove, cluster)


def test_version_1_expressions_have_a_truth_value():
    assert not classad.Value.Undefined
    assert not classad.ExprTree("1 > 2")
    assert int(2 * classad.ExprTree("1 + 2")) == 6


@pytest.mark.parametrize(
    "call",
    [
        lambda schedd: htcondor2.Credd().query_password(),
        lambda schedd: htcondor.SecMan().ping(),
        lambda schedd: schedd.export_jobs("true", "here", "there"),
    ],
)
def test_what_is_lacking_says_so(schedd, call):
    with pytest.raises(NotImplementedError, match="minicondor's Python bindings lack"):
        call(schedd)


def test_with_no_pool_the_error_says_how_to_start_one():
    with pytest.raises(HTCondorException, match="minicondor up"):
        htcondor2.Schedd()


def test_a_schedd_keeps_its_pool_beside_a_personal_one(schedd, tmp_path):
    with htcondor.personal.PersonalPool(tmp_path, config={"MINICONDOR_NODES": "1"}) as personal:
        htcondor2.Schedd().submit(Submit(HELD))
        assert (len(personal.schedd.query()), schedd.query()) == (1, [])
        assert personal.get_config_val("MINICONDOR_NODES") == "1"
        assert personal.run_command(["condor_q", "-af", "JobStatus"]).stdout == "5\n"
        assert len(personal.collector.locateAll(htcondor.DaemonTypes.Startd)) == 1
    assert htcondor2.Schedd().query() == []


def test_a_spooled_job_runs_on_its_inputs_as_they_were(schedd, pool, tmp_path):
    (tmp_path / "in").write_text("first")
    job = Submit({"executable": "/bin/cat", "input": "in", "output": "out"})
    result = schedd.submit(job, spool=True)
    assert values(schedd, "HoldReasonCode") == [16]
    schedd.spool(result)
    (tmp_path / "in").write_text("second")
    pool.wait(str(result.cluster()))
    assert not (tmp_path / "out").exists()
    schedd.retrieve(result.cluster())
    assert (tmp_path / "out").read_text() == "first"


def test_commands_for_the_master(schedd):
    master, commands = Collector().locate(htcondor2.DaemonType.Master), htcondor.DaemonCommands
    assert htcondor.RemoteParam(master)["NEGOTIATOR_INTERVAL"] == "60"
    htcondor.send_command(master, commands.Reconfig)
    htcondor.send_command(master, commands.DaemonOff, "SCHEDD")
    with pytest.raises(HTCondorException, match="switched off"):
        schedd.query()
    htcondor2.send_command(master, htcondor2.DaemonCommand.DaemonOn, "SCHEDD")
    assert schedd.query() == []
