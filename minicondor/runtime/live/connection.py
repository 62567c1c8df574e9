"""One signed TCP connection. Each frame is a number and a message; an answer has its call's."""

import asyncio
import itertools
from typing import Any, Self

from minicondor.folder import LOOPBACK
from minicondor.protocol.codec import decode, encode
from minicondor.protocol.message import Malformed
from minicondor.protocol.signing import LENGTH_SIZE, NONCE_SIZE, SIGNATURE_SIZE, Framer, new_nonce

BROKEN = (OSError, EOFError, Malformed)
"""What any use of a connection may raise."""

_HANDSHAKE_PATIENCE = 30.0


class Connection:
    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._reader = reader
        self._writer = writer
        self.is_greeted = False

    async def greet(self, key: bytes, *, client: bool) -> Self:
        ours = new_nonce()
        async with asyncio.timeout(_HANDSHAKE_PATIENCE):
            self._writer.write(ours)
            theirs = await self._reader.readexactly(NONCE_SIZE)
            self._framer = Framer(key, ours + theirs if client else theirs + ours, client=client)
            self._writer.write(self._framer.proof())
            self._framer.check_proof(await self._reader.readexactly(SIGNATURE_SIZE))
        self.is_greeted = True
        return self

    async def read(self) -> Any:
        header = await self._reader.readexactly(LENGTH_SIZE)
        rest = await self._reader.readexactly(self._framer.remaining(header))
        return decode(self._framer.unseal(rest))

    def write(self, number: int, message: object) -> None:
        if not self._writer.is_closing():
            self._writer.write(self._framer.seal(encode((number, message))))

    def close(self) -> None:
        self._writer.close()


class Caller:
    """The calling end. It is used until it breaks, and then every call on it fails."""

    def __init__(self, port: int, key: bytes) -> None:
        self._port = port
        self._key = key
        self._connection: Connection | None = None
        self._unsent: list[tuple[int, object]] = []
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[object]] = {}
        self.broken = False

    def call(self, request: object) -> asyncio.Future[object]:
        number = next(self._numbers)
        if self._connection:
            self._connection.write(number, request)
        else:
            self._unsent.append((number, request))
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        return answer

    async def run(self) -> None:
        try:
            connection = Connection(*await asyncio.open_connection(LOOPBACK, self._port))
            try:
                await self._converse(await connection.greet(self._key, client=True))
            finally:
                connection.close()
        except BROKEN as error:
            for answer in self._waiting.values():
                if not answer.done():
                    answer.set_exception(error)
        finally:
            self.broken = True

    async def _converse(self, connection: Connection) -> None:
        self._connection = connection
        for number, request in self._unsent:
            connection.write(number, request)
        self._unsent.clear()
        while True:
            number, message = await connection.read()
            answer = self._waiting.pop(number)
            if not answer.done():
                answer.set_result(message)
