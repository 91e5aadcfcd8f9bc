"""The error that users see."""


class DqgError(Exception):
    """A fault in the user's input or settings. Commands print it as one line, with no traceback."""
