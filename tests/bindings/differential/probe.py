"""Prints, as JSON, what each line of a file of cases gives with the bindings that Python finds.

Usage: probe.py 1|2 CASES. A line is Python that ends with an expression. For `names`, in place of
a file, it prints every public name. Each case has a process of its own, as a real wheel may crash.
"""

import ast
import datetime  # noqa: F401
import enum
import importlib
import inspect
import io
import json
import logging
import os
import pickle  # noqa: F401
import signal
import sys
import tempfile
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

warnings.simplefilter("ignore")
SUFFIX = "" if sys.argv[1] == "1" else "2"
h, c = (importlib.import_module(name + SUFFIX) for name in ("htcondor", "classad"))

LOG = """\
000 (001.000.000) 2026-01-05 10:00:00 Job submitted from host: <127.0.0.1:9618>
...
012 (001.000.000) 2026-01-05 10:00:09 Job was held.
\tvia condor_hold (by user ann)
\tCode 1 Subcode 0
...
"""


def file(text, mode="r"):
    name = tempfile.mkstemp(dir=".")[1]
    Path(name).write_text(text)
    return open(name, mode)


def held(count=1, **more):
    """Queue held jobs, and return their cluster."""
    description = h.Submit({"executable": "/bin/true", "hold": "true", **more})
    return h.Schedd().submit(description, count).cluster()


def values(cluster, name):
    jobs = h.Schedd().query(f"ClusterId == {cluster}", ["ProcId", name])
    return [job.get(name) for job in sorted(jobs, key=lambda job: job["ProcId"])]


def gone(count=1):
    """Put jobs in the history, and return their cluster."""
    cluster = held(count)
    h.Schedd().act(h.JobAction.Remove, f"ClusterId == {cluster}")
    while len(list(h.Schedd().history(f"ClusterId == {cluster}", ["ProcId"]))) < count:
        time.sleep(0.05)
    return cluster


def shown(value):
    kind = type(value).__name__
    if isinstance(value, c.ClassAd):
        # A real schedd gives its queue's size at its last count, which depends on timing.
        keys = sorted(key for key in value if key != "TotalJobAds")
        return f"ClassAd({', '.join(f'{key}={shown(value[key])}' for key in keys)})"
    if isinstance(value, c.ExprTree):
        return f"ExprTree({value})"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{key}: {shown(value[key])}' for key in sorted(value))}}}"
    if isinstance(value, list | tuple | Iterator):
        return f"{'iter' if isinstance(value, Iterator) else kind}({', '.join(map(shown, value))})"
    if isinstance(value, int) and hasattr(value, "name"):
        return f"{kind}.{value.name}"
    return repr(value)


def outcome(line):
    names = {**globals(), "ClassAd": c.ClassAd, "E": c.ExprTree, "Submit": h.Submit}
    names["ad"] = c.ClassAd('[b = 1; s = "x\\"y"; l = {1, b + 1}; n = [z = 2.5]; e = b + 1]')
    names["HELD"] = {"executable": "/bin/true", "hold": "true", "MY.V": '"$(x)|$(Item)"'}
    warned = io.StringIO()
    logging.getLogger("minicondor").addHandler(logging.StreamHandler(warned))
    *statements, last = ast.parse(line).body
    try:
        exec(compile(ast.Module(statements, []), "case", "exec"), names)
        result = shown(eval(compile(ast.Expression(last.value), "case", "eval"), names))
    except Exception as error:
        # Version 1's ArgumentError is a TypeError, and cannot be imported.
        result = f"raises {type(error).__name__.replace('ArgumentError', 'TypeError')}"
    return result + ("\n" + warned.getvalue() if "would raise" in warned.getvalue() else "")


def isolated(line):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        signal.alarm(60)
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        os.write(writing, outcome(line).encode(errors="backslashreplace"))
        os._exit(0)
    os.close(writing)
    with open(reading) as answer:
        result = answer.read()
    os.waitpid(child, 0)
    return result or "crashes"


def public_names(module):
    """Each name, with an enumeration's numbers, an exception's bases or a class's members."""
    for name in dir(module):
        value = getattr(module, name)
        if name.startswith("_") or inspect.ismodule(value) or name == "Optional":
            continue
        key = f"{module.__name__.rpartition('.')[2]}.{name}"
        yield key, "lacking" if type(value).__name__ == "Lacking" else "present"
        if not isinstance(value, type):
            continue
        if issubclass(value, int):
            members = value.__members__ if isinstance(value, enum.EnumType) else value.names
            yield from ((f"{key}.{each}", int.__int__(members[each])) for each in members)
        elif issubclass(value, Exception):
            yield from ((f"{key}({base.__name__})", "present") for base in value.__mro__[1:-3])
        else:
            yield from ((f"{key}.{each}", "present") for each in dir(value) if each[0] != "_")


if sys.argv[2] == "names":
    results = {key: str(value) for module in (h, c) for key, value in public_names(module)}
else:
    lines = [line for line in Path(sys.argv[2]).read_text().splitlines() if line[:1] not in "#"]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["TZ"] = "EST5"
        time.tzset()
        results = {line: isolated(line) for line in lines}
json.dump(results, sys.stdout, indent=0)
