"""This module makes the names, titles and short descriptions of turns and steps."""

from inspector.context.deeds import title_of
from inspector.context.turns import Turn, turn_at, turns_of
from inspector.context.view import Context
from inspector.model.message import Kind, State
from inspector.model.session import Session
from inspector.operations.facts.turns import WorkCounts
from inspector.text.headlines import headline
from inspector.text.wording import plural
from inspector.tokens.timing import Flags, Ints
from inspector.tools import Purpose, purpose
from inspector.tools.plans import plan_items
from inspector.ui.session.sections import Sections

_STEP_OPENING = 12
_LONGEST_BLANK = 30


def work_in_words(work: WorkCounts) -> str:
    """Return the counts of tool calls and changed files as text, such as "12 tool calls · 3 files"."""
    counts = ((work.calls, "tool call"), (len(work.files), "file"))
    return " · ".join(plural(count, noun) for count, noun in counts if count)


def section_turn(context: Context, span: range) -> Turn | None:
    """Return the turn of which a span is the whole or a section, or None if the span is only a step."""
    turn = turn_at(context.ledger, span.start)
    return turn if span in (turn.rows, Sections(context).rows_at(span.start)) else None


def span_name(context: Context, span: range) -> str:
    """Return the name of a turn, a section or a step, such as "Turn 3, continued"."""
    number = int(turns_of(context.ledger).starts.searchsorted(span.start, side="right"))
    if (turn := section_turn(context, span)) is None:
        return f"A step of turn {number:,}"
    if span.start > turn.rows.start:
        return f"Turn {number:,}, continued"
    return f"Turn {number:,}" if span == turn.rows else f"The start of turn {number:,}"


def why_unanswered(context: Context, turn: Turn, span: range) -> str:
    """Return the words to show in place of the answer, for a section of a turn that has none."""
    if _has_work(context, range(span.stop, turn.rows.stop)):
        return "Goes on below"
    if _has_work(context, span):
        return "No final answer"
    return "Only injected context" if span.start > turn.rows.start and context.is_sent[span.start] else ""


def _has_work(context: Context, span: range) -> bool:
    rows = slice(span.start, span.stop)
    return bool((by_agent(context.kinds[rows]) & (context.states[rows] != State.ABANDONED)).any())


def by_agent(kinds: Ints) -> Flags:
    """Return a flag for each kind that says whether it is a reply, thinking, a tool call or a tool result."""
    return (kinds >= Kind.ASSISTANT) & (kinds <= Kind.TOOL_RESULT)


def is_blank(session: Session, row: int) -> bool:
    """Return whether a row is a text of only white space, with which some models open a reply."""
    message = session.messages[row]
    return message.kind is Kind.ASSISTANT and message.size <= _LONGEST_BLANK and not session.content(row).text.strip()


def step_title(context: Context, span: range) -> str:
    """Return a title for a step.

    The title is the agent's first words in the step, or the item of its plan that it began, or else a description of
    its first tool call.
    """
    session = context.session
    opening = (row for row in span[:_STEP_OPENING] if context.kinds[row] in (Kind.ASSISTANT, Kind.TOOL_CALL))
    rows = [row for row in opening if not is_blank(session, row)]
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
