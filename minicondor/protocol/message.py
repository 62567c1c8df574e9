"""What a message is: a frozen dataclass whose name is known to the decoder.

Fields hold None, bool, int, float, str, tuples, string-keyed dicts, ads, expressions, and other
messages or registered enums.
"""

from typing import ClassVar, Generic, TypeVar

from minicondor.errors import UserError
from minicondor.records import message

COLLECTOR = "collector"
NEGOTIATOR = "negotiator"
SCHEDD = "schedd"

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


class Refused(UserError):
    """The daemon got the request and would not carry it out."""


class Unreachable(UserError):
    """The daemon is not running, or went away before it answered."""


@message
class Refusal:
    """How Refused travels."""

    reason: str
