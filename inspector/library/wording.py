"""The overview in words, the same in the window and the terminal."""

from inspector.document.library import project_name
from inspector.library.overview import Cause, Overview
from inspector.model.message import Kind
from inspector.text.numbers import format_estimate, format_money, format_tokens
from inspector.text.wording import plural

_ROWS = {
    Kind.SYSTEM: "Injected context",
    Kind.USER: "Your message",
    Kind.ASSISTANT: "A reply",
    Kind.THINKING: "Thinking",
    Kind.SUMMARY: "A summary",
}


def roughly(tokens: float) -> str:
    return format_estimate(float(f"{tokens:.2g}"))


def share_of(weight: float) -> str:
    return "<1%" if 0 < weight < 0.005 else f"{weight:.0%}"


def amounts(tokens: float, cost: float) -> str:
    return f"{roughly(tokens)} tokens" + (f", {format_money(cost)}" if cost else "")


def totals(overview: Overview) -> str:
    facts = [plural(len(overview.sessions), "session"), plural(overview.calls, "call")]
    if overview.total.tokens:
        facts.append(f"{format_tokens(overview.total.tokens)} tokens sent")
    if overview.total.cost:
        facts.append(f"{format_money(overview.total.cost)} at list prices")
    return " · ".join(facts)


def caveats(overview: Overview) -> list[str]:
    """What the totals leave out."""
    notes = (
        (
            overview.repeated_calls,
            f"Counted once: {plural(overview.repeated_calls, 'call')} repeated in a fork or copy.",
        ),
        (overview.unmeasured_calls, f"No usage is recorded for {plural(overview.unmeasured_calls, 'call')}."),
        (overview.unpriced_tokens, f"No price is known for {format_tokens(overview.unpriced_tokens)} tokens."),
    )
    return [text for count, text in notes if count]


def short_cause(cause: Cause) -> str:
    """As `what_it_was`, for a narrow place."""
    if cause.kind is None:
        return f"Cache miss on {format_tokens(cause.size)}"
    tool, _, path = cause.name.partition(" ")
    name = project_name(path) or tool or _ROWS.get(cause.kind, "A tool's result")
    return f"{name}, sent {cause.calls:,}×"


def what_it_was(cause: Cause) -> str:
    if cause.kind is None:
        return f"Cache miss on {format_tokens(cause.size)} tokens"
    name = cause.name or _ROWS.get(cause.kind, "A tool's result")
    return f"{name}, {format_estimate(cause.size)} sent {plural(cause.calls, 'time')}"
