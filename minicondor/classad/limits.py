"""The bounds on what is parsed and evaluated. Expressions come from users, and daemons run them."""

import sys

MAX_TEXT = 16 * 2**20
MAX_TOKENS = 500_000
MAX_NESTING = 500
MAX_REFERENCE_DEPTH = 500
MAX_STEPS = 1_000_000
CHARACTERS_PER_STEP = 32
STEPS_PER_REDOING = 1000
MAX_REGEX_LENGTH = 65_536
MAX_REGEX_SECONDS = 0.25
MAX_RUNAWAY_REGEX_SECONDS = 0.01
"""The time for a pattern that has timed out before: it may be tried for every job and slot."""

_FRAMES = 8000


class Exhausted(Exception):
    """An evaluation passed a limit. Its whole result is `error`."""


def raise_recursion_limit() -> bool:
    """Let Python recurse as deep as these limits allow. False if it already could."""
    if sys.getrecursionlimit() >= _FRAMES:
        return False
    sys.setrecursionlimit(_FRAMES)
    return True
