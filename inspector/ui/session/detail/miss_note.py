"""This module holds the note above a message or a turn that explains its cache miss."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from inspector.context.costs import Costs
from inspector.formats.registry import can_set_long_cache, format_named
from inspector.model.misses import Miss, MissCause
from inspector.text.misses import long_cache_advice, miss_headline, miss_reason
from inspector.ui.kit.widgets import STRETCH, button, column, label, row, scaled
from inspector.ui.session.workspace import Workspace


class MissNote(QFrame):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace, self._next = workspace, 0
        self.setProperty("role", "card")
        self.headline, self.reason = label(wrap=True), label(wrap=True)
        self.headline.setFont(scaled(self.font(), 1, bold=True))
        self.remedy = label(role="muted", wrap=True)
        self.remedy.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.next_button = button("", lambda: workspace.choose_call(self._next), "link")
        parts = self.headline, self.reason, self.remedy, row(self.next_button, STRETCH)
        self.setLayout(column(*parts, margins=(10, 8, 10, 8), spacing=3))
        self.hide()

    def show_rows(self, span: range) -> None:
        """Show the cache miss in these rows, or hide the note if there is none.

        Of several misses, the one that is chosen on the chart is shown, or else the largest.
        """
        costs = self._workspace.shown_costs
        misses = costs.misses_in(span) if costs else []
        self.setVisible(bool(misses))
        if not (costs and misses):
            return
        miss = max(misses, key=lambda each: (each.call == self._workspace.call, each.tokens))
        at = misses.index(miss)
        self._next = misses[(at + 1) % len(misses)].call
        self.headline.setText(miss_headline(miss))
        self.reason.setText(miss_reason(miss))
        self.remedy.setText(_remedy(costs, miss))
        self.remedy.setVisible(bool(self.remedy.text()))
        self.next_button.setText(f"Miss {at + 1:,} of {len(misses):,} here. Show the next")
        self.next_button.setVisible(len(misses) > 1)


def _remedy(costs: Costs, miss: Miss) -> str:
    """Return advice to use the longer-lived cache if that would have prevented this miss and saved money."""
    would_help = miss.cause is MissCause.EXPIRED and miss.is_within_long_life and costs.long_cache_saving > 0
    session, setting = costs.session, format_named(costs.session.format).long_cache
    if would_help and setting and can_set_long_cache(session.format, session.project):
        return long_cache_advice(setting.text, setting.where, costs.long_cache_saving, "this session")
    return ""
