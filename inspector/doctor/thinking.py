"""These checks find thinking and reasoning that another provider or account wrote. Most need a recorded error."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from inspector.compaction.unreadable import stand_ins
from inspector.context.thinking import CLAUDES_SIGNATURE
from inspector.context.view import Context
from inspector.doctor.errors import Complaint
from inspector.doctor.exam import Exam, Fault
from inspector.doctor.repairs import dropping
from inspector.model.edits import Compress, Edit
from inspector.model.message import Kind
from inspector.model.providers import is_claude
from inspector.model.session import Intent
from inspector.text import for_models
from inspector.text.wording import plural

_SIGNATURE = re.compile(r'(?:[sS]ignature|[dD]ata)": "[^"]')
_REMEDY = "Drop it; the replies and calls that it led to stay."


def thinking_faults(exam: Exam) -> Iterator[Fault]:
    """Yield a fault for thinking blocks that the provider refuses, as when their signature is missing or invalid."""
    if not exam.complains(Complaint.THINKING):
        yield from _never_signed(exam)
        return
    failed = exam.unedited
    if exam.said(Complaint.THINKING, r"(?:missing|lacks).{0,30}(?:signature|reasoning)|passed back"):
        return  # Dropping more of it cannot help.
    thinking = failed.of_kind(Kind.THINKING)
    is_about_signatures = exam.said(Complaint.THINKING, "signature")
    foreign = [row for row in thinking if not _is_claudes(failed, row)] if is_about_signatures else []
    if rows := exam.still_live(foreign or thinking):
        blocks = plural(len(rows), "thinking block")
        message = (
            f"Claude's signature is missing from {blocks}, as when another provider wrote it."
            if foreign
            else f"The provider no longer accepts {blocks}, as after a change of account or of earlier messages."
        )
        yield Fault("foreign_thinking", rows, message, _REMEDY, repair=dropping(rows))


def _never_signed(exam: Exam) -> Iterator[Fault]:
    """Yield a fault for thinking that would be sent to Claude without a signature.

    Agents leave out another model's thinking by themselves, so this counts only in a file that is itself a request, or
    after an error that we cannot classify.
    """
    if exam.for_claude and (exam.session.traits.request_to == "anthropic" or exam.suspects()):
        doubted = (row for row in exam.of_kind(Kind.THINKING) if exam.refuses([row]))
        if rows := [row for row in doubted if not _SIGNATURE.search(exam.record(row))]:
            message = f"There is no signature on {plural(len(rows), 'thinking block')}, which Claude needs."
            yield Fault("foreign_thinking", rows, message, _REMEDY, repair=dropping(rows))


def _is_claudes(exam: Exam, row: int) -> bool:
    """Return whether Claude wrote a thinking row, judged by the model of its call and the length of its signature."""
    session = exam.session
    call = bisect_right(session.calls, row, key=lambda call: call.row) - 1
    model = session.calls[call].model.lower() if call >= 0 else ""
    return (is_claude(model) or not model) and bool(CLAUDES_SIGNATURE.search(exam.record(row)))


def reasoning_faults(exam: Exam) -> Iterator[Fault]:
    """Yield faults for reasoning items and encrypted summaries that an error from OpenAI's API complains of."""
    if not exam.complains(Complaint.REASONING):
        return
    failed = exam.unedited
    reasoning = failed.of_kind(Kind.THINKING)
    if exam.said(Complaint.REASONING, "following item"):
        followed = {failed.message(row).response for row in failed.of_kind(Kind.ASSISTANT, Kind.TOOL_CALL)}
        alone = [row for row in reasoning if failed.message(row).response not in followed]
        if rows := exam.still_live(alone or reasoning):
            message = "Reasoning is sent without the reply or call that it led to."
            yield Fault("unpaired_reasoning", rows, message, "Drop that reasoning.", repair=dropping(rows))
        return
    # The error stops at the first such item, and nothing shows which others have the same origin.
    if rows := exam.still_live(reasoning):
        message = f"Another account or provider wrote the reasoning in {plural(len(rows), 'row')}, or in some of them."
        yield Fault("foreign_reasoning", rows, message, _REMEDY, repair=dropping(rows))
    encrypted = [row for row in exam.of_kind(Kind.SUMMARY) if exam.message(row).hidden]
    if encrypted and exam.said(Complaint.REASONING, "crypt"):
        yield Fault(
            "foreign_summary",
            encrypted,
            "The agent's summary is encrypted, and this account cannot read what was encrypted.",
            "Summarise the messages behind it afresh.",
            repair=lambda context: _summarised_afresh(context, encrypted),
        )


def _summarised_afresh(context: Context, rows: list[int]) -> list[Edit]:
    texts = stand_ins(context)
    refused = for_models.REFUSED.format(what="an encrypted summary")
    return [Compress((row,), texts.get(row, refused), Intent.REWORD) for row in rows]
