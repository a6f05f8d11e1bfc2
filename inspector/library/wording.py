"""The overview in words, the same in the window and the terminal."""

from inspector.library.overview import Cause, Overview
from inspector.model.message import Kind
from inspector.text.numbers import format_estimate, format_tokens
from inspector.text.wording import plural

_ROWS = {
    Kind.SYSTEM: "Injected context",
    Kind.USER: "Your message",
    Kind.ASSISTANT: "A reply",
    Kind.THINKING: "Thinking",
    Kind.SUMMARY: "A summary",
}


def money(amount: float) -> str:
    return f"~${amount:,.0f}" if amount >= 99.5 else f"~${amount:.2f}"


def totals(overview: Overview) -> str:
    facts = [plural(len(overview.sessions), "session"), plural(overview.calls, "call")]
    if overview.total.tokens:
        facts.append(f"{format_tokens(overview.total.tokens)} tokens sent")
    if overview.total.cost:
        facts.append(f"{money(overview.total.cost)} at list prices")
    return " · ".join(facts)


def caveats(overview: Overview) -> list[str]:
    """What the totals leave out."""
    notes = (
        (overview.repeated_calls, "Calls that a fork or a copy repeats, counted once: {:,}."),
        (overview.unmeasured_calls, "Calls that report no usage: {:,}."),
        (overview.unpriced_tokens, "Tokens of models with no known price: {:,}."),
    )
    return [text.format(count) for count, text in notes if count]


def what_it_was(cause: Cause) -> str:
    if cause.kind is None:
        return f"Cache miss on {format_tokens(cause.size)} tokens"
    name = cause.name or _ROWS.get(cause.kind, "A tool's result")
    return f"{name}, {format_estimate(cause.size)} sent {plural(cause.calls, 'time')}"
