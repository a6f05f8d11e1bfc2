"""A content filter that refuses every request. That is often a false alarm about a page or a file just read."""

from collections.abc import Iterator

from inspector.doctor.errors import Complaint
from inspector.doctor.exam import Exam, Fault
from inspector.doctor.repairs import rewording
from inspector.model.message import Kind
from inspector.text import for_models
from inspector.text.wording import plural

_KIND = "content_filter"
_MESSAGE = "The provider's content filter refuses the request. This is what came after the last request that it passed."


def filtered_content(exam: Exam) -> Iterator[Fault]:
    if not exam.complains(Complaint.FILTER):
        return
    failed = exam.unedited
    new = _since_the_last_reply(failed)
    outputs = [row for row in new if failed.message(row).shown_kind is Kind.TOOL_RESULT]
    if outputs := [row for row in failed.still_live(outputs) if failed.message(row).takes_stub]:
        if rows := exam.still_live(outputs):
            remedy = f"Put a note in place of {plural(len(rows), 'output')}. If it is refused again, snip that turn."
            # The usual stub would quote names from the output, which could set the filter off again.
            yield Fault(_KIND, rows, _MESSAGE, remedy, repair=rewording(rows, lambda *_: for_models.FILTERED))
    elif new and exam.still_live(new) == failed.still_live(new):
        yield Fault(_KIND, new, _MESSAGE, "Snip these rows, or go back to before them.")


def _since_the_last_reply(exam: Exam) -> list[int]:
    """The newest reply and all after it. A filter passed the rest, unless another model has been chosen since."""
    start = exam.session.calls[-1].row if exam.session.calls else 0
    return [row for row in exam.rows if row >= start]
