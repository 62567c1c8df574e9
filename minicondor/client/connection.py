"""A blocking connection to one daemon, for tools."""

import socket
from collections.abc import Callable

from minicondor.protocol.codec import decode, encode
from minicondor.protocol.signing import LENGTH_SIZE, NONCE_SIZE, SIGNATURE_SIZE, Framer, new_nonce

_CHECK_INTERVAL = 0.25


class BlockingConnection:
    """A signed TCP connection to a daemon. Its methods raise OSError or Malformed."""

    def __init__(
        self, host: str, port: int, key: bytes, check: Callable[[], None] = lambda: None
    ) -> None:
        """`check` is called again and again while the daemon is silent, and raises to give up."""
        self.check = check
        self._socket = socket.socket()
        try:
            self._socket.settimeout(_CHECK_INTERVAL)
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._socket.connect((host, port))
            nonce = new_nonce()
            self._send(nonce)
            self._framer = Framer(key, nonce + self._read(NONCE_SIZE), client=True)
            self._framer.check_proof(self._read(SIGNATURE_SIZE))
            self._send(self._framer.proof())
        except BaseException:
            self.close()
            raise

    def call(self, request: object) -> object:
        self._send(self._framer.seal(encode((0, request))))
        rest = self._read(self._framer.remaining(self._read(LENGTH_SIZE)))
        _, answer = decode(self._framer.unseal(rest))
        return answer

    def close(self) -> None:
        self._socket.close()

    def _send(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            try:
                rest = rest[self._socket.send(rest, socket.MSG_NOSIGNAL) :]
            except TimeoutError:
                self.check()

    def _read(self, size: int) -> bytes:
        parts = []
        while size:
            try:
                part = self._socket.recv(size)
            except TimeoutError:
                self.check()
                continue
            if not part:
                raise ConnectionResetError("the connection was closed")
            parts.append(part)
            size -= len(part)
        return b"".join(parts)
