"""The summariser that needs no model and no network. It quotes and lists; it never paraphrases."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence

import numpy as np

from inspector import tools
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind
from inspector.summaries.dialogue import Remark, Speaker, talk_notes
from inspector.summaries.dropped import mentions
from inspector.summaries.notes import Note, Section, fitted
from inspector.summaries.previous_summary import fold
from inspector.summaries.tool_activity import Work, plan_items
from inspector.text.wording import plural
from inspector.tools import Purpose
from inspector.tools.paths import relative

_NAMES_SHARE, _SMALLEST_WITH_NAMES, _RECENT_ROWS = 0.12, 800, 150
_ASKS_THE_USER = re.compile(r"ask_?user|user_?input|^question$", re.IGNORECASE)
_ANSWER_FRAME = re.compile(r"^User has answered your questions: | You can now continue with .*$")


def header(rows: Sequence[int]) -> str:
    return f"[Summary of {plural(len(rows), 'earlier message')}. It is a record of what happened, not a new request.]"


def summarise(context: Context, rows: Sequence[int], budget: int, progress: Progress = no_progress) -> str:
    """Reads the rows as the model gets them, so that nothing cleared comes back. Empty if nothing fits."""
    remarks: list[Remark] = []
    earlier: list[Note] = []
    work = Work(context.session.project)
    for done, row in enumerate(in_order_sent(context, rows)):
        progress(done / len(rows))
        kind = context.kinds[row]
        if kind == Kind.SUMMARY:
            earlier += fold(context.content(row).text, remarks, work)
        elif kind == Kind.TOOL_CALL:
            _take_call(context, row, remarks, work)
        elif kind in (Kind.USER, Kind.ASSISTANT) and (remark := _remark(context, row)).text:
            remarks.append(remark)
    if work.tasks and _planned_later(context, rows):
        work.tasks.clear()
    notes = [*earlier, *talk_notes(remarks), *work.notes()]
    measure = context.ledger.counts.measure

    def size(text: str) -> int:
        return measure(text, Kind.SUMMARY)

    for_names = round(budget * _NAMES_SHARE) if budget >= _SMALLEST_WITH_NAMES else 0
    text = fitted(header(rows), notes, budget - for_names, size)
    if text == header(rows):
        return ""
    names = mentions(context, rows[-_RECENT_ROWS:]).dropped_by(text).names if for_names else ()
    return _with_names(text, names, min(budget, size(text) + for_names), size)


def _with_names(text: str, names: Sequence[str], budget: int, size: Callable[[str], int]) -> str:
    """The agent is likely to need again the names that it used last, and they let it search for the rest."""

    def longer(count: int) -> str:
        return f"{text}\n\n## {Section.NAMES}\n- {', '.join(names[:count])}" if count else text

    counts = range(1, min(len(names), budget) + 1)
    return longer(bisect_right(counts, budget, key=lambda count: size(longer(count))))


def in_order_sent(context: Context, rows: Sequence[int]) -> list[int]:
    chosen: list[int] = context.sent[np.isin(context.sent, rows)].tolist()
    return chosen


def _remark(context: Context, row: int) -> Remark:
    content = context.content(row)
    if context.kinds[row] == Kind.ASSISTANT:
        return Remark(Speaker.AGENT, relative(content.text, context.session.project).strip())
    images = f" [{plural(len(content.images), 'image')}]" if content.images else ""
    return Remark(Speaker.USER, (context.session.as_typed(content.text) + images).strip())


def _take_call(context: Context, row: int, remarks: list[Remark], work: Work) -> None:
    tool, arguments = context.message(row).tool, context.content(row).text
    answer = context.ledger.partners.get(row)
    if answer is None or not context.is_sent[answer]:
        return
    failed = context.message(answer).error
    # Most of a range is what these calls returned, and none of that is quoted.
    purpose = tools.purpose(tool)
    unread = purpose in (Purpose.SEARCH, Purpose.EDIT) or (purpose is Purpose.READ and tools.files_named(arguments))
    result = "" if unread and not failed else context.content(answer).text
    plan = tools.arguments(arguments).get("plan")
    if _ASKS_THE_USER.search(tool) and not failed:
        remarks.append(Remark(Speaker.USER, _ANSWER_FRAME.sub("", result)))
    elif isinstance(plan, str) and not failed:
        remarks.append(Remark(Speaker.AGENT, plan, final=True))
    else:
        work.add(tool, arguments, result, failed)


def _planned_later(context: Context, rows: Sequence[int]) -> bool:
    """A newer plan stays in the context, so this range's would only contradict it."""
    later = context.is_sent & (context.kinds == Kind.TOOL_CALL) & (context.places > context.places[list(rows)].max())
    calls = np.flatnonzero(later).tolist()
    plans = (row for row in calls if tools.purpose(context.message(row).tool) is Purpose.PLAN)
    return any(plan_items(tools.arguments(context.content(row).text)) is not None for row in plans)
