"""What a user or a policy asks for. An edit is a small value; `context.derive` gives it meaning.

Each of the `DIVIDING` edits adds one divider row, numbered on from the session's last row in the order of the edits.
Each of the `CUTTING` edits adds one cut, numbered on from the session's recorded cuts.
"""

from dataclasses import dataclass
from typing import ClassVar

from inspector.model.masking import Masks
from inspector.model.message import Image
from inspector.model.session import Action, Intent


@dataclass(frozen=True, slots=True)
class Snip:
    """Rows leave, and a short marker takes their place."""

    rows: tuple[int, ...]
    note: str
    """The marker that the model gets in their place."""
    intent: Intent = Intent.FORGET
    """This is `FORGET` if a person chose the rows, and `SPACE` if a planner did."""

    action: ClassVar = Action.SNIP


@dataclass(frozen=True, slots=True)
class Mark:
    """A marker that takes no rows. It keeps a reply that was brought back from opening a session or joining another."""

    note: str
    before: int
    """The recorded row that it precedes."""

    rows: ClassVar[tuple[int, ...]] = ()
    action: ClassVar = Action.SNIP
    intent: ClassVar = Intent.GAP


@dataclass(frozen=True, slots=True)
class Compress:
    """Rows leave, and a summary takes their place."""

    rows: tuple[int, ...]
    summary: str
    intent: Intent = Intent.SPACE
    """This is `REWORD` if the rows are only another summary, which gets new words."""

    action: ClassVar = Action.COMPRESS


@dataclass(frozen=True, slots=True)
class Clear:
    """Outputs and images stay as rows, but are sent as stubs to save space. A stub may keep a part of its output."""

    rows: tuple[int, ...]
    stubs: tuple[str, ...]
    """One for each row, never empty."""

    action: ClassVar = Action.CLEAR
    intent: ClassVar = Intent.SPACE


@dataclass(frozen=True, slots=True)
class Reword:
    """Rows are sent in other words, so that the provider accepts them. Unlike a stub, it is never shortened."""

    rows: tuple[int, ...]
    stubs: tuple[str, ...]
    """The new text of each row, never empty."""

    action: ClassVar = Action.CLEAR
    intent: ClassVar = Intent.REPAIR


@dataclass(frozen=True, slots=True)
class Drop:
    """Rows leave with nothing in their place: thinking, what the provider refuses, or a divider no longer needed."""

    rows: tuple[int, ...]

    action: ClassVar = Action.DROP
    intent: ClassVar = Intent.FORGET


@dataclass(frozen=True, slots=True)
class Rewind:
    """The end of the conversation leaves, and with it the unexplained tokens that appeared there."""

    rows: tuple[int, ...]

    action: ClassVar = Action.DROP
    intent: ClassVar = Intent.FORGET


@dataclass(frozen=True, slots=True)
class Mask:
    """Secrets or phrases are replaced wherever the session has them, in rows that are no longer sent too."""

    masks: Masks
    rows: tuple[int, ...]
    """The rows that are sent and that it changes."""
    freed: tuple[int, ...]
    """For each of those rows, the tokens that its new text costs less."""


@dataclass(frozen=True, slots=True)
class BringBack:
    """Some rows leave a cut, whoever made it. The cut stays in force for its other rows, and so does its divider."""

    cut: int
    rows: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Restore:
    """One of the user's cuts is lifted whole, and its divider goes."""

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


Cutting = Snip | Mark | Compress | Clear | Reword | Drop | Rewind
Edit = Cutting | Mask | Restore | BringBack | Pin | ReplaceImage
DIVIDING = (Snip, Mark, Compress)
"""The edits that add a divider."""
CUTTING = (Snip, Mark, Compress, Clear, Reword, Drop, Rewind)
"""The edits that add a cut."""
