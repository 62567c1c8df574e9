"""Events as `log_xml = true` has them: each is an ad in HTCondor's XML."""

import re
from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

from minicondor.classad import Ad, xml_ads

from .event_fields import attributes
from .log_reader import Event, LogReader

_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
_HEADING = ("EventTypeNumber", "Cluster", "Proc", "Subproc")


def to_xml(text: str) -> str:
    """An event's plain text, in XML."""
    [event] = LogReader("an event").feed(_NOT_IN_XML.sub("\ufffd", text).encode())
    return xml_ads.to_xml(attributes(event).items(), spell=str) + "\n"


def from_xml(text: str) -> Event:
    """Raises ValueError."""
    try:
        found = _read_record(ElementTree.fromstring(text))
        code, cluster, proc, node = (int(found[name]) for name in _HEADING)
        stamp = found["EventTime"][:19].replace("T", " ")
    except (ElementTree.ParseError, LookupError, TypeError, RecursionError) as error:
        raise ValueError(error) from None
    return Event(code, cluster, proc, node, stamp, _summary(found), found)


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
