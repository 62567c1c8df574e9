"""What a config holds before any file is read: facts of the host, and HTCondor's own macros."""

from minicondor.version import EMULATED

from .host import Host
from .knobs import KNOBS
from .macros import Definition
from .source import Place

DEFAULT = Place("<Default>")
DETECTED = Place("<Detected>")

SHORTHANDS = {
    "MINUTE": "60",
    "HOUR": "3600",
    "STANDARD": "1",
    "VANILLA": "5",
    "MPI": "8",
    "VM": "13",
    "IsStandard": "(TARGET.JobUniverse == $(STANDARD))",
    "IsVanilla": "(TARGET.JobUniverse == $(VANILLA))",
    "IsMPI": "(TARGET.JobUniverse == $(MPI))",
    "IsVM": "(TARGET.JobUniverse == $(VM))",
    "IsWindows": "false",
    "SmallJob": "(TARGET.ImageSize <  (15 * 1024))",
    "MediumJob": "(TARGET.ImageSize >= (15 * 1024) && TARGET.ImageSize < (50 * 1024))",
    "BigJob": "(TARGET.ImageSize >= (50 * 1024))",
    "StateTimer": "(time() - EnteredCurrentState)",
    "ActivityTimer": "(time() - EnteredCurrentActivity)",
    "BackgroundLoad": "0.3",
    "HighLoad": "0.5",
    "StartIdleTime": "15 * $(MINUTE)",
    "ContinueIdleTime": "5 * $(MINUTE)",
    "MaxSuspendTime": "10 * $(MINUTE)",
    "MaxVacateTime": "10 * $(MINUTE)",
    "DETECTED_CPUS_LIMIT": "$(DETECTED_CPUS)",
    "CONDOR_VERSION": EMULATED,
    "IP_ADDRESS": "127.0.0.1",
    "IPV4_ADDRESS": "127.0.0.1",
    "IP_ADDRESS_IS_IPV6": "false",
    "CondorIsAdmin": "false",
}
"""Macros that exist for use in other values."""

_LOGGED = ("master", "collector", "negotiator", "schedd")

NOT_ACTED_ON = {
    "COLLECTOR_HOST": "$(CONDOR_HOST)",
    "COLLECTOR_NAME": "My Pool - $(CONDOR_HOST)",
    "COLLECTOR_PORT": "9618",
    "BIN": "$(RELEASE_DIR)/bin",
    "CONDOR_ADMIN": "root@$(FULL_HOSTNAME)",
    "CONDOR_HOST": "",
    "EXECUTE": "$(LOCAL_DIR)/execute",
    "HISTORY": "$(SPOOL)/history",
    "LIB": "$(RELEASE_DIR)/lib",
    "LIBEXEC": "$(RELEASE_DIR)/libexec",
    "LOCAL_DIR": "",
    "LOCK": "$(LOG)",
    "LOG": "$(LOCAL_DIR)/log",
    **{f"{name.upper()}_LOG": f"$(LOG)/{name}.log" for name in _LOGGED},
    "MAX_JOBS_SUBMITTED": "2147483647",
    "RELEASE_DIR": "/usr",
    "RunBenchmarks": "LastBenchmark == 0",
    "SBIN": "$(RELEASE_DIR)/sbin",
    "SPOOL": "$(LOCAL_DIR)/spool",
}
"""Knobs that HTCondor has and we do not, which files commonly set or refer to."""

POOL_FOLDER = Place("<Pool folder>")

DEFAULTS = {
    name.lower(): Definition(name, raw, DEFAULT)
    for name, raw in (
        *SHORTHANDS.items(),
        *NOT_ACTED_ON.items(),
        *((knob.name, knob.default) for knob in KNOBS.values() if not knob.hidden),
    )
}


def host_facts(host: Host) -> dict[str, str]:
    """The macros that are detected from the host, which no file can change."""
    return {
        "FULL_HOSTNAME": host.name,
        "HOSTNAME": host.name.partition(".")[0],
        "DETECTED_CPUS": str(host.cpus),
        "DETECTED_CORES": str(host.cpus),
        "DETECTED_PHYSICAL_CPUS": str(host.cpus),
        "DETECTED_MEMORY": str(host.memory),
    }
