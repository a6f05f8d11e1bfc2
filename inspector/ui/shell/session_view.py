"""This module lays out the page of one open session. Features add their own widgets through its methods."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QApplication, QDialog, QMenu, QSplitter, QWidget

from inspector.model.session import Address
from inspector.operations.resuming import how_to_resume
from inspector.text.wording import one_line
from inspector.ui.kit.banners import Banners
from inspector.ui.kit.widgets import Tabs, column, frame, named, row
from inspector.ui.session.chart.canvas import Chart
from inspector.ui.session.chart.legend import Legend
from inspector.ui.session.detail.pane import DetailPane
from inspector.ui.session.header import Header
from inspector.ui.session.preview_bar import PreviewBar
from inspector.ui.session.transcript.overview import OverviewStrip
from inspector.ui.session.transcript.view import TranscriptView
from inspector.ui.session.workspace import Workspace
from inspector.ui.shell.drawer import Drawer
from inspector.ui.shell.page import Page

if TYPE_CHECKING:
    from inspector.ui.shell.window import MainWindow

T = TypeVar("T")
_LEAST_WIDTH, _NARROW = 520, 900
"""A page narrower than `_NARROW` puts the panels under the list, and gives the header and the bar two rows each."""
_WIDE_SIZES = [860, 420]
_ROOM_FOR_ALL = 1000
"""A narrow page needs to be this many pixels tall to show the chart, the list and a panel at once."""


class SessionView(Page):
    """A `SessionView` is the page of one open session: its header, chart, list of rows, side panels and preview bar."""

    policy_offered = Signal(object, object)
    """`policy_offered` is emitted with a policy and assumptions that another page wants tried on this session."""

    def __init__(self, workspace: Workspace, chart: Chart, transcript: TranscriptView, window: "MainWindow") -> None:
        """Lay out the page.

        The parts that are slow to build are passed in, so that each is built in a separate event.
        """
        super().__init__()
        self.main_window = window
        self.workspace = workspace
        workspace.setParent(self)
        self.header, self.banners, self.bar = Header(workspace), Banners(), PreviewBar(workspace)
        self.gauge = self.header.gauge
        self.chart, self.transcript, self.detail = chart, transcript, DetailPane(workspace)
        self.legend = Legend(workspace)
        self.overview = OverviewStrip(self.transcript)
        self.panels = named(Tabs(), "Panels")
        self.panels.setMinimumWidth(320)
        self.panels.addTab(self.detail, "Message")
        self.resume = how_to_resume(workspace.document.session)
        """`resume` says how to resume the session as it is on disk, if that is possible."""
        self.is_saving = False
        """`is_saving` is True while the session is being saved and replaced by its copy.

        The file is not reloaded then.
        """
        self.delays: list[Callable[[], bool]] = []
        """Each callback in `delays` returns True while a reload of the file would disturb its feature's work."""
        self.features = 0
        """`features` counts the window's features that have added themselves to this page."""
        self.losses: list[Callable[[], str]] = []
        """Each callback in `losses` returns a warning if closing the page would lose work other than edits."""
        self.summary_editors: list[Callable[[], bool]] = []
        """Each callback in `summary_editors` opens an editor on its feature's previewed summary, if one is showing."""
        self._parts: dict[type, Any] = {}

        self._view_banner = Banners()
        self._rows = rows = frame(row(self.transcript, self.overview, spacing=0))
        self._reading_page: QWidget | None = None
        self._list = column(self._view_banner, rows, spacing=0, grow=rows)
        self._keyed = keyed = frame(column(self.legend, self.chart, spacing=0, grow=self.chart), "surface")
        left = _splitter(Qt.Orientation.Vertical, keyed, frame(self._list), sizes=[250, 365], growing=1)
        left.setMinimumWidth(480)
        body = _splitter(Qt.Orientation.Horizontal, left, self.panels, sizes=_WIDE_SIZES, growing=0)
        self.splitters = {"chart": left, "panels": body}
        self._page = column(self.header, self.banners, body, self.bar, spacing=0, grow=body)
        self.setLayout(self._page)
        # The wide layout's own minimum would stop the window before it reaches the narrow one.
        self.setMinimumWidth(_LEAST_WIDTH)
        self.drawer = Drawer(self.panels, body, _WIDE_SIZES)
        self.drawer.changed.connect(self._share_height)
        workspace.thresholds_changed.connect(self._make_room_for_thresholds)
        self.setFocusProxy(self.transcript)

        self.transcript.rows_on_screen.connect(self.chart.show_rows_on_screen)
        self.transcript.customContextMenuRequested.connect(self.offer_actions)
        self.transcript.opened.connect(lambda: self.show_panel(self.detail))
        workspace.shown_changed.connect(self._caption)
        self.header.views.chosen.connect(self.show_as)
        # A number field that kept the focus would take Undo for itself.
        workspace.applied.connect(self.setFocus)

    @property
    def title(self) -> str:
        return self.workspace.document.title

    @property
    def address(self) -> Address:
        return self.workspace.document.session.address

    @property
    def unsaved(self) -> bool:
        return self.workspace.document.unsaved

    @property
    def holds_work(self) -> bool:
        """Return whether replacing this page would lose the user's work: edits, a typed summary or an open dialog."""
        has_dialog = any(dialog.isVisible() for dialog in self.findChildren(QDialog))
        return self.unsaved or has_dialog or any(loss() for loss in self.losses)

    def set_split(self, name: str, sizes: Sequence[int]) -> None:
        """Set the sizes that one of the `splitters` has in a wide window."""
        self.splitters[name].setSizes(sizes)
        if name == "panels":
            self.drawer.sizes_beside = list(sizes)

    def look_like(self, other: "SessionView") -> None:
        """Copy the view mode and the splitters' sizes from the page that this one replaces."""
        if not other.is_narrow and other.shown_as != "reading":
            for name, splitter in other.splitters.items():
                self.set_split(name, splitter.sizes())
        if other.shown_as != self.shown_as and self.isVisible():
            self.show_as(other.shown_as)

    @property
    def is_narrow(self) -> bool:
        return self.drawer.is_below

    def resizeEvent(self, event: QResizeEvent) -> None:
        if (is_narrow := self.width() < _NARROW) != self.is_narrow:
            self.header.set_narrow(is_narrow)
            self.bar.set_narrow(is_narrow)
            self.drawer.put_below(is_narrow)
        self._show_chart()

    def _share_height(self) -> None:
        """Divide a narrow page's height: an open message gets about half, and a panel of controls more."""
        self._show_chart()
        if self.is_narrow:
            has_most = self._keyed.isHidden() and self.panels.currentWidget() is not self.detail
            share = 0.74 if has_most else 0.48 if self.drawer.takes_room else 0.01
            body = self.splitters["panels"]
            body.setSizes([round(body.height() * part) for part in (1 - share, share)])

    def _make_room_for_thresholds(self) -> None:
        was_hidden = self._keyed.isHidden()
        self._show_chart()
        if self._keyed.isHidden() != was_hidden:
            self._share_height()

    def _show_chart(self) -> None:
        """Show or hide the chart.

        It is hidden in the reading view, and when an open drawer needs the room, unless the drawer's panel draws its
        own thresholds on the chart.
        """
        gives_way = self.drawer.takes_room and self.workspace.shows_agent_threshold and self.height() < _ROOM_FOR_ALL
        self._keyed.setVisible(self.shown_as != "reading" and not gives_way)

    def add_panel(self, panel: QWidget, title: str) -> None:
        """Add a side panel, as a tab beside Message. A panel should do its work only while it is visible."""
        panel.setAccessibleName(title)
        self.panels.addTab(panel, title)

    def show_panel(self, panel: QWidget) -> None:
        self.panels.setCurrentWidget(panel)
        self.panels.show()
        self.drawer.open()

    def explain_call(self, row: int) -> None:
        """Show the call whose reply begins at a row: on the chart, and with its turn and any cache miss in the pane."""
        workspace, session = self.workspace, self.workspace.context.session
        if session.messages:
            if self.shown_as == "reading":
                self.show_as("turns")
            workspace.show_context(None)
            workspace.choose_call(bisect_left(session.calls, row, key=lambda call: call.row))
            workspace.look_at_line(min(row, len(session.messages) - 1))
            self.show_panel(self.detail)

    def set_reading_page(self, page: QWidget) -> None:
        """Set the widget that replaces the chart, the list and the panels while the session is shown as `reading`."""
        self._reading_page = page
        page.hide()
        self._list.addWidget(page, 1)

    @property
    def shown_as(self) -> str:
        return "reading" if self._rows.isHidden() else "turns" if self.workspace.visibility.by_turn else "messages"

    def show_as(self, key: str) -> None:
        """Show the session as `turns`, as `messages` or for `reading`."""
        page = self._reading_page if key == "reading" else None
        for widget in (self._rows, self.panels):
            widget.setVisible(page is None)
        self._show_chart()
        if self._reading_page:
            self._reading_page.setVisible(page is not None)
        if key != "reading":
            self.workspace.list_by_turn(key == "turns")
        self.header.views.show_choice(self.shown_as)
        self.setFocusProxy(page or self.transcript)
        self.setFocus()
        self.main_window.refresh()

    def add_above_list(self, widget: QWidget) -> None:
        self._list.insertWidget(0, widget)

    def add_above_bar(self, widget: QWidget) -> None:
        self._page.insertWidget(self._page.indexOf(self.bar), widget)

    def announce_export(self, path: Path) -> None:
        choices = [("Copy the path", lambda: QApplication.clipboard().setText(str(path)))]
        self.banners.put("exported", one_line(f"Exported as {path}", 2000), choices, warning=False)

    def keep(self, part: T) -> T:
        """Hold a feature's object for this session, so that its actions can find it again with `part`."""
        self._parts[type(part)] = part
        return part

    def part(self, kind: type[T]) -> T:
        found: T = self._parts[kind]
        return found

    def _caption(self) -> None:
        workspace = self.workspace
        if workspace.shown is workspace.context:
            self._view_banner.remove("view")
        elif self._view_banner.texts.get("view") != workspace.caption:
            back = ("Back to the session", lambda: workspace.show_context(None))
            self._view_banner.put("view", workspace.caption, [back], warning=False, dismiss=False)

    def offer_actions(self) -> None:
        """Open a context menu at the pointer, with the actions that apply to the current row or the selection."""
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.addActions([action for action in self.main_window.commands.for_rows() if action.isEnabled()])
        menu.popup(self.cursor().pos())


def has_selection(view: SessionView) -> bool:
    """Return whether any editable rows are selected. The rows of a replay cannot be edited."""
    return bool(len(view.workspace.selection)) and view.workspace.shown is view.workspace.context


def _splitter(orientation: Qt.Orientation, *widgets: QWidget, sizes: list[int], growing: int) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=1)
    for widget in widgets:
        splitter.addWidget(widget)
    splitter.setStretchFactor(growing, 1)
    splitter.setSizes(sizes)
    return splitter
