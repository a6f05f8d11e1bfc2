"""This module holds the editor for a summary's text, which shows its headings in bold."""

import re

from PySide6.QtGui import QFont, QSyntaxHighlighter, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QPlainTextEdit

_HEADING = re.compile(r"#.*|\[[A-Z][^\]]*\]$")
_ALSO = "Also relevant: "


class SummaryEditor(QPlainTextEdit):
    def __init__(self, name: str) -> None:
        super().__init__(tabChangesFocus=True)
        self.setAccessibleName(name)
        self.document().setDocumentMargin(8)
        _Headings(self.document())

    def add_name(self, name: str) -> None:
        """Add a name to the "Also relevant" list on the summary's last line, starting that list if there is none."""
        listed = self.document().lastBlock().text().startswith(_ALSO)
        self.moveCursor(QTextCursor.MoveOperation.End)
        self.insertPlainText(f", {name}" if listed else f"\n\n{_ALSO}{name}")


class _Headings(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        if match := _HEADING.match(text):
            look = QTextCharFormat()
            look.setFontWeight(QFont.Weight.DemiBold)
            self.setFormat(0, len(match[0].encode("utf-16-le", "replace")) // 2, look)
