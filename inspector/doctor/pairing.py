"""These checks find tool calls without results, results without calls, and call ids that repeat or are malformed."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count

from inspector.doctor.errors import Complaint
from inspector.doctor.exam import BY_SAVING, Exam, Fault
from inspector.doctor.repairs import dropping, dropping_pairs, removing_calls
from inspector.formats.registry import format_named
from inspector.model.message import Kind
from inspector.model.pairing import pairs
from inspector.model.session import VOID_COMPACTION
from inspector.text.wording import plural

_SOUND_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
"""Every provider accepts a call id of this form.

Most accept more, so another id is a fault only if an error says so.
"""
_MISTRALS_ID = re.compile(r"[A-Za-z0-9]{9}")
_LIKE_AN_ID = re.compile(r"(?:call|toolu|srvtoolu|fc)_(?!id)\w")
_KEPT_OF_ID = 28
_ABOUT_CALLS = (Complaint.PAIRING, Complaint.CALL_ID)


def faults_of_the_file(exam: Exam) -> Iterator[Fault]:
    """Yield a fault for each kind of damage that our reader worked around when it opened the file.

    The agent reads the file itself and still meets the damage, which any saved copy mends.
    """
    by_kind = defaultdict(list)
    for problem in exam.session.problems:
        by_kind[problem.kind].append(problem)
    for kind in ("", VOID_COMPACTION):
        by_kind.pop(kind, None)
    for kind, problems in by_kind.items():
        records = {problem.record for problem in problems}
        rows = [row for row, message in enumerate(exam.session.messages) if message.id in records]
        complaints = (Complaint.EMPTY,) if kind == "empty_part" else _ABOUT_CALLS
        blocks = any(problem.refused for problem in problems) or exam.suspects(*complaints)
        message = re.sub(r"; a saved copy is mended\.$", ".", problems[0].message)
        more = f" The file has {plural(len(problems) - 1, 'more such place')}." if problems[1:] else ""
        yield Fault(kind, rows, message + more, BY_SAVING, blocks, by_saving=True)


def unpaired_calls(exam: Exam) -> Iterator[Fault]:
    """Yield faults for tool results that are sent without their calls, and calls whose result is missing or late."""
    context = exam.context
    messages = (*exam.session.messages, *context.added)
    answers = {call: result for call, result, is_extra in pairs(messages, exam.rows) if not is_extra}
    answered = set(answers.values())
    alone = (row for row in exam.of_kind(Kind.TOOL_RESULT) if row not in answered and messages[row].tool_id)
    if orphans := [row for row in alone if exam.refuses([row], Complaint.PAIRING)]:
        message = f"No call is sent for {plural(len(orphans), 'tool result')}."
        yield Fault("unpaired_call", orphans, message, "Leave out each such result.", repair=dropping(orphans))
    if not exam.complains(Complaint.PAIRING):
        return
    # Agents make up a missing result and put a late one in its place, so these count only given an error.
    named = _named_ids(exam)
    calls = [row for row in exam.of_kind(Kind.TOOL_CALL) if messages[row].tool_id]
    astray = [row for row in calls if row not in answers or _is_late(exam, row, answers[row])]
    if astray and (not (named or orphans) or any(messages[row].tool_id in named for row in astray)):
        message = f"No result follows {plural(len(astray), 'tool call')} in time."
        yield Fault(
            "unpaired_call", astray, message, "Leave out each such call.", repair=dropping_pairs(context, astray)
        )


def _named_ids(exam: Exam) -> set[str]:
    """Return the tool call ids that the errors name.

    If none belongs to a known call, return the words that look like ids.
    """
    words = {word for complaint in _ABOUT_CALLS for word in exam.said(complaint, r"[\w-]+(?::\d+)?")}
    known = {message.tool_id for message in exam.session.messages if words.intersection(message.tool_id.split("|"))}
    return known or set(filter(_LIKE_AN_ID.match, words))


def unsent_halves(exam: Exam) -> Iterator[Fault]:
    """Yield faults for repeated or unpaired tool calls and results that we assumed the agent would not send.

    An error about tool calls shows that this version of the agent does send them. A saved copy leaves them out.
    """
    if not exam.complains(*_ABOUT_CALLS) or any(problem.kind == "unpaired_call" for problem in exam.session.problems):
        return
    messages, named, sent = exam.session.messages, _named_ids(exam), exam.unedited.rows
    sent_ids, halves = {messages[row].tool_id for row in sent}, {(row.tool_id, row.kind) for row in messages}
    since = range(min(sent, default=0), len(messages))
    unsent = {row: messages[row].tool_id for row in since if messages[row].abandoned and messages[row].tool_id}
    unsent = {row: name for row, name in unsent.items() if name in named or not named}
    sent_halves = {(messages[row].tool_id, messages[row].kind) for row in sent}
    if repeats := [row for row, name in unsent.items() if (name, messages[row].kind) in sent_halves]:
        message = "A tool call or its result is in the file twice."
        yield Fault("repeated_id", repeats, message, BY_SAVING, by_saving=True)
    alone = [
        row
        for row, name in unsent.items()
        if name not in sent_ids and (named or not {(name, Kind.TOOL_CALL), (name, Kind.TOOL_RESULT)} <= halves)
    ]
    if alone:
        message = "The conversation has a tool call without its result, or a result without its call."
        yield Fault("unpaired_call", alone, message, BY_SAVING, by_saving=True)


def _is_late(exam: Exam, call: int, result: int) -> bool:
    """Return whether a user's message or another response is sent between a tool call and its result."""
    start, end = exam.rows.index(call), exam.rows.index(result)
    response, between = exam.message(call).response, map(exam.message, exam.rows[start:end])
    return any(message.kind is Kind.USER or message.response not in ("", response) for message in between)


