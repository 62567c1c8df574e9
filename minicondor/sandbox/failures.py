"""Turning what goes wrong in a starter into a reason to hold the job, in HTCondor's words."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from minicondor.classad import Ad
from minicondor.errors import UserError
from minicondor.jobs.codes import HoldCode
from minicondor.jobs.endings import Failure

from .launch import Launch


class FailedError(Exception):
    def __init__(self, code: HoldCode, subcode: int, text: str) -> None:
        self._code, self._subcode, self._text = code, subcode, text

    def on(self, slot: Ad) -> Failure:
        return Failure(
            int(self._code), self._subcode, f"Error from {slot.string('Name')}: {self._text}"
        )


@contextmanager
def holding(code: HoldCode, what: str) -> Iterator[None]:
    """Turn an error into a FailedError with this code."""
    try:
        yield
    except OSError as error:
        raise _failed_with(error, code, what) from error
    except (UserError, ValueError) as error:
        raise FailedError(code, 0, f"{what}: {error}") from error


def transferring_input() -> AbstractContextManager[None]:
    return holding(HoldCode.TRANSFER_INPUT_ERROR, "Transfer input files failure")


def transferring_output() -> AbstractContextManager[None]:
    return holding(HoldCode.TRANSFER_OUTPUT_ERROR, "Transfer output files failure")


def failed_plugin(problem: str, status: int, *, uploading: bool) -> FailedError:
    code = HoldCode.TRANSFER_OUTPUT_ERROR if uploading else HoldCode.TRANSFER_INPUT_ERROR
    way = "output" if uploading else "input"
    return FailedError(code, status, f"Transfer {way} files failure {problem}")


def unreadable_launch(error: UserError) -> FailedError:
    return FailedError(HoldCode.FAILED_TO_CREATE_PROCESS, 0, str(error))


def failed_launch(error: OSError, launch: Launch, interpreter: str | None) -> FailedError:
    """`interpreter` is what the executable's `#!` line names, if that cannot be run."""
    code, what = {
        launch.folder: (HoldCode.IWD_ERROR, "Cannot access initial working directory"),
        launch.stderr: (HoldCode.UNABLE_TO_OPEN_OUTPUT, "Failed to open standard error"),
        launch.stdout: (HoldCode.UNABLE_TO_OPEN_OUTPUT, "Failed to open standard output"),
        launch.stdin: (HoldCode.UNABLE_TO_OPEN_INPUT, "Failed to open standard input"),
    }.get(error.filename, (HoldCode.FAILED_TO_CREATE_PROCESS, "Failed to execute"))
    if interpreter and code is HoldCode.FAILED_TO_CREATE_PROCESS:
        return _failed_with(
            error, code, what, f"invalid interpreter ({interpreter}) in its #! line "
        )
    return _failed_with(error, code, what)


def _failed_with(error: OSError, code: HoldCode, what: str, detail: str = "") -> FailedError:
    where = f" '{error.filename}'" if error.filename else ""
    cause = f"(errno={error.errno}: '{error.strerror}')" if error.errno else str(error)
    return FailedError(code, error.errno or 0, f"{what}{where}: {detail}{cause}")
