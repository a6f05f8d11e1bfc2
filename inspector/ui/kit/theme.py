"""This module applies the light or the dark theme, following the system unless the user has chosen one."""

from functools import cache

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtGui import QColor, QPalette
from PySide6.QtWidgets import QApplication

from inspector.storage import resource
from inspector.ui.kit.colours import DARK, LIGHT, Colours

CHOICES = ("system", "light", "dark")


class Theme(QObject):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.choice = "system"
        self.colours = LIGHT
        self._applied = False
        QApplication.setStyle("Fusion")
        QApplication.styleHints().colorSchemeChanged.connect(self._apply)

    def choose(self, choice: str) -> None:
        self.choice = choice if choice in CHOICES else "system"
        self._apply()

    def _apply(self) -> None:
        system_is_dark = QApplication.styleHints().colorScheme() == Qt.ColorScheme.Dark
        wanted = DARK if self.choice == "dark" or (self.choice == "system" and system_is_dark) else LIGHT
        application = QApplication.instance()
        if isinstance(application, QApplication) and not (self._applied and wanted is self.colours):
            self.colours, self._applied = wanted, True
            application.setPalette(_palette(wanted))
            application.setStyleSheet(_style_sheet(wanted))
            self.changed.emit()


@cache
def theme() -> Theme:
    return Theme()


def colours() -> Colours:
    return theme().colours


def tinted(colour: str, opacity: float) -> QColor:
    result = QColor(colour)
    result.setAlphaF(opacity)
    return result


