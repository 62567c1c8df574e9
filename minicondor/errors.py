"""The error for a user's own mistake, which is shown without a traceback."""


class UserError(Exception):
    """The message names the file, the line, the value and the way out, as far as they apply."""
