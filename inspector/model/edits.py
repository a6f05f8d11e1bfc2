"""This module defines the edits that a user or a policy can make to a session.

An edit is a small immutable value, which `context.derive` applies. Each of the `DIVIDING` edits adds one divider row (a
summary or a marker), numbered on from the session's last row in the order of the edits. Each of the `CUTTING` edits
adds one cut, numbered on from the session's recorded cuts.
"""

from dataclasses import dataclass
from typing import ClassVar

from inspector.model.masking import Masks
from inspector.model.message import Image
from inspector.model.session import Action, Intent


@dataclass(frozen=True, slots=True)
class Snip:
    """A `Snip` is an edit that takes rows out of the context and puts a short marker in their place."""

    rows: tuple[int, ...]
    note: str
    """`note` is the text of the marker that the model gets in place of the rows."""
    intent: Intent = Intent.FORGET
    """`intent` is `FORGET` if a person chose the rows, and `SPACE` if a planner did."""

    action: ClassVar = Action.SNIP


@dataclass(frozen=True, slots=True)
class Mark:
    """A `Mark` is an edit that inserts a marker without removing any rows.

    The marker keeps a reply that was brought back from being a session's first message, or from merging with another
    reply.
    """

    note: str
    before: int
    """`before` is the row of the original session before which the marker is inserted."""

    rows: ClassVar[tuple[int, ...]] = ()
    action: ClassVar = Action.SNIP
    intent: ClassVar = Intent.GAP


@dataclass(frozen=True, slots=True)
class Compress:
    """A `Compress` is an edit that takes rows out of the context and puts a summary in their place."""

    rows: tuple[int, ...]
    summary: str
    intent: Intent = Intent.SPACE
    """`intent` is `REWORD` if the edit only replaces another summary with new text."""

    action: ClassVar = Action.COMPRESS


@dataclass(frozen=True, slots=True)
class Clear:
    """A `Clear` is an edit that saves space by sending short stubs in place of tool outputs and images.

    The rows stay in the conversation, and a stub may keep a part of its output.
    """

    rows: tuple[int, ...]
    stubs: tuple[str, ...]
    """`stubs` holds one stub for each of `rows`. No stub is empty."""

    action: ClassVar = Action.CLEAR
    intent: ClassVar = Intent.SPACE


@dataclass(frozen=True, slots=True)
class Reword:
    """A `Reword` is an edit that replaces the text of rows, so that the provider accepts them.

    Unlike the stub of a `Clear`, the new text is never shortened.
    """

    rows: tuple[int, ...]
    stubs: tuple[str, ...]
    """`stubs` holds the new text of each of `rows`. No text is empty."""

    action: ClassVar = Action.CLEAR
    intent: ClassVar = Intent.REPAIR


@dataclass(frozen=True, slots=True)
class Drop:
    """A `Drop` is an edit that takes rows out of the context and puts nothing in their place.

    It is used for thinking, for rows that the provider refuses, and for a divider that is no longer needed.
    """

    rows: tuple[int, ...]

    action: ClassVar = Action.DROP
    intent: ClassVar = Intent.FORGET


@dataclass(frozen=True, slots=True)
class Rewind:
    """A `Rewind` is an edit that removes the end of the conversation.

    Tokens that the provider counted there, but that no row explains, are removed with it.
    """

    rows: tuple[int, ...]

    action: ClassVar = Action.DROP
    intent: ClassVar = Intent.FORGET


@dataclass(frozen=True, slots=True)
class Mask:
    """A `Mask` is an edit that replaces secrets or phrases throughout a session, even in rows that are not sent."""

    masks: Masks
    rows: tuple[int, ...]
    """`rows` lists the rows that are still sent and whose text the masks change."""
    freed: tuple[int, ...]
    """`freed` gives the tokens that masking saves in each of `rows`."""


@dataclass(frozen=True, slots=True)
class BringBack:
    """A `BringBack` is an edit that returns some rows of a cut to the context, whoever made the cut.

    The cut stays in force for its other rows, and its summary or marker stays too.
    """

    cut: int
    rows: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Restore:
    """A `Restore` is an edit that undoes one of the user's cuts entirely, and removes its summary or marker."""

    cut: int


@dataclass(frozen=True, slots=True)
class Pin:
    """A `Pin` is an edit that protects rows from automatic cuts, or lifts that protection if `pinned` is False."""

    rows: tuple[int, ...]
    pinned: bool = True


@dataclass(frozen=True, slots=True)
class ReplaceImage:
    """A `ReplaceImage` is an edit that swaps an image for a relabelled, shrunk or converted one in every row."""

    rows: tuple[int, ...]
    """`rows` lists the rows that hold the image. A row is listed once for each copy that it holds."""
    digest: str
    """`digest` is the digest of the original image in the session's file."""
    image: Image
    freed: int
    """`freed` is how many fewer tokens the new image costs than the old one."""


Cutting = Snip | Mark | Compress | Clear | Reword | Drop | Rewind
AutomaticEdit = Snip | Compress | Clear | Drop
"""These are the types of edit that a policy makes."""
Edit = Cutting | Mask | Restore | BringBack | Pin | ReplaceImage
DIVIDING = (Snip, Mark, Compress)
"""These are the types of edit that add a divider row, which is a summary or a marker."""
CUTTING = (Snip, Mark, Compress, Clear, Reword, Drop, Rewind)
"""These are the types of edit that add a `Cut` to the context."""
