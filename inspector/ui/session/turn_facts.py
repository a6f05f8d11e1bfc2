"""What is said of a turn or a step: its words, and what its work came to."""

from inspector.context.deeds import title_of
from inspector.context.turns import Turn, turn_at
from inspector.context.view import Context
from inspector.model.message import Kind
from inspector.model.session import Session
from inspector.operations.facts.turns import Work
from inspector.text.headlines import headline
from inspector.text.wording import plural
from inspector.tools import Purpose, purpose
from inspector.tools.plans import plan_items

_STEP_OPENING = 12
_LONGEST_BLANK = 30


def work_in_words(work: Work) -> str:
    counts = ((work.calls, "tool call"), (len(work.files), "file"))
    return " · ".join(plural(count, noun) for count, noun in counts if count)


def whole_turn(context: Context, span: range) -> Turn | None:
    """The turn that these rows are. None if they are only a step of one."""
    turn = turn_at(context.ledger, span.start)
    return turn if turn.rows == span else None


def is_blank(session: Session, row: int) -> bool:
    """Some models open a reply with a text of nothing but line breaks."""
    message = session.messages[row]
    return message.kind is Kind.ASSISTANT and message.size <= _LONGEST_BLANK and not session.content(row).text.strip()


def step_title(context: Context, span: range) -> str:
    """The agent's first words in it, or the item of its plan that it turned to, or else its first call."""
    session = context.session
    by_agent = (row for row in span[:_STEP_OPENING] if context.kinds[row] in (Kind.ASSISTANT, Kind.TOOL_CALL))
    rows = [row for row in by_agent if not is_blank(session, row)]
    for row in rows:
        message = session.messages[row]
        if message.kind is Kind.ASSISTANT:
            return headline(message, session.content(row))
        if purpose(message.tool) is Purpose.PLAN and (
            begun := [item.text for item in plan_items(session.content(row).text) if item.status == "in_progress"]
        ):
            return begun[0]
    if rows:
        return title_of(context, rows[0])
    return headline(session.messages[span.start], session.content(span.start), session.project)
