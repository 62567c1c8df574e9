"""Rewrites a capture so that it names no user, host or path, and still plays the same.

Numbers stay. Of the other attributes only those stay that scheduling reads, since any text could
hold a name. Groups keep their names, as the config has knobs that are named after them.
"""

import re
from collections.abc import Iterable, Sequence

from minicondor.classad import Ad, Expr, ParseError, Stored, evaluate, parse, quote, unparse
from minicondor.why.wording import listed

from .folder import Taken
from .lengths import LIKENESS
from .pseudonyms import DOMAIN_KNOBS, Pseudonyms
from .submission import keys_read, names_read

_HTCONDORS_OWN = ("mytype", "state", "activity", "slottype", "machineresources")
"""Their values are HTCondor's words, even if a user has one of those for a name."""
_NEEDED = """
    Name Machine GlobalJobId JobId RemoteHost LastRemoteHost RemoteHosts AllRemoteHosts RemoteUser
    Start SlotWeight MachineMaxVacateTime WithinResourceLimits DedicatedScheduler UidDomain
    FileSystemDomain ParallelSchedulingGroup Arch Microarch OpSys OpSysAndVer OpSysName
    OpSysShortName CondorVersion HasFileTransferPluginMethods
"""
_OF_RESOURCES = ("assigned", "available", "consumption", "gpus_")
_STRING = r'"(?:\\.|[^"\\])*"'
_MATCHING = rf"\bregexp\(\s*{_STRING}\s*,\s*((?:\w+\.)?(\w+))\s*(?:,\s*{_STRING}\s*)?\)"
_TAKING_APART = r"\b(substr|split\w*|stri?cmp|size|regexps|replace\w*)\(([^()]*)"


def anonymized(taken: Taken) -> Taken:
    rewriter = _Rewriter(taken)
    listings = {name: list(map(rewriter.ad, ads)) for name, ads in taken.listings.items()}
    knobs = {
        name: rewriter.names.within(text) if name in DOMAIN_KNOBS else rewriter.expression(text)
        for name, text in taken.knobs.items()
    }
    # What a command said when it failed may name anything.
    unseen = [
        rewriter.names.within(text.partition(": ")[0].rstrip(".")) + "."
        for text in taken.about.unseen
    ]
    if rewriter.taken_apart:
        unseen.append(
            f"An expression takes {listed(sorted(rewriter.taken_apart))} apart, and may come out "
            "otherwise now that names are replaced."
        )
    return Taken(taken.about._replace(unseen=unseen), listings, knobs)


class _Rewriter:
    def __init__(self, taken: Taken) -> None:
        self.names = Pseudonyms(taken.listings, taken.knobs)
        self.taken_apart: set[str] = set()
        """The attributes that hold names, and that an expression looks inside."""
        self._ads = [ad for ads in taken.listings.values() for ad in ads]
        self._read = _names_needed(taken)
        self._values: dict[str, Sequence[str]] = {}
        self._done: dict[Expr, Expr] = {}

    def ad(self, ad: Ad) -> Ad:
        of_resources = (key for key in ad.table if key.startswith(_OF_RESOURCES))
        needed = ad.project([*keys_read(ad, self._read), *of_resources])
        kept = Ad()
        for name, value in ad.items():
            if not isinstance(value, str | Expr) or name.lower() in _HTCONDORS_OWN:
                kept[name] = value
            elif name == "DrainReason":
                kept[name] = "Defrag" if str(value).startswith("Defrag") else "by command"
            elif name in needed or (name == "Args" and str(value).isdecimal()):
                kept[name] = self._value(name, value)
        return kept

    def expression(self, text: str) -> str:
        """In the old syntax."""
        for _, arguments in re.findall(_TAKING_APART, text, re.I):
            words = re.findall(r"\w+", re.sub(_STRING, "", arguments))
            self.taken_apart.update(filter(self._holds_names, words))
        text = re.sub(_MATCHING, self._as_list, text, flags=re.I)
        return re.sub(_STRING, lambda found: f'"{self.names.within(found[0][1:-1])}"', text)

    def _value(self, name: str, value: str | Expr) -> Stored:
        if isinstance(value, str):
            return self.names.path(value) if name.lower() == "cmd" else self.names.within(value)
        if value not in self._done:
            self._done[value] = parse(self.expression(unparse(value, old=True)), old=True)
        return self._done[value]

    def _as_list(self, call: re.Match[str]) -> str:
        """A pattern would not match a pseudonym, so the names that it does match take its place."""
        reference, name = call.groups()
        if not self._holds_names(name):
            return call[0]
        try:
            test = parse(call[0], old=True)
        except ParseError:
            return call[0]
        holders = (Ad({name: value}) for value in self._values_of(name))
        matching = (ad.string(name) for ad in holders if evaluate(test, ad, ad) is True)
        return f"member({reference}, {{{', '.join(map(quote, matching))}}})"

    def _holds_names(self, name: str) -> bool:
        return any(self.names.within(value) != value for value in self._values_of(name))

    def _values_of(self, name: str) -> Sequence[str]:
        if name not in self._values:
            self._values[name] = sorted({ad.string(name) for ad in self._ads} - {""})
        return self._values[name]


def _names_needed(taken: Taken) -> frozenset[str]:
    """All that slots and the config read in jobs, and that jobs then read in slots."""
    text = " ".join([_NEEDED, *LIKENESS, *taken.knobs.values()])
    of_jobs = names_read(taken.listings["slots"], text)
    jobs: Iterable[Ad] = (*taken.listings["jobs"], *taken.listings["history"])
    return of_jobs | names_read((job.project(keys_read(job, of_jobs)) for job in jobs), "")
