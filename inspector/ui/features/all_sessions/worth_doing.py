"""This module holds the Worth doing card, which ranks changes to the agents' settings by what they would save.

Each suggestion links to its evidence, and to the text to paste.
"""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLayout, QPlainTextEdit, QWidget

from inspector.document.library import session_files
from inspector.formats.folders import Folders
from inspector.library.collection import items_in
from inspector.library.overview import ListedSession, Overview, SpendingShare
from inspector.library.unused import Offered
from inspector.library.wording import amounts, roughly
from inspector.library.worth_doing import Suggestion, ranked, saving_of, suggestions, threshold_suggestions
from inspector.model.errors import Progress
from inspector.model.session import Address
from inspector.text.numbers import format_money
from inspector.text.wording import one_line, plural
from inspector.ui.features.all_sessions.lines import ListedLink
from inspector.ui.features.all_sessions.parts import card, session_line
from inspector.ui.kit.jobs import Job
from inspector.ui.kit.widgets import STRETCH, Dialog, button, code_font, column, frame, label, named, row
from inspector.ui.shell.libraries import IMPORTING
from inspector.ui.shell.window import MainWindow

if TYPE_CHECKING:
    from inspector.library.advice import Advice

ShowLines = Callable[[str, str, Callable[[Progress], Sequence[ListedLink]]], object]
_MOST_SESSIONS = 300
_FIGURE_WIDTH = 72


class WorthDoing(QWidget):
    """`WorthDoing` is the card of suggested settings, which is hidden while there are none.

    It also owns the link `never_used`, which the page places elsewhere.
    """

    def __init__(
        self, window: MainWindow, show_lines: ShowLines, show_behind: Callable[[SpendingShare], object]
    ) -> None:
        super().__init__()
        self._window, self._show_lines, self._show_behind = window, show_lines, show_behind
        self._overview = Overview()
        self.shown: list[Suggestion] = []
        self._texts: list[tuple[str, ...]] = []
        self._quick: list[Suggestion] = []
        self._advice: list[Advice] = []
        self._settings: object = None
        """`_settings` stands for the thresholds that are set in the agents, as last read."""
        self._replayed: set[Address] | None = None
        """`_replayed` holds the sessions that the advice rests on. One that merely grows is not replayed again."""
        self._looking, self._replaying = Job(self), Job(self, patient=True)
        self.never_used = button("", lambda: self._show_unused(self._overview.offers.never_used()), "link")
        self._lines = frame(column())
        self._body = column(self._lines)
        self._card = card("Worth doing", self._body)
        self.setLayout(column(self._card))
        for widget in (self, self.never_used):
            widget.hide()
        window.start_page.appeared.connect(self._replay)
        window.tabs.currentChanged.connect(self._stop_unless_seen)

    def show_overview(self, overview: Overview) -> None:
        self._overview, unused = overview, overview.offers.never_used()
        self.never_used.setText(f"{plural(len(unused), 'skill or server', 'skills and servers')} never used")
        self.never_used.setVisible(bool(unused))
        self._looking.start(
            lambda _: (suggestions(overview, Folders.of_user()), overview.settings_stamps()), self._looked
        )

    def _looked(self, found: tuple[list[Suggestion], object]) -> None:
        self._quick, settings = found
        if settings != self._settings:
            self._settings, self._replayed, self._advice = settings, None, []
        self._replay()
        self._show()

    def _replay(self) -> None:
        sessions = self._overview.sessions
        addresses = {entry.item.address for entry in sessions}
        if addresses != self._replayed and self._window.start_page.isVisible():
            if not addresses >= (self._replayed or addresses):
                self._advice = []  # The old advice rests on sessions that no longer count.
            self._replayed = addresses
            self._replaying.start(partial(_replayed, sessions), self._take_advice)

    def _stop_unless_seen(self) -> None:
        """Stop replaying when the start page is hidden, to leave the processor to the session that the user opens.

        The replays that were finished are cached.
        """
        if self._replaying.busy and not self._window.start_page.isVisible():
            self._replaying.cancel()
            self._replayed = None

    def _take_advice(self, advice: "list[Advice]") -> None:
        self._advice = advice
        self._show()

    def _show(self) -> None:
        """Rank and show the suggestions. Widgets are rebuilt only if a text changed, so a button keeps the focus."""
        self.shown = ranked(self._overview, [*self._quick, *threshold_suggestions(self._overview, self._advice)])
        texts: list[tuple[str, ...]] = [
            (each.headline, each.detail, *saving_of(self._overview, each)) for each in self.shown
        ]
        if texts != self._texts:
            fresh = frame(column(*map(self._line, range(len(texts))), margins=(8, 2, 8, 4), spacing=10))
            self._body.replaceWidget(self._lines, fresh)
            self._lines.hide()
            self._lines.deleteLater()
            self._lines = fresh
        self._texts = texts
        self.setVisible(bool(self.shown))

    def _line(self, at: int) -> QLayout:
        suggestion = self.shown[at]
        saved, share = saving_of(self._overview, suggestion)
        figure = label(saved, "good", scale=1.15) if saved else label("Warning", "warning")
        figure.setMinimumWidth(_FIGURE_WIDTH)
        figures = column(figure, label(share and f"{share} less", "muted"), STRETCH, spacing=0)
        see = button("Tune" if suggestion.kind == "threshold" else "See", partial(self._show_evidence, at), "link")
        setting = button("Setting…", lambda: SettingDialog(self, self.shown[at]).open(), "link")
        headline = label(suggestion.headline, wrap=True)
        top = row(headline, see, setting, grow=headline)
        for link in (see, setting):
            link.setAccessibleDescription(suggestion.headline)
            top.setAlignment(link, Qt.AlignmentFlag.AlignTop)
        words = column(top, label(suggestion.detail, "muted", wrap=True), spacing=0)
        return row(figures, words, grow=words)

    def _show_evidence(self, at: int) -> None:
        suggestion = self.shown[at]
        if suggestion.kind == "threshold":
            self._window.run("thresholds")
        elif suggestion.evidence:
            self._show_behind(suggestion.evidence)
        elif suggestion.unused:
            self._show_unused(suggestion.unused)
        else:
            self._show_lines("About to be deleted", suggestion.detail, partial(self._file_lines, suggestion.files))

    def _file_lines(self, files: Sequence[Path], progress: Progress) -> list[ListedLink]:
        items = items_in(session_files(files[:_MOST_SESSIONS], usual=False), progress)
        listings = filter(None, (item.titled() for item in reversed(items)))
        return [session_line(each, partial(self._window.opener.open, each.address)) for each in listings]

    def _show_unused(self, unused: Sequence[Offered]) -> None:
        overview, lines = self._overview, []
        most = max(overview.weight(each.tokens, each.cost) for each in unused) or 1
        for each in unused:
            value = format_money(each.cost) if overview.priced else roughly(each.tokens)
            share, tip = overview.weight(each.tokens, each.cost) / most, amounts(each.tokens, each.cost)
            run = partial(self._show_sessions, overview, each)
            lines.append(ListedLink(one_line(each.name), run, each.description, value, share, tip=tip))
        whole = amounts(sum(each.tokens for each in unused), sum(each.cost for each in unused))
        self._show_lines("Never used", f"{whole}.", lambda _: lines)

    def _show_sessions(self, overview: Overview, offered: Offered) -> None:
        def make(_: Progress) -> list[ListedLink]:
            listings = (overview.sessions[at].listing() for at in sorted(offered.sessions)[::-1][:_MOST_SESSIONS])
            return [session_line(each, partial(self._window.opener.open, each.address)) for each in listings]

        self._show_lines(one_line(offered.name, 80), f"Never used · {offered.description}", make)


