"""This module prepares what the detail pane shows for a row, a turn or a step. It can run off the window's thread."""

import base64
import re
from collections.abc import Sequence
from typing import NamedTuple

from PySide6.QtCore import QBuffer, QByteArray, QSize, Qt
from PySide6.QtGui import QImage, QImageReader

from inspector import tools
from inspector.context.turns import answer_text, interjection_texts, request_text, turn_at
from inspector.context.view import Context
from inspector.model.errors import Progress
from inspector.model.masking import masked
from inspector.model.message import Image, Kind, State
from inspector.operations.facts.turns import work_of
from inspector.text.numbers import format_estimate
from inspector.text.wording import escape_controls, plural
from inspector.tokens.images import dimensions
from inspector.tools.paths import base_name
from inspector.ui.kit.colours import Colours
from inspector.ui.session.detail import markup
from inspector.ui.session.turn_facts import section_turn, why_unanswered

MOST_PIXELS = 50_000_000
FORMATTED_CHARACTERS = 12_000
"""Only the first `FORMATTED_CHARACTERS` are formatted, because Qt lays out formatted text on the window's thread."""
PLAIN_CHARACTERS = 400_000
_LONGEST_PLAIN_LINE = 2000
_LARGEST_SHOWN = QSize(2000, 2000)
_MOST_IMAGES = 20
_LONGEST_REQUEST, _MOST_INTERJECTIONS = 600, 12
_PATCH = re.compile(r"\*\*\* Begin Patch.*?(?:\*\*\* End Patch|\Z)", re.DOTALL)


class DetailPage(NamedTuple):
    """A `DetailPage` is the content of the detail pane: its HTML, and the images that the HTML refers to."""

    html: str
    images: list[QImage]
    whole: str
    """`whole` is the plain text if `html` does not hold all of it, and is empty otherwise."""


def page_of(context: Context, row: int, c: Colours) -> DetailPage:
    """Return the page for one row."""
    message, content = context.message(row), context.original(row)
    parts = []
    if (redacted := masked(content.text, context.masks)) != content.text:
        content = content._replace(text=redacted)
        parts.append(markup.note("This is how it reads once redacted. The original file keeps its text."))
    text = content.text[:FORMATTED_CHARACTERS]
    if context.states[row] == State.CLEARED:
        parts += [markup.note("The model now gets:"), markup.block(context.stubs[row][:FORMATTED_CHARACTERS], c)]
        parts.append(markup.note("It used to be:"))
    shown = pictures(content.images)
    parts.append(shown.html)
    if message.holds_users_words:
        parts.append(markup.request(context.session.typed(row)[:FORMATTED_CHARACTERS], c))
        parts.append(markup.note("You said this inside a tool's result:"))
    if not (content.text.strip() or content.images or message.hidden):
        parts.append(markup.note("This message is empty."))
    elif message.kind is Kind.TOOL_CALL:
        action = markup.action(message.tool, content.text, c, context.session.project)
        # A script may do more than apply its patch.
        is_all = action and tools.purpose(message.tool) is not tools.Purpose.COMMAND
        parts += [action, "" if is_all else markup.arguments(_without_patches(text) if action else text, c)]
    elif message.kind is Kind.TOOL_RESULT:
        parts.append(markup.output(text, c, _path_read(context, row)))
    elif message.hidden and not text.strip():
        size = format_estimate(context.sizes[row])
        parts.append(markup.note(f"The provider keeps this text hidden. It is estimated at {size} tokens."))
    else:
        parts.append(markup.output(text, c) if message.kind is Kind.SYSTEM else markup.prose(text, c))
    return DetailPage("".join(parts), shown.images, plain(content.text) if len(content.text) > len(text) else "")


def pictures(given: Sequence[Image]) -> DetailPage:
    """Return a page of these images, with a note if any of them cannot be shown."""
    images = [image for image in map(_decoded, given[:_MOST_IMAGES]) if not image.isNull()]
    parts = [f'<p><img src="image:{at}" width="{{image-width-{at}}}"></p>' for at in range(len(images))]
    if len(images) < len(given):
        parts.append(markup.note("An image is not shown: it is only linked to, damaged or too large."))
    return DetailPage("".join(parts), images, "")


