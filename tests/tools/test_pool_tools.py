"""The administrator's tools on a simulated pool."""

import pytest
from helpers import job, static, statuses

from minicondor import __version__
from minicondor.classad import Ad
from minicondor.tools.userprio_table import lines


def out(pool, command):
    done = pool.run(command)
    assert (done.status, done.stderr) == (0, "")
    return done.stdout


def refusal(pool, command):
    done = pool.run(command)
    assert (done.status, done.stdout) == (1, "")
    return done.stderr


def machines(pool):
    pool.advance(0.1)
    return out(pool, "mc_status -af Machine").split()


def test_nothing_is_matched_while_the_negotiator_is_off(simulate):
    pool = simulate()
    said = out(pool, "condor_off -daemon NEGOTIATOR")
    assert said == 'Sent "Kill-Daemon" command for "NEGOTIATOR" to local master\n'
    pool.submit(job(600))
    pool.advance(300)
    assert statuses(pool) == ["idle"]
    assert out(pool, "mc_status -negotiator -af Name") == ""
    for command in "mc_userprio", "mc_reconfig -negotiator":
        assert "switched off; start it with `mc_on -negotiator`" in refusal(pool, command)
    for command in "mc_on", "mc_on -daemon MASTER":
        assert out(pool, command) == 'Sent "Spawn-All-Daemons" command to local master\n'
    pool.advance(100)
    assert statuses(pool) == ["running"]


def test_nodes_are_switched_by_name(simulate):
    pool = simulate()
    said = out(pool, "mc_off -fast -name node2 node4")
    assert said.splitlines()[0] == 'Sent "Kill-All-Daemons-Fast" command to master node2'
    assert machines(pool) == ["node1", "node3"]
    out(pool, "mc_on -startd node4")
    out(pool, "mc_reconfig")
    assert machines(pool) == ["node1", "node3", "node4"]


def test_the_queue_outlasts_turning_everything_off(simulate):
    pool = simulate()
    (first,) = pool.submit(job())
    pool.advance(10)
    assert "-peaceful applies only to startds" in pool.run("mc_off -peaceful").stderr
    assert "the schedd is switched off" in refusal(pool, "mc_q")
    out(pool, "mc_on")
    pool.advance(300)
    assert pool.job(first).status == "completed"


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        ("mc_off -daemon stard", "there is no daemon 'stard'"),
        ("mc_off -schedd -startd", "only specify one daemon"),
        ("mc_off node1 node9", "unknown host node9"),
        ("mc_off -schedd node1", "node1 has no schedd"),
        ("mc_off -pool elsewhere", "unknown host elsewhere"),
    ],
)
def test_a_mistaken_off_stops_nothing(simulate, command, complaint):
    pool = simulate()
    assert complaint in refusal(pool, command)
    assert len(machines(pool)) == 4


def test_reconfig_reads_the_files_again(simulate, tmp_path, monkeypatch):
    (tmp_path / "local").write_text("START = false")
    monkeypatch.chdir(tmp_path)
    pool = simulate(static(1) + "LOCAL_CONFIG_FILE = local")
    monkeypatch.chdir("/")
    pool.submit(job(600))
    (tmp_path / "local").write_text("\nSTART = (true")
    assert "local, line 2" in refusal(pool, "mc_reconfig")
    assert out(pool, "mc_config_val START") == "false\n"
    (tmp_path / "local").write_text("START = true")
    assert out(pool, "mc_reconfig -schedd") == 'Sent "Reconfig" command to local schedd\n'
    pool.advance(100)
    assert statuses(pool) == ["idle"]
    assert out(pool, "mc_reconfig") == 'Sent "Reconfig" command to local master\n'
    pool.advance(100)
    assert statuses(pool) == ["running"]


def test_reconfig_follows_the_daemon_list(simulate, tmp_path):
    pool = simulate(static(1) + "DAEMON_LIST = MASTER COLLECTOR SCHEDD")
    assert "DAEMON_LIST has no STARTD" in refusal(pool, "mc_on -startd")
    (tmp_path / "pool0.config").write_text(static(1))
    out(pool, "mc_reconfig")
    assert len(machines(pool)) == 1


def test_reschedule_brings_a_cycle(simulate):
    pool = simulate()
    pool.submit(job(extra="requirements = false"))
    pool.advance(30)
    assert out(pool, "mc_reschedule") == 'Sent "Reschedule" command to local schedd\n'
    pool.advance(1)
    assert int(out(pool, "mc_status -negotiator -af time()-LastNegotiationCycleTime0")) <= 1


