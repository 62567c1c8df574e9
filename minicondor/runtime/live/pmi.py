"""PMI-1: how the ranks of an MPICH program find each other with no mpiexec.

Each rank talks in lines of `key=value` words to its own starter. What it puts stays there until a
barrier, when the starters meet at node 0's and all get everything.
"""

import asyncio
import re
from contextlib import suppress
from pathlib import Path

from minicondor.classad import Ad
from minicondor.jobs.codes import format_id, id_of
from minicondor.protocol.claims import Membership
from minicondor.protocol.inside import Fence, LeaveFences
from minicondor.protocol.message import Refused, Unreachable

from ..executor import RankConduct
from .links import Calls
from .process import LiveProcess

_FIXED_ANSWERS = {
    "init": "response_to_init pmi_version=1 pmi_subversion=1 rc=0",
    "get_maxes": "maxes kvsname_max=256 keylen_max=64 vallen_max=1024",
    "get_appnum": "appnum appnum=0",
    "publish_name": "publish_result rc=-1 msg=unsupported",
    "unpublish_name": "unpublish_result rc=-1 msg=unsupported",
    "lookup_name": "lookup_result rc=-1 msg=unsupported",
}


class Fences:
    """The gang's barrier, at node 0."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._waiting: list[asyncio.Future[dict[str, str]]] = []
        self._values: dict[str, str] = {}
        self._left: int | None = None

    async def enter(self, values: dict[str, str]) -> dict[str, str]:
        passed: asyncio.Future[dict[str, str]] = asyncio.get_running_loop().create_future()
        self._waiting.append(passed)
        self._values.update(values)
        self._settle()
        return await passed

    def leave(self, rank: int) -> None:
        if self._left is None:
            self._left = rank
        self._settle()

    def _settle(self) -> None:
        if self._left is None and len(self._waiting) < self._size:
            return
        for passed in self._waiting:
            if passed.cancelled():
                continue
            if self._left is None:
                passed.set_result(self._values)
            else:
                passed.set_exception(Refused(f"rank {self._left} has ended"))
        self._waiting, self._values = [], {}


class RankServer:
    def __init__(self, calls: Calls, process: LiveProcess, gang: Membership, job: Ad) -> None:
        self._calls = calls
        self._process = process
        self._gang = gang
        # MPICH names its shared memory after this, so no other run on the machine may have it.
        self._name = f"job{format_id(id_of(job))}.{job.integer('JobRunCount')}.{gang.head_claim_id}"
        self._unshared: dict[str, str] = {}
        # A host for each rank. Ranks that think they share one poll shared memory without
        # yielding, and crawl when there are more of them than cores.
        self._values = {"PMI_process_mapping": f"(vector,(0,{gang.size},1))"}
        self.initialized = self.finalized = False
        self.abort_code: int | None = None
        self.trouble: str | None = None

    async def serve(self) -> None:
        """Return when the rank hangs up, or with `abort_code` or `trouble` if it must be killed."""
        while self.abort_code is None and not self.trouble:
            line = await self._process.read_line()
            if not line:
                return
            # Values may hold `=`, so only a word's first one divides it.
            words = dict(word.partition("=")[::2] for word in line.split())
            if answer := await self._answer(words):
                self._process.write_line(f"cmd={answer}")

    async def leave(self) -> None:
        if not self.finalized:
            with suppress(Refused, Unreachable):
                gang = self._gang
                await self._calls.call(LeaveFences(gang.head_claim_id, gang.node), gang.head_startd)

    def remove_shared_memory(self) -> None:
        """Remove the files that MPICH leaves if a rank does not get to MPI_Finalize."""
        with suppress(OSError):
            for path in Path("/dev/shm").glob(f"mpich_*_{_world_id(self._name):x}_*"):
                path.unlink(missing_ok=True)

    @property
    def conduct(self) -> RankConduct:
        return RankConduct(self.initialized, self.finalized, self.abort_code, self.trouble)

    async def _answer(self, words: dict[str, str]) -> str | None:
        self.initialized = True
        command, key = words.get("cmd", ""), words.get("key", "")
        match command:
            case "get_my_kvsname":
                return f"my_kvsname kvsname={self._name}"
            case "get_universe_size":
                return f"universe_size size={self._gang.size}"
            case "put":
                self._values[key] = self._unshared[key] = words.get("value", "")
                return "put_result rc=0 msg=success"
            case "get" if key in self._values:
                return f"get_result rc=0 msg=success value={self._values[key]}"
            case "get":
                return "get_result rc=-1 msg=unknown_key"
            case "barrier_in":
                return await self._barrier()
            case "finalize":
                self.finalized = True
                return "finalize_ack"
            case "abort":
                code = words.get("exitcode", "")
                self.abort_code = int(code) % 256 if re.fullmatch(r"-?\d{1,20}", code) else 1
            case _ if command not in _FIXED_ANSWERS:
                self.trouble = f"it asked for {words.get('mcmd', command)!r}, which is unsupported"
        return _FIXED_ANSWERS.get(command)

    async def _barrier(self) -> str | None:
        gang = self._gang
        fence, self._unshared = Fence(gang.head_claim_id, self._unshared), {}
        try:
            self._values.update(await self._calls.call(fence, gang.head_startd))
        except (Refused, Unreachable) as error:
            self.trouble = f"it waits for the other ranks, but {error}"
            return None
        return "barrier_out"


def _world_id(name: str) -> int:
    """The number by which MPICH knows a job: the 32-bit FNV-1a hash of its name."""
    value = 0x811C9DC5
    for byte in name.encode():
        value = (value ^ byte) * 0x01000193 % 2**32
    return value
