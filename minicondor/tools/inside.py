"""How a tool that a job runs finds its job and its pool."""

from minicondor.classad import Ad, ParseError, parse_ads
from minicondor.client.live_session import LiveSession
from minicondor.client.session import Session
from minicondor.errors import UserError
from minicondor.folder import PoolFolder
from minicondor.protocol.inside import CONFIG_VARIABLE


def own_job(tool: str, session: Session) -> tuple[Ad, Session]:
    """The job's chirp config, and its pool, whichever pool the environment names."""
    path = session.environ.get(CONFIG_VARIABLE)
    if not path:
        raise UserError(f"{tool} works only inside a running job, which has {CONFIG_VARIABLE} set")
    try:
        with open(path, encoding="utf-8", errors="surrogateescape") as file:
            ads = parse_ads(file.read())
    except OSError as error:
        raise UserError(f"cannot read {path}: {error.strerror}. Has its job ended?") from error
    except ParseError:
        ads = []
    if not ads or not ads[0].string("Pool"):
        raise UserError(f"{path}, which {CONFIG_VARIABLE} names, is not from a minicondor job")
    return ads[0], LiveSession(session.environ, PoolFolder(ads[0].string("Pool")))
