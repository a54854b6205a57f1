"""The error that users see."""


class ErcError(ValueError):
    """A mistake that the user can mend. The command line prints its message alone, with no traceback.

    The message names the file, row and cause where there are such, and never quotes the text of a turn.
    """
