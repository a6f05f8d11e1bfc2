"""What the plots and the tiles draw of a piece of advice."""

from collections.abc import Mapping

from inspector.library.advice import Advice
from inspector.model.session import Address
from inspector.replay.table import percent
from inspector.replay.trials import Trial
from inspector.text.numbers import format_money, format_tokens
from inspector.text.wording import one_line, plural
from inspector.ui.features.thresholds.plots import Picture, Series
from inspector.ui.features.thresholds.tiles import Tile


def picture_of(advice: Advice) -> Picture | None:
    if not (now := advice.present):
        return None
    tried, amount = advice.candidates, _dollars if advice.priced else _tokens
    out = [bool(each.ruled_out) for each in tried]
    series = (
        Series(
            "Cost" if advice.priced else "Tokens sent", [each.cost for each in tried], now.cost.expected, amount, out
        ),
        Series("Needed later but lost", [each.loss for each in tried], now.loss.expected, _share, out),
        Series("Compactions", [each.compactions for each in tried], now.compactions.expected, _count, out),
    )
    return Picture(
        lines=[each.tokens for each in tried],
        series=series,
        present=now.tokens,
        advised=advice.recommended.tokens if advice.recommended else None,
        advised_as="advised" if advice.verdict == "change" else "best so far",
    )


def tiles_of(advice: Advice, titles: Mapping[Address, str]) -> list[Tile]:
    if not advice.present:
        return []

    def cost(trial: Trial) -> str:
        return format_money(trial.costs[0]) if advice.priced and trial.costs else _tokens(trial.sent[0])

    tiles = []
    for at, (session, now) in enumerate(zip(advice.sessions, advice.present.trials, strict=True)):
        trials, title = [each.trials[at] for each in advice.candidates], titles[session.address]
        tip = f"{title}\n{session.address.path}\nNow: {cost(now)}, with {plural(now.compactions[0], 'compaction')}."
        notes = [(plural(each.compactions[0], "compaction"), cost(each)) for each in trials]
        lines, curves = [each.line for each in trials], [each.curve for each in trials]
        tiles.append(Tile(one_line(title), tip, now.curve, lines, curves, notes))
    return tiles


def _dollars(amount: float) -> str:
    return format_money(amount, estimated=False).removesuffix(".00")


def _share(share: float) -> str:
    return percent(share).replace(".0%", "%")


def _count(number: float) -> str:
    return f"{number:,.0f}"


def _tokens(count: float) -> str:
    return format_tokens(round(count))
