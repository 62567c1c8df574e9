"""Printing whole ads: -long, -json, -xml and their kin."""

import sys
from collections.abc import Iterable, Sequence

from minicondor.classad import Ad, Stored, format_long, to_json, unparse
from minicondor.errors import UserError
from minicondor.streams import printable_lines


class WholeAds:
    def __init__(self, attributes: tuple[str, ...] | None, form: str, empty_json: str) -> None:
        if form not in _FORMS:
            raise UserError(
                f"-long:{form} is not supported; use -long, or -long:json, :xml or :new"
            )
        self.attributes = attributes
        self._form = form
        self._empty_json = empty_json

    def write(self, ads: Sequence[Ad]) -> None:
        if self.attributes:
            # The pool's answer also holds what these attributes refer to.
            wanted = {name.lower() for name in self.attributes}
            ads = [_only(wanted, ad) for ad in ads]
        if self._form == "json" and not ads:
            sys.stdout.write(self._empty_json)
        else:
            sys.stdout.writelines(_FORMS[self._form](ads))


def _long(ads: Sequence[Ad]) -> Iterable[str]:
    return (f"{printable_lines(text)}\n" for text in map(format_long, ads) if text)


def _json(ads: Sequence[Ad]) -> Iterable[str]:
    return "[\n", "\n,\n".join(map(to_json, ads)), "\n]\n"


def _json_lines(ads: Sequence[Ad]) -> Iterable[str]:
    return (f"{to_json(ad, one_line=True)}\n" for ad in ads)


def _new(ads: Sequence[Ad]) -> Iterable[str]:
    records = (unparse(Ad(_in_order(ad))) for ad in ads)
    return ("{\n", "\n,\n".join(records), "\n}\n") if ads else ()


def _xml(ads: Sequence[Ad]) -> Iterable[str]:
    from minicondor.classad.xml_ads import to_xml

    yield '<?xml version="1.0"?>\n<!DOCTYPE classads SYSTEM "classads.dtd">\n<classads>\n'
    yield from (f"{to_xml(_in_order(ad).items())}\n" for ad in ads)
    yield "</classads>\n"


_FORMS = {"long": _long, "json": _json, "jsonl": _json_lines, "new": _new, "xml": _xml}


def _in_order(ad: Ad) -> dict[str, Stored]:
    return dict(sorted(ad.items(), key=lambda item: item[0].lower()))


def _only(lower_names: set[str], ad: Ad) -> Ad:
    kept = [name for name in ad if name.lower() in lower_names]
    return ad if len(kept) == len(ad) else Ad({name: ad[name] for name in kept})
