"""After an upgrade, a tool says so if the running pool speaks other messages than it does."""

import pytest

from minicondor.protocol.message import SCHEDD, Request, Unreachable
from minicondor.protocol.plans import Plans, QueryPlans
from minicondor.records import TYPES, frozen

ADVICE = "the schedd was started by another version of minicondor; run `minicondor down`"


@frozen
class QueryOfLaterRelease(Request[None]):
    daemon = SCHEDD
    repeatable = True


def test_an_answer_with_other_fields(rig, monkeypatch):
    fields = dict.fromkeys([*Plans.__match_args__, "added_later"], int)
    monkeypatch.setitem(TYPES, "Plans", frozen(type("Plans", (), {"__annotations__": fields})))
    rig.sh("minicondor up --nodes 1")
    with pytest.raises(Unreachable, match=ADVICE):
        rig.session.call(QueryPlans())


def test_a_request_that_the_daemon_does_not_know(rig):
    rig.sh("minicondor up --nodes 1")
    with pytest.raises(Unreachable, match=ADVICE):
        rig.session.call(QueryOfLaterRelease())
    rig.assert_no_death()
