"""Seeded damage to real inputs: each is read or refused, and nothing else is raised.

FUZZ_ROUNDS multiplies the length of each test.
"""

import asyncio
import errno
import json
import os
import random
import re
import subprocess
from pathlib import Path

import msgpack
import pytest
from helpers import gang, job

from minicondor.classad import ParseError, format_long, parse_ads, to_json
from minicondor.config import load_config, load_pool_config
from minicondor.errors import UserError
from minicondor.protocol.codec import decode, encode
from minicondor.protocol.message import Malformed
from minicondor.protocol.signing import NONCE_SIZE, Framer
from minicondor.records import TYPES
from minicondor.runtime.live import connection
from minicondor.runtime.roster import Roster
from minicondor.sim.pool import HOST

ROUNDS = int(os.environ.get("FUZZ_ROUNDS", 1))
NOISE = [
    *"$()[]{}\"'\\:=,;#@%*?-+. \t\r\n\0é\udcff²",
    *("$(", "$$(", "$INT(", "$F", "\\\n", "\nif ", "\nendif\n", "\nqueue ", " in ", " from "),
    *("-1", "0", "1e999", "nan", "9" * 30, "9" * 5000, "undefined", "error"),
]


def corpus(language):
    lines = (Path(__file__).parents[1] / language / "cases.jsonl").read_bytes().splitlines()
    return list(map(json.loads, lines))


def damaged(samples, count):
    chance = random.Random(ROUNDS)
    for _ in range(count * ROUNDS):
        text = chance.choice(samples)
        for _ in range(chance.randint(1, 3)):
            words = re.findall(r"\w+|\W", text) or [""]
            other = chance.choice(chance.choice(samples).split("\n"))
            words[chance.randrange(len(words))] = chance.choice(
                [*chance.sample(NOISE, 2), other, ""]
            )
            text = "".join(words)
        yield text


def assert_read_or_refused(read, texts, refusal=UserError):
    outcomes = set()
    for text in texts:
        try:
            read(text)
            outcomes.add("read")
        except refusal as error:
            assert str(error)
            outcomes.add("refused")
        except Exception as error:
            error.add_note(f"while reading {text!r}")
            raise
    assert outcomes == {"read", "refused"}


@pytest.fixture
def confined(tmp_path, monkeypatch):
    """Both languages can run commands, and a damaged one could be any."""

    def refuse(*_, **__):
        raise OSError(errno.ENOENT, "not in this test")

    monkeypatch.setattr(subprocess, "Popen", refuse)
    monkeypatch.chdir(tmp_path)


def samples(language, name):
    texts = (case["files"].get(name, "") for case in corpus(language))
    return [text for text in texts if text and "into" not in text]


def test_config_files(confined):
    def read(text):
        Path("config").write_bytes(os.fsencode(text))
        config = load_config("config", host=HOST, environ={})
        for name in re.findall(r"^\w+", text, re.M):
            config.text(name)
        Roster(load_pool_config(host=HOST, files=["config"], environ={}))

    assert_read_or_refused(read, damaged(samples("config", "condor_config"), 200))


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_submit_files(confined, simulate):
    pool = simulate()

    def read(text):
        pool.submit(f"{text}\n")
        pool.advance(1)
        pool.run("mc_q -nobatch")
        pool.run("mc_rm -all")

    assert_read_or_refused(read, damaged(samples("submit", "job.sub"), 200))


def test_listings_of_ads():
    def read(text):
        for ad in parse_ads(text):
            assert format_long(ad) is not None
            assert len(json.loads(to_json(ad))) == len(ad)
            for name in ad:
                ad.eval(name)

    forms = [
        "[a = {0}; b = a]",
        "A = {0}\nB = A\n\nC = 1\n",
        '[{{"a": "\\/Expr({0})\\/", "b": [1]}}]',
    ]
    texts = [form.format(case["expr"]) for case in corpus("classad") for form in forms]
    assert_read_or_refused(read, damaged(texts, 2000), ParseError)


def test_messages_of_any_shape():
    chance = random.Random(ROUNDS)

    def value(depth):
        if depth == 0:
            return chance.choice([None, True, -1, 2**63, 0.5, "", "a +", b"\xff", b"1 +"])
        parts = [value(chance.randrange(depth)) for _ in range(chance.randint(0, 4))]
        fields = dict(zip("abcd", parts, strict=False))
        body = chance.choice([fields, [chance.choice(sorted(TYPES)), *parts], value(0)])
        return chance.choice([parts, msgpack.ExtType(chance.randrange(4), msgpack.packb(body))])

    bodies = (msgpack.packb(value(3)) for _ in range(3000 * ROUNDS))
    assert_read_or_refused(decode, bodies, Malformed)


def test_a_message_nested_without_end_is_refused():
    body = b"\xc0"
    for _ in range(5000):
        body = msgpack.packb(msgpack.ExtType(2, b"\x92\xa7Refusal" + body))
    for each in body, b"\x91" * 100_000:
        with pytest.raises(Malformed):
            decode(each)


async def test_a_damaged_stream_gives_only_the_frames_before_the_damage(monkeypatch):
    class Sink:
        def write(self, data):
            pass

    key, nonce, chance = b"k" * 32, b"n" * NONCE_SIZE, random.Random(ROUNDS)
    monkeypatch.setattr(connection, "new_nonce", lambda: nonce)
    client = Framer(key, nonce * 2, client=True)
    parts = [nonce + client.proof(), *(client.seal(encode((n, "text"))) for n in range(3))]
    for _ in range(1000 * ROUNDS):
        spoilt = chance.randrange(len(parts))
        part = bytearray(parts[spoilt])
        part[chance.randrange(len(part))] ^= chance.randrange(1, 256)
        reader, heard = asyncio.StreamReader(), []
        reader.feed_data(b"".join([*parts[:spoilt], part, *parts[spoilt + 1 :]]))
        reader.feed_eof()
        with pytest.raises((Malformed, EOFError)):
            server = await connection.Connection(reader, Sink()).greet(key, client=False)
            while True:
                heard.append(await server.read())
        assert heard == [(n, "text") for n in range(spoilt - 1)]


ODD_VALUES = [
    *("undefined", "error", "true", "-1", "0", "9223372036854775807", "0.5", "1e308"),
    *('real("nan")', 'real("inf")', 'real("-inf")', '""', '"x"', r'"\"\'"', "{1}", "[a = 1]"),
]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_no_value_of_a_jobs_attribute_crashes_a_daemon(simulate):
    pool, chance = simulate(), random.Random(ROUNDS)
    sources = (Path(__file__).parents[2] / "daemons").rglob("*.py")
    names = {
        name for path in sources for name in re.findall(r'"([A-Z][a-z]\w+)"', path.read_text())
    }
    names = sorted(names.union(pool.wait(pool.submit(job(1))[0])))

    def read(changes):
        lines = "".join(f"+{name} = {value}\n" for name, value in changes[1:])
        [submitted] = pool.submit(chance.choice([job(2, lines), gang(2, 2, lines)]))
        pool.advance(1)
        pool.run(["mc_qedit", submitted, *changes[0]])
        pool.advance(chance.choice([0, 3]))
        for command in "hold -all", "release -all", "q", "rm -all", "rm -all -forcex":
            pool.run(f"mc_{command}")

    def draw():
        return [(name, chance.choice(ODD_VALUES)) for name in chance.sample(names, 6)]

    assert_read_or_refused(read, (draw() for _ in range(100 * ROUNDS)))
