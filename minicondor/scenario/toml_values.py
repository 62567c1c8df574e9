"""Takes typed values from a scenario's TOML tables, and says where each mistake is."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from minicondor.config.reader import excerpt
from minicondor.config.spelling import did_you_mean
from minicondor.durations import parse_duration
from minicondor.errors import UserError


@contextmanager
def blaming(place: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from None


class Table:
    def __init__(self, place: str, values: Mapping[str, object], keys: Sequence[str]) -> None:
        self.place = place
        self._values = values
        for key in values:
            if key not in keys:
                raise UserError(
                    f"{place}: there is no key {excerpt(key)}; the keys are {', '.join(keys)}."
                    + did_you_mean(key, keys)
                )

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def require(self, key: str, example: str) -> None:
        if key not in self:
            raise UserError(f"{self.place}: {key} is missing; add a line such as {key} = {example}")

    def table(self, key: str, keys: Sequence[str]) -> "Table":
        value = self._values.get(key, {})
        if not isinstance(value, dict):
            raise UserError(f"{self.place}: {key} must be one table, under the heading [{key}]")
        return Table(f"{self.place}: [{key}]", value, keys)

    def mapping(self, key: str) -> Mapping[str, object]:
        """A table whose keys the user chooses."""
        value = self._values.get(key, {})
        if not isinstance(value, dict):
            raise self.invalid(key, "a table")
        return value

    def tables(self, key: str, keys: Sequence[str]) -> list["Table"]:
        value = self._values.get(key, [])
        if not (isinstance(value, list) and all(isinstance(item, dict) for item in value)):
            raise UserError(f"{self.place}: each {key} must be a table, under a heading [[{key}]]")
        return [Table(f"{self.place}: {key} {n}", item, keys) for n, item in enumerate(value, 1)]

    def text(self, key: str, default: str = "") -> str:
        value = self._values.get(key, default)
        if not isinstance(value, str) or "\0" in value:
            raise self.invalid(key, "text in quotes")
        return value

    def texts(self, key: str) -> list[str]:
        value = self._values.get(key, [])
        items: list[Any] = value if isinstance(value, list) else [value]
        if not all(isinstance(item, str) and "\0" not in item for item in items):
            raise self.invalid(key, 'a list of texts, such as ["a", "b"]')
        return items

    def flag(self, key: str, *, default: bool = False) -> bool:
        value = self._values.get(key, default)
        if not isinstance(value, bool):
            raise self.invalid(key, "true or false, without quotes")
        return value

    def count(self, key: str, most: int) -> int | None:
        value = self._values.get(key)
        if value is None or (type(value) is int and 1 <= value <= most):
            return value
        raise self.invalid(key, f"a whole number from 1 to {most:,}, without quotes")

    def integer(self, key: str) -> int:
        value = self._values.get(key, 0)
        if type(value) is not int:
            raise self.invalid(key, "a whole number, without quotes")
        return value

    def chance(self, key: str) -> float:
        value = self._values.get(key, 0)
        if isinstance(value, int | float) and 0 <= value <= 1:
            return value
        raise self.invalid(key, "a chance from 0 to 1, without quotes")

    def factor(self, key: str) -> float:
        """1 if the key is absent."""
        value = self._values.get(key, 1)
        if isinstance(value, int | float) and value is not True and 0.001 <= value <= 1000:
            return value
        raise self.invalid(key, "a number from 0.001 to 1000, without quotes")

    def bound(self, key: str, most: int) -> int:
        """A count, for which true stands for `most`, and false or nothing for 1."""
        value = self._values.get(key, False)
        if isinstance(value, bool):
            return most if value else 1
        if isinstance(value, int) and 1 <= value <= most:
            return value
        raise self.invalid(key, f"true, false or a number from 1 to {most:,}, without quotes")

    def seconds(self, key: str) -> float:
        """Zero if the key is absent."""
        value = self._values.get(key, 0)
        if not isinstance(value, str | int | float):
            raise self.invalid(key, 'a number of seconds, or a duration such as "90s" or "2h"')
        with blaming(f"{self.place}: {key}"):
            return parse_duration(value)

    def signed_seconds(self, key: str) -> float:
        value = str(self._values[key]).strip()
        if not value.startswith(("+", "-")):
            raise self.invalid(key, 'a duration with a sign, in quotes, such as "+1h" or "-90s"')
        with blaming(f"{self.place}: {key}"):
            return parse_duration(value[1:]) * (-1 if value[0] == "-" else 1)

    def invalid(self, key: str, wanted: str) -> UserError:
        value = excerpt(str(self._values[key]))
        return UserError(f"{self.place}: {key} is {value}, but must be {wanted}")
