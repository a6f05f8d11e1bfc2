"""These checks find message parts that a provider refuses, such as a bad PDF, an empty text or filtered content."""

import base64
import re
from collections.abc import Iterator

from inspector.doctor.errors import Complaint
from inspector.doctor.exam import Exam, Fault
from inspector.doctor.repairs import dropping, in_turn, rewording, without_attachments
from inspector.model.message import Kind
from inspector.text import for_models
from inspector.text.wording import plural

_PDF_MARGIN = 1024
"""PDF readers look this many bytes from either end of a file for its `%PDF-` and `%%EOF` marks."""
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_FILTER_KIND = "content_filter"
_FILTER_MESSAGE = (
    "The provider's content filter refuses the request. This is what came after the last request that it passed."
)


def pdf_faults(exam: Exam) -> Iterator[Fault]:
    rows, message = _broken_pdfs(exam), "A PDF is damaged, or is no PDF."
    if exam.complains(Complaint.PDF) and not _broken_pdfs(failed := exam.unedited):
        holders = [row for row in failed.rows if failed.content(row).documents]
        locked = [row for row in holders if any(b"/Encrypt" in _bytes(pdf) for pdf in failed.content(row).documents)]
        rows = exam.still_live(locked or failed.newest_or_all(holders))
        message = "A PDF is protected by a password." if locked else "The provider refuses a PDF."
    if rows:
        is_alone = all(len(exam.content(row).documents + exam.content(row).images) == 1 for row in rows)
        remedy = "Leave a note in its place." if is_alone else "Leave a note for it and the files attached with it."
        yield Fault("bad_pdf", rows, message, remedy, repair=without_attachments(rows))


def _broken_pdfs(exam: Exam) -> list[int]:
    holders = (row for row in exam.rows if exam.content(row).documents and exam.refuses([row], Complaint.PDF))
    return [row for row in holders if not all(_is_pdf(_bytes(pdf)) for pdf in exam.content(row).documents)]


def _bytes(document: str) -> bytes:
    try:
        return base64.b64decode(document)
    except ValueError:
        return b""


def _is_pdf(data: bytes) -> bool:
    return b"%PDF-" in data[:_PDF_MARGIN] and b"%%EOF" in data.rstrip(b"\0 \r\n")[-_PDF_MARGIN:]


def empty_parts(exam: Exam) -> Iterator[Fault]:
    """Yield faults for messages and tool results that have no content.

    Most agents leave these out by themselves, so they count only after an error, or in a file that is itself a request
    to Anthropic.
    """
    is_sent_as_it_is = exam.session.traits.request_to == "anthropic"
    if not (exam.suspects(Complaint.EMPTY) or is_sent_as_it_is):
        return

    def empty(*kinds: Kind) -> list[int]:
        rows = (row for row in exam.of_kind(*kinds) if exam.refuses([row], Complaint.EMPTY))
        return [row for row in rows if _is_empty(exam, row)]

    if rows := empty(Kind.USER, Kind.ASSISTANT):
        message = f"There is no text in {plural(len(rows), 'part')} of a message."
        yield Fault("empty_part", rows, message, "Leave out what is empty.", repair=dropping(rows))
    any_result = exam.complains(Complaint.EMPTY) and not exam.complains(Complaint.ERROR_RESULT)
    any_result = any_result and bool(exam.said(Complaint.EMPTY, "tool|output"))
    if rows := [row for row in empty(Kind.TOOL_RESULT) if any_result or exam.message(row).error]:
        message = f"There is no text in {plural(len(rows), 'tool result')}."
        repair = rewording(rows, lambda context, row: for_models.EMPTY_RESULT)
        yield Fault("empty_part", rows, message, "Say that there was no output.", repair=repair)


def _is_empty(exam: Exam, row: int) -> bool:
    content, message = exam.content(row), exam.message(row)
    return not (content.text.strip() or content.images or content.documents or message.hidden or message.label)


def errors_with_images(exam: Exam) -> Iterator[Fault]:
    """Yield a fault for failed tool results that hold an image or a PDF, where the provider accepts only text."""
    if exam.for_claude or exam.complains(Complaint.ERROR_RESULT):
        failed = (row for row in exam.of_kind(Kind.TOOL_RESULT) if exam.message(row).error)
        held = (row for row in failed if exam.content(row).images or exam.content(row).documents)
        if rows := [row for row in held if exam.refuses([row], Complaint.ERROR_RESULT)]:
            message = "The result of a tool that failed may hold only text."
            yield Fault("error_with_image", rows, message, "Keep only its text.", repair=without_attachments(rows))


def half_characters(exam: Exam) -> Iterator[Fault]:
    """Yield a fault for texts that hold a lone surrogate, as when an agent's truncation cuts an emoji in two."""
    if not exam.complains(Complaint.ENCODING):
        return
    if rows := [row for row in exam.rows if _HALF_CHARACTER.search(exam.content(row).text)]:
        thinking = [row for row in rows if exam.context.kinds[row] == Kind.THINKING]
        others = rewording(
            set(rows).difference(thinking),
            lambda context, row: _HALF_CHARACTER.sub("\ufffd", context.content(row).text),
        )
        yield Fault(
            "broken_text",
            rows,
            "A character is cut in half, which makes the request invalid JSON.",
            "Replace that character. A call that has one is removed, and leaves a note.",
            repair=in_turn(others, dropping(thinking)),
        )


def stray_system_messages(exam: Exam) -> Iterator[Fault]:
    """Yield a fault for system messages that Anthropic refuses, as they neither precede a reply nor end the request."""
    if exam.session.traits.request_to != "anthropic":
        return
    is_system = {row: exam.message(row).label == "system message" for row in exam.rows}
    neighbours = zip(exam.rows, exam.rows[1:], strict=False)
    stray = (
        row for row, later in neighbours if is_system[row] and not (is_system[later] or exam.message(later).response)
    )
    if rows := [row for row in stray if exam.refuses([row], Complaint.SYSTEM_MESSAGE)]:
        message = "A system message neither comes just before a reply nor ends the list."
        yield Fault("stray_system_message", rows, message, "Move its text into the request's system prompt.")


def filtered_content(exam: Exam) -> Iterator[Fault]:
    """Yield a fault for the newest rows if a content filter refused the request. The repair replaces their outputs.

    Such a refusal is often a false alarm about a page or a file that was just read.
    """
    if not exam.complains(Complaint.FILTER):
        return
    failed = exam.unedited
    new = _since_the_last_reply(failed)
    outputs = [row for row in new if failed.message(row).shown_kind is Kind.TOOL_RESULT]
    if outputs := [row for row in failed.still_live(outputs) if failed.message(row).takes_stub]:
        if rows := exam.still_live(outputs):
            remedy = f"Put a note in place of {plural(len(rows), 'output')}. If it is refused again, snip that turn."
            # The usual stub would quote names from the output, which could set the filter off again.
            repair = rewording(rows, lambda *_: for_models.FILTERED)
            yield Fault(_FILTER_KIND, rows, _FILTER_MESSAGE, remedy, repair=repair)
    elif new and exam.still_live(new) == failed.still_live(new):
        yield Fault(_FILTER_KIND, new, _FILTER_MESSAGE, "Snip these rows, or go back to before them.")


def _since_the_last_reply(exam: Exam) -> list[int]:
    """Return the sent rows from the newest reply on.

    The filter has passed the earlier rows, unless another model has been chosen since.
    """
    start = exam.session.calls[-1].row if exam.session.calls else 0
    return [row for row in exam.rows if row >= start]
