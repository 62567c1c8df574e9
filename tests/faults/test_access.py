"""Those without the key, at the ports and the folder of a pool that the test starts."""

import base64
import os
import random
import shlex
import socket
import sys
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest
from helpers import eventually, job, script

from minicondor.classad import Ad, parse_ads
from minicondor.client.connection import BlockingConnection
from minicondor.folder import LOOPBACK
from minicondor.protocol.admin import Recount
from minicondor.protocol.claims import SlotsAvailable
from minicondor.protocol.codec import encode
from minicondor.protocol.inside import GetDelayed, SetDelayed, StartCommand
from minicondor.protocol.message import Malformed
from minicondor.protocol.queue import NewCluster
from minicondor.protocol.signing import seal_datagram

DAEMONS = ["collector", "negotiator", "schedd", "startd.node1"]
needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")


def connect(rig, daemon):
    return socket.create_connection((LOOPBACK, rig.folder.locate(daemon)[1]), timeout=60)


def until_closed(stream):
    with suppress(ConnectionError):
        while stream.recv(4096):
            pass


def test_every_daemon_refuses_unsigned_and_wrongly_signed_messages(rig):
    rig.sh("minicondor up --nodes 1")
    body = encode(Recount())
    for daemon in DAEMONS:
        _, tcp_port, udp_port = rig.folder.locate(daemon)
        with pytest.raises(Malformed):
            BlockingConnection(LOOPBACK, tcp_port, b"another key")
        with connect(rig, daemon) as stream:
            stream.sendall(bytes(48) + len(body).to_bytes(4) + body)
            until_closed(stream)
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for datagram in body, seal_datagram(b"another key", udp_port, time.time(), body):
                sender.sendto(datagram, (LOOPBACK, udp_port))
        eventually(lambda daemon=daemon: rig.log(daemon).count("not signed") == 3)


def test_a_stranger_who_knows_a_claim_id_cannot_chirp_or_run_a_command(rig):
    rig.sh("minicondor up --nodes 1")
    script(rig.cwd / "job.sh", 'cp "$_CONDOR_CHIRP_CONFIG" draft; mv draft chirp; exec sleep 1000')
    rig.submit("universe = parallel\nmachine_count = 1\nexecutable = job.sh\nqueue")
    eventually((rig.cwd / "chirp").exists)
    [config] = parse_ads((rig.cwd / "chirp").read_text())
    claim, port = config["ClaimId"], rig.folder.locate("startd.node1")[1]

    def act(who, key):
        streams = [os.devnull, str(rig.cwd / who), os.devnull]
        with closing(BlockingConnection(LOOPBACK, port, key)) as connection:
            connection.call(SetDelayed(claim, Ad({who: 1})))
            connection.call(StartCommand(claim, config["Spool"], "true", *streams))

    with pytest.raises(Malformed):
        act("Stranger", b"another key")
    act("Owner", rig.folder.key())
    eventually((rig.cwd / "Owner").exists)
    assert not (rig.cwd / "Stranger").exists()
    assert list(rig.session.call_at("startd.node1", GetDelayed(claim))) == ["Owner"]


def test_pmi_has_no_address_and_a_ranks_garbage_ends_only_its_job(rig):
    rig.sh("minicondor up --nodes 1")
    (rig.cwd / "rank.py").write_text(
        "import os, socket, sys\n"
        "pmi = socket.socket(fileno=int(os.environ['PMI_FD']))\n"
        "print(pmi.family.name, repr(pmi.getsockname() + pmi.getpeername()), flush=True)\n"
        "pmi.sendall(eval(sys.argv[1]))\n"
        "pmi.recv(1)\n"
    )
    garbage = ["bytes(range(256))", "b'cmd=abort exitcode=%s\\n' % (b'9' * 5000)", "bytes(10**7)"]
    for text in garbage:
        script(rig.cwd / "job.sh", f"exec {shlex.join([sys.executable, 'rank.py', text])}")
        rig.submit("universe = mpi\nmachine_count = 1\nexecutable = job.sh\noutput = out\nqueue")
        rig.drain()
        assert (rig.cwd / "out").read_text() == "AF_UNIX ''\n"
    assert rig.history("ExitCode") == [(1,)] * 3
    rig.assert_no_death()


