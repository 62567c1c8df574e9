"""URLs among a job's files, and the lists that say which plugin transfers which scheme."""

import re


def scheme_of(name: str) -> str | None:
    """A URL's scheme in lower case, or None for a path. Of `my+https`, it is `https`."""
    found = "://" in name and re.match(r"([A-Za-z][A-Za-z0-9+.-]*)://", name)
    return re.split("[-+.]", found[1].lower())[-1] if found else None


def is_url(name: str) -> bool:
    return scheme_of(name) is not None


def file_name(name: str) -> str:
    """What a file is called in the scratch folder. A URL loses its query, and is not decoded."""
    return (name.partition("?")[0] if is_url(name) else name).rpartition("/")[2]


def plugins_by_scheme(text: str) -> dict[str, str]:
    """Read `scheme, scheme = program; scheme = program`. A later entry wins."""
    entries = (entry.partition("=") for entry in text.split(";"))
    return {
        scheme: program.strip()
        for schemes, _, program in entries
        for scheme in schemes.lower().replace(",", " ").split()
        if program.strip()
    }
