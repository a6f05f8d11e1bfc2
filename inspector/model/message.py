"""This module defines a row of a transcript (`Message`), with its kind, its state and its content."""

import hashlib
from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple

from msgspec import Struct


class Kind(IntEnum):
    """A `Kind` says what a row is, such as a user's message, a tool call or a summary."""

    SYSTEM = 0
    USER = 1
    ASSISTANT = 2
    THINKING = 3
    TOOL_CALL = 4
    TOOL_RESULT = 5
    SUMMARY = 6
    SNIP_MARKER = 7

    @property
    def key(self) -> str:
        """Return the name of this kind as it appears in JSON output."""
        return self.name.lower()


WRITTEN_BY_MODEL = (Kind.ASSISTANT, Kind.THINKING, Kind.TOOL_CALL)
"""These are the kinds of row that a model's response holds."""


class State(IntEnum):
    """A `State` says whether a row is still in the context, and if not, why. `LIVE` and `CLEARED` rows are sent."""

    LIVE = 0
    CLEARED = 1
    COMPRESSED = 2
    SNIPPED = 3
    ABANDONED = 4
    ABSENT = 5
    """An absent row is not shown at all: it was written after the call being viewed, or is a restored cut's divider."""

    @property
    def key(self) -> str:
        """Return the name of this state as it appears in JSON output."""
        return self.name.lower()


class Message(Struct, frozen=True, gc=False):
    """A `Message` describes one row of a transcript without its text, which `Session.content` loads on demand."""

    id: str
    """`id` is the file's id for the row's record. Rows from one record share it and are cut together."""
    kind: Kind
    ref: Any
    """`ref` is what the format needs to load the row's text again.

    It compares equal only while the text is the same.
    """
    size: int
    """`size` is the rough length of the row's text in characters, without images,
    for a first estimate of its tokens."""
    response: str = ""
    """`response` is the id of the model response that the row belongs to. All rows of one response share it."""
    tool: str = ""
    tool_id: str = ""
    """`tool_id` is the id that a tool call and its result share."""
    error: bool = False
    """`error` is True if the agent recorded this tool result as a failure."""
    images: int = 0
    hidden: int = 0
    """`hidden` is the length of an opaque signature or ciphertext,
    which stands for tokens whose text the file lacks."""
    time: str = ""
    """`time` is the time of the row in ISO 8601, or empty if the file gives none."""
    label: str = ""
    """For text that the agent injected, this says what the text is, such as "skill listing"."""
    standing: bool = False
    """`standing` is True if the agent would send the row again after a cut, so that edits leave it in place."""
    abandoned: bool = False
    """`abandoned` is True for a row that is in the file but is never sent.

    Examples are a rewound branch, a failed request and a tool call without its result.
    """
    implied: int = 0
    """`implied` counts tokens that are sent for the row but are not in the file, such as a loaded tool's definition."""
    cut_with: str = ""
    """`cut_with` is the id of an earlier record that the provider refuses without this row,
    so the two are cut together."""
    by_provider: bool = False
    """`by_provider` is True for the call or result of a tool that the provider ran itself.

    Neither can be replaced by a stub.
    """
    command: bool = False
    """`command` is True if the user typed the row for the agent's program and not for the model,
    like `/model` or `!ls`."""
    holds_users_words: bool = False
    """`holds_users_words` is True for a tool result that holds a person's words,
    such as an answer or a reason for refusing."""

    @property
    def is_request(self) -> bool:
        """Return whether the row is a person's request to the model, and not a command or injected text."""
        return self.kind is Kind.USER and not self.command

    @property
    def shown_kind(self) -> Kind:
        """Return the kind under which the row is shown. A tool result that holds a person's words counts as `USER`."""
        return Kind.USER if self.holds_users_words else self.kind

    @property
    def takes_stub(self) -> bool:
        """Return whether the row may be cleared, that is, sent as a short stub in place of its text."""
        return not (self.standing or self.by_provider)


class Image(NamedTuple):
    media_type: str
    base64: str
    """`base64` is the image's data.

    It is empty for an image that the file only links to, as links are never followed.
    """

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.base64.encode("ascii", "replace")).hexdigest()[:32]


class Content(NamedTuple):
    """A `Content` holds the text, the images and the PDFs of one row."""

    text: str
    """`text` is the row's full text, as the model gets it. For a tool call, the text is the call's arguments."""
    images: tuple[Image, ...] = ()
    documents: tuple[str, ...] = ()
    """`documents` holds the row's PDFs, each encoded in base64."""

    def with_images(self, replacements: Mapping[str, Image]) -> "Content":
        """Return this content with images swapped for their replacements, which are keyed by the old image's digest."""
        if not (replacements and self.images):
            return self
        return self._replace(images=tuple(replacements.get(image.digest, image) for image in self.images))
