"""What carries out a starter's instructions, on real files and processes or in virtual time."""

from typing import NamedTuple, Protocol

from minicondor.classad import Ad
from minicondor.jobs.endings import Exit, Failure
from minicondor.jobs.usage import Usage
from minicondor.protocol.claims import Stage
from minicondor.sandbox.transfer import Outputs


class Work(NamedTuple):
    """One node of one run. It goes by its claim's id."""

    stage: Stage
    slot: Ad


class RankConduct(NamedTuple):
    """What an MPI rank did through PMI before it exited."""

    initialized: bool = False
    finalized: bool = False
    abort_code: int | None = None
    trouble: str | None = None
    """Why it had to be killed."""


class ExecutorListener(Protocol):
    """These are called later, never from inside one of the Executor's methods."""

    def staged(self, claim_id: str, scratch: str, bytes_in: int) -> None: ...

    def measured(self, claim_id: str, usage: Usage) -> None:
        """Besides answering `measure`, this gives the scratch folder's last size."""

    def exited(self, claim_id: str, exit_: Exit, rank: RankConduct) -> None: ...

    def saved(self, claim_id: str, bytes_out: int, failure: Failure | None) -> None: ...

    def finished(self, claim_id: str, bytes_out: int, failure: Failure | None) -> None:
        """The node's processes and its scratch folder are gone."""


class Executor(Protocol):
    def stage(self, work: Work) -> None:
        """Make a scratch folder and fetch the inputs. `staged` follows, or else `finished`."""

    def spawn(self, work: Work) -> Failure | None:
        """Start the process. Unless that fails, `exited` follows when it ends."""

    def signal(self, claim_id: str, number: int) -> None: ...

    def suspend(self, claim_id: str) -> None:
        """Stop the process and all that it has started."""

    def resume(self, claim_id: str) -> None: ...

    def measure(self, work: Work) -> None:
        """Measure the process and all that it has started. `measured` follows, if it can."""

    def save_checkpoint(self, work: Work) -> None:
        """Keep the checkpoint of a process that exited, whole or not at all. `saved` follows."""

    def finish(self, work: Work, outputs: Outputs, exit_: Exit | None) -> None:
        """Send the outputs back, and remove the scratch folder. `finished` follows."""

    def stop_transfers(self, claim_id: str) -> None:
        """Copy no more files for this node. `staged` and `finished` still follow, but sooner."""

    def forget(self, claim_id: str) -> None:
        """The claim is over, so nothing more will be asked about its last job."""
