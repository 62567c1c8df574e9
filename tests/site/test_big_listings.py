"""A listing is read in pieces, and has limits of its own."""

import pytest

from minicondor import ad_files
from minicondor.ad_files import read_listing
from minicondor.config.source import MAX_FILE_BYTES
from minicondor.errors import UserError


def test_a_listing_of_100000_slots_may_be_longer_than_other_files(tmp_path):
    ad = 'Name = "slot{}"\r\nNote = "' + "é" * 200 + '"\r\n\r\n'
    path = tmp_path / "slots"
    path.write_bytes("".join(["\ufeff", *map(ad.format, range(100_000))]).encode())
    assert path.stat().st_size > MAX_FILE_BYTES
    listing = read_listing("slots", str(tmp_path))
    assert [(place.line, ad["Name"], ad["Note"]) for place, ad in listing] == [
        (3 * number + 1, f"slot{number}", "é" * 200) for number in range(100_000)
    ]


@pytest.mark.parametrize("ad", ["A = 1\n\n", '{"A": 1}\n'])
@pytest.mark.parametrize("limit", ["MAX_LISTING_BYTES", "MAX_LISTED_ADS"])
def test_a_listing_past_a_limit_is_refused(tmp_path, monkeypatch, ad, limit):
    (tmp_path / "slots").write_text(ad * 101)
    monkeypatch.setattr(ad_files, limit, 100)
    with pytest.raises(UserError, match=r"than the limit of .*; save a part"):
        read_listing("slots", str(tmp_path))
