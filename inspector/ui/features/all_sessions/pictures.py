"""The overview's cards, and the sessions that each figure leads to."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from inspector.document.library import fullness, project_name
from inspector.formats.format import Listing
from inspector.library.overview import Entry, Overview, Share
from inspector.library.wording import amounts, caveats, roughly, short_cause, what_it_was
from inspector.model.errors import Progress
from inspector.text.numbers import format_money, format_tokens
from inspector.text.wording import one_line, plural
from inspector.ui.features.all_sessions.advice import AdviceCard
from inspector.ui.features.all_sessions.lines import Line, Lines
from inspector.ui.features.all_sessions.parts import card, session_line
from inspector.ui.features.all_sessions.results import Open, unreadable_line
from inspector.ui.features.all_sessions.split import Split
from inspector.ui.kit.widgets import STRETCH, button, column, frame, label, row
from inspector.ui.shell.session_list import NEARLY_FULL
from inspector.ui.shell.window import MainWindow

ShowLines = Callable[[str, str, Callable[[Progress], Sequence[Line]]], object]
MOST_LINES = 14
_MOST_SESSIONS = 300


class Pictures(QWidget):
    def __init__(self, window: MainWindow, open_at: Open, show_lines: ShowLines) -> None:
        super().__init__()
        self._window, self._open, self._show_lines = window, open_at, show_lines
        self._overview = Overview()
        self.recent, self.advice = Lines("Recent sessions"), AdviceCard(window.settings, self._show_sessions)
        self.split, self._went = Split(self._show_behind), label(role="heading")
        self.projects, self.tools, self.files = Lines("Projects"), Lines("Tools"), Lines("Files")
        self.causes = Lines("Largest single causes")
        self._caveats = button("", self._show_caveats, "link")
        self._caveats.hide()
        self._unreadable = button("", self._show_unreadable, "link")
        self._unreadable.hide()
        top, lists = row(spacing=10), row(spacing=10)
        top.addWidget(card("Recent", self.recent, button("Browse all", self._browse, "link")), 3)
        top.addWidget(self.advice, 2)
        for each in (self.projects, self.tools, self.files, self.causes):
            lists.addWidget(card(each.accessibleName(), each), 1)
        self._spending = frame(column(card(self._went, self.split), lists, spacing=10, grow=lists))
        layout = column(top, self._spending, row(self._caveats, STRETCH, self._unreadable), spacing=10)
        layout.setStretch(0, 10)
        layout.setStretch(1, 11)
        self.setLayout(layout)
        for widget in (self.advice, self._spending):
            # The recent sessions come first, and must not move when the rest arrives.
            policy = widget.sizePolicy()
            policy.setRetainSizeWhenHidden(True)
            widget.setSizePolicy(policy)
            widget.hide()

    def show_recent(self, listings: Sequence[Listing]) -> None:
        """Sessions with unsaved edits come first, wherever they are."""
        unsaved = {each.address: each for each in self._window.opener.recent if each.has_unsaved_edits}
        lines = [
            Line(one_line(each.title), partial(self._open, address, None), each.agent, tag="has unsaved edits")
            for address, each in unsaved.items()
        ]
        self.recent.show_lines(lines + [self._with_fullness(each) for each in listings if each.address not in unsaved])

    def show_overview(self, overview: Overview) -> None:
        self._overview = overview
        self.advice.setVisible(bool(overview.sessions))
        self._spending.setVisible(bool(overview.total.tokens))
        self._went.setText("Where the money went" if overview.priced else "Where the tokens went")
        self.split.show_overview(overview)
        self.projects.show_lines(self._share_lines(overview.projects.values()))
        self.tools.show_lines(self._share_lines(overview.tools.values()))
        self.files.show_lines(self._share_lines(overview.files.values(), project_name))
        causes = overview.causes[:MOST_LINES]
        lines = []
        for cause in causes:
            entry = overview.sessions[cause.session]
            line = Line(
                one_line(short_cause(cause)),
                partial(self._open, entry.item.address, cause.row),
                one_line(project_name(entry.project)),
            )
            tip = f"{what_it_was(cause)}\n{project_name(entry.project)}\n{amounts(cause.tokens, cause.cost)}"
            lines.append(self._weighed(line, cause.tokens, cause.cost, causes[0].tokens, causes[0].cost, tip))
        self.causes.show_lines(lines)
        self._caveats.setText(
            f"{plural(len(caveats(overview)), 'note')} on what was corrected, estimated or not counted"
        )
        self._caveats.setVisible(bool(caveats(overview)))
        self._unreadable.setText(
            f"{plural(len(overview.unreadable), 'file or folder', 'files or folders')} could not be read"
        )
        self._unreadable.setVisible(bool(overview.unreadable))
        self.advice.rest_on(overview.sessions)

    def _browse(self) -> None:
        commands = self._window.commands
        if "sessions" not in commands or not commands["sessions"].isChecked():
            self._window.run("sessions")

    def _with_fullness(self, listing: Listing) -> Line:
        line = session_line(listing, partial(self._open, listing.address, None))
        if (share := fullness(listing)) is None:
            return line._replace(share=0)
        tip = f"{line.tip}\nIts newest call held {format_tokens(listing.tokens or 0)} tokens."
        return line._replace(value=f"{share:.0%} full", share=share, band="tool_call" * (share >= NEARLY_FULL), tip=tip)

    def _share_lines(self, shares: Iterable[Share], name: Callable[[str], str] = str) -> list[Line]:
        ranked, lines = self._overview.ranked(shares, MOST_LINES), []
        names = [name(share.name) for share in ranked]
        for share, text in zip(ranked, names, strict=True):
            namesakes = [other.project for other, same in zip(ranked, names, strict=True) if same == text]
            if namesakes.count(share.project) > 1:
                text = "/".join(share.name.replace("\\", "/").split("/")[-2:])
            elif len(namesakes) > 1:
                text = f"{text} ({share.project})"
            line = Line(one_line(text), partial(self._show_behind, share))
            tip = "\n".join(filter(None, (share.name, share.project, amounts(share.tokens, share.cost))))
            lines.append(self._weighed(line, share.tokens, share.cost, ranked[0].tokens, ranked[0].cost, tip))
        return lines

    def _weighed(self, line: Line, tokens: float, cost: float, most_tokens: float, most_cost: float, tip: str) -> Line:
        weight = self._overview.weight
        line = line._replace(share=weight(tokens, cost) / (weight(most_tokens, most_cost) or 1), tip=tip)
        if self._overview.priced:
            return line._replace(value=format_money(cost), note=line.note or roughly(tokens))
        return line._replace(value=roughly(tokens))

    def _show_behind(self, share: Share) -> None:
        overview = self._overview
        behind = sorted(share.behind(), key=lambda each: -overview.weight(each[1], each[2]))

        def make(progress: Progress) -> list[Line]:
            lines: list[Line] = []
            for session, tokens, cost, heaviest in behind[:_MOST_SESSIONS]:
                progress(len(lines) / len(behind))
                listing = overview.sessions[session].listing()
                line = session_line(listing, partial(self._open, listing.address, heaviest))
                tip = f"{line.tip}\n{amounts(tokens, cost)}"
                lines.append(self._weighed(line, tokens, cost, behind[0][1], behind[0][2], tip))
            return lines

        status = f"{amounts(share.tokens, share.cost)}, in {plural(len(behind), 'session')}."
        cut = f" These are the heaviest {_MOST_SESSIONS}." if len(behind) > _MOST_SESSIONS else ""
        self._show_lines(one_line(share.name, 80), status + cut, make)

    def _show_sessions(self, heading: str, entries: Sequence[Entry]) -> None:
        status = f"The advice rests on {plural(len(entries), 'session')}."
        self._show_lines(heading, status, lambda _: [self._with_fullness(entry.listing()) for entry in entries])

    def _show_caveats(self) -> None:
        lines = [Line(sentence, tip=sentence) for sentence in caveats(self._overview)]
        self._show_lines("How this was counted", "Other tools may count these otherwise.", lambda _: lines)

    def _show_unreadable(self) -> None:
        lines = [unreadable_line(file) for file in self._overview.unreadable]
        self._show_lines("Could not be read", "These count in no figure.", lambda _: lines)
