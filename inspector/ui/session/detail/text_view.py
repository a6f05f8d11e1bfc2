"""This module holds a view of formatted text that can load nothing but the images that it is given."""

from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QFrame, QTextBrowser

from inspector.ui.kit.theme import colours
from inspector.ui.kit.widgets import code_font
from inspector.ui.session.detail.markup import style_sheet

_MARGIN = 12


class SealedDocument(QTextDocument):
    """A `SealedDocument` is a text document that never loads a file or an address that its HTML names."""

    def __init__(self, parent: QTextBrowser | None = None) -> None:
        super().__init__(parent)
        self.images: dict[str, QImage] = {}
        self.setIndentWidth(18)
        self.setUndoRedoEnabled(False)

    def prepare(self, html: str, images: list[QImage], room: int, ratio: float) -> str:
        """Empty the document, give it the images, and return the HTML with the images' widths filled in.

        Each image is scaled to at most `room` pixels wide.
        """
        self.clear()
        self.images = {}
        for at, image in enumerate(images):
            width = min(image.width(), room)
            smooth = image.scaledToWidth(round(width * ratio), Qt.TransformationMode.SmoothTransformation)
            self.images[f"image:{at}"] = smooth
            html = html.replace(f'"{{image-width-{at}}}"', f'"{width}"')
        self.setDefaultStyleSheet(style_sheet(colours(), code_font(self.defaultFont()).family()))
        return html

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        # Given nothing, Qt would go on to try the name as a local file.
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(0)
        return self.images.get(QUrl(name).toString(), blank)


class TextView(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self._document = SealedDocument(self)
        self._document.setDocumentMargin(_MARGIN)
        self.setDocument(self._document)
        self.setOpenLinks(False)
        self.setFrameShape(QFrame.Shape.NoFrame)

    def show_html(self, html: str, images: list[QImage] | None = None) -> None:
        """Show HTML and its images. The HTML must come from `markup`, which escapes all of a session's text."""
        room = max(50, self.width() - 2 * _MARGIN - 14)
        self.setHtml(self._document.prepare(html, images or [], room, self.devicePixelRatioF()))