def _palette(c: Colours) -> QPalette:
    role = QPalette.ColorRole
    palette = QPalette(QColor(c.raised), QColor(c.window))
    for colour, roles in (
        (c.surface, (role.Base, role.ToolTipBase)),
        (c.window, (role.AlternateBase,)),
        (c.text, (role.Text, role.WindowText, role.ButtonText, role.ToolTipText)),
        (c.muted, (role.PlaceholderText,)),
        (c.accent, (role.Highlight, role.Link, role.Accent)),
        (c.on_accent, (role.HighlightedText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in (role.Text, role.WindowText, role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, each, tinted(c.muted, 0.6))
    return palette


def _style_sheet(c: Colours) -> str:
    """Return the application's Qt style sheet in the given colours.

    A widget chooses its look through its `role` property; `widgets` lists the roles.
    """
    controls = resource("controls").as_posix()
    tick = "tick-dark" if c.is_dark else "tick-light"
    faint = tinted(c.muted, 0.6).name(QColor.NameFormat.HexArgb)
    handle = tinted(c.muted, 0.4).name(QColor.NameFormat.HexArgb)
    return f"""
    QLabel[role="muted"] {{ color: {c.muted}; }}
    QLabel[role="warning"] {{ color: {c.warning}; }}
    QLabel[role="danger"] {{ color: {c.danger}; }}
    QLabel[role="good"] {{ color: {c.good}; }}
    QLabel[role="heading"] {{ font-weight: 600; }}
    QFrame[role="surface"] {{ background: {c.surface}; }}
    QFrame[role="card"] {{ background: {c.surface}; border: 1px solid {c.border}; border-radius: 6px; }}
    QFrame[role="top"] {{ border: none; border-bottom: 1px solid {c.border}; }}
    QFrame[role="bottom"] {{ border-top: 1px solid {c.border}; }}
    QFrame[role="banner"] {{ background: {c.warning_surface}; border-bottom: 1px solid {c.border}; }}
    QFrame[role="notice"] {{ background: {c.selection}; border-bottom: 1px solid {c.border}; }}
    QPushButton {{ background: {c.surface}; border: 1px solid {c.border}; border-radius: 5px; padding: 5px 12px; }}
    QPushButton:hover {{ background: {c.raised}; }}
    QPushButton:focus {{ border-color: {c.accent}; outline: none; }}
    QPushButton:checked {{ background: {c.selection}; border-color: {c.accent}; }}
    QPushButton[role="primary"] {{ background: {c.accent}; border-color: {c.accent}; color: {c.on_accent}; }}
    QPushButton[role="primary"]:focus {{ border-color: {c.text}; }}
    QPushButton:disabled {{ background: transparent; border-color: {c.border}; color: {faint}; }}
    QPushButton[role="link"] {{ background: none; border: 1px solid transparent; color: {c.accent}; padding: 0 2px; }}
    QPushButton[role="link"]:hover, QPushButton[role="link"]:focus {{ text-decoration: underline; }}
    QPushButton[role="link"]:disabled {{ color: {faint}; }}
    QFrame[role="switch"] {{ background: {c.raised}; border: 1px solid {c.border}; border-radius: 7px; }}
    QPushButton[role="segment"] {{ background: none; border-color: transparent; color: {c.muted}; padding: 3px 11px; }}
    QPushButton[role="segment"]:hover {{ color: {c.text}; }}
    QPushButton[role="segment"]:checked {{ background: {c.surface}; border-color: {c.border}; color: {c.text}; }}
    QPushButton[role="segment"]:focus {{ border-color: {c.accent}; }}
    QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
    QCheckBox::indicator, QMenu::indicator {{
        background: {c.surface}; border: 1px solid {faint}; border-radius: 3px; width: 12px; height: 12px;
    }}
    QCheckBox::indicator:checked, QMenu::indicator:checked {{
        background: {c.accent}; border-color: {c.accent}; image: url("{controls}/{tick}.svg");
    }}
    QCheckBox::indicator:focus {{ border-color: {c.text}; }}
    QCheckBox::indicator:disabled {{ background: {c.border}; border-color: {c.border}; }}
    QMenu {{ background: {c.surface}; border: 1px solid {c.border}; padding: 4px 0; }}
    QMenu::item {{ padding: 4px 24px 4px 12px; }}
    QMenu::item:selected {{ background: {c.selection}; color: {c.text}; }}
    QMenu::item:disabled {{ color: {faint}; }}
    QMenu::indicator {{ left: 8px; }}
    QMenu::separator {{ background: {c.border}; height: 1px; margin: 4px 0; }}
    QComboBox {{ background: {c.surface}; border: 1px solid {c.border}; border-radius: 5px; padding: 3px 2px 3px 7px; }}
    QComboBox:focus {{ border-color: {c.accent}; }}
    QComboBox::drop-down {{ border: none; width: 20px; }}
    QComboBox::down-arrow {{ image: url("{controls}/chevron.svg"); width: 14px; height: 14px; }}
    QTabBar QToolButton {{ background: {c.window}; border-radius: 0; padding: 0; }}
    QTabBar::close-button {{ image: url("{controls}/close.svg"); border-radius: 3px; }}
    QTabBar::close-button:hover {{ background: {c.raised}; }}
    QTabBar[documentMode="true"]::tab {{ border-right: 1px solid {c.border}; padding-left: 12px; }}
    QFileDialog QToolButton {{ background: {faint if c.is_dark else c.window}; }}
    QToolBar {{ background: {c.window}; border: none; border-bottom: 1px solid {c.border}; padding: 2px 6px; }}
    QToolBar::separator {{ background: {c.border}; width: 1px; margin: 5px 6px; }}
    QToolButton {{ border: 1px solid transparent; border-radius: 5px; padding: 3px 6px; }}
    QToolButton:hover, QToolButton:focus {{ background: {c.raised}; }}
    QToolButton:checked {{ background: {c.selection}; }}
    QMenuBar {{ background: {c.window}; }}
    QMenuBar::item:selected {{ background: {c.selection}; color: {c.text}; }}
    QTabWidget::pane {{ border: none; border-top: 1px solid {c.border}; }}
    QTabBar::tab {{ color: {c.muted}; padding: 7px 8px 5px; border-bottom: 2px solid transparent; }}
    QTabBar::tab:hover {{ color: {c.text}; }}
    QTabBar::tab:selected {{ color: {c.text}; border-bottom-color: {c.accent}; }}
    QSplitter::handle, QMainWindow::separator {{ background: {c.border}; width: 1px; height: 1px; }}
    QAbstractItemView {{ selection-background-color: {c.selection}; selection-color: {c.text}; outline: none; }}
    QHeaderView::section {{
        background: {c.surface}; color: {c.muted}; border: none; border-bottom: 1px solid {c.border}; padding: 4px 6px;
    }}
    QLineEdit {{ background: {c.surface}; border: 1px solid {c.border}; border-radius: 5px; padding: 4px 6px; }}
    QLineEdit:focus {{ border-color: {c.accent}; }}
    QAbstractSpinBox QLineEdit, QComboBox QLineEdit {{ border: none; padding: 0; }}
    QScrollBar {{ background: {c.surface}; border: none; }}
    QScrollBar:vertical {{ width: 12px; }}
    QScrollBar:horizontal {{ height: 12px; }}
    QScrollBar::handle {{ background: {handle}; border-radius: 3px; margin: 3px; }}
    QScrollBar::handle:vertical {{ min-height: 28px; }}
    QScrollBar::handle:horizontal {{ min-width: 28px; }}
    QScrollBar::handle:hover {{ background: {c.muted}; }}
    QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
    QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
    QProgressBar {{ background: {c.raised}; border: none; border-radius: 3px; max-height: 6px; }}
    QProgressBar::chunk {{ background: {c.accent}; border-radius: 3px; }}
    QToolTip {{ background: {c.surface}; color: {c.text}; border: 1px solid {c.border}; padding: 4px; }}
    """