class SettingDialog(Dialog):
    """A `SettingDialog` shows the text of a suggested setting, for the user to paste into the agent's settings."""

    def __init__(self, parent: QWidget, suggestion: Suggestion) -> None:
        super().__init__(parent, "Setting")
        remedy = suggestion.remedy
        self.text = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), "Setting")
        self.text.setPlainText(remedy.text)
        self.text.setFont(code_font(self.font()))
        self._copy = button("Copy", self._copy_text, "primary")
        heading = label(suggestion.headline, "heading", wrap=True)
        where = label(f"Add this to what is already in {remedy.where}.", wrap=True)
        buttons = row(STRETCH, button("Close", self.reject), self._copy)
        note = label(remedy.note, "muted", wrap=True)
        self.setLayout(column(heading, where, self.text, note, buttons, margins=16, grow=self.text))
        self.resize(520, 420 if "\n" in remedy.text else 220)

    def _copy_text(self) -> None:
        QApplication.clipboard().setText(self.text.toPlainText())
        self._copy.setText("Copied")


def _replayed(sessions: Sequence[ListedSession], progress: Progress) -> "list[Advice]":
    with IMPORTING:
        from inspector.library.replays import long_sessions, replays
        from inspector.library.thresholds import advise
        from inspector.library.weighing import FEWEST_SESSIONS
    if len(long_sessions(sessions)) < FEWEST_SESSIONS:
        return []
    return advise(replays(sessions, progress))
