"""What every daemon says of itself in its ads."""

from minicondor.classad import Ad
from minicondor.config import Config
from minicondor.protocol.claims import with_alias
from minicondor.runtime.interface import Runtime
from minicondor.version import CONDOR_VERSION, condor_platform


def daemon_ad(runtime: Runtime, config: Config, my_type: str, name: str) -> Ad:
    return Ad(
        {
            "MyType": my_type,
            "Name": name,
            "Machine": config.text("FULL_HOSTNAME"),
            "MyAddress": with_alias(runtime.address, config.text("FULL_HOSTNAME")),
            "CondorVersion": CONDOR_VERSION,
            "CondorPlatform": condor_platform(config.text("ARCH"), config.text("OPSYS")),
            "DaemonStartTime": int(runtime.now()),
        }
    )
