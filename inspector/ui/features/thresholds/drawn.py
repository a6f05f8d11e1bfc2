"""This module turns an `Advice` into the values that the threshold screen's plots and tiles draw."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from inspector.library.advice import Advice, CandidateThreshold, Span
from inspector.library.comparing import Comparison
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

    def drawn(title: str, figure: Callable[[CandidateThreshold], Span], worded: Callable[[float], str]) -> Series:
        # A threshold that is ruled out may not have been replayed under every assumption, so it has no range.
        values = [Span(*[figure(each).expected] * 3) if each.ruled_out else figure(each) for each in tried]
        return Series(title, values, figure(now).expected, worded, out)

    series = (
        drawn("Cost" if advice.priced else "Tokens sent", lambda each: each.cost, amount),
        drawn("Needed later but lost", lambda each: each.loss, _share),
        drawn("Compactions", lambda each: each.compactions, _count),
    )
    return Picture(
        thresholds=[each.tokens for each in tried],
        series=series,
        present=now.tokens,
        advised=advice.recommended.tokens if advice.recommended else None,
        advised_as="advised" if advice.verdict == "change" else "best so far",
    )


def with_ours(picture: Picture, comparison: Comparison | None) -> Picture:
    """Return the picture with our compaction marked, once that has been replayed on all the curves' sessions."""
    marks = comparison.ours if comparison and len(comparison.sessions) == comparison.wanted else (None, None, None)
    pairs = zip(picture.series, marks, strict=True)
    return picture._replace(series=[replace(each, caption="with the summary", ours=mark) for each, mark in pairs])


def tiles_of(advice: Advice, titles: Mapping[Address, str]) -> list[Tile]:
    if not advice.present:
        return []
    return [
        _tile(session.address, titles, now, [each.trials[at] for each in advice.candidates], advice.priced)
        for at, (session, now) in enumerate(zip(advice.sessions, advice.present.trials, strict=True))
    ]


def tiles_of_ours(comparison: Comparison, titles: Mapping[Address, str]) -> list[Tile]:
    """Return a tile for each session that has been replayed under our compaction. Each has that one threshold."""
    return [
        _tile(each.session.address, titles, each.now, [each.ours], comparison.priced) for each in comparison.sessions
    ]


def _tile(address: Address, titles: Mapping[Address, str], now: Trial, trials: Sequence[Trial], priced: bool) -> Tile:
    def cost(trial: Trial) -> str:
        return (format_money if priced else _tokens)(trial.spent(priced)[0])

    title = titles[address]
    tip = f"{title}\n{address.path}\nNow: {cost(now)}, with {plural(now.compactions[0], 'compaction')}."
    notes = [(plural(each.compactions[0], "compaction"), cost(each)) for each in trials]
    thresholds, curves = [each.threshold for each in trials], [each.curve for each in trials]
    return Tile(one_line(title), tip, now.curve, thresholds, curves, notes)


def _dollars(amount: float) -> str:
    return format_money(amount, estimated=False).removesuffix(".00")


def _share(share: float) -> str:
    return percent(share).replace(".0%", "%")


def _count(number: float) -> str:
    return f"{number:,.0f}"


def _tokens(count: float) -> str:
    return format_tokens(round(count))
