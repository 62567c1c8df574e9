"""Finds the name that a user probably meant."""

from collections.abc import Iterable


def nearest(word: str, names: Iterable[str]) -> str | None:
    """The name that `word` is a typo for: one letter away, or two in a long word."""
    word = word.lower()
    allowed = 1 if len(word) < 10 else 2
    letters = set(word)
    candidates = {
        name.lower(): name
        for name in names
        if abs(len(name) - len(word)) <= allowed and len(letters - set(name.lower())) <= allowed
    }
    if len(word) < 4 or not candidates:
        return None
    from difflib import SequenceMatcher

    def typos(name: str) -> int:
        blocks = SequenceMatcher(None, word, name).get_matching_blocks()
        return max(len(word), len(name)) - sum(block.size for block in blocks)

    best = min(candidates, key=typos)
    # Among short words, another letter makes another word: Rack is no typo for RANK.
    if len(word) < 6 and len(word) == len(best) and letters != set(best):
        return None
    return candidates[best] if typos(best) <= allowed else None


def did_you_mean(word: str, names: Iterable[str]) -> str:
    """A hint to end a message with, if `word` is a typo for one of the names; else nothing."""
    name = nearest(word, names)
    return f" Did you mean {name}?" if name else ""
