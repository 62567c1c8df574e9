"""Signatures with the pool's key, because other users of the machine share the loopback.

A connection opens with each side sending a nonce and then a proof that it has the key, so that
neither reveals or buffers anything for a stranger. Then each frame is a length, a body and a
signature. The signature covers both nonces, the direction and the frame's number, so a frame is
good in one place only. A datagram is a signature, the time of sending and a body. That time is the
machine's monotonic clock, which all daemons share and which never steps.

A signature is keyed BLAKE2b.
"""

import os
from collections import OrderedDict
from hashlib import blake2b
from hmac import compare_digest

from .message import Malformed

NONCE_SIZE = 16
SIGNATURE_SIZE = 32
LENGTH_SIZE = 4
MAX_FRAME = 512 * 2**20
MAX_DATAGRAM = 8000
DATAGRAM_LIFETIME = 30.0
_STAMP_SIZE = 8


def new_nonce() -> bytes:
    return os.urandom(NONCE_SIZE)


def _sign(key: bytes, data: bytes) -> bytes:
    return blake2b(data, key=key, digest_size=SIGNATURE_SIZE).digest()


def _verify(signature: bytes, expected: bytes) -> None:
    if not compare_digest(signature, expected):
        raise Malformed("not signed with this pool's key")


class Framer:
    """One end of one connection."""

    def __init__(self, key: bytes, nonces: bytes, *, client: bool) -> None:
        keys = _sign(key, b"client" + nonces), _sign(key, b"server" + nonces)
        self._our_key, self._their_key = keys if client else reversed(keys)
        self._sent = self._received = 0

    def proof(self) -> bytes:
        return _sign(self._our_key, b"proof")

    def check_proof(self, proof: bytes) -> None:
        _verify(proof, _sign(self._their_key, b"proof"))

    def seal(self, body: bytes) -> bytes:
        header = _checked(len(body)).to_bytes(LENGTH_SIZE)
        self._sent += 1
        return header + body + _sign(self._our_key, self._sent.to_bytes(8) + body)

    @staticmethod
    def remaining(header: bytes) -> int:
        """How many bytes of the frame follow its header."""
        return _checked(int.from_bytes(header)) + SIGNATURE_SIZE

    def unseal(self, rest: bytes) -> bytes:
        body, signature = rest[:-SIGNATURE_SIZE], rest[-SIGNATURE_SIZE:]
        self._received += 1
        _verify(signature, _sign(self._their_key, self._received.to_bytes(8) + body))
        return body


def _checked(size: int) -> int:
    if size > MAX_FRAME:
        raise Malformed(f"a message of {size} bytes is over the limit of {MAX_FRAME}")
    return size


def seal_datagram(key: bytes, port: int, now: float, body: bytes) -> bytes:
    signed = round(now * 1e6).to_bytes(_STAMP_SIZE) + body
    return _sign(key, port.to_bytes(2) + signed) + signed


class DatagramGate:
    """Lets in each datagram that was signed for this port, once, while it is fresh."""

    def __init__(self, key: bytes, port: int) -> None:
        self._key = key
        self._port = port
        self._seen: OrderedDict[bytes, float] = OrderedDict()

    def unseal(self, datagram: bytes, now: float) -> bytes:
        signature, signed = datagram[:SIGNATURE_SIZE], datagram[SIGNATURE_SIZE:]
        _verify(signature, _sign(self._key, self._port.to_bytes(2) + signed))
        sent = int.from_bytes(signed[:_STAMP_SIZE]) / 1e6
        oldest = now - DATAGRAM_LIFETIME
        if abs(now - sent) > DATAGRAM_LIFETIME or signature in self._seen:
            raise Malformed("a stale or repeated datagram")
        self._seen[signature] = sent
        while next(iter(self._seen.values())) < oldest:
            self._seen.popitem(last=False)
        return signed[_STAMP_SIZE:]
