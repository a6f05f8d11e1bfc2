"""What a user or a policy asks for. An edit is a small value; `context.derive` gives it meaning.

Each `Snip` and `Compress` adds one divider row, numbered on from the session's last row in the order of the edits.
Each `Snip`, `Compress`, `Clear` and `Drop` adds one cut, numbered on from the session's recorded cuts.
"""

from dataclasses import dataclass

from inspector.model.message import Image


@dataclass(frozen=True, slots=True)
class Snip:
    rows: tuple[int, ...]
    note: str
    """The marker that the model gets in their place."""


@dataclass(frozen=True, slots=True)
class Mark(Snip):
    """A marker that takes no rows. It keeps a reply that was brought back from opening a session or joining another."""

    before: int
    """The recorded row that it precedes."""


@dataclass(frozen=True, slots=True)
class Compress:
    rows: tuple[int, ...]
    summary: str


@dataclass(frozen=True, slots=True)
class Clear:
    rows: tuple[int, ...]
    stubs: tuple[str, ...]
    """One for each row, never empty. A tool call's is a compact JSON object, as its arguments were."""


@dataclass(frozen=True, slots=True)
class Drop:
    """Rows leave with nothing in their place: thinking, what the provider refuses, or a divider no longer needed."""

    rows: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Rewind(Drop):
    """The end of the conversation leaves, and with it the unexplained tokens that appeared there."""


@dataclass(frozen=True, slots=True)
class BringBack:
    """Some rows leave a cut, whoever made it. The cut stays in force for its other rows, and so does its divider."""

    cut: int
    rows: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Restore:
    cut: int


@dataclass(frozen=True, slots=True)
class Pin:
    rows: tuple[int, ...]
    pinned: bool = True


@dataclass(frozen=True, slots=True)
class ReplaceImage:
    """An image is relabelled, shrunk or converted, wherever the session has it."""

    rows: tuple[int, ...]
    """Those that hold it, each as often as it does."""
    digest: str
    """Of the image in the file."""
    image: Image
    freed: int
    """The tokens that the new one costs less."""


Edit = Snip | Compress | Clear | Drop | Restore | BringBack | Pin | ReplaceImage
CUTTING = (Snip, Compress, Clear, Drop)
"""The edits that add a cut."""
