"""`send_command` and `RemoteParam`: what an administrator does with a daemon's ad."""

from collections.abc import Iterator, Mapping

from minicondor.client.live_session import LiveSession
from minicondor.folder import MASTER
from minicondor.protocol.admin import Reconfig
from minicondor.protocol.master import QueryDaemons, Reread, Switch

from .ads import ClassAd
from .errors import HTCondorException, log, raising
from .lacking import lack_methods, refuse
from .settings import BindingsSession

_KINDS = {"DaemonMaster": MASTER, "Scheduler": "schedd", "Machine": "startd"}


def _kind(ad: ClassAd) -> str:
    return _KINDS.get(ad["MyType"], str(ad["MyType"]).lower())


def send_command(ad: ClassAd, dc: int, target: str | None = None) -> None:
    """Carry out a command for the master. It has taken effect when this returns."""
    name = getattr(dc, "name", str(dc))
    if _kind(ad) != MASTER or not name.startswith(("Reconfig", "DaemonO", "DaemonsO")):
        refuse(f"the command {name} for the {_kind(ad)}")
    if name.endswith("Peaceful"):
        refuse(f"the command {name}")
    session = BindingsSession()
    with raising(HTCondorException):
        if name == "Reconfig":
            reading = session.call(Reread())
            for warning in reading.warnings:
                log.warning(warning)
            for daemon, is_on in session.call(QueryDaemons()).items():
                if is_on:
                    session.call_at(daemon, Reconfig(reading.text))
            return
        daemons = tuple(session.call(QueryDaemons()))
        if not name.startswith("Daemons"):
            daemons = tuple(each for each in daemons if each.split(".")[0] == str(target).lower())
        if not daemons:
            raise ValueError(
                f"{name} needs a daemon of this pool, such as 'SCHEDD', not {target!r}"
            )
        session.call(Switch(daemons, name.endswith("On")))


class RemoteParam(Mapping[str, str]):
    """A daemon's config, as text."""

    def __init__(self, location: ClassAd) -> None:
        self._kind = _kind(location).upper()
        self._environ = {
            name: value
            for name, value in BindingsSession().environ.items()
            if name[:8] != "_CONDOR_"
        }
        self.refresh()

    def refresh(self) -> None:
        with raising(HTCondorException):
            self._config = LiveSession(self._environ).config.scoped(self._kind)

    def __getitem__(self, key: str) -> str:
        if (text := self._config.get(key)) is None:
            raise KeyError(key)
        return text

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._config.known() if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __setitem__(self, key: str, value: str) -> None:
        raise HTCondorException(
            f"cannot set {key}: as with HTCondor's default, a daemon takes no config from a tool"
        )


lack_methods(RemoteParam, "clear pop popitem setdefault update")
