"""Reading a pool's epoch history, for `mc_history -epochs` and the bindings."""

from collections.abc import Iterator

from minicondor.classad import Ad, ParseError
from minicondor.errors import UserError
from minicondor.jobs.codes import JobId, id_of
from minicondor.jobs.epochs import read_epochs

from .session import Session


def epochs(session: Session) -> Iterator[tuple[JobId, Ad]]:
    """An ad for each run that has ended, the latest first."""
    path = session.config.scoped("SCHEDD").text("JOB_EPOCH_HISTORY")
    if not path:
        raise UserError(
            "No Job Run Instance recordings to read. "
            "The pool's config needs JOB_EPOCH_HISTORY = $(SPOOL)/epoch_history"
        )
    try:
        ads = read_epochs(session.read_log(path, 0))
    except FileNotFoundError:
        ads = iter(())
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}") from None
    except ParseError as error:
        raise UserError(f"{path}, line {error.line}: {error}") from None
    return ((id_of(ad), ad) for ad in ads)
