"""Finds the name that a user probably meant."""

from collections.abc import Iterable


def nearest(word: str, names: Iterable[str]) -> str | None:
    """The name that is a slip away: one letter in a short word, two in a long one."""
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

    def slips(name: str) -> int:
        blocks = SequenceMatcher(None, word, name).get_matching_blocks()
        return max(len(word), len(name)) - sum(block.size for block in blocks)

    best = min(candidates, key=slips)
    # Among short words, another letter makes another word: Rack is no slip for RANK.
    if len(word) == len(best) < 6 and letters != set(best):
        return None
    return candidates[best] if slips(best) <= allowed else None


def did_you_mean(word: str, names: Iterable[str]) -> str:
    """A sentence to end a message with, or nothing."""
    name = nearest(word, names)
    return f" Did you mean {name}?" if name else ""
