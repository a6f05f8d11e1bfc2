"""This module exports a session as a Markdown document for people to read."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

from inspector import tools
from inspector.conversation.escaping import code, inline, prose
from inspector.conversation.losses import Losses
from inspector.files import records
from inspector.files.json_values import Record
from inspector.model.draft import Draft
from inspector.model.errors import Progress
from inspector.model.message import Content, Kind, Message, State
from inspector.text.headlines import speaker
from inspector.text.numbers import format_estimate
from inspector.text.wording import plural

_AS_CODE = (Kind.SYSTEM, Kind.TOOL_CALL, Kind.TOOL_RESULT)
_MARKS = {
    State.CLEARED: "cleared",
    State.COMPRESSED: "compressed, no longer sent",
    State.SNIPPED: "snipped, no longer sent",
    State.ABANDONED: "never sent",
}


@dataclass(frozen=True, eq=False)
class Pages:
    """`Pages` holds the rows of a session that a Markdown export shows, and renders them."""

    draft: Draft
    read: Callable[[int], Content]
    """`read` gives the original content of a row, before the draft's masks."""
    rows: Sequence[int]
    as_stubs: Container[int]
    """`as_stubs` holds the cleared rows for which the document shows only the stub, and not the original text."""
    receipts: Mapping[int, str]
    """`receipts` gives, for each divider row, the line that describes its cut."""

    def markdown(self, title: str, progress: Progress) -> Iterator[str]:
        """Yield the Markdown text in pieces, so that a long document is never held in memory whole."""
        session, total = self.draft.session, format_estimate(self.draft.total).replace("~", "\\~")
        facts = [inline(fact) for fact in (session.agent, session.model, session.project) if fact]
        facts += [plural(len(self.rows), "message"), f"{total} tokens in the context"]
        yield f"# {inline(title)}\n\n{' · '.join(facts)}\n"
        for done, row in enumerate(self.rows):
            progress(done / len(self.rows))
            yield from (f"\n{block}\n" for block in self._row(row))

    def note_losses(self, losses: Losses) -> None:
        for row in self.rows:
            if (images := self.draft.messages[row].images) and row not in self.as_stubs:
                losses.add("image", "only mentioned, not shown", images)
            if _is_encrypted(self.draft.messages[row]):
                losses.add("encrypted message", "only the provider can read the text")

    def _row(self, row: int) -> Iterator[str]:
        draft, message = self.draft, self.draft.messages[row]
        if receipt := self.receipts.get(row):
            yield f"---\n\n**{inline(receipt)}**"
        yield _heading(draft, row)
        if row not in self.as_stubs:
            content = self.read(row)
            yield from _body(Content(draft.masked(content.text), content.images), message.kind)
        if draft.states[row] is State.CLEARED or row in self.as_stubs:
            yield "*The model gets this instead:*"
            yield code(draft.masked(draft.stubs[row]))
        if _is_encrypted(message):
            yield "*Encrypted.*"
        if receipt:
            yield "---"


def _is_encrypted(message: Message) -> bool:
    return bool(message.hidden) and not message.size


def _heading(draft: Draft, row: int) -> str:
    message, state = draft.messages[row], draft.states[row]
    name = speaker(message)
    if detail := message.label or (message.tool if message.kind is Kind.TOOL_RESULT else ""):
        name += f" of {detail}" if message.kind is Kind.TOOL_RESULT else f": {detail}"
    notes = ["failed"] * message.error + ["pinned"] * (row in draft.pinned)
    notes += [_MARKS[state]] if state in _MARKS else []
    number = "" if draft.is_new(row) else f"{row + 1} · "
    level = "##" if message.kind is Kind.USER else "###"
    return f"{level} {number}{inline(name)}" + (f" *({'; '.join(notes)})*" if notes else "")


def _body(content: Content, kind: Kind) -> Iterator[str]:
    if kind is Kind.TOOL_CALL and (arguments := tools.arguments(content.text)):
        yield from _arguments(arguments)
    elif content.text.strip():
        yield code(content.text) if kind in _AS_CODE else prose(content.text)
    if content.images:
        yield f"*{plural(len(content.images), 'image')}, not included.*"


def _arguments(arguments: Record) -> Iterator[str]:
    """Yield a tool call's arguments as code blocks.

    An argument of several lines, such as a file or a script, gets its own block, as it is unreadable in JSON.
    """
    long = {name: value for name, value in arguments.items() if isinstance(value, str) and "\n" in value}
    if short := {name: value for name, value in arguments.items() if name not in long}:
        yield code(records.pretty(short), "json")
    for name, value in long.items():
        yield f"Argument {inline(name)}:\n\n{code(value)}"
