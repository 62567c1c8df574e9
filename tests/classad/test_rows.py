import pytest

from minicondor.classad import ERROR, UNDEFINED, Ad, parse
from minicondor.classad.rows import Rows
from minicondor.protocol.codec import decode, encode

ONE = Ad({"Owner": "ann", "Need": parse("Size * Factor"), "Factor": 2, "Size": 1})
TWO = Ad({"Owner": "bob", "Need": 5, "Spare": 7})
ADS = [
    Ad({}, ONE),
    Ad({"Size": 3, "Note": UNDEFINED}, ONE),
    Ad({"Need": parse("Spare + Extra"), "Extra": 1}, TWO),
    Ad({"OWNER": "cy", "Note": ERROR}, TWO),
    Ad({"Extra": 2}, TWO),
    Ad({"Owner": "dee"}),
    Ad({"Size": 4}, ONE),
]


@pytest.mark.parametrize("carry", [list, lambda rows: decode(encode(rows))])
def test_whole_ads_come_out_as_they_went_in(carry):
    out = carry(Rows.of(ADS, None, {"Time": 9}))
    assert [dict(ad) for ad in out] == [{**ad, "Time": 9} for ad in ADS]
    assert not any(ad.parent for ad in out)


@pytest.mark.parametrize("names", [["need"], ["Owner", "Note"], ["Absent"], []])
def test_chosen_attributes_keep_their_values(names):
    out = decode(encode(Rows.of(ADS, names, {})))
    assert [[*map(ad.eval, names)] for ad in out] == [[*map(ad.eval, names)] for ad in ADS]
    assert not any("Spare" in ad for ad in out[3:])


def test_ads_that_are_nearly_alike_keep_each_difference():
    values = [1, True, 1.0, 0.0, -0.0, 0, "1", parse("A + 1"), parse("A + 2"), UNDEFINED, 1]
    ads = [*ADS, *(Ad({"Owner": "ann", "Size": value}) for value in values), *ADS]
    out = decode(encode(Rows.alike(ads)))
    assert list(map(repr, out)) == list(map(repr, ads))
