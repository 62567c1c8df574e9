"""What a job's ad says of its holds."""

from minicondor.classad import UNDEFINED, Ad, Expr

from .codes import HoldCode
from .endings import Failure

_ATTRIBUTES = ("HoldReason", "HoldReasonCode", "HoldReasonSubCode")
_NAMES: dict[int, str] = {code: code.name.title().replace("_", "") for code in HoldCode} | {
    HoldCode.UNABLE_TO_WRITE_LOG: "UnableToInitUserLog",
    HoldCode.EXECUTE_DURATION_EXCEEDED: "JobExecuteExceeded",
}
"""By code, HTCondor's name for it in NumHoldsByReason."""


def begin_hold(job: Ad, why: Failure) -> None:
    job.update(zip(_ATTRIBUTES, (why.reason, why.code, why.subcode), strict=True))
    count_hold(job, why.code)


def count_hold(job: Ad, code: int) -> None:
    earlier, name = job.eval("NumHoldsByReason"), _NAMES.get(code, "Unspecified")
    counts = {each: earlier.integer(each) for each in earlier} if isinstance(earlier, Ad) else {}
    counts[name] = counts.get(name, 0) + 1
    job["NumHolds"] = job.integer("NumHolds") + 1
    job["NumHoldsByReason"] = Expr(Ad(counts).tree)


def end_hold(job: Ad) -> None:
    job.update({f"Last{name}": job.pop(name, UNDEFINED) for name in _ATTRIBUTES})
