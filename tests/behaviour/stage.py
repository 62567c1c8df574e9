"""What the behaviour tests share. It reaches a pool only through `SyncPool`.

The same tests run on minicondor and, under `scripts/test-on-htcondor`, on real HTCondor.
"""

import textwrap
import time

import pytest
from helpers import DEDICATED, alive, script

WAIT_FOR_ALL = '+ParallelShutdownPolicy = "WAIT_FOR_ALL"'
TRANSFER = "should_transfer_files = yes"
BUSY = 'Activity == "Busy"'

_QUICK_TIMERS = """
NEGOTIATOR_INTERVAL = 1
NEGOTIATOR_CYCLE_DELAY = 1
NEGOTIATOR_MIN_INTERVAL = 1
NEGOTIATOR_UPDATE_AFTER_CYCLE = true
SCHEDD_INTERVAL = 1
SCHEDD_MIN_INTERVAL = 1
UPDATE_INTERVAL = 1
POLLING_INTERVAL = 1
PERIODIC_EXPR_INTERVAL = 1
"""


def machine(slots, extra="", *, htcondor=""):
    """The mark for a pool of one machine with this many dedicated one-core slots.

    `htcondor` is more config for real HTCondor alone, whose timers need to be slower.
    """
    config = f"""
MINICONDOR_NODES = 0
NUM_CPUS = {slots}
MEMORY = {slots * 1024}
SLOT_TYPE_1 = cpus=1, memory=1024
SLOT_TYPE_1_PARTITIONABLE = false
NUM_SLOTS_TYPE_1 = {slots}
UNUSED_CLAIM_TIMEOUT = 600
POLLING_INTERVAL = 0.1
PERIODIC_EXPR_INTERVAL = 0.1
{DEDICATED}
{textwrap.dedent(extra)}
# Only minicondor has this knob.
if ! defined PARALLEL_SHUTDOWN_DELAY
{_QUICK_TIMERS}
{textwrap.dedent(htcondor)}
endif
"""
    return pytest.mark.minicondor(config=config)


def partitionable(cpus, extra="", *, htcondor=""):
    whole = "SLOT_TYPE_1 = 100%\nSLOT_TYPE_1_PARTITIONABLE = true\nNUM_SLOTS_TYPE_1 = 1\n"
    return machine(cpus, whole + textwrap.dedent(extra), htcondor=htcondor)


def defect(reason):
    """The mark of a test that HTCondor 23.9 is known to fail, and minicondor must pass."""
    return pytest.mark.xfail("config.getoption('htcondor')", reason=reason, strict=True)


class Stage:
    """A pool, and the folder that its jobs are submitted from."""

    def __init__(self, pool, folder, *, real):
        self.pool = pool
        self.folder = folder
        self._pause, self._patience = (0.25, 60) if real else (0.01, 20)
        self.script("gate.sh", 'echo $$ >>"$HERE/up.$1.${_CONDOR_PROCNO:-0}"\nawait "go.$1"')

    def until(self, probe, wanted=True):
        __tracebackhide__ = True
        deadline = time.monotonic() + self._patience
        while (got := probe()) != wanted and time.monotonic() < deadline:
            time.sleep(self._pause)
        assert got == wanted

    def stays(self, probe, wanted):
        """It holds now, and through the negotiator's next few cycles."""
        __tracebackhide__ = True
        ask = "condor_status -negotiator -af LastNegotiationCycleTime0 NextNegotiationCycleTime"
        seen = {self.tool(ask)}
        for _ in range(3):
            assert probe() == wanted
            self.tool("condor_reschedule")
            self.until(lambda: (now := self.tool(ask)) not in seen and not seen.add(now))
        assert probe() == wanted

    def tool(self, command):
        done = self.pool.run(command)
        assert done.status == 0, done
        return done.stdout

    def write(self, name, text=""):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)

    def read(self, name):
        path = self.folder / name
        return path.read_text().strip() if path.exists() else None

    def script(self, name, body):
        """In it, $HERE is the folder, and `await FILE` waits until that is there."""
        wait = 'until [ -e "$HERE/$1" ]; do [ -d "$HERE" ] || exit 99; sleep 0.05; done'
        script(self.folder / name, f"HERE='{self.folder}'\nawait() {{ {wait}; }}\n{body}")

    def submit(self, body, *lines, nodes=None, count=1):
        """Queue a shell script, as a gang if it has `nodes`; return the cluster."""
        name = f"job{len(list(self.folder.glob('job*.sh')))}.sh"
        self.script(name, textwrap.dedent(body))
        return self._queue(f"executable = {name}", *lines, nodes=nodes, count=count)

    def gate(self, tag, *lines, nodes=None, count=1):
        """Queue a job that notes each start, and runs until `finish(tag)`; return the cluster."""
        program = f"executable = gate.sh\narguments = {tag}"
        return self._queue(program, *lines, nodes=nodes, count=count)

    def _queue(self, *lines, nodes, count):
        gang = ["universe = parallel", f"machine_count = {nodes}"] if nodes else []
        return self.pool.submit("\n".join([*gang, *lines, f"queue {count}"]))[0].partition(".")[0]

    def started(self, tag, *lines, nodes=None, count=1):
        """`gate`, and wait until all of it runs and its log says so."""
        job = self.gate(tag, *lines, nodes=nodes, count=count)
        self.until(lambda: self.starts(tag), [1] * (nodes or 1) * count)
        self.until(lambda: 1 in self.codes(job))
        return job

    def finish(self, tag):
        self.write(f"go.{tag}")

    def _pids(self, tag):
        return [path.read_text().split() for path in sorted(self.folder.glob(f"up.{tag}.*"))]

    def starts(self, tag):
        """How often each node of a gate has started. One that never has is left out."""
        return list(map(len, self._pids(tag)))

    def alive(self, tag):
        return sum(alive(pid) for pids in self._pids(tag) for pid in pids)

    def procs(self, cluster, *names):
        return _columns(self.pool.jobs(f"ClusterId == {cluster}"), names)

    def slots(self, *names, where=None):
        return _columns(self.pool.slots(where), names)

    def ends(self, job, *names, status="completed"):
        """Wait for a status; return these attributes of the job."""
        return _columns([self.pool.wait(job, status, timeout=self._patience)], names)[0]

    def events(self, job, code=None):
        """Without those on a job's size and its transfers, in which the pools differ."""
        events = (each for each in self.pool.events(job) if each.code not in (6, 40))
        return [each for each in events if code in (None, each.code)]

    def codes(self, job):
        return [event.code for event in self.events(job)]

    def text(self, job, code):
        """Wait for the first event of a kind."""
        self.until(lambda: code in self.codes(job))
        return self.events(job, code)[0].text


def _columns(ads, names):
    return [ad.get(names[0]) if len(names) == 1 else tuple(map(ad.get, names)) for ad in ads]
