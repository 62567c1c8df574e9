"""What needs no pool gives the same results as PyPI's `htcondor`."""

import enum
import inspect
import pickle
from datetime import UTC, datetime
from pathlib import Path

import classad2
import htcondor2
import pytest
from helpers import gang, job

from minicondor.bindings import classad2 as our_classad
from minicondor.bindings import htcondor2 as our_htcondor
from minicondor.jobs.log_reader import LogReader

SUBMIT = "# note\n+A = 1\nb = 1\nb = $(b) $(Process)\nqueue 2 x,y from (\n1 2\n3 4 5\n)\n"
EXPRESSIONS = r"""
[(k, ad[k], ad.eval(k), ad.lookup(k)) for k in sorted(ad)]
ad.get("nope", 3), "B" in ad, len(ad)
ad["nope"]
ad.eval("nope")
ad.lookup("nope")
str(ClassAd({"n": {"z": [1, 2]}})), repr(ClassAd()), ClassAd({"a": "q"}).printOld()
ClassAd({"a": [1, "x", None]}).printJson()
ClassAd("[a = 1; b = a + 1]").eval("b")
ClassAd("a = 1")
ClassAd(3)
ClassAd({"a": 1}) == ClassAd({"A": 1}), ClassAd({"a": 1}) == {"a": 1}
ClassAd({"when": datetime(2020, 1, 1, tzinfo=UTC)})["when"]
pickle.loads(pickle.dumps(ad)) == ad
ClassAd({"x": 2}).matches(wants), wants.matches(ClassAd({"x": 2}))
ExprTree("1 +")
ExprTree("b + TARGET.x").eval(ad, ClassAd({"x": 2})), ExprTree("b + 1").simplify(ad)
ExprTree("{1, 1 + 1}").eval(), ExprTree("1+1") == ExprTree("1 + 1"), bool(ExprTree("false"))
quote('a"b\\'), unquote('"a\\"b"')
unquote("a")
list(parseAds("a = 1\n\nb = 2\n")), list(parseAds("[a = 1][b = 2]")), list(parseAds(""))
parseOne("a = 1\n\nb = 2\n")["b"]
[parseNext(file) for _ in range(3)]
str(Submit({"executable": "x", "+Foo": '"x"', "getenv": True, "n": 1.5}))
dict(Submit(SUBMIT)), Submit(SUBMIT).expand("b"), Submit(SUBMIT).getQArgs()
list(Submit(SUBMIT).itemdata()), list(Submit("queue in a b").itemdata())
str(Submit("a = 1\nqueue 3\nb = 2\nqueue"))
dict(Submit({"initial_dir": Path("/a"), "+Ad": ClassAd({"b": "c"})}))
Submit({"a": None})
Submit({"a": "x\ny"})
Submit({"queue": "3"})
Submit(a=1)
Submit("nonsense")
Submit(a="1")["b"]
Submit(a="1").pop("a")
JobEventLog("/no/such/log")
""".strip().splitlines()


def outcome(text, file, *modules):
    names = {"SUBMIT": SUBMIT, "datetime": datetime, "UTC": UTC, "file": file, "pickle": pickle}
    names["Path"] = Path
    for module in modules:
        names |= vars(module)
    ad, expr = names["ClassAd"], names["ExprTree"]
    names["wants"] = ad({"Requirements": expr("TARGET.x > 1")})
    names["ad"] = ad(
        {
            "b": 1,
            "s": 'x"y',
            "l": [1, expr("b + 1")],
            "n": {"z": 2.5},
            "e": expr("b + 1"),
            "u": None,
        }
    )
    try:
        return repr(eval(text, names))
    except Exception as error:
        return type(error).__name__


@pytest.mark.parametrize("text", EXPRESSIONS)
def test_same_result(text, tmp_path):
    path = tmp_path / "ads"
    path.write_text("a = 1\n\nb = 2\n\n")
    with path.open() as theirs, path.open() as ours:
        expected = outcome(text, theirs, classad2, htcondor2)
        assert expected != "NameError"
        assert outcome(text, ours, our_classad, our_htcondor) == expected


@pytest.mark.parametrize("name", our_htcondor.__all__)
def test_same_members_and_parameters(name):
    ours, theirs = getattr(our_htcondor, name), getattr(htcondor2, name)
    if isinstance(ours, enum.EnumType):
        assert {each.name: theirs[each.name] for each in ours} == {e.name: e for e in ours}
    elif isinstance(ours, type):
        for member, method in vars(ours).items():
            if inspect.isfunction(method) and member[0] != "_":
                mine = list(inspect.signature(method).parameters)
                real = list(inspect.signature(getattr(theirs, member)).parameters)
                assert mine == real[: len(mine)], member
    else:
        assert callable(ours) == callable(theirs)


def test_events_have_the_same_attributes(simulate, tmp_path):
    pool = simulate(config="PREEMPT = TARGET.Unwanted =?= true\nWANT_HOLD = true")
    [rerun] = pool.submit(job(5, "on_exit_remove = NumJobStarts > 1\n+SimExitCode = 3"))
    [parallel] = pool.submit(gang(2, 5))
    [held] = pool.submit(job(1000, '+SubmitEventNotes = "a note"'))
    pool.submit(job(1000, "+Unwanted = true"))
    pool.wait(rerun)
    pool.wait(parallel)
    for tool in "mc_suspend", "mc_continue":
        pool.run([tool, held])
        pool.advance(5)
    for act in pool.hold, pool.release, pool.remove:
        act(held)
        pool.advance(5)
    data = pool._backend.session.read_log(pool.job(held)["UserLog"], 0)
    (tmp_path / "log").write_bytes(data)

    def read(module):
        return [
            (int(each.type), each.cluster, each.proc, each.timestamp, comparable(each))
            for each in module.JobEventLog(str(tmp_path / "log")).events(0)
        ]

    def comparable(event):
        # For a node that exited, HTCondor gives a signal of -1.
        return {
            name: sorted(value.items()) if name == "ExecuteProps" else repr(value)
            for name, value in event.items()
            if value != -1
        }

    codes = {each.code for each in LogReader("log").feed(data)}
    assert codes == {0, 1, 4, 5, 9, 10, 11, 12, 13, 14, 15, 21}
    assert read(our_htcondor) == read(htcondor2)
