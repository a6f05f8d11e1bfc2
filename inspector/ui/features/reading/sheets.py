"""This module caches the reading view's laid-out blocks, so that scrolling back to one is quick."""

from collections import OrderedDict

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QFont, QFontMetricsF, QTextOption
from PySide6.QtWidgets import QWidget

from inspector.context.view import Context
from inspector.ui.features.reading.blocks import Shape
from inspector.ui.features.reading.pages import ReadingBlock, page_of_block
from inspector.ui.kit.readings import Readings
from inspector.ui.kit.theme import colours
from inspector.ui.kit.widgets import code_font
from inspector.ui.session.detail import markup
from inspector.ui.session.detail.page import FORMATTED_CHARACTERS, DetailPage
from inspector.ui.session.detail.text_view import SealedDocument

_MOST_KEPT, _WIDEST_IMAGE = 150, 560
_LONGEST_READ_AT_ONCE = 100_000


class Sheets(QObject):
    """`Sheets` is a cache of the Qt text documents ("sheets") of the blocks that were shown most recently."""

    arrived = Signal()
    """`arrived` is emitted when a block that was read in the background is ready."""

    def __init__(self, parent: QWidget, font: QFont) -> None:
        super().__init__(parent)
        self._font, self._ratio, self._tabs = font, parent.devicePixelRatioF, QTextOption()
        self._tabs.setTabStopDistance(QFontMetricsF(code_font(font)).horizontalAdvance(" " * 4))
        self._tabs.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self._pages = Readings[DetailPage](
            self, lambda error: DetailPage(markup.note(str(error)), [], ""), most=_MOST_KEPT
        )
        self._pages.arrived.connect(self.arrived)
        self.documents: OrderedDict[ReadingBlock, SealedDocument] = OrderedDict()

    def forget(self) -> None:
        self._pages.forget()
        self.documents.clear()

    def get(self, context: Context, block: ReadingBlock, width: int) -> SealedDocument | None:
        """Return a block's text document at the given width, or None while it is being read in the background."""
        if block not in self.documents:
            c = colours()
            page = self._pages.get(block, lambda _: page_of_block(context, block, c), _is_quick(context, block))
            if page is None:
                return None
            document = self.documents[block] = SealedDocument()
            document.setDefaultFont(self._font)
            document.setDocumentMargin(0)
            document.setDefaultTextOption(self._tabs)
            document.setHtml(document.prepare(page.html, page.images, min(width, _WIDEST_IMAGE), self._ratio()))
            if len(self.documents) > _MOST_KEPT:
                self.documents.popitem(last=False)
        self.documents.move_to_end(block)
        document = self.documents[block]
        if document.textWidth() != width:
            document.setTextWidth(width)
        return document


def _is_quick(context: Context, block: ReadingBlock) -> bool:
    """Return whether a block can be rendered between two frames, and so needs no background job.

    Highlighting a file or decoding an image takes too long for that.
    """
    if block.shape is Shape.RUN:
        return True
    messages = [context.message(row) for row in (block.rows[:1] if block.shape is Shape.ITEM else block.rows)]
    most = FORMATTED_CHARACTERS if block.shape >= Shape.WORDS else _LONGEST_READ_AT_ONCE
    is_light = all(message.size <= most and not message.images for message in messages)
    return is_light and not (block.unfolded and block.shape is Shape.ITEM)
