"""This module is the built-in summariser, which needs no model or network.

It quotes and lists, and never paraphrases.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import islice, takewhile

import numpy as np

from inspector import tools
from inspector.context.deeds import title_of
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind
from inspector.summaries import layout
from inspector.summaries.dialogue import (
    CARRIED_OUT,
    Remark,
    RemarkRole,
    in_order_sent,
    remarks_in,
    said,
    tells_of_setback,
)
from inspector.summaries.shortening import fits, shortened, start_of_code
from inspector.summaries.tool_activity import ToolActivity, Topic, rewrites_plan, written_by
from inspector.text.names import names_in, symbols_in
from inspector.text.wording import one_line
from inspector.tools.paths import relative

_NEWEST_ANSWERS, _LAST_CALLS, _LAST_EDITS, _EARLIER_EDITS = 3, 3, 6, 18
_IN_HAND = 150
"""An edit within this many rows of the range's end is work in hand, whose text the next edit is likely to need."""
_NEWEST_SETBACKS, _REQUESTS_IN_A_TASK = 4, 8
_SHORT_REPLY = 40
"""A request of at most this many characters, such as "go with B", means nothing without the answer before it."""
_OPENING = 120
"""An older remark first gets this many tokens for its opening, before any one of them is quoted at greater length."""
_NAMES_PER_FILE, _ROOM_FOR_NAMES = 12, 250
_LEAST_ROOM = 8


def summarise(context: Context, rows: Sequence[int], budget: int, progress: Progress = no_progress) -> str:
    """Return a summary of the rows in at most `budget` tokens, or an empty string if nothing fits.

    The summary quotes the conversation, and then lists the state of the work.
    """
    remarks, work = _read(context, in_order_sent(context, rows), progress)
    measure = context.ledger.counts.measure
    framing = measure("", Kind.SUMMARY)
    room = budget - measure(f"{layout.header(rows)}\n\n{layout.STATE}", Kind.SUMMARY)
    while room > 0:
        page = _SummaryPage(remarks, work, room, lambda text: measure(text, Kind.SUMMARY) - framing + 1)
        _fill(page, remarks, work, room)
        progress(1.0)
        if not page.parts:
            break
        text = "\n\n".join([layout.header(rows), *page.parts])
        # The parts were measured one by one, and each was rounded.
        if (excess := measure(text, Kind.SUMMARY) - budget) <= 0:
            return text
        room -= page.room + excess
    return ""


