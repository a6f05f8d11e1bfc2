"""A `Draft` is an edited session in the plain form that the writers and exporters take."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from inspector.model.masking import Masks, masked
from inspector.model.message import Content, Image, Message, State
from inspector.model.session import Author, Calibration, Cut, Session


@dataclass(frozen=True, eq=False)
class Draft:
    """A `Draft` is a session with the user's edits applied, ready to be saved as a copy or exported."""

    session: Session
    messages: Sequence[Message]
    """`messages` lists the session's rows, and then the summaries and markers of unsaved edits,
    whose `ref` is their text."""
    states: Sequence[State]
    tokens: Sequence[int]
    """`tokens` gives the tokens that each row adds to the next model call, which is 0 for a row that is not sent."""
    order: Sequence[int]
    """`order` lists every row in reading order, whether or not it is sent, except rows whose state is `ABSENT`."""
    sent: Sequence[int]
    """`sent` lists the rows that the model gets in its next call, in the order in which they are sent."""
    stubs: Mapping[int, str]
    """`stubs` maps each cleared row to the short text that is sent in its place."""
    cuts: Sequence[Cut]
    """`cuts` lists the cuts that are in force: first those recorded in the file, then those of unsaved edits."""
    changed: frozenset[int]
    """`changed` holds the rows that are sent differently from how the file has them,
    including new and restored rows."""
    pinned: frozenset[int]
    total: int
    """`total` is the size of the next model call, in tokens."""
    overhead: int
    """`overhead` is the part of `total` that is in no row, such as the system prompt and the tool definitions."""
    calibration: Calibration
    keep_removed: bool = True
    """`keep_removed` is False when the text that the user cut must be nowhere in the new file."""
    images: Mapping[str, Image] = field(default_factory=dict)
    """`images` maps an image's digest to its replacement, which is put into the file after the writer has finished."""
    masks: Sequence[Masks] = ()
    """These masks are applied, in order, to every text of the file after the writer has finished."""
    call_ids: Mapping[int, str] = field(default_factory=dict)
    """`call_ids` maps the rows of tool calls and results to new ids, for a writer that has `Traits.renames_calls`."""
    failures: Sequence[str] = ()
    """`failures` holds the error messages of the last failed requests, if the copy still has their cause."""
    outdates_usage: bool = False
    """`outdates_usage` is True if rows were brought back or the end was rewound,
    so the file's usage does not lead to `total`."""

    @property
    def kept(self) -> Sequence[int]:
        """Return the rows that a saved copy may hold: all rows, or only the sent ones if cut text is left out."""
        return self.order if self.keep_removed else self.sent

    @cached_property
    def cleared_by_agent(self) -> frozenset[int]:
        """Return the rows that the agent replaced by stubs and that the user has not brought back."""
        return frozenset(row for cut in self.cuts if cut.stubs and cut.author is Author.AGENT for row in cut.rows)

    def is_new(self, row: int) -> bool:
        """Return whether a row was added by an unsaved edit, and so is not in the original file."""
        return row >= len(self.session.messages)

    def is_sent(self, row: int) -> bool:
        return self.states[row] <= State.CLEARED

    def original(self, row: int) -> Content:
        """Return a row's full content, even if the row is cleared, with the draft's masks applied."""
        content = Content(self.messages[row].ref) if self.is_new(row) else self.session.content(row)
        return content._replace(text=self.masked(content.text)) if self.masks else content

    def masked(self, text: str) -> str:
        return masked(text, self.masks)

    def content(self, row: int) -> Content:
        """Return a row's content as the model gets it: its stub if it is cleared, otherwise its masked original."""
        if self.states[row] is State.CLEARED:
            return Content(self.masked(self.stubs[row]))
        return self.original(row).with_images(self.images)