def test_a_replayed_conversation_or_datagram_is_refused(rig, monkeypatch):
    rig.sh("minicondor up --nodes 1")
    said, send = [], BlockingConnection._send
    with monkeypatch.context() as patch:
        patch.setattr(
            BlockingConnection, "_send", lambda self, data: said.append(data) or send(self, data)
        )
        assert rig.session.call(NewCluster()) == 1
    with connect(rig, "schedd") as stream:
        stream.sendall(b"".join(said))
        until_closed(stream)
    assert rig.session.call(NewCluster()) == 2
    port = rig.folder.locate("schedd")[2]
    datagram = seal_datagram(rig.folder.key(), port, time.monotonic(), encode(SlotsAvailable()))
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        for _ in range(2):
            sender.sendto(datagram, (LOOPBACK, port))
    eventually(lambda: "repeated datagram" in rig.log("schedd"))


def test_silent_and_slow_callers_cannot_use_up_a_daemons_descriptors(rig):
    rig.sh("ulimit -n 128; minicondor up --nodes 1")
    with ExitStack() as stack:
        for daemon in "schedd", "startd.node1":
            for number in range(200):
                stream = stack.enter_context(connect(rig, daemon))
                with suppress(ConnectionError):
                    stream.sendall(bytes(number % 40))
                    stream.recv(1)
            assert len(os.listdir(f"/proc/{rig.pid(daemon)}/fd")) < 100
        rig.submit(job(0))
        rig.drain()
    assert rig.events(5) == {(1, 0): 1}
    rig.assert_no_crash()


def test_garbage_does_not_fill_the_log(rig):
    rig.sh("minicondor up --nodes 1")
    chance = random.Random(0)
    for daemon in DAEMONS:
        address = LOOPBACK, rig.folder.locate(daemon)[2]
        with socket.socket(type=socket.SOCK_DGRAM) as sender:
            for _ in range(500):
                sender.sendto(chance.randbytes(chance.choice([0, 1, 40, 9000])), address)
        for _ in range(30):
            with connect(rig, daemon) as stream:
                stream.sendall(chance.randbytes(100))
                until_closed(stream)
    rig.submit(job(0))
    rig.drain()
    assert [rig.log(daemon).count("not signed") for daemon in DAEMONS] == [10] * 4
    rig.assert_no_crash()


def test_the_key_is_in_no_log_command_line_or_environment(rig):
    rig.sh("minicondor up --nodes 1")
    rig.submit("executable = /bin/sh\narguments = \"-c 'env; cat .[a-z]*'\"\noutput = seen\nqueue")
    rig.drain()
    key = rig.folder.key()
    places = [rig.cwd / "seen", rig.cwd / "jobs.log", *(rig.path / "log").iterdir()]
    for name in rig.folder.published():
        places += [Path(f"/proc/{rig.pid(name)}/{part}") for part in ("cmdline", "environ")]
    everything = b"".join(path.read_bytes() for path in places)
    assert b"_CONDOR_SCRATCH_DIR" in everything
    for form in key, key.hex().encode(), base64.b64encode(key), repr(key).encode():
        assert form not in everything


@needs_root
def test_a_folder_of_another_user_is_refused(rig):
    rig.path.mkdir()
    os.chown(rig.path, 12345, 12345)
    for command in "up", "down", "ps", "logs", "env", f"run --dir {rig.path} true":
        assert "belongs to another user" in rig.refusal(f"minicondor {command}")
    assert "belongs to another user" in rig.refusal("mc_q")
    assert list(rig.path.iterdir()) == []


@needs_root
def test_a_key_that_another_user_left_in_an_open_folder_is_refused(rig):
    rig.path.mkdir()
    (key := rig.path / "pool.key").touch()
    os.chown(key, 12345, 12345)
    assert f"{key} belongs to another user" in rig.refusal("minicondor up")
    assert key.read_bytes() == b""
