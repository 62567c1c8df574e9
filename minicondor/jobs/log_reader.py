"""Turns the text of a job event log into events, as it grows.

An event is a header line, perhaps more lines, and a line of three dots. Until the dots are there
the writer has not finished, so the event is kept back. In XML it runs from `<c>` to `</c>`.
"""

import re

from minicondor.errors import UserError

from .logged_event import LoggedEvent

_HEADER = re.compile(r"(\d{3}) \((-?\d{1,18})\.(-?\d{1,18})\.(-?\d{1,18})\) (\S+ \S+) ?(.*)", re.A)


class LogReader:
    def __init__(self, name: str) -> None:
        self._name = name
        self.offset = 0
        """How many bytes it has been fed."""
        self._unended = b""
        self._lines_read = 0
        self._header: re.Match[str] | None = None
        self._body: list[str] = []

    def feed(self, data: bytes) -> list[LoggedEvent]:
        """Take the log's next bytes, and return the events that they complete."""
        self.offset += len(data)
        *lines, self._unended = (self._unended + data).split(b"\n")
        events = []
        for raw in lines:
            self._lines_read += 1
            line = raw.decode("utf-8", "surrogateescape").removesuffix("\r")
            if self._header is None and (self._body or line == "<c>"):
                self._body.append(line)
                if line == "</c>":
                    events.append(self._from_xml())
            elif self._header is None:
                self._begin(line.removeprefix("\ufeff"))
            elif line == "...":
                code, cluster, proc, node, stamp, title = self._header.groups()
                text = "\n".join([title, *self._body])
                events.append(
                    LoggedEvent(int(code), int(cluster), int(proc), int(node), stamp, text)
                )
                self._header, self._body = None, []
            else:
                self._body.append(line)
        unended = self._unended.removeprefix(b"\xef\xbb\xbf").strip()
        if not (self._header or self._body or unended[:3].isdigit() or b"<c>".startswith(unended)):
            self._lines_read += 1
            self._begin(unended.decode("utf-8", "surrogateescape"))
        return events

    def _from_xml(self) -> LoggedEvent:
        from .xml_reader import from_xml

        text, self._body = "\n".join(self._body), []
        try:
            return from_xml(text)
        except ValueError as error:
            raise UserError(
                f"{self._name}, line {self._lines_read}: a damaged event ends here: {error}"
            ) from None

    def _begin(self, line: str) -> None:
        self._header = _HEADER.match(line)
        if self._header is None and line.strip():
            raise UserError(
                f"{self._name}, line {self._lines_read}: {line[:60]!r} does not start an event. "
                "Give the file that the submit file names as its `log`."
            )
