"""The whole session as a document to read."""

from collections.abc import Iterator, Mapping

from inspector import tools
from inspector.conversation.escaping import code, inline, prose
from inspector.conversation.losses import Losses
from inspector.files import records
from inspector.files.json_values import Record
from inspector.model.draft import Draft
from inspector.model.errors import Progress
from inspector.model.message import Content, Kind, State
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


def markdown(draft: Draft, title: str, receipts: Mapping[int, str], losses: Losses, progress: Progress) -> str:
    """`receipts` has what each divider row says."""
    session = draft.session
    rows = [row for row in draft.order if draft.keep_removed or draft.is_sent(row)]
    facts = [inline(fact) for fact in (session.agent, session.model, session.project) if fact]
    facts += [plural(len(rows), "message"), f"{format_estimate(draft.total)} tokens in the context".replace("~", "\\~")]
    blocks = [f"# {inline(title)}", " · ".join(facts)]
    for done, row in enumerate(rows):
        progress(done / len(rows))
        blocks += _row(draft, row, receipts.get(row, ""), losses)
    return "\n\n".join(blocks) + "\n"


def _row(draft: Draft, row: int, receipt: str, losses: Losses) -> Iterator[str]:
    message, state = draft.messages[row], draft.states[row]
    if receipt:
        yield f"---\n\n**{inline(receipt)}**"
    yield _heading(draft, row)
    if draft.keep_removed or state is not State.CLEARED:
        yield from _body(draft.original(row), message.kind, losses)
    if state is State.CLEARED:
        yield "*The model gets this instead:*"
        yield code(draft.stubs[row])
    if message.hidden and not message.size:
        losses.add("encrypted message", "only the provider can read the text")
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


def _body(content: Content, kind: Kind, losses: Losses) -> Iterator[str]:
    if kind is Kind.TOOL_CALL and (arguments := tools.arguments(content.text)):
        yield from _arguments(arguments)
    elif content.text.strip():
        yield code(content.text) if kind in _AS_CODE else prose(content.text)
    if content.images:
        losses.add("image", "only mentioned, not shown", len(content.images))
        yield f"*{plural(len(content.images), 'image')}, not included.*"


def _arguments(arguments: Record) -> Iterator[str]:
    """A file's text or a script is unreadable as a JSON string, so it gets a block of its own."""
    long = {name: value for name, value in arguments.items() if isinstance(value, str) and "\n" in value}
    if short := {name: value for name, value in arguments.items() if name not in long}:
        yield code(records.pretty(short), "json")
    for name, value in long.items():
        yield f"Argument {inline(name)}:\n\n{code(value)}"
