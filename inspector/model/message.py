"""One row of a transcript."""

import hashlib
from collections.abc import Mapping
from enum import IntEnum
from typing import Any, NamedTuple


class Kind(IntEnum):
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
        """The name that JSON output uses."""
        return self.name.lower()


class State(IntEnum):
    """What became of a row. Rows up to `CLEARED` are sent to the model."""

    LIVE = 0
    CLEARED = 1
    COMPRESSED = 2
    SNIPPED = 3
    ABANDONED = 4
    ABSENT = 5
    """Not part of this view at all: written after the chosen call, or the divider of a restored cut."""

    @property
    def key(self) -> str:
        return self.name.lower()


class Message(NamedTuple):
    """What is known about a row without its text, which `Session.content` loads on demand."""

    id: str
    """The file's id for the record. Rows from one record share it and are cut together."""
    kind: Kind
    ref: Any
    """Whatever the format needs to find the text again. It compares equal only while the text is the same."""
    size: int
    """Roughly the characters of its text, without images: enough for a first estimate."""
    response: str = ""
    """Shared by the rows of one model response."""
    tool: str = ""
    tool_id: str = ""
    """Shared by a tool call and its result."""
    error: bool = False
    """The agent recorded this result as a failure."""
    images: int = 0
    hidden: int = 0
    """The length of an opaque signature or ciphertext that stands for tokens whose text the file lacks."""
    time: str = ""
    """ISO 8601, or empty."""
    label: str = ""
    """What a piece of injected context is, such as "skill listing"."""
    standing: bool = False
    """The agent would send it again if it were cut, so edits leave it in place."""
    abandoned: bool = False
    """In the file but never to be sent: a rewound branch, a failed request, half of a tool pair."""
    implied: int = 0
    """Tokens that the agent or the provider adds for it and the file lacks, such as a loaded tool's definition."""
    cut_with: str = ""
    """The id of an earlier record that the provider refuses unless this one follows it."""
    by_provider: bool = False
    """The call or result of a tool that the provider ran itself. It accepts no stub for either."""
    command: bool = False
    """The person typed it for the agent's program, as with `/model` or a shell line, so it sets the model no task."""
    holds_users_words: bool = False
    """It is a tool result in which a person said something, such as an answer or the reason for refusing the call."""
    heard_once: bool = False
    """A person typed it in mid-turn and the model read it then. It is `abandoned`, as a resumed agent omits it."""

    @property
    def is_request(self) -> bool:
        """Whether a person asked this of the model. Only the readers tell that from what an agent injects."""
        return self.kind is Kind.USER and not self.command

    @property
    def shown_kind(self) -> Kind:
        """The kind that a reader takes the row for: a result in which a person speaks counts as the user's."""
        return Kind.USER if self.holds_users_words else self.kind

    @property
    def takes_stub(self) -> bool:
        return not (self.standing or self.by_provider)


class Image(NamedTuple):
    media_type: str
    base64: str
    """Empty for an image that the file only links to. Links are never followed."""

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.base64.encode("ascii", "replace")).hexdigest()[:32]


class Content(NamedTuple):
    text: str
    """In full, as the model gets it. For a tool call, its arguments."""
    images: tuple[Image, ...] = ()
    documents: tuple[str, ...] = ()
    """PDFs, in base64."""

    def with_images(self, replacements: Mapping[str, Image]) -> "Content":
        """With other images in place of those whose digests these are."""
        if not (replacements and self.images):
            return self
        return self._replace(images=tuple(replacements.get(image.digest, image) for image in self.images))