def unsound_ids(exam: Exam) -> Iterator[Fault]:
    """Yield faults for tool calls whose id repeats an earlier call's, or has a form that the provider refuses."""
    by_id: dict[str, list[int]] = defaultdict(list)
    for row in exam.of_kind(Kind.TOOL_CALL):
        by_id[exam.message(row).tool_id].append(row)
    by_id.pop("", None)
    repeated = [rows for rows in by_id.values() if rows[1:]]
    are_dropped = format_named(exam.session.format).drops_repeated_calls
    is_strict = exam.for_claude or exam.complains(Complaint.CALL_ID)
    refused = is_strict and any(exam.refuses(rows, *_ABOUT_CALLS) for rows in repeated)
    later = sorted(row for rows in repeated for row in rows[1:])
    if later and (refused or are_dropped):
        message = f"The id of an earlier call is used again by {plural(len(later), 'tool call')}."
        if are_dropped:
            message += f" {exam.session.agent} silently leaves out each such call, with its result."
            refused = exam.complains(*_ABOUT_CALLS)
        yield _renaming(exam, "repeated_id", later, message, refused)
    sound = _MISTRALS_ID if _wants_short_ids(exam) else _SOUND_ID
    odd = sorted(row for name, calls in by_id.items() if not sound.fullmatch(name) for row in calls)
    if odd and exam.said(Complaint.CALL_ID, "pattern|too long|at most|length"):
        message = f"The provider does not take the id of {plural(len(odd), 'tool call')}."
        yield _renaming(exam, "malformed_id", odd, message, blocks=True)


def _wants_short_ids(exam: Exam) -> bool:
    return bool(exam.said(Complaint.CALL_ID, r"length of 9\b"))


def _renaming(exam: Exam, kind: str, calls: list[int], message: str, blocks: bool) -> Fault:
    """Return a fault that gives these tool calls new ids in a saved copy, or removes them if the format cannot."""
    if not exam.session.traits.renames_calls:
        return Fault(kind, calls, message, "Leave a note in place of each such call.", blocks, removing_calls(calls))
    taken, results, ids = {message.tool_id for message in exam.session.messages}, _results_in_order(exam), {}
    for call in calls:
        stem = re.sub(r"[^A-Za-z0-9_-]", "_", exam.message(call).tool_id)[:_KEPT_OF_ID]
        spelling = "{row:07}{more:02}" if _wants_short_ids(exam) else "{stem}_{row}_{more}"
        names = (spelling.format(stem=stem, row=call + 1, more=more) for more in count())
        ids[call] = next(name for name in names if name not in taken)
        if call in results:
            ids[results[call]] = ids[call]
    return Fault(kind, calls, message, "A saved copy gives each a new id.", blocks, by_saving=True, call_ids=ids)


def _results_in_order(exam: Exam) -> dict[int, int]:
    """Map each tool call's row to its result's. Where one response uses an id twice, the two are paired in order."""
    groups = defaultdict(list)
    for pair in pairs((*exam.session.messages, *exam.context.added), exam.rows):
        if not pair.is_extra:
            groups[exam.message(pair.call).response, exam.message(pair.call).tool_id].append(pair)
    return {
        call: result
        for group in groups.values()
        for call, result in zip(sorted(pair.call for pair in group), (pair.result for pair in group), strict=True)
    }
