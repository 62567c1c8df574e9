"""What every part of the schedd has at hand."""

from minicondor.config import Config
from minicondor.protocol.claims import with_alias
from minicondor.runtime.interface import Runtime
from minicondor.scheduling.policy import schedd_policy


class Context:
    def __init__(self, runtime: Runtime, config: Config, name: str, first_proc_only: bool) -> None:
        self.runtime = runtime
        self.config = config
        self._name = name
        self._first_proc_only = first_proc_only
        self._read_policy()

    @property
    def address(self) -> str:
        """As event logs show it."""
        return with_alias(self.runtime.address, self.config.text("FULL_HOSTNAME"))

    def reconfigure(self, text: str) -> None:
        self.config.adopt(text)
        self._read_policy()

    def _read_policy(self) -> None:
        # The queue's jobs bear the name and are grouped by the knob, so no reconfig changes them.
        policy = schedd_policy(self.config).named(self._name)
        self.policy = policy._replace(first_proc_only=self._first_proc_only)
