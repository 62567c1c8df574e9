"""-print-format, and the flags that read ads from a file."""

import pytest
from helpers import job

FRUIT = 'requirements = false\n+Fruit = "$(fruit)"\nlog = jobs.log'


@pytest.fixture
def pool(simulate):
    pool = simulate(nodes=2)
    pool.submit(job(60, FRUIT, "fruit in fig, pineapple, plum"))
    return pool


@pytest.fixture
def table(pool, tmp_path):
    def run(text, tool="mc_q"):
        (tmp_path / "t.cpf").write_bytes(text.encode())
        done = pool.run([tool, "-pr", "t.cpf"])
        return [line.rstrip() for line in (done.stdout or done.stderr).splitlines()]

    return run


def test_columns_are_laid_out_as_htcondor_does(table):
    text = """SELECT NOTITLE
        Fruit AS F WIDTH 4
        Fruit AS LONGHEADING WIDTH -3
        Fruit
        ProcId AS NUMBER
        Nope AS N2 WIDTH 6 PRINTF %d OR ??
        ProcId AS P PRINTF %5d
        JobStatus AS ST PRINTAS JOB_STATUS
        2048 AS MEM WIDTH 8 PRINTAS READABLE_MB
    WHERE ProcId > 0
    """
    assert table(text) == [
        "F    LONGHEADING Fruit     NUMBER N2     P     ST MEM",
        "pine pin pineapple 1      [????]     1 I    2.0 GB",
        "plum plu plum      2      [????]     2 I    2.0 GB",
    ]


def test_labels_and_separators(table):
    text = 'SELECT BARE LABEL SEPARATOR ": " RECORDPREFIX < RECORDSUFFIX ">\\n" FIELDSUFFIX |\n'
    assert table(text + "Fruit AS F\nProcId\nWHERE ProcId == 2") == ["<F: plum|ProcId: 2>"]


def test_a_summary_comes_only_when_asked_for(table):
    assert not any("Total" in line for line in table("SELECT\nFruit"))
    assert table("SELECT NOHEADER NOTITLE\nSUMMARY STANDARD")[0].startswith("Total for query: 3")


def test_slots_are_sorted_by_group_by(table):
    lines = table("SELECT BARE\nMachine\nGROUP BY\nMachine DESCENDING", "mc_status")
    assert lines == ["node2", "node1"]


def test_a_file_from_windows_gives_the_same_table(table):
    assert table("\ufeff# Fruit\r\nSELECT BARE\r\n\r\nFruit\r\n") == ["fig", "pineapple", "plum"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "t.cpf is empty"),
        ("select\nFruit", "line 1: a print format starts with SELECT"),
        ("SELECT UNIQUE\nFruit", "line 1: UNIQUE is not one of"),
        ("SELECT\nFruit +", "line 2: -print-format 'Fruit +' is not a ClassAd expression"),
        ("SELECT\nFruit WIDTH 99999", "line 2: WIDTH takes AUTO or a number"),
        ("SELECT\nFruit AS", "line 2: nothing follows AS"),
        ("SELECT\nFruit PRINTAS OWNR", "Did you mean OWNER?"),
    ],
)
def test_a_mistake_is_named(table, text, complaint):
    assert complaint in table(text)[0]


def test_saved_slots_stand_in_for_the_collector(pool, tmp_path):
    (tmp_path / "slots").write_text(pool.run(["mc_status", "-long"]).stdout)
    for flags in [], ["node2", "-af", "Name"], ["-compact"]:
        saved = pool.run(["mc_status", "-ads", "slots", *flags]).stdout
        assert saved == pool.run(["mc_status", *flags]).stdout != ""


def test_a_history_file_is_read_from_its_end(pool, tmp_path):
    ads = (f"ClusterId = {n}\nProcId = 0\n*** Offset = 0 ClusterId = {n}\n" for n in (1, 2, 3))
    (tmp_path / "history").write_text("".join(ads))
    flags = ["-file", "history", "-af", "ClusterId"]
    assert pool.run(["mc_history", *flags]).stdout.split() == ["3", "2", "1"]
    assert pool.run(["mc_history", *flags, "-since", "2"]).stdout.split() == ["3"]
