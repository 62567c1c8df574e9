"""A number of things, as it reads in a sentence."""


def count(number: float, noun: str) -> str:
    return f"{number:,.15g} {noun}{'' if number == 1 else 's'}"
