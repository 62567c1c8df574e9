import copy
import dataclasses

import pytest

from minicondor.records import frozen


@frozen
class Point:
    kind = "flat"
    x: int
    y: int = 2


@frozen
class Size:
    x: int
    y: int


def test_it_is_a_value():
    assert Point(1) == Point(y=2, x=1) == copy.deepcopy(Point(1))
    assert len({Point(1), Point(1, 2), Point(1, 3), Size(1, 2)}) == 3
    assert repr(Point(1)) == "Point(x=1, y=2)"
    assert Point.kind == "flat"


def test_it_cannot_change():
    for name in "x", "z":
        with pytest.raises(AttributeError, match="frozen"):
            setattr(Point(1), name, 5)


def test_a_field_with_no_default_is_needed():
    with pytest.raises(TypeError, match="'x'"):
        Point()


def test_the_functions_of_dataclasses_take_it():
    assert dataclasses.replace(Point(1), y=5) == Point(1, 5)
    assert dataclasses.asdict(Point(1)) == {"x": 1, "y": 2}
