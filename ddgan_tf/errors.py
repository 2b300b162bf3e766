"""Errors that the user can put right. The command line prints them plainly and exits with status 2."""


class UserError(Exception):
    """Its message names the cause and the fix, in one or two lines."""


class RefusedCaption(UserError, ValueError):
    """A caption that cannot be drawn faithfully."""

    def __init__(self, reason: str, index: int = 0) -> None:
        super().__init__(reason)
        self.reason = reason
        self.index = index  # Its place among the captions of the call.
