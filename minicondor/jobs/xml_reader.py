"""Reads an event that was written with `log_xml = true`."""

from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

from minicondor.classad import Ad

from .logged_event import LoggedEvent

_HEADING = ("EventTypeNumber", "Cluster", "Proc", "Subproc")


def from_xml(text: str) -> LoggedEvent:
    """Read one `<c>` element as an event. Raises ValueError."""
    try:
        found = _read_record(ElementTree.fromstring(text))
        code, cluster, proc, node = (int(found[name]) for name in _HEADING)
        stamp = found["EventTime"][:19].replace("T", " ")
    except (ElementTree.ParseError, LookupError, TypeError, RecursionError) as error:
        raise ValueError(error) from None
    return LoggedEvent(code, cluster, proc, node, stamp, _summary(found), found)


def _summary(found: Mapping[str, Any]) -> str:
    if "ExecuteHost" in found:
        return f"Job executing on host: {found['ExecuteHost']}"
    told = (name for name in found if name not in (*_HEADING, "EventTime", "MyType"))
    return "\n".join([str(found.get("MyType")), *(f"\t{name} = {found[name]}" for name in told)])


def _read_record(record: ElementTree.Element) -> dict[str, Any]:
    return {attribute.attrib["n"]: _read_value(attribute[0]) for attribute in record}


def _read_value(element: ElementTree.Element) -> object:
    text = element.text or ""
    match element.tag:
        case "c":
            return Ad(_read_record(element))
        case "b":
            return element.get("v") == "t"
        case "i":
            return int(text)
        case "r":
            return float(text)
    return text
