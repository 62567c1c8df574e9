"""Messages to msgpack and back."""

from enum import Enum
from functools import partial
from typing import Any

import msgpack

from minicondor.classad import ERROR, UNDEFINED, Ad, Expr
from minicondor.classad.ad import to_wire
from minicondor.classad.rows import Rows
from minicondor.records import TYPES

from .message import Malformed, UnknownMessage

_AD, _EXPR, _NAMED, _ROWS, _SPECIAL = range(5)
_MAX_NESTING = 16
"""Each level takes some 40 kB of the C stack, whose overflow Python cannot catch."""

# File names and environment variables need not be UTF-8. Packers nest, and at their default size
# each would grow the heap and shrink it again.
_pack = partial(msgpack.packb, unicode_errors="surrogateescape", buf_size=4096)  # type: ignore[call-arg]
_unpack = partial(msgpack.unpackb, unicode_errors="surrogateescape", use_list=False)


def pack_ad(ad: Ad) -> bytes:
    """An ad's own attributes, without its parent's."""
    return _pack(ad.own_dict(), default=to_wire)


def unpack_ad(data: bytes) -> Ad:
    return Ad.from_wire(_unpack(data))


def encode(value: object) -> bytes:
    return _pack(value, default=_to_extension)


def decode(data: bytes) -> Any:
    try:
        return _decode(data, 0)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        raise UnknownMessage(f"not a message: {error!r}") from error


def _decode(data: bytes, depth: int) -> Any:
    if depth > _MAX_NESTING:
        raise Malformed(f"messages are nested more than {_MAX_NESTING} deep")
    return _unpack(data, ext_hook=partial(_from_extension, depth))


def _to_extension(value: Any) -> msgpack.ExtType:
    if type(value) is Ad:
        return msgpack.ExtType(_AD, pack_ad(value))
    if type(value) is Expr:
        return msgpack.ExtType(_EXPR, encode(value.text))
    if type(value) is Rows:
        return msgpack.ExtType(_ROWS, encode(value.parts))
    if value is UNDEFINED or value is ERROR:
        return msgpack.ExtType(_SPECIAL, encode(value is ERROR))
    name = type(value).__name__
    if isinstance(value, Enum):
        return msgpack.ExtType(_NAMED, encode((name, value.value)))
    fields = [getattr(value, field) for field in value.__match_args__]
    return msgpack.ExtType(_NAMED, encode((name, *fields)))


def _from_extension(depth: int, code: int, data: bytes) -> object:
    if code == _AD:
        return unpack_ad(data)
    if code == _EXPR:
        return Expr.from_text(_unpack(data))
    if code == _ROWS:
        return tuple(Rows(*_decode(data, depth + 1)))
    if code == _SPECIAL:
        return ERROR if _unpack(data) else UNDEFINED
    name, *fields = _decode(data, depth + 1)
    return TYPES[name](*fields)
