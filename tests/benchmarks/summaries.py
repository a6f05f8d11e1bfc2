"""What the built-in summary keeps, with 95% intervals from resampling the sessions.

usage: python -m tests.benchmarks.summaries [--compactions] FILE...

The context is taken at 40%, 60% and 80% of each session's calls, and all of it is compressed at the default budget. The
yardstick is the range's newest text, at the summary's size. With --compactions it is taken where the agent compacted,
the budget is the size of the agent's summary, and that summary is the yardstick.

Requests are those of 20 characters or more, and count only if they are whole. Answers are the lines, of 30 characters
or more, of the newest three. A file or name is needed if the range held it and the agent's next 20 calls use it.
"""

import sys
import time
from collections import Counter
from pathlib import Path

import numpy as np

from inspector.compaction.compress import all_but_newest, builtin_summary, range_tokens
from inspector.context.derive import derive
from inspector.context.turns import answer_text, turns_of
from inspector.model.message import Kind
from inspector.summaries.dropped import Mentions, mentions
from tests.support.opening import opened

SMALLEST_RANGE, HORIZON, RESAMPLES = 20_000, 20, 5000


def flat(text):
    return " ".join(text.split())


def text_of(context, rows):
    return "\n".join(context.original(row).text for row in rows)


def needed(context, chosen):
    session = context.session
    start, *later = (call.row for call in session.calls[context.call : context.call + HORIZON + 1])
    calls = [row for row in range(start, max(later, default=start)) if session.messages[row].kind is Kind.TOOL_CALL]
    held = mentions(context, chosen.rows)
    unused = held.dropped_by(text_of(context, calls).replace("\\n", "\n").replace("\\t", "\t"))
    return Mentions(*(tuple(set(all_) - set(rest)) for all_, rest in zip(held, unused, strict=True)))


def said(context, chosen):
    session, rows = context.session, set(chosen.rows)
    requests = {flat(session.typed(row)) for row in rows if context.message(row).is_request}
    answered = [turn for turn in turns_of(context.ledger) if turn.answer and turn.answer[-1] in rows]
    lines = {flat(line) for turn in answered[-3:] for line in answer_text(session, turn).splitlines()}
    return {text for text in requests if len(text) >= 20}, {line for line in lines if len(line) >= 30}


def newest_text(context, chosen, size):
    text = text_of(context, chosen.rows)[-8 * size :]
    while context.ledger.counts.measure(text, Kind.SUMMARY) > size:
        text = text[len(text) // 20 + 1 :]
    return text


def stops(ledger, at_compactions):
    """The calls to stop before, each with the summary that the agent wrote there."""
    if not at_compactions:
        return [(round(ledger.next_call * share), "") for share in (0.4, 0.6, 0.8)]
    session, starts = ledger.session, [call.row for call in ledger.session.calls]
    rows = [row for row, message in enumerate(session.messages) if message.kind is Kind.SUMMARY and not message.hidden]
    return [(int(np.searchsorted(starts, row)) - 1, session.content(row).text) for row in rows]


def measure(path, at_compactions, seconds):
    counts, ledger = Counter(), opened(Path(path)).context.ledger
    for call, own in stops(ledger, at_compactions):
        if not 0 < call < ledger.next_call:
            continue
        context = derive(ledger, call=call)
        chosen = all_but_newest(context, 0)
        if range_tokens(context, chosen) < SMALLEST_RANGE:
            continue
        began = time.process_time()
        summary = builtin_summary(context, chosen, ledger.counts.measure(own, Kind.SUMMARY) if own else None)
        seconds.append(time.process_time() - began)
        wanted, quotes = needed(context, chosen), said(context, chosen)
        other = own or newest_text(context, chosen, ledger.counts.measure(summary, Kind.SUMMARY))
        for who, text in (("all", ""), ("ours", summary), ("yardstick", other)):
            missing = (
                *([quote for quote in kind if quote not in flat(text)] for kind in quotes),
                *wanted.dropped_by(text),
            )
            for noun, items in zip(("requests", "answers", *Mentions._fields), missing, strict=True):
                counts[noun, who] += len(items)
    return counts


def main(arguments):
    seconds, at_compactions = [], "--compactions" in arguments
    sessions = [found for path in arguments if path[:2] != "--" and (found := measure(path, at_compactions, seconds))]
    print(f"{len(seconds)} ranges of {len(sessions)} sessions")
    print(f"CPU seconds: median {np.median(seconds):.3f}, longest {max(seconds):.2f}")
    picks = np.random.default_rng(0).integers(len(sessions), size=(RESAMPLES, len(sessions)))
    for noun in ("requests", "answers", *Mentions._fields):
        total, figures = np.array([counts[noun, "all"] for counts in sessions]), []
        for who in ("ours", "yardstick"):
            kept = total - np.array([counts[noun, who] for counts in sessions])
            low, high = np.percentile(kept[picks].sum(1) / np.maximum(total[picks].sum(1), 1), (2.5, 97.5))
            figures.append(f"{who} {kept.sum() / max(total.sum(), 1):.0%} ({low:.0%} to {high:.0%})")
        print(f"{total.sum()} {noun}: {', '.join(figures)}")


if __name__ == "__main__":
    main(sys.argv[1:])