def _without_patches(text: str) -> str:
    return _PATCH.sub("(the patch above)", text)


def page_of_span(context: Context, span: range, c: Colours, progress: Progress) -> DetailPage:
    """Return the page for a turn or a step.

    A turn's page has its request, a count of its work, and its answer. A step's page has a count of its work, and what
    the agent said on the way.
    """
    request, *later, answer = _said(context, span)
    work, half = work_of(context, span, progress), FORMATTED_CHARACTERS // 2
    done = [plural(count, noun) for count, noun in ((work.calls, "tool call"), (work.errors, "error")) if count]
    done += [f"changed {', '.join(map(base_name, work.files))}"] if work.files else []
    spoken = [request, *later]
    short = [text if len(text) <= _LONGEST_REQUEST else text[:_LONGEST_REQUEST] + "…" for text in spoken]
    short = short[: 1 + _MOST_INTERJECTIONS]
    parts = [markup.request(text, c) for text in short if text]
    parts.append(markup.note(" · ".join(done)[:half]) if done else "")
    unanswered = why_unanswered(context, turn_at(context.ledger, span.start), span) or "No final answer"
    parts.append(markup.prose(answer[:FORMATTED_CHARACTERS], c) if answer else markup.note(f"{unanswered}."))
    is_whole = short == spoken and len(answer) <= FORMATTED_CHARACTERS
    return DetailPage("".join(parts), [], "" if is_whole else plain(words_of_span(context, span)))


def words_of_span(context: Context, span: range) -> str:
    """Return what the person and the agent said in a turn or a step, as plain text."""
    return "\n\n".join(filter(None, _said(context, span)))


def _said(context: Context, span: range) -> list[str]:
    """Return a span's request, then whatever the person said during the work, and last the agent's words."""
    session = context.session
    during = interjection_texts(session, turn_at(context.ledger, span.start))
    later = [text for row, text in during.items() if row in span]
    if turn := section_turn(context, span):
        is_answered = any(row in span for row in turn.answer)
        return [request_text(session, turn), *later, answer_text(session, turn) if is_answered else ""]
    return ["", *later, "\n\n".join(session.content(row).text for row in span if context.kinds[row] == Kind.ASSISTANT)]


def plain(text: str) -> str:
    """Return text for the plain view, cut to a limit and with very long lines broken, as Qt lays a line out whole."""
    lines = escape_controls(text[:PLAIN_CHARACTERS]).split("\n")
    pieces = (
        line[at : at + _LONGEST_PLAIN_LINE] for line in lines for at in range(0, len(line) or 1, _LONGEST_PLAIN_LINE)
    )
    more = len(text) - PLAIN_CHARACTERS
    return "\n".join(pieces) + (f"\n\n… and {more:,} more characters, which Copy includes." if more > 0 else "")


def _path_read(context: Context, row: int) -> str:
    """Return the path of the file that a result shows, if its tool call read one."""
    call = context.ledger.partners.get(row)
    if call is None or tools.purpose(context.message(call).tool) is not tools.Purpose.READ:
        return ""
    return next(iter(tools.files_named(context.original(call).text)), "")


def _decoded(image: Image) -> QImage:
    """Decode an image, or return a null one if it is too large or of an unknown format.

    Only the raster formats that `dimensions` knows are decoded, because an SVG could refer to other files.
    """
    size = dimensions(image)
    if size is None or size[0] * size[1] > MOST_PIXELS:
        return QImage()
    buffer = QBuffer()
    buffer.setData(QByteArray(base64.b64decode(image.base64)))
    reader = QImageReader(buffer)
    if max(size) > _LARGEST_SHOWN.width():
        reader.setScaledSize(QSize(*size).scaled(_LARGEST_SHOWN, Qt.AspectRatioMode.KeepAspectRatio))
    return reader.read()
