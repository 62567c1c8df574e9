"""What a gang's nodes see, how it ends, and what its log says."""

from pathlib import Path

import pytest
from behaviour.stage import BUSY, TRANSFER, WAIT_FOR_ALL, defect, machine

pytestmark = machine(4)

START = [14, 14, 14, 1]
NOTE_SIGTERM = """
    trap 'touch "$HERE/term.$_CONDOR_PROCNO"; exit 1' TERM
    echo $$ >>"$HERE/up.g.$_CONDOR_PROCNO"
    await never
"""


def chirp(stage):
    """HTCondor keeps it in LIBEXEC, not on PATH."""
    return stage.tool("condor_config_val LIBEXEC").strip() + "/condor_chirp"


def test_each_node_has_its_own_environment(stage):
    gang = stage.submit(
        """
        env >"$HERE/env.$1"
        cat "$_CONDOR_JOB_AD" >"$HERE/ad.$1"
        cat "$_CONDOR_MACHINE_AD" >"$HERE/machine.$1"
        pwd -P >"$HERE/cwd.$1"
        """,
        *("arguments = $(NODE)", 'environment = "MINE=rank$(NODE)"', TRANSFER, WAIT_FOR_ALL),
        nodes=3,
    )
    stage.ends(gang)
    lines = (stage.read(f"env.{node}").splitlines() for node in range(3))
    envs = [dict(line.partition("=")[::2] for line in each) for each in lines]
    for node, env in enumerate(envs):
        scratch = env["_CONDOR_SCRATCH_DIR"]
        expected = {
            "_CONDOR_PROCNO": str(node),
            "_CONDOR_NPROCS": "3",
            "MINE": f"rank{node}",
            "BATCH_SYSTEM": "HTCondor",
            "OMP_NUM_THREADS": "1",
            **dict.fromkeys(("TMPDIR", "TMP", "TEMP", "_CONDOR_JOB_IWD"), scratch),
        }
        assert {name: env.get(name) for name in expected} == expected
        assert {"_CONDOR_CHIRP_CONFIG", "_CONDOR_BIN"} <= set(env)
        assert stage.read(f"cwd.{node}") == str(Path(scratch).resolve())
        assert f"Node = {node}" in stage.read(f"ad.{node}").splitlines()
        assert f'Name = "{env["_CONDOR_SLOT"]}@' in stage.read(f"machine.{node}")
    names = "_CONDOR_SCRATCH_DIR", "_CONDOR_SLOT", "_CONDOR_REMOTE_SPOOL_DIR"
    assert [len({env[name] for env in envs}) for name in names] == [3, 3, 1]


def test_a_node_has_the_pools_tools_on_its_path(stage):
    gang = stage.submit("condor_config_val LIBEXEC; condor_q -af MaxHosts", "output = out", nodes=1)
    stage.ends(gang)
    assert stage.read("out") == stage.tool("condor_config_val LIBEXEC") + "1"


def test_the_node_macro_names_each_nodes_files_and_arguments(stage):
    for node in range(3):
        stage.write(f"in.{node}", f"text-{node}\n")
    gang = stage.submit(
        'echo "$1 read $(cat)"; echo "complaint $1" >&2',
        *("arguments = n$(NODE)", "input = in.$(NODE)", "output = out.$(Cluster).$(NODE)"),
        *("error = err.$(Node)", TRANSFER, WAIT_FOR_ALL),
        nodes=3,
    )
    assert stage.ends(gang, "ExitCode") == 0
    for node in range(3):
        assert stage.read(f"out.{gang}.{node}") == f"n{node} read text-{node}"
        assert stage.read(f"err.{node}") == f"complaint n{node}"


def test_the_log_the_job_and_the_slots_name_each_other(stage, pool):
    gang = stage.started("g", WAIT_FOR_ALL, nodes=3)
    assert stage.procs(gang, "JobStatus", "MinHosts", "MaxHosts", "CurrentHosts") == [(2, 3, 3, 3)]
    job = pool.job(gang)
    hosts = job["AllRemoteHosts"].split(",")
    assert (job["RemoteHost"], job["RemoteHosts"].split(",")) == (hosts[0], hosts)
    busy = [(host, f"{gang}.0") for host in sorted(hosts)]
    stage.until(lambda: stage.slots("Name", "JobId", where=BUSY), busy)
    stage.finish("g")
    stage.until(lambda: stage.codes(gang), [0, *START, 15, 15, 15, 5])
    assert stage.ends(gang, "AllRemoteHosts") == ",".join(hosts)
    assert "Job executing on host: MPI_job" in stage.text(gang, 1)
    began, ended = ({e.node: e.text for e in stage.events(gang, code)} for code in (14, 15))
    for node, host in enumerate(hosts):
        assert began[node].startswith(f"Node {node} executing on host")
        assert f"SlotName: {host}" in began[node]
        assert ended[node].startswith(f"Node {node} terminated.\n\t(1) Normal termination")


