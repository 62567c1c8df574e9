"""Other names for a site's users, hosts and paths.

Ties between users go to the first by name, and ties between slots to the shortest name and then
the first. So pseudonyms keep the names' order, and machines' keep their differences in length.
"""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from minicondor.classad import Ad
from minicondor.config.source import split_list
from minicondor.scheduling.policy import DEDICATED_PREFIX

from .jobs import schedd_of

_USERS = (
    "Owner",
    "User",
    "OsUser",
    "AcctGroupUser",
    "AccountingGroup",
    "RemoteUser",
    "RemoteOwner",
)
_SLOTS = ("RemoteHost", "LastRemoteHost", "RemoteHosts", "AllRemoteHosts")
_HOSTS = ("Machine", "UidDomain", "FileSystemDomain", "Scheduler", "DedicatedScheduler")
DOMAIN_KNOBS = ("UID_DOMAIN", "FILESYSTEM_DOMAIN")
_PATH = r"(?<![^\s,=:;])/[^\s,;]+"
_NO_NAME = ("", "<none>", DEDICATED_PREFIX.rstrip("@"))


class Pseudonyms:
    def __init__(self, listings: Mapping[str, Sequence[Ad]], knobs: Mapping[str, str]) -> None:
        jobs, slots = [*listings["jobs"], *listings["history"]], listings["slots"]
        accounts = [ad for ad in listings["priorities"] if not ad.boolean("IsAccountingGroup")]
        submitters = _values([*jobs, *slots], _USERS) | _values(accounts, ["Name"])
        groups = {
            "nice-user",
            *split_list(knobs.get("GROUP_NAMES", "")),
            *_values(jobs, ["AcctGroup"]),
        }
        users = {_user_in(name.partition("@")[0], groups) for name in submitters}
        slot_names = {name for names in _values(jobs, _SLOTS) for name in split_list(names)}
        slot_names |= _values(slots, ["Name"])
        machines = {name.partition("@")[2] or name for name in slot_names}
        hosts = {name.partition("@")[2] for name in submitters}
        hosts |= _values([*jobs, *slots], _HOSTS) | _values(
            listings["daemons"], ["Name", "Machine"]
        )
        hosts |= {*map(schedd_of, [*jobs, *slots]), *(knobs.get(knob, "") for knob in DOMAIN_KNOBS)}
        hosts = _parts(hosts | machines)
        self._names = {
            **_numbered("host", hosts | {host.partition(".")[0] for host in hosts}),
            **_numbered("machine", _parts(machines), keep_lengths=True),
            **_numbered("user", users),
        }
        known = "|".join(map(re.escape, sorted(self._names, key=len, reverse=True)))
        self._pattern = re.compile(rf"({_PATH})|(?<![\w-])(?:{known})(?![\w-])", re.I)
        self._paths: dict[str, str] = {}
        self._done: dict[str, str] = {}

    def within(self, text: str) -> str:
        """The text with every name and path in it replaced."""
        if text not in self._done:
            is_path = text.startswith("/")
            self._done[text] = (
                self.path(text) if is_path else self._pattern.sub(self._replace, text)
            )
        return self._done[text]

    def path(self, path: str) -> str:
        return self._paths.setdefault(path, f"/path{len(self._paths) + 1}")

    def _replace(self, found: re.Match[str]) -> str:
        return self.path(found[0]) if found[1] else self._names.get(found[0].lower(), "name")


def _values(ads: Iterable[Ad], names: Sequence[str]) -> set[str]:
    return {ad.string(name) for ad in ads for name in names}


def _parts(names: Iterable[str]) -> set[str]:
    return {part for name in names for part in name.split("@")}


def _user_in(submitter: str, groups: Collection[str]) -> str:
    """What follows the longest group that a submitter's name begins with."""
    lower = f"{submitter.lower()}."
    lengths = (len(group) + 1 for group in groups if lower.startswith(f"{group.lower()}."))
    return submitter[max(lengths, default=0) :]


def _numbered(stem: str, names: set[str], *, keep_lengths: bool = False) -> dict[str, str]:
    ordered = sorted(names.difference(_NO_NAME), key=lambda name: f"{name}@")
    digits, shortest = len(str(len(ordered))), min(map(len, ordered), default=0)
    return {
        name.lower(): f"{stem}{number:0{digits}}" + "x" * (len(name) - shortest) * keep_lengths
        for number, name in enumerate(ordered, 1)
    }
