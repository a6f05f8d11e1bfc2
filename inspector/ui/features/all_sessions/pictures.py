"""This module lays out the overview's cards, and lists the sessions behind a figure when it is clicked."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QGridLayout, QWidget

from inspector.document.library import last_name, project_name
from inspector.library.overview import CostCause, Misses, Overview, SpendingShare
from inspector.library.wording import amounts, caveats, roughly, short_cause, what_it_was
from inspector.model.errors import Progress
from inspector.model.session import Address
from inspector.text.numbers import format_money
from inspector.text.wording import one_line, plural
from inspector.ui.features.all_sessions.lines import LinkList, ListedLink
from inspector.ui.features.all_sessions.now import Now
from inspector.ui.features.all_sessions.parts import card, session_line
from inspector.ui.features.all_sessions.recent import RecentLines
from inspector.ui.features.all_sessions.results import Open, unreadable_line
from inspector.ui.features.all_sessions.spending import SpendingCards
from inspector.ui.features.all_sessions.split import Split
from inspector.ui.features.all_sessions.worth_doing import ShowLines, WorthDoing
from inspector.ui.kit.widgets import STRETCH, button, column, label, row
from inspector.ui.shell.window import MainWindow

_MOST_LINES = 7
_MOST_SESSIONS = 300
_WORTH_A_CARD = 0.03
"""A card is left out if even its largest entry is less than this share of the total, as it would explain nothing."""
_WIDE = 1000


class Pictures(QWidget):
    """`Pictures` is the scrolling body of the start page, with all the cards of the overview."""

    def __init__(self, window: MainWindow, open_at: Open, show_lines: ShowLines) -> None:
        super().__init__()
        self._window, self._open, self._show_lines = window, open_at, show_lines
        self._overview = Overview()
        self.now, self.recent = Now(window, lambda address: open_at(address, None)), RecentLines(window, open_at)
        self.split, self._went = Split(self._show_behind), label(role="heading")
        self.projects, self.tools, self.files = LinkList("Projects"), LinkList("Tools"), LinkList("Files")
        self.spending = SpendingCards(self._show_behind)
        self.causes = LinkList("Largest single causes")
        self.worth_doing = WorthDoing(window, show_lines, self._show_behind)
        self._caveats = button("", self._show_caveats, "link")
        self._unreadable = button("", self._show_unreadable, "link")
        self._recent_card = card("Recent", column(self.recent, STRETCH), button("Browse all", self._browse, "link"))
        self._split_card = card(self._went, self.split)
        lists = (self.projects, self.tools, self.files, self.causes)
        self._cards = {each: card(each.accessibleName(), column(each, STRETCH)) for each in lists}
        self._grid = QGridLayout()
        self._notes = row(self.worth_doing.never_used, self._caveats, self._unreadable, spacing=4)
        for link in (self.worth_doing.never_used, self._caveats, self._unreadable):
            self._notes.setAlignment(link, Qt.AlignmentFlag.AlignLeft)
        for at, each in enumerate(self._cards.values()):
            self._grid.addWidget(each, 0, at)
        self.setLayout(
            column(
                self.now,
                self._recent_card,
                self.worth_doing,
                self._split_card,
                self.spending,
                self._grid,
                self._notes,
                STRETCH,
                spacing=10,
            )
        )
        self.setContentsMargins(0, 4, 4, 0)
        for widget in (self._recent_card, self._split_card, self._caveats, self._unreadable):
            widget.hide()
        self._arrange()
        self.recent.shown.connect(lambda: self._recent_card.setVisible(bool(self.recent.lines)))
        self.now.members_changed.connect(lambda: self.recent.leave_out(self.now.addresses))

    def minimumSizeHint(self) -> QSize:
        """Allow any width, as the cards are rearranged to fit it."""
        return QSize(0, super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        if (event.oldSize().width() >= _WIDE) != (self.width() >= _WIDE):
            self._arrange()

    def _arrange(self) -> None:
        """Place the cards in as many columns as the width allows, and hide those that are empty."""
        wide, directions = self.width() >= _WIDE, QBoxLayout.Direction
        self._notes.setDirection(directions.LeftToRight if wide else directions.TopToBottom)
        for lines, each in self._cards.items():
            self._grid.removeWidget(each)
            each.setVisible(bool(lines.lines))
        filled = [each for lines, each in self._cards.items() if lines.lines]
        columns = min(len(filled), len(self._cards) if wide else 2)
        for at, each in enumerate(filled):
            line, place = divmod(at, columns)
            self._grid.addWidget(each, line, place, 1, columns - place if each is filled[-1] else 1)
        for place in range(len(self._cards)):
            self._grid.setColumnStretch(place, 1 if place < columns else 0)

    def show_overview(self, overview: Overview) -> None:
        self._overview = overview
        self._split_card.setVisible(bool(overview.total.tokens))
        self._went.setText("Where the money went" if overview.priced else "Where the tokens went")
        self.worth_doing.show_overview(overview)
        self.split.show_overview(overview)
        self.spending.show_overview(overview)
        self.projects.show_lines(self._share_lines(overview.projects.values()))
        self.tools.show_lines(self._share_lines(overview.tools.values()))
        self.files.show_lines(self._share_lines(overview.files.values(), last_name))
        causes = overview.causes[:_MOST_LINES]
        causes = causes if self._is_worth_a_card(causes) else []
        lines = []
        for cause in causes:
            entry = overview.sessions[cause.session]
            line = ListedLink(
                one_line(short_cause(cause)),
                partial(self._open_miss if cause.why else self._open, entry.item.address, cause.row),
                one_line(project_name(entry.project)),
            )
            tip = f"{what_it_was(cause)}\n{project_name(entry.project)}\n{amounts(cause.tokens, cause.cost)}"
            lines.append(self._weighed(line, cause.tokens, cause.cost, causes[0].tokens, causes[0].cost, tip))
        self.causes.show_lines(lines)
        self._arrange()
        self._caveats.setText(
            f"{plural(len(caveats(overview)), 'note')} on what was corrected, estimated or not counted"
        )
        self._caveats.setVisible(bool(caveats(overview)))
        self._unreadable.setText(
            f"{plural(len(overview.unreadable), 'file or folder', 'files or folders')} could not be read"
        )
        self._unreadable.setVisible(bool(overview.unreadable))

    def _browse(self) -> None:
        commands = self._window.commands
        if "sessions" not in commands or not commands["sessions"].isChecked():
            self._window.run("sessions")

    def _open_miss(self, address: Address, at: int | None) -> None:
        self._window.opener.open(address, then=lambda view: view.explain_call(at or 0))

    def _is_worth_a_card(self, ranked: Sequence[SpendingShare | CostCause]) -> bool:
        return bool(ranked) and self._overview.weight(ranked[0].tokens, ranked[0].cost) >= _WORTH_A_CARD

    def _share_lines(self, shares: Iterable[SpendingShare], name: Callable[[str], str] = str) -> list[ListedLink]:
        ranked, lines = self._overview.ranked(shares, _MOST_LINES), []
        ranked = ranked if self._is_worth_a_card(ranked) else []
        names = [name(share.name) for share in ranked]
        for share, text in zip(ranked, names, strict=True):
            namesakes = [other.project for other, same in zip(ranked, names, strict=True) if same == text]
            if namesakes.count(share.project) > 1:
                text = "/".join(share.name.replace("\\", "/").split("/")[-2:])
            elif len(namesakes) > 1:
                text = f"{text} ({share.project})"
            line = ListedLink(one_line(text), partial(self._show_behind, share))
            tip = "\n".join(filter(None, (share.name, share.project, amounts(share.tokens, share.cost))))
            lines.append(self._weighed(line, share.tokens, share.cost, ranked[0].tokens, ranked[0].cost, tip))
        return lines

    def _weighed(
        self, line: ListedLink, tokens: float, cost: float, most_tokens: float, most_cost: float, tip: str
    ) -> ListedLink:
        weight = self._overview.weight
        line = line._replace(share=weight(tokens, cost) / (weight(most_tokens, most_cost) or 1), tip=tip)
        if self._overview.priced:
            return line._replace(value=format_money(cost), note=line.note or roughly(tokens))
        return line._replace(value=roughly(tokens))

    def _show_behind(self, share: SpendingShare) -> None:
        overview = self._overview
        behind = sorted(share.behind(), key=lambda each: -overview.weight(each[1], each[2]))
        open_at = (
            self._open_miss if isinstance(share, Misses) or share is overview.parts["cache_misses"] else self._open
        )

        def make(progress: Progress) -> list[ListedLink]:
            lines: list[ListedLink] = []
            for session, tokens, cost, heaviest in behind[:_MOST_SESSIONS]:
                progress(len(lines) / len(behind))
                listing = overview.sessions[session].listing()
                line = session_line(listing, partial(open_at, listing.address, heaviest))
                tip = f"{line.tip}\n{amounts(tokens, cost)}"
                lines.append(self._weighed(line, tokens, cost, behind[0][1], behind[0][2], tip))
            return lines

        status = f"{amounts(share.tokens, share.cost)}, in {plural(len(behind), 'session')}."
        cut = f" These are the heaviest {_MOST_SESSIONS}." if len(behind) > _MOST_SESSIONS else ""
        self._show_lines(one_line(share.name, 80), status + cut, make)

    def _show_caveats(self) -> None:
        lines = [ListedLink(sentence, tip=sentence) for sentence in caveats(self._overview)]
        self._show_lines("How this was counted", "Other tools may count these otherwise.", lambda _: lines)

    def _show_unreadable(self) -> None:
        lines = [unreadable_line(file) for file in self._overview.unreadable]
        self._show_lines("Could not be read", "These count in no figure.", lambda _: lines)
