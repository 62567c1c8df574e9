"""What the schedd makes of a job as it is queued. The values are those of HTCondor 23.9.6."""

import pytest

from minicondor import UserError

JOB = "executable = /bin/true\nhold = true\n{}\nqueue 2"
TRANSFORMS = r"""
Big = 4096
JOB_TRANSFORM_NAMES = Small, Missing, Last
JOB_TRANSFORM_Small @=end
  twice = $(MY.RequestMemory) * 2
  SET Sum $(twice)
  REQUIREMENTS RequestMemory < 1000
  EVALSET Value $(twice)
  EVALSET Number = ProcId
  DEFAULT JobPrio 7
  DEFAULT Site "$(Big)"
  RENAME Foo Bar
  COPY /^Ba(.*)/ Ca\1
  DELETE Gone
  EVALMACRO label strcat(Note, "x")
  if defined MY.Nope
    SET Label "none"
  else
    SET Label "$(label)"
  endif
@end
JOB_TRANSFORM_Last = SET Seen Value
"""
REQUIREMENTS = """
SUBMIT_REQUIREMENT_NAMES = Memory, Cpus
SUBMIT_REQUIREMENT_Memory = RequestMemory < 4096
SUBMIT_REQUIREMENT_Memory_REASON = strcat("too much: ", RequestMemory)
SUBMIT_REQUIREMENT_Cpus = RequestCpus < 3 || (RequestCpus == 3 && Nope)
"""


def test_transforms_apply_in_order_to_the_jobs_that_they_ask_for(simulate):
    pool = simulate(config=TRANSFORMS)
    attributes = '+Foo = 3\n+Gone = 1\n+Note = "$(DOLLAR)(Big)"\n'
    for memory in 100, 2000:
        pool.submit(JOB.format(f"{attributes}request_memory = {memory}"))
    shown = "Sum Value Number JobPrio Site Foo Bar Car Gone Label Seen"
    small, large = pool.run(f"mc_q 1.1 2.1 -af:r, {shown}").stdout.splitlines()
    assert small == '100 * 2, 200, 1, 0, "4096", undefined, 3, 3, undefined, "$(Big)x", Value'
    assert large.replace("undefined, ", "") == "0, 3, 1, Value"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("SET ProcId 5", "cannot set 'ProcId'"),
        ("SET JobStatus 4", "must be submitted idle or held"),
        ("DELETE /(/", "is not a regular expression"),
        ("include : other", "cannot `include`"),
        ("SETT A 1", "is not a statement"),
    ],
)
def test_a_faulty_transform_queues_nothing(simulate, line, message):
    pool = simulate(config=f"JOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T = {line}")
    with pytest.raises(UserError, match=message):
        pool.submit(JOB.format(""))
    assert pool.jobs() == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("request_memory = 9000 * $(Process)", "too much: 9000"),
        ("request_cpus = 5", "Submit requirement Cpus not met"),
        ("request_cpus = 3", "Submit requirement Cpus evaluated to non-boolean"),
    ],
)
def test_one_job_that_fails_a_requirement_refuses_its_submission(simulate, line, message):
    pool = simulate(config=REQUIREMENTS)
    queued = pool.submit(JOB.format(""))
    with pytest.raises(UserError, match=message):
        pool.submit(JOB.format(line))
    assert len(pool.jobs()) == len(queued) == 2


def test_a_statement_that_does_not_parse_is_skipped_with_a_warning(simulate):
    pool = simulate(
        config="JOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T @=end\nEVALMACRO m 1 +\nSET B 2\n@end"
    )
    with pytest.warns(UserWarning, match="JOB_TRANSFORM_T, line 1: .* the statement is skipped"):
        pool.submit(JOB.format(""))
    assert pool.run("mc_q -af B").stdout.split() == ["2", "2"]


def test_a_transform_in_classad_form_copies_deletes_sets_and_then_evaluates(simulate):
    rules = """[ Requirements = TARGET.Project == "a" && MY.k == 3; k = 3;
        eval_set_Doubled = Size * 2; set_Size = Asked + 1; delete_Size = true; copy_Size = "Asked";
        eval_set_E = k + TARGET.RequestCpus; set_F = k; eval_set_H = TARGET.Project ]"""
    pool = simulate(config=f"JOB_TRANSFORM_NAMES = T\nJOB_TRANSFORM_T @=end\n{rules}\n@end")
    for project in "ab":
        pool.submit(JOB.format(f'+Project = "{project}"\n+Size = 10'))
    picked, other = pool.run("mc_q 1.0 2.0 -af:r, Asked Size Doubled E F H k").stdout.splitlines()
    assert picked == "10, Asked + 1, 22, 4, k, undefined, undefined"
    assert other.replace("undefined", "").strip(", ") == "10"


def test_a_requirement_that_is_a_warning_queues_the_job(simulate, tmp_path):
    pool = simulate(config=REQUIREMENTS + "SUBMIT_REQUIREMENT_Memory_IS_WARNING = true")
    with pytest.warns(UserWarning, match="too much: 5000") as caught:
        assert len(pool.submit(JOB.format("request_memory = 5000"))) == 2
    assert len(caught) == 1
    with pytest.raises(UserError, match="Cpus not met"):
        pool.submit(JOB.format("request_memory = 5000\nrequest_cpus = 5"))


@pytest.mark.parametrize(
    ("arguments", "value"),
    [
        ('"ann"', "physics, Chemistry"),
        ('"ann", "chemistry"', "Chemistry"),
        ('"ann", "art"', "physics"),
        ('"ANN"', "undefined"),
        ('"CMS42"', "cms-42"),
        ('"cms7"', "first"),
        ('"a b"', "$(x)"),
        ('"bob", "art"', "undefined"),
        ('"bob", "art", "guests"', "guests"),
        ("Nope, Nope, 1", "1"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*byte-order mark")
def test_user_map_reads_a_file(simulate, tmp_path, arguments, value):
    lines = ["# groups", '* ann "physics, Chemistry"', "* cms7 first", r"* /^cms(\d+)$/i cms-\1"]
    (tmp_path / "map").write_text("\ufeff" + "\r\n".join([*lines, "", '* "a b" $(x)']))
    pool = simulate(
        config=f"use FEATURE : ScheddUsermapFile(Groups, {tmp_path}/map)\nJOB_TRANSFORM_NAMES = T\n"
        f'JOB_TRANSFORM_T = EVALSET Got userMap("groups", {arguments})'
    )
    pool.submit(JOB.format(""))
    assert pool.run("mc_q 1.0 -af Got").stdout.strip() == value


def test_a_reconfig_reads_the_map_of_accounting_groups_again(simulate, tmp_path):
    groups = tmp_path / "groups"
    groups.write_text("* nobody art\n")
    pool = simulate(config=f"use FEATURE : AssignAccountingGroup({groups})")
    with pytest.raises(UserError, match="is in no accounting group"):
        pool.submit(JOB.format(""))
    groups.write_text("* /./ physics,art\n")
    pool.run("mc_reconfig")
    with pytest.raises(UserError, match="is not in law"):
        pool.submit(JOB.format("accounting_group = law"))
    pool.submit(JOB.format(""))
    pool.submit(JOB.format("accounting_group = art"))
    found = pool.run("mc_q -af AccountingGroup").stdout.split()
    assert [name.partition(".")[0] for name in found] == ["physics", "physics", "art", "art"]
