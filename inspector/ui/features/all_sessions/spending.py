"""This module holds two cards of the start page: spending by day and model, and cache misses by cause."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QStyleOptionViewItem, QWidget

from inspector.library.overview import UNDATED, Overview, SpendingShare, together
from inspector.library.periods import Period, periods_of
from inspector.library.wording import amounts, miss_remedies, roughly
from inspector.text.numbers import format_money
from inspector.text.wording import one_line, plural
from inspector.ui.features.all_sessions.day_chart import OTHER_BAND, DayChart
from inspector.ui.features.all_sessions.lines import PAD, Index, LinkList, LinkPainter, ListedLink, fill
from inspector.ui.features.all_sessions.parts import card
from inspector.ui.kit.theme import colours
from inspector.ui.kit.widgets import STRETCH, column, label, row

_BANDS = ("user", "tool_call", "assistant", "thinking", "tool_result")
"""The most used models get these colours, in order."""
_SWATCH = 10
_CARDS_BESIDE, _MODELS_BESIDE = 1000, 700


class SpendingCards(QWidget):
    def __init__(self, show_behind: Callable[[SpendingShare], object]) -> None:
        super().__init__()
        self._show_behind, self._overview = show_behind, Overview()
        self.chart, self.models = DayChart(self._show_period), LinkList("Models", painter=_KeyPainter)
        self.misses, self.remedy = LinkList("Cache misses by cause"), label(role="muted", wrap=True)
        self.remedy.setContentsMargins(PAD, 4, PAD, 4)
        self.remedy.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._heading, self._undated = label(role="heading"), label(role="muted")
        self._plot = row(self.chart, column(self.models, STRETCH))
        self._misses_card = card("Why the cache was missed", column(self.misses, self.remedy, STRETCH, spacing=0))
        self._cards = row(card(self._heading, self._plot, self._undated), self._misses_card, spacing=10)
        self.setLayout(self._cards)
        self.hide()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        directions = QBoxLayout.Direction
        for layout, least, stretches in ((self._cards, _CARDS_BESIDE, (7, 3)), (self._plot, _MODELS_BESIDE, (2, 1))):
            beside = self.width() >= least
            layout.setDirection(directions.LeftToRight if beside else directions.TopToBottom)
            for at, stretch in enumerate(stretches):
                layout.setStretch(at, stretch * beside)

    def show_overview(self, overview: Overview) -> None:
        self._overview = overview
        self.setVisible(bool(overview.total.tokens))
        models, (unit, periods) = overview.ranked(overview.models.values()), periods_of(overview)
        bands = {model.name: band for model, band in zip(models, _BANDS, strict=False)}
        if len(others := models[len(_BANDS) :]) > 1:
            models[len(_BANDS) :] = [together(plural(len(others), "other model"), others)]
        self._heading.setText(f"{'Spending' if overview.priced else 'Tokens sent'} by {unit} and model")
        self.chart.show_periods(unit, periods, bands, overview.priced)
        self.chart.setVisible(bool(periods))
        self.models.show_lines([self._line(each)._replace(band=bands.get(each.name, OTHER_BAND)) for each in models])
        undated = overview.days.get(UNDATED)
        self._undated.setText(f"{self._amount(undated)} has no date" if undated and undated.tokens else "")
        misses = overview.misses_by_weight
        self.misses.show_lines([self._line(each)._replace(note=f"{each.count:,}×") for each in misses])
        self.remedy.setText("\n".join(miss_remedies(overview)))
        self.remedy.setVisible(bool(self.remedy.text()))
        self._misses_card.setVisible(bool(misses))

    def _amount(self, share: SpendingShare) -> str:
        return format_money(share.cost) if self._overview.priced and share.cost else roughly(share.tokens)

    def _line(self, share: SpendingShare) -> ListedLink:
        tip = f"{share.name}\n{amounts(share.tokens, share.cost)}"
        return ListedLink(one_line(share.name), partial(self._show_behind, share), value=self._amount(share), tip=tip)

    def _show_period(self, period: Period) -> None:
        self._show_behind(together(self.chart.name_of(period), [self._overview.days[day] for day in period.days]))


class _KeyPainter(LinkPainter):
    """A `_KeyPainter` paints the chart's legend, where each line begins with a swatch of its model's colour."""

    def paint_line(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        swatch = QRectF(option.rect.left() + PAD, option.rect.center().y() + 1 - _SWATCH / 2, _SWATCH, _SWATCH)
        fill(painter, swatch, QColor(colours().bands[self.view.lines[index.row()].band]), 2)
        rest = QStyleOptionViewItem(option)
        rest.rect = option.rect.adjusted(_SWATCH + PAD, 0, 0, 0)
        super().paint_line(painter, rest, index)
