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
        ("SET A (", "JOB_TRANSFORM_T, line 1: it must be a ClassAd expression"),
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
