"""Failures that are the user's to mend, and so are shown without a traceback."""


class UserError(Exception):
    """The message names the file, the line, the value and the way out, as far as they apply."""
