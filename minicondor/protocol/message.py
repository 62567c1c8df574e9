"""What a message is: a frozen record whose name is known to the decoder.

Tools make a `Request` and wait for its answer. Daemons never wait: they tell each other plain
messages, and an answer is a message like any other.

Fields hold None, bool, int, float, str, bytes, tuples, string-keyed dicts, ads, expressions, and
other messages or registered enums.
"""

from typing import ClassVar, Generic, TypeVar

from minicondor.errors import UserError
from minicondor.records import frozen, message

COLLECTOR = "collector"
NEGOTIATOR = "negotiator"
SCHEDD = "schedd"
SCHEDD_VARIABLE = "_condor_SCHEDD_ADDRESS_FILE"
"""Tells the tools that a job runs which schedd is theirs: its file in the pool's folder."""

Reply_co = TypeVar("Reply_co", covariant=True)


class Request(Generic[Reply_co]):
    """A message that is answered with a `Reply_co`."""

    __slots__ = ()
    daemon: ClassVar[str]
    """Who answers, where a pool has only one such daemon."""
    repeatable: ClassVar[bool] = False
    """Whether a tool may ask again when the daemon dies without answering."""

    def __class_getitem__(cls, _: object) -> type:
        """Only the type checker reads the reply's type, and `Generic` is slow to record it."""
        return cls


class Malformed(Exception):
    """Bytes that are not a message, or not signed with this pool's key."""


class UnknownMessage(Malformed):
    """Bytes that make up none of the messages of this version."""


class Refused(UserError):
    """The daemon got the request and would not carry it out."""


class Unreachable(UserError):
    """The daemon is not running, or went away before it answered."""


@message
class Refusal:
    """How Refused travels."""

    reason: str


@frozen
class LinkLost:
    """From a daemon's own Runtime: the link to this daemon broke, or could not be made.

    Messages that were on their way may be lost. The other end, if it lives, is told too.
    """

    daemon: str
