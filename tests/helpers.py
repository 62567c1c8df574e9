"""What tests of whole pools share."""

import time

import pytest

DEDICATED = """
DedicatedScheduler = "DedicatedScheduler@$(FULL_HOSTNAME)"
STARTD_ATTRS = $(STARTD_ATTRS) DedicatedScheduler
"""


def static(slots):
    """The config of one machine with this many one-core slots."""
    return f"""
        NUM_CPUS = {slots}
        MEMORY = {slots * 1024}
        SLOT_TYPE_1 = cpus=1, memory=1024
        NUM_SLOTS_TYPE_1 = {slots}
    """


def job(seconds=60, extra="", count=1):
    return f"executable = /bin/sleep\narguments = {seconds}\n{extra}\nqueue {count}"


def gang(nodes, seconds=60, extra="", count=1, universe="parallel"):
    return job(seconds, f"universe = {universe}\nmachine_count = {nodes}\n{extra}", count)


def deferred(seconds, extra=""):
    return job(10, f"deferral_time = $(SUBMIT_TIME) + {seconds}\n{extra}")


def out(pool, command):
    """What a tool prints, which must succeed."""
    done = pool.run(command)
    assert done.status == 0, done.stderr
    return done.stdout


def codes(pool, job_id):
    """Without transfers, and event 006, which a live job gets if it is kept for eight seconds."""
    return [event.code for event in pool.events(job_id) if event.code not in (6, 40)]


def starts(pool, job_id):
    return [event.time for event in pool.events(job_id) if event.code == 1]


def statuses(pool):
    return [each.status for each in pool.jobs()]


def phases(pool):
    """Each slot's state and activity, once the startds' datagrams have gone out."""
    pool.advance(0.1)
    return [f"{slot.state}/{slot.activity}" for slot in pool.slots()]


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def eventually(probe):
    """Wait for a condition of a live pool; return its value."""
    deadline = time.monotonic() + 60
    while not (value := probe()):
        if time.monotonic() > deadline:
            pytest.fail(f"gave up waiting; the last value was {value!r}")
        time.sleep(0.01)
    return value


def alive(pid):
    try:
        with open(f"/proc/{pid}/stat") as file:
            return file.read().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False
