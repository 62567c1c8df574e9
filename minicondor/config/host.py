"""The machine that a pool runs on, as the config language sees it."""

import os
from typing import NamedTuple

_ARCHES = {"x86_64": "X86_64", "i386": "INTEL", "i686": "INTEL"}
_DISTRIBUTIONS = {
    "almalinux": "AlmaLinux",
    "amzn": "AmazonLinux",
    "centos": "CentOS",
    "opensuse-leap": "openSUSE",
    "rhel": "RedHat",
    "scientific": "SL",
}

PLATFORM = (
    "OpSysAndVer",
    "OpSysLegacy",
    "OpSysLongName",
    "OpSysName",
    "OpSysShortName",
    "OpSysMajorVer",
    "OpSysVer",
)
"""The attributes by which slots name the distribution. Each is a config macro too."""


class Host(NamedTuple):
    name: str
    cpus: int
    memory: int
    """In MiB."""
    arch: str
    opsys: str
    release: tuple[str, str, str] = ("", "", "")
    """The distribution's ID, VERSION_ID and PRETTY_NAME, as in /etc/os-release."""

    @classmethod
    def detect(cls) -> "Host":
        system = os.uname()
        return cls(
            name=system.nodename,
            cpus=_usable_cpus(),
            memory=os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") >> 20,
            arch=_ARCHES.get(system.machine, system.machine),
            opsys=system.sysname.upper(),
            release=_release(),
        )

    def platform(self) -> dict[str, str]:
        key, version, long_name = self.release
        if not key:
            return {}
        name = _DISTRIBUTIONS.get(key, key.capitalize())
        numbers = [int(part) for part in version.split(".") if part.isdecimal()]
        major, minor = [*numbers, 0, 0][:2]
        values = f"{name}{major}", self.opsys, long_name, name, name, major, major * 100 + minor
        return dict(zip(PLATFORM, map(str, values), strict=True))


def _usable_cpus() -> int:
    if hasattr(os, "sched_getaffinity"):  # macOS lacks it.
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _release() -> tuple[str, str, str]:
    # Importing `platform` for its reader would slow every tool's start.
    try:
        with open("/etc/os-release", encoding="utf-8", errors="replace") as file:
            lines = [line.strip().partition("=") for line in file]
    except OSError:
        return "", "", ""
    fields = {name: value.strip("\"'") for name, _, value in lines}
    return fields.get("ID", ""), fields.get("VERSION_ID", ""), fields.get("PRETTY_NAME", "")
