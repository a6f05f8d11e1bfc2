"""The title by which a saved copy is told from its original, here and in its agent's own list."""

from inspector.model.draft import Draft
from inspector.model.message import Kind
from inspector.text.headlines import title_from
from inspector.text.wording import EDITED, one_line

# Lists cut a title short at its end, which is where the difference is.
_LENGTH = 50


def as_edited(title: str) -> str:
    """Empty for no title."""
    name = one_line(title.removesuffix(EDITED), _LENGTH)
    return name and name + EDITED


def copy_title(draft: Draft) -> str:
    """The agent's title, else the first request. Either may quote what is being left out."""
    rows = draft.order if draft.keep_removed else draft.sent
    read = draft.original if draft.keep_removed else draft.content
    requests = (read(row).text for row in rows if draft.messages[row].kind is Kind.USER)
    given = draft.session.title if draft.keep_removed else ""
    return as_edited(given or title_from(requests) or "Session")
