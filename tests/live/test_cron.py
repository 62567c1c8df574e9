"""Scripts by which a live machine describes itself."""

from helpers import alive, eventually, job, script, static, statuses


def shown(pool, attributes):
    return pool.run(f"mc_status -af:, {attributes}").stdout.splitlines()


def test_each_run_replaces_the_last_and_a_silent_one_nothing(start_live, tmp_path):
    output, runs = tmp_path / "out", tmp_path / "runs"
    output.write_text('Ok = false\r\nnot an attribute\r\nNote = "disk full"')
    check = script(tmp_path / "check", f'cat "$1"; echo >> {runs}; exit 3')
    pool = start_live(
        static(1),
        config=f"use FEATURE : StartdCronPeriodic(health, 1s, {check}, {output})\n"
        "STARTD_CRON_health_PREFIX = Site\nSTART = MY.SiteOk",
    )
    eventually(lambda: shown(pool, "SiteOk SiteNote") == ["false, disk full"])
    pool.submit(job(0))
    assert statuses(pool) == ["idle"]
    output.write_text("Ok = true\n")
    eventually(lambda: statuses(pool) == ["completed"])
    output.write_text("")
    before = runs.stat().st_size
    eventually(lambda: runs.stat().st_size > before + 1)
    assert shown(pool, "SiteOk SiteNote") == ["true, undefined"]


def test_a_script_that_goes_on_is_heard_as_it_prints_until_a_reconfig_drops_it(
    start_live, tmp_path
):
    ads = "SlotID = 1\\nA = 1\\n- one\\nSlotID = 2\\nA = 2\\nCpus = 9\\n- two\\nPid = $$\\n-\\n"
    watch = script(tmp_path / "watch", f'printf "{ads}"; exec sleep 600')
    config = tmp_path / "pool.config"
    config.write_text(f"{static(2)}\nuse FEATURE : StartdCronContinuous(watch, {watch})")
    pool = start_live(config_files=[config])
    eventually(lambda: "undefined" not in shown(pool, "Pid"))
    assert shown(pool, "A Cpus") == ["1, 1", "2, 1"]
    pid = int(shown(pool, "Pid")[0])
    config.write_text(static(2))
    pool.run("mc_reconfig")
    eventually(lambda: not alive(pid) and shown(pool, "A") == ["undefined"] * 2)


def test_an_inventory_and_an_endless_script(start_live, tmp_path):
    find = script(tmp_path / "find", """echo 'DetectedTapes = "t1, t2"'; echo 'Robot = true'""")
    pool = start_live(
        f"MACHINE_RESOURCE_INVENTORY_Tapes = {find}\nOFFLINE_MACHINE_RESOURCE_Tapes = t1\n"
        "use FEATURE : StartdCronOneShot(flood, /usr/bin/yes, A = 1111111111111111111111111)"
    )
    eventually(lambda: "more than 1 MiB" in pool.story())
    assert shown(pool, "Tapes AssignedTapes Robot A") == ["1, t2, true, undefined"]
