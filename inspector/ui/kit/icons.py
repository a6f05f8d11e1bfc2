"""This module draws the window's outline icons from SVG paths, in the theme's text colour."""

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtGui import QIcon, QPainter, QPixmap
from PySide6.QtSvg import QSvgRenderer

from inspector.ui.kit.theme import colours

_PATHS = {
    "open": "M2 12.5v-9h4l1.5 2H13v2M2 12.5l2-5h10.5l-2 5z",
    "save": "M8 2v8M5 7.2l3 3 3-3M2.5 11v2.5h11V11",
    "undo": "M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 0 1 0 7H6.5",
    "redo": "M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 0 0 0 7h3.5",
    "sessions": "M2 3h12v10H2zM6 3v10",
    "search": "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zM10.3 10.3L14 14",
    "fit": "M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2zM8 5.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5z",
    "close": "M4 4l8 8M12 4l-8 8",
    "up": "M4 10l4-4 4 4",
    "down": "M4 6l4 4 4-4",
}
_PIXELS = 64


def icon(name: str) -> QIcon:
    result = QIcon()
    for mode, opacity in ((QIcon.Mode.Normal, 1.0), (QIcon.Mode.Disabled, 0.35)):
        drawing = (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><path d="{_PATHS[name]}" fill="none" '
            f'stroke="{colours().text}" stroke-opacity="{opacity}" stroke-width="1.25" stroke-linecap="round" '
            'stroke-linejoin="round"/></svg>'
        )
        pixmap = QPixmap(_PIXELS, _PIXELS)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            QSvgRenderer(QByteArray(drawing.encode())).render(painter)
        result.addPixmap(pixmap, mode)
    return result