def test_queue_2_is_one_gang_numbered_across_its_procs(stage):
    gang = stage.submit(
        'echo "$_CONDOR_PROCNO of $_CONDOR_NPROCS"; await go',
        *("output = out.$(NODE)", "log = g.log", TRANSFER, WAIT_FOR_ALL),
        nodes=2,
        count=2,
    )
    stage.until(lambda: stage.codes(gang), [0, 14, 14, 14, 14, 1])
    stage.until(
        lambda: stage.procs(gang, "ProcId", "JobStatus", "MaxHosts"), [(0, 2, 2), (1, 2, 2)]
    )
    stage.write("go")
    assert "All jobs done." in stage.tool("condor_wait g.log")
    assert [stage.read(f"out.{node}") for node in range(4)] == [f"{n} of 4" for n in range(4)]
    stage.until(lambda: stage.tool("condor_q -af ProcId"), "")
    assert stage.tool(f"condor_history {gang} -af ProcId JobStatus") == "0 4\n"


def test_node_0s_exit_ends_the_job_and_the_others_output_is_lost(stage):
    gang = stage.submit(
        """
        echo "from $_CONDOR_PROCNO"
        echo $$ >>"$HERE/up.g.$_CONDOR_PROCNO"
        [ "$_CONDOR_PROCNO" = 0 ] || await never
        await go.g
        exit 3
        """,
        *("output = out.$(NODE)", TRANSFER),
        nodes=3,
    )
    stage.until(lambda: (stage.starts("g"), stage.codes(gang)), ([1, 1, 1], [0, *START]))
    stage.finish("g")
    assert stage.ends(gang, "ExitCode", "ExitBySignal") == (3, False)
    stage.until(lambda: stage.alive("g"), 0)
    assert "Normal termination (return value 3)" in stage.text(gang, 5)
    assert stage.codes(gang) == [0, *START, 15, 5]
    assert [stage.read(f"out.{node}") or "" for node in range(3)] == ["from 0", "", ""]


def test_another_nodes_failure_is_only_logged(stage, pool):
    gang = stage.submit(
        """
        case $_CONDOR_PROCNO in
            0) await go ;;
            1) await fail; exit 7 ;;
            2) await fail; kill -9 $$ ;;
        esac
        """,
        nodes=3,
    )
    stage.text(gang, 1)
    stage.write("fail")
    stage.until(lambda: stage.codes(gang), [0, *START, 15, 15])
    ended = {event.node: event.text for event in stage.events(gang, 15)}
    assert "Normal termination (return value 7)" in ended[1]
    assert "Abnormal termination (signal 9)" in ended[2]
    stage.stays(lambda: pool.job(gang).status, "running")
    stage.write("go")
    assert stage.ends(gang, "ExitBySignal", "ExitCode") == (False, 0)


def test_max_retries_reruns_the_whole_gang(stage):
    gang = stage.submit(
        'echo $$ >>"$HERE/up.g.$_CONDOR_PROCNO"; await go; exit 1',
        *("max_retries = 1", WAIT_FOR_ALL),
        nodes=3,
    )
    stage.text(gang, 1)
    stage.write("go")
    assert stage.ends(gang, "ExitCode") == 1
    assert stage.starts("g") == [2, 2, 2]
    assert stage.codes(gang)[:9] == [0, *START, 15, 15, 15, 4]


def test_hold_release_and_remove_act_on_every_node(stage, pool):
    gang = stage.started("g", nodes=3)
    pool.hold(gang)
    assert stage.ends(gang, "HoldReasonCode", status="held") == 1
    stage.until(lambda: (stage.alive("g"), stage.codes(gang)[-1]), (0, 12))
    pool.release(gang)
    stage.until(lambda: (stage.starts("g"), stage.codes(gang).count(1)), ([2, 2, 2], 2))
    pool.remove(gang)
    stage.ends(gang, status="removed")
    stage.until(lambda: stage.alive("g"), 0)
    stage.until(lambda: stage.codes(gang), [0, *START, 4, 12, 13, *START, 4, 9])


@pytest.mark.parametrize(
    ("act", "status", "code"), [("remove", "removed", 9), ("hold", "held", 12)]
)
def test_acting_on_one_proc_stops_the_whole_gang(stage, pool, act, status, code):
    gang = stage.started("g", nodes=2, count=2)
    getattr(pool, act)(f"{gang}.1")
    stage.until(lambda: (pool.job(gang).status, stage.alive("g")), (status, 0))
    stage.text(gang, code)
    assert stage.starts("g") == [1] * 4


