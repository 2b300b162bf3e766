"""Errors that the user can put right. The command line prints them plainly and exits with status 2."""

from collections.abc import Iterable, Sequence


class UserError(Exception):
    """Its message names the cause and the fix, in one or two lines."""


class RefusedCaption(UserError, ValueError):
    """A caption that cannot be drawn faithfully."""

    def __init__(self, reason: str, index: int = 0, later: Sequence[tuple[int, str]] = ()) -> None:
        super().__init__(reason)
        self.reason = reason
        self.index = index  # Its place among the captions of the call.
        self.all = [(index, reason), *later]  # The place and reason of each refused caption of the call.

    @classmethod
    def raise_any(cls, errors: Iterable[tuple[int, str]]) -> None:
        """From each caption's place and error, which is empty for a good one."""
        if refused := sorted((index, error) for index, error in errors if error):
            raise cls(refused[0][1], refused[0][0], refused[1:])
