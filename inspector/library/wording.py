"""This module puts the overview's figures into words, for both the window and the command line."""

from inspector.document.library import last_name
from inspector.library.overview import CostCause, Overview
from inspector.model.message import Kind
from inspector.text.misses import CAUSE_NAMES, long_cache_advice
from inspector.text.numbers import format_estimate, format_money, format_tokens
from inspector.text.wording import plural
from inspector.tokens.prices import FASTER_COSTS

_ROWS: dict[Kind | None, str] = {
    Kind.SYSTEM: "Injected context",
    Kind.USER: "Your message",
    Kind.ASSISTANT: "A reply",
    Kind.THINKING: "Thinking",
    Kind.SUMMARY: "A summary",
}


def roughly(tokens: float) -> str:
    """Format a number of tokens as an estimate with two significant digits."""
    return format_estimate(float(f"{tokens:.2g}"))


def share_of(weight: float) -> str:
    return "<1%" if 0 < weight < 0.005 else f"{weight:.0%}"


def amounts(tokens: float, cost: float) -> str:
    return f"{roughly(tokens)} tokens" + (f", {format_money(cost)}" if cost else "")


def totals(overview: Overview) -> str:
    facts = [plural(len(overview.sessions) - overview.copies, "session"), plural(overview.calls, "call")]
    if overview.total.tokens:
        facts.append(f"{format_tokens(overview.total.tokens)} tokens sent")
    if overview.total.cost:
        facts.append(f"{format_money(overview.total.cost)} at list prices")
    return " · ".join(facts)


def caveats(overview: Overview) -> list[str]:
    """Return a sentence for each way in which the totals were corrected or estimated, or leave something out."""
    made = overview.adjustments
    added = f"{format_estimate(made.added_output_tokens)} output tokens"
    summaries = f", {format_money(made.summaries_cost)}" if made.summaries_cost else ""
    notes = (
        (made.corrected_outputs, "call", f"Corrected: {added} were added to {{}} logged before the reply ended."),
        (made.corrected_inputs, "call", "Corrected: the input of {}, whose reported parts add up to too much."),
        (
            made.summaries,
            "summarising call",
            f"Estimated: {{}}{summaries}, which is in the cost, but not in the calls or tokens.",
        ),
        (
            made.guessed_prices,
            "call",
            f"Estimated: {{}} in a faster service with no listed price, at {FASTER_COSTS} times the usual.",
        ),
        (made.calls_aside, "call", "Included: {} outside the conversation, such as a rewound reply or an advisor's."),
        (made.calls_in_totals, "call", "Included: {} with only a total for the whole run."),
        (made.doubted_calls, "call", "Included as reported: {} whose usage cannot be the size of one context."),
        (overview.repeated_calls, "call", "Counted once: {} repeated in a fork or copy."),
        (overview.copies, "saved session", "Not counted: {} in which the agent has not gone on."),
        (overview.unmeasured_calls, "call", "Not counted: the tokens of {} with no recorded usage."),
    )
    sentences = [sentence.format(plural(count, noun)) for count, noun, sentence in notes if count]
    if overview.unpriced_tokens:
        sentences.append(
            f"Not counted: the cost of {format_tokens(overview.unpriced_tokens)} tokens with no known price."
        )
    return sentences


def miss_remedies(overview: Overview) -> list[str]:
    """Return advice to lengthen the prompt cache, for each agent where that would have saved money."""
    return [
        long_cache_advice(setting.text, setting.where, saving.cost, f"your {setting.agent} sessions")
        for setting, saving in overview.long_cache_remedies()
    ]


def short_cause(cause: CostCause) -> str:
    """Describe a large expense as `what_it_was` does, but in fewer words for a narrow column."""
    if cause.why:
        return f"Cache miss on {format_tokens(cause.size)}"
    tool, _, path = cause.name.partition(" ")
    name = last_name(path) or tool or _ROWS.get(cause.kind, "A tool's result")
    return f"{name}, sent {cause.calls:,}×"


def what_it_was(cause: CostCause) -> str:
    """Describe a large expense: a cache miss with its cause, or a row with its size and how often it was sent."""
    if cause.why:
        return f"Cache miss on {format_tokens(cause.size)} tokens: {CAUSE_NAMES[cause.why].lower()}"
    name = cause.name or _ROWS.get(cause.kind, "A tool's result")
    return f"{name}, {format_estimate(cause.size)} sent {plural(cause.calls, 'time')}"
