"""A formatted text view that can load nothing but the images it is handed."""

from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QImage, QTextDocument
from PySide6.QtWidgets import QFrame, QTextBrowser

from inspector.ui.kit.theme import colours
from inspector.ui.kit.widgets import code_font
from inspector.ui.session.detail.markup import style_sheet

_MARGIN = 12


class _SealedDocument(QTextDocument):
    def __init__(self, parent: QTextBrowser) -> None:
        super().__init__(parent)
        self.images: dict[str, QImage] = {}

    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        # Given nothing, Qt would go on to try the name as a local file.
        blank = QImage(1, 1, QImage.Format.Format_ARGB32)
        blank.fill(0)
        return self.images.get(QUrl(name).toString(), blank)


class TextView(QTextBrowser):
    def __init__(self) -> None:
        super().__init__()
        self._document = _SealedDocument(self)
        self._document.setDocumentMargin(_MARGIN)
        self._document.setIndentWidth(18)
        self.setDocument(self._document)
        self.setOpenLinks(False)
        self.setFrameShape(QFrame.Shape.NoFrame)

    def show_html(self, html: str, images: list[QImage] | None = None) -> None:
        """`html` comes from `markup`, which escapes all session text."""
        ratio, room = self.devicePixelRatioF(), max(50, self.width() - 2 * _MARGIN - 14)
        self._document.clear()
        self._document.images = {}
        for at, image in enumerate(images or ()):
            width = min(image.width(), room)
            smooth = image.scaledToWidth(round(width * ratio), Qt.TransformationMode.SmoothTransformation)
            self._document.images[f"image:{at}"] = smooth
            html = html.replace(f'"{{image-width-{at}}}"', f'"{width}"')
        self._document.setDefaultStyleSheet(style_sheet(colours(), code_font(self.font()).family()))
        self.setHtml(html)
