"""The whole session as a document to read."""

from collections.abc import Iterator, Mapping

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


def markdown(draft: Draft, title: str, receipts: Mapping[int, str], progress: Progress) -> Iterator[str]:
    """The document in pieces, so that a long one is never held whole. `receipts` has what each divider row says."""
    session, rows = draft.session, _rows(draft)
    facts = [inline(fact) for fact in (session.agent, session.model, session.project) if fact]
    facts += [plural(len(rows), "message"), f"{format_estimate(draft.total)} tokens in the context".replace("~", "\\~")]
    yield f"# {inline(title)}\n\n{' · '.join(facts)}\n"
    for done, row in enumerate(rows):
        progress(done / len(rows))
        yield from (f"\n{block}\n" for block in _row(draft, row, receipts.get(row, "")))


def markdown_losses(draft: Draft) -> Losses:
    losses = Losses()
    for row in _rows(draft):
        if (images := draft.messages[row].images) and _shows_original(draft, row):
            losses.add("image", "only mentioned, not shown", images)
        if _is_encrypted(draft.messages[row]):
            losses.add("encrypted message", "only the provider can read the text")
    return losses


def _rows(draft: Draft) -> list[int]:
    return [row for row in draft.order if draft.keep_removed or draft.is_sent(row)]


def _shows_original(draft: Draft, row: int) -> bool:
    return draft.keep_removed or draft.states[row] is not State.CLEARED


def _is_encrypted(message: Message) -> bool:
    return bool(message.hidden) and not message.size


def _row(draft: Draft, row: int, receipt: str) -> Iterator[str]:
    message, state = draft.messages[row], draft.states[row]
    if receipt:
        yield f"---\n\n**{inline(receipt)}**"
    yield _heading(draft, row)
    if _shows_original(draft, row):
        yield from _body(draft.original(row), message.kind)
    if state is State.CLEARED:
        yield "*The model gets this instead:*"
        yield code(draft.stubs[row])
    if _is_encrypted(message):
        yield "*Encrypted.*"
    if receipt:
        yield "---"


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
    """A file's text or a script is unreadable as a JSON string, so it gets a block of its own."""
    long = {name: value for name, value in arguments.items() if isinstance(value, str) and "\n" in value}
    if short := {name: value for name, value in arguments.items() if name not in long}:
        yield code(records.pretty(short), "json")
    for name, value in long.items():
        yield f"Argument {inline(name)}:\n\n{code(value)}"
