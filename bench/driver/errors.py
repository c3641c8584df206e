"""The error that is shown as a message, with no traceback."""


class UserError(Exception):
    """An argument or a file cannot be used. The message names it and says why."""
