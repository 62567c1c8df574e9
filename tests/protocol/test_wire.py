import random

import pytest

from minicondor.classad import Ad, parse
from minicondor.jobs.actions import Action
from minicondor.protocol.codec import decode, encode
from minicondor.protocol.message import Malformed
from minicondor.protocol.queue import Act, Cluster, Selection, Submit
from minicondor.protocol.signing import MAX_FRAME, DatagramGate, Framer, seal_datagram

KEY, NONCES = b"k" * 32, b"n" * 32
AD = Ad({"Cmd": "caf\udce9", "Big": -(2**63), "Rank": 0.5, "Start": parse("a && [b = 1].b")})
MESSAGES = [
    Submit((Cluster(7, AD, (Ad({"ProcId": 0}),)),)),
    Act(Action.HOLD, Selection(((1, -1),), parse('Owner == "é"')), "why"),
]


@pytest.mark.parametrize("message", MESSAGES)
def test_a_message_comes_back_the_same(message):
    assert decode(encode(message)) == message


def test_damaged_bytes_are_malformed_or_some_other_value():
    chance, refused = random.Random(0), 0
    for _ in range(3000):
        data = bytearray(encode(chance.choice(MESSAGES)))
        data[chance.randrange(len(data))] = chance.randrange(256)
        try:
            decode(bytes(data))
        except Malformed:
            refused += 1
    assert refused > 1000


def test_a_frame_is_good_once_in_its_own_place():
    client, server = Framer(KEY, NONCES, client=True), Framer(KEY, NONCES, client=False)
    server.check_proof(client.proof())
    frame = client.seal(b"hello")[4:]
    assert server.unseal(frame) == b"hello"
    replayed, reflected = server, client
    elsewhere = Framer(KEY, b"m" * 32, client=False)
    stranger = Framer(b"x" * 32, NONCES, client=False)
    for reader in replayed, reflected, elsewhere, stranger:
        with pytest.raises(Malformed):
            reader.unseal(frame)


def test_a_frame_over_the_limit_is_refused_by_its_header():
    with pytest.raises(Malformed, match="limit"):
        Framer.remaining((MAX_FRAME + 1).to_bytes(4))


def test_a_datagram_is_good_once_at_its_own_port_while_fresh():
    gate = DatagramGate(KEY, 5000)
    datagram = seal_datagram(KEY, 5000, 100.0, b"hello")
    assert gate.unseal(datagram, 101.0) == b"hello"
    for bad in (
        datagram,
        b"",
        seal_datagram(KEY, 5001, 100.0, b"x"),
        seal_datagram(b"x" * 32, 5000, 100.0, b"x"),
        seal_datagram(KEY, 5000, 10.0, b"x"),
        seal_datagram(KEY, 5000, 1000.0, b"x"),
    ):
        with pytest.raises(Malformed):
            gate.unseal(bad, 101.0)
