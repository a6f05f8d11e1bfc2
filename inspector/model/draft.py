"""An edited session in the plain form that writers and exporters take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from inspector.model.masking import Masks, masked
from inspector.model.message import Content, Image, Message, State
from inspector.model.session import Author, Calibration, Cut, Session


@dataclass(frozen=True, eq=False)
class Draft:
    session: Session
    messages: Sequence[Message]
    """The session's rows, then the dividers of unsaved edits, whose `ref` is their text."""
    states: Sequence[State]
    tokens: Sequence[int]
    """What each row adds to the next call: 0 unless it is sent."""
    order: Sequence[int]
    """Every row that is present, in reading order."""
    sent: Sequence[int]
    """The rows that the model gets next, in the order sent."""
    stubs: Mapping[int, str]
    cuts: Sequence[Cut]
    """Those in force, recorded ones first."""
    changed: frozenset[int]
    """The rows that are sent differently from how the file has them, new and restored ones included."""
    pinned: frozenset[int]
    total: int
    overhead: int
    calibration: Calibration
    keep_removed: bool = True
    """False when what the user cut must be nowhere in the new file."""
    images: Mapping[str, Image] = field(default_factory=dict)
    """The replacements for images, by digest. They are put in after the writer has finished."""
    masks: Sequence[Masks] = ()
    """What is replaced in every text, in this order. That is done to the whole file after the writer has finished."""
    call_ids: Mapping[int, str] = field(default_factory=dict)
    """New ids for the rows of tool calls and results, where `Traits.renames_calls` says that the writer gives them."""
    failures: Sequence[str] = ()
    """The errors of the last requests, if the copy still has their cause."""
    outdates_usage: bool = False
    """Rows were brought back or the end was rewound, so the usage in the file does not lead to `total`."""

    @property
    def kept(self) -> Sequence[int]:
        """The rows that a copy may hold."""
        return self.order if self.keep_removed else self.sent

    @cached_property
    def cleared_by_agent(self) -> frozenset[int]:
        """The rows that the agent cleared and that have not been brought back."""
        return frozenset(row for cut in self.cuts if cut.stubs and cut.author is Author.AGENT for row in cut.rows)

    def is_new(self, row: int) -> bool:
        return row >= len(self.session.messages)

    def is_sent(self, row: int) -> bool:
        return self.states[row] <= State.CLEARED

    def original(self, row: int) -> Content:
        content = Content(self.messages[row].ref) if self.is_new(row) else self.session.content(row)
        return content._replace(text=self.masked(content.text)) if self.masks else content

    def masked(self, text: str) -> str:
        return masked(text, self.masks)

    def content(self, row: int) -> Content:
        """As the model gets it."""
        if self.states[row] is State.CLEARED:
            return Content(self.masked(self.stubs[row]))
        return self.original(row).with_images(self.images)