def test_a_vacated_gang_gets_sigterm_and_starts_again(stage):
    gang = stage.submit(NOTE_SIGTERM, nodes=3)
    stage.until(lambda: (stage.starts("g"), stage.codes(gang)), ([1, 1, 1], [0, *START]))
    stage.tool(f"condor_vacate_job {gang}")
    stage.until(lambda: stage.codes(gang), [0, *START, 4, *START])
    stage.until(lambda: len(list(stage.folder.glob("term.*"))), 3)


def test_node_0s_exit_sends_the_others_sigterm(stage):
    stage.submit(f'[ "$_CONDOR_PROCNO" = 0 ] && await go && exit\n{NOTE_SIGTERM}', nodes=3)
    stage.until(lambda: stage.starts("g"), [1, 1])
    stage.write("go")
    stage.until(lambda: len(list(stage.folder.glob("term.*"))), 2)


@defect("it kills that node and lets the others run on")
@machine(2, "PREEMPT = TARGET.Node =?= 1 && TotalJobRunTime > 1")
def test_a_slot_that_evicts_one_node_stops_the_gang(stage):
    gang = stage.started("g", nodes=2)
    stage.until(lambda: stage.codes(gang)[:5], [0, 14, 14, 1, 4])


def test_a_removed_gang_gets_sigterm(stage, pool):
    gang = stage.submit(NOTE_SIGTERM, nodes=3)
    stage.until(lambda: (stage.starts("g"), stage.codes(gang)), ([1, 1, 1], [0, *START]))
    pool.remove(gang)
    stage.until(lambda: len(list(stage.folder.glob("term.*"))), 3)


def test_nodes_meet_through_the_jobs_ad(stage):
    gang = stage.submit(
        f"""
        chirp='{chirp(stage)}'
        get() {{ until "$chirp" get_job_attr "$1" | grep "$2"; do sleep 0.1; done; }}
        if [ "$_CONDOR_PROCNO" = 0 ]; then
            "$chirp" set_job_attr Meeting '"port 4711"'
            echo $(get Reply1 '[0-9]') $(get Reply2 '[0-9]')
        else
            get Meeting port
            "$chirp" set_job_attr "Reply$_CONDOR_PROCNO" "1$_CONDOR_PROCNO"
        fi
        await go
        """,
        *("output = out.$(NODE)", TRANSFER, WAIT_FOR_ALL),
        nodes=3,
    )
    stage.until(lambda: stage.procs(gang, "Meeting", "Reply1", "Reply2"), [("port 4711", 11, 12)])
    stage.write("go")
    stage.ends(gang)
    assert [stage.read(f"out.{n}") for n in range(3)] == ["11 12", '"port 4711"', '"port 4711"']


def test_nodes_pass_a_file_through_the_spool(stage):
    gang = stage.submit(
        f"""
        chirp='{chirp(stage)}'
        if [ "$_CONDOR_PROCNO" = 0 ]; then
            echo hello >note
            "$chirp" put note "$_CONDOR_REMOTE_SPOOL_DIR/note" && touch "$HERE/sent"
        else
            await sent
            "$chirp" fetch "$_CONDOR_REMOTE_SPOOL_DIR/note" got && cat got
        fi
        """,
        *("output = out.$(NODE)", TRANSFER, WAIT_FOR_ALL),
        nodes=2,
    )
    stage.ends(gang)
    assert stage.read("out.1") == "hello"


def test_a_signal_that_kills_node_0_is_the_gangs(stage):
    body = 'await go; [ "$_CONDOR_PROCNO" != 0 ] || kill -9 $$'
    gang = stage.submit(body, WAIT_FOR_ALL, nodes=2)
    stage.text(gang, 1)
    stage.write("go")
    assert stage.ends(gang, "ExitBySignal", "ExitSignal") == (True, 9)


@defect("it starts the gang again and again")
def test_one_nodes_missing_input_holds_the_gang(stage):
    stage.write("in.0")
    stage.write("in.1")
    gang = stage.gate("g", TRANSFER, "transfer_input_files = in.$(NODE)", "hold = true", nodes=2)
    (stage.folder / "in.1").unlink()
    stage.pool.release(gang)
    stage.until(lambda: {4, 12} & set(stage.codes(gang)) != set())
    stage.stays(lambda: stage.procs(gang, "JobStatus", "HoldReasonCode"), [(5, 13)])


@defect("it evicts the gang")
def test_suspending_a_gang_stops_every_node(stage):
    gang = stage.started("g", nodes=2)
    stage.tool(f"condor_suspend {gang}")
    stage.until(lambda: len(stage.codes(gang)) > 4)
    assert stage.codes(gang) == [0, 14, 14, 1, 10]
    stage.until(lambda: stage.slots("Activity").count("Suspended"), 2)
    stage.tool(f"condor_continue {gang}")
    stage.until(lambda: stage.slots("Activity").count("Busy"), 2)
