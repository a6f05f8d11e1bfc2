"""Describe a cut for the user: what it did to how many messages, the context's size before and
after, and who made it.
"""

from typing import NamedTuple

from inspector.context.view import Context
from inspector.model.message import State
from inspector.model.session import Action, Author, Cut, Intent
from inspector.text.numbers import format_estimate
from inspector.text.wording import plural

_DONE = {
    Action.SNIP: "snipped",
    Action.COMPRESS: "compressed",
    Action.CLEAR: "cleared",
    Action.DROP: "dropped",
}


class Receipt(NamedTuple):
    """A `Receipt` describes a cut in three phrases, such as "4 messages snipped", "~90k to ~60k" and "by you"."""

    what: str
    sizes: str
    who: str

    def __str__(self) -> str:
        return f"{self.what}, {self.sizes}" if self.sizes else self.what


def cut_word(cut: Cut) -> str:
    """Return the past-tense verb that tells the user what a cut did, such as "snipped" or "cleared".

    For a summary, the verb is "compressed" if the user made the summary, and "compacted" otherwise.
    """
    return "compacted" if cut.action is Action.COMPRESS and cut.author is not Author.USER else _DONE[cut.action]


def fate_word(context: Context, row: int) -> str:
    """Return the word for what became of a row, as its cut's divider says it, or "" for a live row."""
    state = context.state(row)
    if state is State.COMPRESSED:
        number = context.taken_by(row)
        return "compressed" if number is not None and context.cuts[number].author is Author.USER else "compacted"
    if state is State.ABANDONED:
        return "not sent"
    return "" if state is State.LIVE else "dropped" if context.is_dropped(row) else state.key


def receipt(context: Context, cut: Cut) -> Receipt:
    what = f"{plural(cut.count, 'message') if cut.count else 'Earlier messages'} {cut_word(cut)}"
    who = {
        Author.USER: "by your policy" if cut.automatic else "by you",
        Author.REPLAY: "by the replay",
        Author.AGENT: f"by {context.session.agent}" + (", automatically" if cut.automatic else ""),
    }
    if context.is_undone(cut):
        what = "Compaction undone" if cut.action is Action.COMPRESS else "Marker taken out"
        return Receipt(what, "", who[Author.USER])
    if cut.intent is Intent.GAP:
        return Receipt("Marker before messages that were brought back", "", who[cut.author])
    if cut.intent is Intent.REWORD:
        what = "Summary edited"
    elif cut.intent is Intent.REPAIR:
        what = f"{plural(cut.count, 'message')} mended"
    return Receipt(what, _sizes(context, cut), who[cut.author])


def _sizes(context: Context, cut: Cut) -> str:
    if cut.tokens_before is not None and cut.tokens_after is not None:
        before, after, freed = (
            format_estimate(cut.tokens_before),
            format_estimate(cut.tokens_after),
            cut.tokens_before - cut.tokens_after,
        )
        return (
            f"{before} to {after}"
            if before != after
            else f"{format_estimate(abs(freed))} {'added' if freed < 0 else 'freed'}"
        )
    # An agent's own "after" leaves out its system prompt, so the next call's input is the true figure.
    ledger = context.ledger
    after = format_estimate(ledger.totals[cut.call], not ledger.reported[cut.call])
    if cut.tokens_before is not None:
        return f"{format_estimate(cut.tokens_before, estimated=False)} to {after}"
    if cut.call == 0 or not cut.rows:
        return ""
    return f"{format_estimate(ledger.totals[cut.call - 1], not ledger.reported[cut.call - 1])} to {after}"
