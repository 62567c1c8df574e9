import pytest

from minicondor.errors import UserError
from minicondor.jobs.log_reader import LogReader

htcondor2 = pytest.importorskip("htcondor2")

NOTES = 'a<b>&"c </c> \x07'


def logs(simulate, tmp_path):
    """The same story, as plain text and in XML."""
    for xml in False, True:
        pool = simulate()
        lines = f"log = {xml}.log\nlog_xml = {xml}\nsubmit_event_notes = {NOTES}\n"
        first, second = pool.submit(f"{lines}executable = /bin/sleep\narguments = 60\nqueue 2")
        pool.wait(second, "running")
        pool.hold(second)
        pool.advance(1)
        pool.remove(second)
        said = pool.run(f"mc_wait -status {xml}.log").stdout
        path = tmp_path / f"{xml}.log"
        path.write_bytes(pool._backend.session.read_log(str(path), 0))
        yield path, said, [event.code for event in pool.events(first)]


def test_htcondor_and_our_tools_read_the_same_from_either_form(simulate, tmp_path):
    (plain, *from_plain), (xml, *from_xml) = logs(simulate, tmp_path)
    assert xml.read_text().startswith("<c>\n    <a n=")
    assert from_xml == from_plain
    assert "1.1.0 aborted" in from_xml[0]
    wanted, found = (
        [dict(event) for event in htcondor2.JobEventLog(str(path)).events(0)]
        for path in (plain, xml)
    )
    assert found[0]["LogNotes"] == NOTES.replace("\x07", "\ufffd")
    names = "MyType", "Proc", "EventTime", "ReturnValue", "HoldReason", "Reason", "SlotName"
    assert [[*map(e.get, names)] for e in found] == [[*map(e.get, names)] for e in wanted]


def test_a_damaged_event_names_its_line():
    with pytest.raises(UserError, match="log, line 3: a damaged event ends here"):
        LogReader("x.log").feed(b"<c>\n<a n=\n</c>\n")
