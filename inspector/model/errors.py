"""This module defines the errors that reach a user, and the callback through which slow work reports its progress.

The message of each error is one sentence that can be shown as it is.
"""

from collections.abc import Callable


class InspectorError(Exception):
    """`InspectorError` is the base class of the errors that a user can understand and act on."""


class ReadError(InspectorError):
    """A `ReadError` is raised when a file cannot be opened as a session."""


class EmptySessionError(ReadError):
    """An `EmptySessionError` is raised when a file holds no messages."""


class SourceChangedError(ReadError):
    """A `SourceChangedError` is raised when a session's file no longer holds what it held when it was opened."""


class EditError(InspectorError):
    """An `EditError` is raised when a requested edit cannot be made."""


class SaveError(InspectorError):
    """A `SaveError` is raised when saving fails. Nothing was saved, and no partial file was left behind."""


class CancelledError(InspectorError):
    """A `CancelledError` is raised to abandon work that the user has stopped."""


Progress = Callable[[float], None]
"""A `Progress` callback is given the share of the work that is done, from 0 to 1.

It raises `CancelledError` to stop the work.
"""


def no_progress(share: float) -> None:
    """Ignore a progress report. This is the default `Progress` callback."""


def cause_of(error: OSError) -> str:
    """Return the system's reason for a failure, worded to end a sentence, such as "permission denied"."""
    return (error.strerror or str(error)).lower()
