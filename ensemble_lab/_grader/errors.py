"""The error that commands show without a traceback."""


class UserError(ValueError):
    """Something that the user can mend. The message names the cause and, if known, the cure."""
