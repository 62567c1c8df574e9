"""Writes an event as `log_xml = true` has it: an ad in HTCondor's XML."""

import re

from minicondor.classad import xml_ads

from .event_fields import attributes
from .log_reader import LogReader

_NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def to_xml(text: str) -> str:
    """Convert one event from plain text to XML."""
    [event] = LogReader("an event").feed(_NOT_IN_XML.sub("\ufffd", text).encode())
    return xml_ads.to_xml(attributes(event).items(), spell=str) + "\n"
