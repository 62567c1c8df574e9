"""An explanation, and its forms for people and for programs."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from minicondor.classad import Stored
from minicondor.scheduling.causes import Cause
from minicondor.streams import printable


class Remedy(NamedTuple):
    text: str
    edits: Mapping[str, Stored] = {}
    """Job attributes with which it has been checked that the pool could run the job."""

    @property
    def is_to_wait(self) -> bool:
        return self.text.startswith("Wait")


class Finding(NamedTuple):
    """One thing that keeps a job from starting."""

    cause: Cause
    summary: str
    """Completes "The job cannot start because ..."."""
    details: Sequence[str] = ()
    remedies: Sequence[Remedy] = ()
    never: bool = False
    """It holds until somebody changes the job or the pool."""
    starts_in: float | None = None


class Answer(NamedTuple):
    job: str
    findings: Sequence[Finding]
    """The main one first."""
    summary: str
    details: Sequence[str]
    slots_now: Sequence[str]
    """The names of the slots that would take the job now."""
    node: str = ""
    """For a DAG, the node that the findings are about."""

    @property
    def cause(self) -> Cause:
        return self.findings[0].cause

    @property
    def never(self) -> bool:
        return any(finding.never for finding in self.findings)

    @property
    def starts_in(self) -> float | None:
        return self.findings[0].starts_in

    @property
    def remedies(self) -> list[Remedy]:
        """Those of every finding, each once."""
        remedies = (remedy for finding in self.findings for remedy in finding.remedies)
        return list({remedy.text: remedy for remedy in remedies}.values())

    def data(self) -> dict[str, object]:
        return {
            "job": self.job,
            "cause": self.cause.value,
            "summary": self.summary,
            "details": list(self.details),
            "remedies": [remedy.text for remedy in self.remedies],
            "starts_in": self.starts_in,
            "never": self.never,
            "causes": list(dict.fromkeys(finding.cause.value for finding in self.findings)),
            "slots_now": list(self.slots_now),
            **({"node": self.node} if self.node else {}),
        }

    def text(self) -> str:
        blocks = [self.summary, "\n".join(f"  {line}" for line in self.details)]
        if self.remedies:
            blocks.append(
                "\n".join(["What to do:", *(f"  - {printable(r.text)}" for r in self.remedies)])
            )
        return "\n\n".join(filter(None, blocks))
