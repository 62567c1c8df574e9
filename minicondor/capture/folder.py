"""A capture on disk: a folder of what HTCondor's own commands print.

Format 1. Only `slots.txt` is required. `capture.json` holds an `About`, and is the only file that
no command of HTCondor's prints.
"""

import json
import os
import tempfile
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import NamedTuple

from minicondor.ad_files import read_listing
from minicondor.classad import Ad, format_long
from minicondor.config.dumps import assignment
from minicondor.config.source import Place, read_file
from minicondor.errors import UserError

FORMAT = 1
HTCONDOR, MINICONDOR = "htcondor", "minicondor"
LISTINGS = ("slots", "jobs", "history", "priorities", "daemons")

_ABOUT = "capture.json"
_SUFFIXES = (".txt", ".json", ".xml", "")

Listing = Sequence[tuple[Place, Ad]]


class About(NamedTuple):
    source: str = HTCONDOR
    taken: float = 0
    since: float = 0
    """The history has the jobs that left the queue from then on."""
    unseen: Sequence[str] = ()
    """Sentences on what the capture lacks."""


class Taken(NamedTuple):
    """A capture that is yet to be saved."""

    about: About
    listings: Mapping[str, Sequence[Ad]]
    knobs: Mapping[str, str]


class Capture(NamedTuple):
    name: str
    about: About
    listings: Mapping[str, Listing]
    """By their names in LISTINGS, those that it has."""
    config_file: str = ""
    config_text: str = ""

    def ads(self, listing: str) -> list[Ad]:
        return [ad for _, ad in self.listings.get(listing, ())]


def find_capture(name: str) -> str:
    """A folder of that name comes before an example."""
    example = os.path.join(import_module("minicondor.examples").__path__[0], name)
    is_example = not os.path.lexists(name) and os.path.isfile(os.path.join(example, "slots.txt"))
    return example if is_example else name


def read_capture(folder: str) -> Capture:
    try:
        names = {name.lower(): os.path.join(folder, name) for name in os.listdir(folder)}
    except OSError as error:
        raise UserError(
            f"cannot read the capture {folder}: {error.strerror}. "
            "A capture is a folder, such as `minicondor capture` makes"
        ) from None
    about = _read_about(names[_ABOUT]) if _ABOUT in names else About()
    paths = {}
    for listing in LISTINGS:
        if found := [names[listing + end] for end in _SUFFIXES if listing + end in names]:
            paths[listing] = found[0]
    if "slots" not in paths:
        raise UserError(f"{folder} has no slots.txt: save `condor_status -long` under that name")
    config_file = names.get("config.txt", "")
    text = read_file(config_file, ".") if config_file else ""
    name = os.path.basename(os.path.abspath(folder))
    return Capture(name, about, read_listings(paths), config_file, text)


def read_listings(paths: Mapping[str, str], cwd: str = ".") -> dict[str, Listing]:
    return {
        listing: read_listing(path, cwd, may_be_empty=listing != "slots")
        for listing, path in paths.items()
    }


def as_read(name: str, taken: Taken) -> Capture:
    """A capture as it would be if it were saved and read again."""
    listings = {
        listing: [(Place(f"the pool's {listing}"), ad) for ad in ads]
        for listing, ads in taken.listings.items()
    }
    return Capture(name, taken.about, listings, "the pool's config", _config_text(taken))


def check_free(folder: str) -> None:
    if os.path.lexists(folder) and not (os.path.isdir(folder) and not os.listdir(folder)):
        raise UserError(f"{folder} exists already: name a new folder, or an empty one")


def save_capture(folder: str, taken: Taken) -> None:
    """No file appears in the folder until all have been written."""
    check_free(folder)
    os.makedirs(folder, exist_ok=True)
    texts = {f"{name}.txt": map(_block, ads) for name, ads in taken.listings.items()}
    about = json.dumps({"format": FORMAT, **taken.about._asdict()}, indent=2)
    files = {_ABOUT: [about, "\n"], "config.txt": [_config_text(taken)], **texts}
    with tempfile.TemporaryDirectory(dir=folder) as draft:
        for name, parts in files.items():
            path = os.path.join(draft, name)
            with open(path, "w", encoding="utf-8", errors="surrogateescape") as file:
                file.writelines(parts)
        for name in files:
            os.rename(os.path.join(draft, name), os.path.join(folder, name))


def _block(ad: Ad) -> str:
    return format_long(ad) + "\n"


def _config_text(taken: Taken) -> str:
    return "".join(f"{assignment(name, text)}\n" for name, text in taken.knobs.items())


def _read_about(path: str) -> About:
    try:
        found = json.loads(read_file(path, ".").removeprefix("\ufeff"))
        if found["format"] > FORMAT:
            raise UserError(f"{path} is of format {found['format']}: it needs a later minicondor")
        times = int(found.get("taken", 0)), int(found.get("since", 0))
        unseen = [str(sentence) for sentence in found.get("unseen", ())]
        return About(str(found.get("source", HTCONDOR)), *times, unseen)
    except (ValueError, LookupError, TypeError, OverflowError, RecursionError) as error:
        raise UserError(f"{path} is damaged ({error!r}): mend it, or delete it") from None