def _fill(page: "_SummaryPage", remarks: Sequence[Remark], work: ToolActivity, room: int) -> None:
    """Choose what goes into a summary, by adding quotations and lists to the page until its room is used up.

    Each step takes what it can of the room that is left, so the order of the steps says what matters most.
    """

    def newest(*roles: RemarkRole) -> list[int]:
        places = reversed(range(len(remarks)))
        return [at for at in places if remarks[at].role in roles and at not in done and at not in left_out]

    done = [at for at, remark in enumerate(remarks) if remark.text.startswith(CARRIED_OUT)]
    left_out = {at for at, remark in enumerate(remarks) if remark.text == layout.LEFT_OUT}
    requests, answers, findings = newest(RemarkRole.REQUEST), newest(RemarkRole.ANSWER), newest(RemarkRole.FINDING)
    # The brief of an older task is worth less than the answers that have come since.
    briefs = [
        at for at in newest(RemarkRole.BRIEF)[:1] if sum(request > at for request in requests) <= _REQUESTS_IN_A_TASK
    ]
    requests = requests[:1] + requests[-1:] + requests[1:-1]
    since_answer = [at for at in findings if at > max(answers, default=-1)]
    setbacks = [at for at in newest(RemarkRole.FINDING, RemarkRole.ASIDE) if tells_of_setback(remarks[at].text)]
    latest = answers[:_NEWEST_ANSWERS]
    replies = {at for at in requests if len(remarks[at].text) <= _SHORT_REPLY}
    questions = [at for at in answers if at + 1 in replies and remarks[at].text.endswith(("?", "？"))]
    edits = newest(RemarkRole.EDIT)
    # First comes what no summary can do without.
    page.quote(requests[:2], room // 8)
    page.itemise([Topic.NEXT, Topic.OPEN, Topic.FAILURE, Topic.CHANGED], room // 10)
    page.quote(newest(RemarkRole.SUMMARY), room // 4)
    page.quote(latest[:1], room // 8)
    page.quote(requests + done[::-1], _OPENING)
    page.quote(latest + since_answer[:1], room // 12)
    # Requests are quoted word for word where they are short enough, which a pasted log is not.
    page.quote(requests, room // 4, whole=True)
    page.itemise([Topic.JOBS], room // 14)
    page.itemise([Topic.DETOURS, Topic.REMOVED, Topic.PUBLISHED, Topic.COMMANDS, Topic.READ], room // 25)
    page.itemise([Topic.UNTRACKED, Topic.DONE], room // 50)
    page.quote(questions[:_NEWEST_ANSWERS], _OPENING)
    page.quote(edits[:1], room // 12)
    page.quote(latest, room // 2, whole=True)
    page.quote(requests, room // 2, whole=True)
    # Which names the summary lacks shows only once the rest is chosen, so room is set aside for them.
    for_names = min(room // 16, _ROOM_FOR_NAMES, page.room)
    page.room -= for_names
    page.quote(requests[:1], room // 4)
    page.quote(briefs, room // 6)
    page.quote(setbacks[:_NEWEST_SETBACKS], _OPENING)
    page.quote(latest, room)
    page.quote(questions, _OPENING)
    page.quote(edits[1:_LAST_EDITS], room // 30)
    # Older and longer texts get the room that remains.
    page.quote(since_answer[:_NEWEST_ANSWERS], room // 8)
    page.quote(newest(RemarkRole.SUMMARY), room // 2)
    page.itemise([Topic.OPEN, Topic.CHANGED, Topic.JOBS], room // 5)
    page.quote(answers, _OPENING)
    page.quote(requests, room // 3)
    page.quote(setbacks[: 3 * _NEWEST_SETBACKS], _OPENING)
    page.quote(newest(RemarkRole.ANSWER, RemarkRole.SUMMARY), room)
    page.itemise([topic for topic in Topic if topic not in (Topic.NAMES, Topic.READ)], room // 10)
    page.quote(briefs, room // 3)
    page.quote(edits, room // 40)
    page.itemise([Topic.READ], room // 20)
    page.quote(setbacks + newest(RemarkRole.REPORT, RemarkRole.BRIEF)[:2], room // 8)
    page.quote(findings + newest(RemarkRole.ASIDE, RemarkRole.REPORT), room // 8)
    page.quote(newest(*RemarkRole), room // 2)
    page.itemise([topic for topic in Topic if topic is not Topic.NAMES], room // 5)
    page.room += for_names
    work.items[Topic.NAMES] = _other_names(work, "\n".join(page.parts))
    page.itemise([Topic.NAMES], max(for_names, page.room // 2))
    page.quote(newest(RemarkRole.REQUEST, RemarkRole.ANSWER) + done + briefs + newest(*RemarkRole), room)


class _SummaryPage:
    """A `_SummaryPage` is a summary under construction: the quotations and lists so far, and the tokens left."""

    def __init__(self, remarks: Sequence[Remark], work: ToolActivity, room: int, size: Callable[[str], int]) -> None:
        self._remarks, self._work, self.room, self._size = remarks, work, room, size
        self._texts: dict[int | Topic, str] = {}
        self._sizes: dict[int | Topic, int] = {}
        self._whole: set[int] = set()
        self._answers = _answers_by_request(remarks)

    @property
    def parts(self) -> list[str]:
        talk = [self._texts[at] for at in range(len(self._remarks)) if at in self._texts]
        state = [self._texts[topic] for topic in Topic if topic in self._texts]
        return [*talk, "\n".join([layout.STATE, "\n\n".join(state)])] if state else talk

    def quote(self, places: Iterable[int], most: int, whole: bool = False) -> None:
        """Quote each remark at these indexes in up to `most` tokens.

        With `whole`, quote only those that fit in full.
        """
        for at in places:
            if at not in self._whole and (limit := self._limit(at, most)):
                self._quote(at, limit, whole)

    def itemise(self, topics: Iterable[Topic], most: int) -> None:
        """Write each topic's list in up to `most` tokens, or with one item if even that needs more."""
        for topic in topics:
            if self._work.items[topic] and self.room >= _LEAST_ROOM:
                self._list(topic, most)

    def _limit(self, key: int | Topic, most: int) -> int:
        """Return the tokens that a remark or a list may now grow to, or 0 if it cannot grow."""
        taken = self._sizes.get(key, 0)
        return min(most, taken + self.room) if self.room >= _LEAST_ROOM and most > taken else 0

    def _quote(self, at: int, limit: int, whole: bool) -> None:
        role, full = self._remarks[at]

        def size(text: str) -> int:
            return self._size(layout.quoted(role, text))

        shorten = start_of_code if role is RemarkRole.EDIT else shortened
        text = full if fits(full, limit, size) else "" if whole else shorten(full, limit, size)
        if text and self._has_room_for_answer(at, size(text)):
            self._keep(at, layout.quoted(role, text))
            if text == full:
                self._whole.add(at)

    def _has_room_for_answer(self, at: int, size: int) -> bool:
        """Reserve a note for the answer to the request at this index, and return False if the two do not fit.

        A request that is quoted alone would look unanswered. A remark that has no answer needs no note.
        """
        answer = self._answers.get(at)
        if answer is None or answer in self._texts:
            return True
        notes = (layout.quoted(RemarkRole.ANSWER, text) for text in (layout.LEFT_OUT, self._remarks[answer].text))
        note = min(notes, key=len)
        if size + self._size(note) > self.room:
            return False
        self._keep(answer, note)
        return True

    def _list(self, topic: Topic, most: int) -> None:
        items, limit = list(self._work.items[topic].items()), self._limit(topic, most)

        def written(count: int) -> str:
            return layout.listed(topic, items[:count] if topic is Topic.OPEN else items[-count:], len(items) - count)

        counts = range(1, min(len(items), limit) + 1)
        self._keep(topic, written(bisect_right(counts, limit, key=lambda count: self._size(written(count))) or 1))

    def _keep(self, key: int | Topic, text: str) -> None:
        size, taken = self._size(text), self._sizes.get(key, 0)
        if size - taken <= self.room and (size >= taken or self._texts[key].endswith(layout.LEFT_OUT)):
            self._texts[key], self._sizes[key] = text, size
            self.room -= size - taken


def _answers_by_request(remarks: Sequence[Remark]) -> dict[int, int]:
    """Map the index of each request that was answered before the next request to the index of its last answer."""
    answers, request = {}, None
    for at, remark in enumerate(remarks):
        if remark.role is RemarkRole.REQUEST:
            request = at
        elif remark.role is RemarkRole.ANSWER and request is not None:
            answers[request] = at
    return answers


def _read(context: Context, rows: list[int], progress: Progress) -> tuple[list[Remark], ToolActivity]:
    """Collect the material for a summary of these rows: the remarks to quote, and what the tool calls did."""
    work = ToolActivity(context.session.project)
    remarks: list[Remark] = []
    for remark in remarks_in(context, rows):
        remarks += layout.read_back(remark.text, work) if remark.role is RemarkRole.SUMMARY else [remark]
    for done, row in enumerate(rows):
        progress(done / len(rows))
        if context.kinds.item(row) == Kind.TOOL_CALL:
            work.add(context, row)
        elif context.kinds.item(row) == Kind.USER:
            work.start_turn()
    if edits := _last_edits(context, rows, work):
        remarks = [remark for remark in remarks if remark.role is not RemarkRole.EDIT]
        remarks += [Remark(RemarkRole.EDIT, text) for text in reversed(edits)]
    work.finish()
    items = work.items
    if items[Topic.OPEN] and _is_planned_later(context, rows):
        items[Topic.OPEN], items[Topic.DONE] = {}, {}
    if talk := [row for row in rows if Kind.USER <= context.kinds.item(row) <= Kind.TOOL_CALL]:
        items[Topic.NEXT] = dict.fromkeys(_last_steps(context, talk), "")
    # An agent that repeats itself word for word is giving a stock notice.
    last = {
        remark: at for at, remark in enumerate(remarks) if remark.role not in (RemarkRole.REQUEST, RemarkRole.ANSWER)
    }
    return [remark for at, remark in enumerate(remarks) if remark.text and last.get(remark, at) == at], work


def _last_edits(context: Context, rows: Sequence[int], work: ToolActivity) -> list[str]:
    """Return the last file edits in the rows, newest first, each as its path above the text that it wrote.

    Files that got the same text share one entry.
    """
    paths: dict[str, list[str]] = {}
    for row in reversed(rows[-_IN_HAND:]):
        if context.kinds.item(row) == Kind.TOOL_CALL and (edit := written_by(context, row)):
            path, text = edit
            if relative(path, context.session.project) not in work.items[Topic.REMOVED]:
                paths.setdefault(text, []).append(path)
    edits = [f"{', '.join(dict.fromkeys(each))}\n{text}" for text, each in paths.items()]
    return edits[: _LAST_EDITS + _EARLIER_EDITS]


def _other_names(work: ToolActivity, summary: str) -> dict[str, str]:
    """Map each edited file to the names that its newest edits used most and the summary lacks.

    The newest file is last.
    """
    files: dict[str, Counter[str]] = {}
    for age, (path, text) in enumerate(reversed(work.written)):
        files.setdefault(path, Counter()).update(dict.fromkeys(_names_to_keep(text), len(work.written) - age))
    listed: dict[str, str] = {}
    for path, counts in files.items():
        lacking = (name for name, _ in counts.most_common() if name not in summary)
        if names := ", ".join(islice(lacking, _NAMES_PER_FILE)):
            listed[path], summary = names, f"{summary} {names}"
    return dict(reversed(listed.items()))


def _names_to_keep(text: str) -> list[str]:
    """Return the code symbols in a text, and the paths that it refers to."""
    return [*symbols_in(text), *(name for name in names_in(text) if "/" in name)]


def _last_steps(context: Context, talk: list[int]) -> list[str]:
    """Return lines that say what the agent was doing when the range ended, or none if it had finished its answer."""
    turn = list(takewhile(lambda row: context.kinds.item(row) != Kind.USER, reversed(talk)))
    turn = [row for row in turn if context.kinds.item(row) != Kind.THINKING]
    if not turn:
        return ["The last request has no answer yet."] if context.message(talk[-1]).is_request else []
    calls = list(takewhile(lambda row: context.kinds.item(row) == Kind.TOOL_CALL, turn))
    if not calls:
        return []
    made = [title_of(context, row) for row in calls[:_LAST_CALLS]]
    words = [said(context, row).rpartition("\n\n")[2] for row in turn[len(calls) : len(calls) + 1]]
    steps = {"Its last calls": "; ".join(filter(None, reversed(made))), "Its last words": one_line("".join(words), 600)}
    return [f"{name}: {text}" for name, text in steps.items() if text]


def _is_planned_later(context: Context, rows: Sequence[int]) -> bool:
    """Return whether a to-do list after these rows stays in the context, which the rows' own list would contradict."""
    later = context.is_sent & (context.kinds == Kind.TOOL_CALL) & (context.places > context.places[list(rows)].max())
    calls = np.flatnonzero(later).tolist()
    plans = (row for row in calls if tools.purpose(context.message(row).tool) is tools.Purpose.PLAN)
    return any(rewrites_plan(context.content(row).text) for row in plans)
