"""This check handles a content filter that refuses every request, often over a page or a file that was just read."""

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
    """Yield a fault for the newest rows if a content filter refused the request. The repair replaces their outputs."""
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
    """Return the sent rows from the newest reply on.

    The filter has passed the earlier rows, unless another model has been chosen since.
    """
    start = exam.session.calls[-1].row if exam.session.calls else 0
    return [row for row in exam.rows if row >= start]
