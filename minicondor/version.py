"""How minicondor names itself where HTCondor would give its version."""

__version__ = "0.1.0"

EMULATED = "23.9.6"

# Programs read the second word as the version, and the third as its date.
CONDOR_VERSION = f"$CondorVersion: {EMULATED} 2024-08-08 minicondor {__version__} $"


def condor_platform(arch: str, opsys: str) -> str:
    return f"$CondorPlatform: {arch}-{opsys} $"