def test_ads_are_advertised_and_invalidated(simulate, tmp_path):
    pool = simulate()
    (tmp_path / "ads").write_text('Name = "a"\nX = 1\n\nName = "b"\n')
    (tmp_path / "by-name").write_text('Name = "a"')
    (tmp_path / "by-rule").write_text("Requirements = TARGET.X == 1")
    (tmp_path / "broken").write_text('Name = "a"\nX = (')
    assert "merged into one" in pool.run("mc_advertise UPDATE_AD_GENERIC ads").stderr
    assert out(pool, "mc_status -generic -af Name X") == "b 1\n"
    said = out(pool, "mc_advertise -multiple update_startd_ad ads")
    assert said == "Sent 2 of 2 ads to 127.0.0.1.\n"
    out(pool, "mc_advertise INVALIDATE_STARTD_ADS by-name")
    out(pool, "mc_advertise INVALIDATE_ADS_GENERIC by-rule")
    assert out(pool, "mc_status -any -constraint size(Name)==1 -af MyType Name") == "Machine b\n"
    assert "broken, line 2" in refusal(pool, "mc_advertise UPDATE_AD_GENERIC broken")
    assert "Unknown command name" in refusal(pool, "mc_advertise ads")


def test_userprio_changes_accounts(simulate):
    pool = simulate()
    said = out(pool, "mc_userprio -setfactor ann@x.org 10")
    assert said == "The priority factor of ann@x.org was set to 10.000000\n"
    for words in "-setprio ann@x.org 3", "-setaccum ann@x.org 7200", "-setceil ann@x.org 4":
        out(pool, f"mc_userprio {words}")
    show = "mc_userprio ann@x.org -af Priority WeightedAccumulatedUsage Ceiling"
    assert out(pool, show) == "30.0 7200.0 4\n"
    assert "ann@" not in out(pool, "mc_userprio")
    assert "ann@" in out(pool, "mc_userprio -allusers")
    assert 'Name1 = "ann@x.org"' in out(pool, "mc_userprio -long")
    out(pool, "mc_userprio -resetall")
    assert out(pool, show) == "30.0 0.0 4\n"
    out(pool, "mc_userprio -delete ann@x.org")
    assert out(pool, show) == ""
    for words in "ann 10", "ann@x.org 0.5", "ann@x.org nan":
        assert "-setfactor needs" in refusal(pool, f"mc_userprio -setfactor {words}")


def test_userprio_s_table_is_laid_out_as_htcondor_s():
    figures = {"Priority": 5.0, "PriorityFactor": 10.0, "WeightedAccumulatedUsage": 7200.0}
    account = Ad({"Name": "ann@x.org", "Ceiling": 4, **figures})
    assert lines([account], set(), 1798202369, None)[1:] == [
        "                    Effective   Priority  Wghted Total Usage  Time Since Submitter",
        "User Name            Priority    Factor   In Use (wghted-hrs) Last Usage  Ceiling ",
        "------------------ ------------ --------- ------ ------------ ---------- ---------",
        "ann@x.org                  5.00     10.00      0         2.00 20812+12:3      4.00",
        "------------------ ------------ --------- ------ ------------ ---------- ---------",
        "Number of users: 1                             0         2.00                     ",
    ]


def test_the_version_names_both(simulate):
    pool = simulate()
    version, platform = out(pool, "condor_version").splitlines()
    assert version.startswith("$CondorVersion: 23.9.6 ")
    assert f"minicondor {__version__}" in version
    assert platform == "$CondorPlatform: X86_64-LINUX $"
    assert out(pool, "mc_version -arch") == "X86_64\n"
    for tool in "q", "status", "rm", "wait", "config_val", "vacate_job", "off", "advertise":
        assert out(pool, f"mc_{tool} -version").startswith(version)


@pytest.mark.parametrize("flag", ["-dry-run", "-dump"])
def test_a_dry_run_into_an_empty_name_queues_nothing(simulate, tmp_path, flag):
    (tmp_path / "job.sub").write_text(job())
    pool = simulate()
    done = pool.run(["mc_submit", flag, "", "job.sub"])
    assert (done.status, pool.jobs()) == (1, [])
    assert f"{flag} needs a file's name" in done.stderr
