"""The file that JOB_EPOCH_HISTORY names: a job's ad at the end of each of its runs."""

from collections.abc import Iterator

from minicondor.classad import Ad, format_long, unparse
from minicondor.classad.formats import without_line_breaks
from minicondor.classad.long_listing import numbered_ads


def epoch_text(job: Ad, now: int) -> str:
    """The ad as `-long` prints it, and then HTCondor's banner."""
    ad = Ad({"EpochWriteDate": now}, job)
    banner = (
        f"*** EPOCH ClusterId={ad.integer('ClusterId')} ProcId={ad.integer('ProcId')} "
        f"RunInstanceId={ad.integer('NumShadowStarts') - 1} "
        f"Owner={unparse(ad.string('Owner'), old=True)} CurrentTime={now}"
    )
    return f"{format_long(ad)}{without_line_breaks(banner)}\n"


def read_epochs(data: bytes) -> Iterator[Ad]:
    """The ads, latest first, without one that is still being written. Raises ParseError."""
    whole = data.rpartition(b"\n*** ")[0].decode("utf-8", "surrogateescape")
    return reversed([ad for _, ad in numbered_ads(whole.split("\n"))])
