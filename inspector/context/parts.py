"""The lines that add up to the gauge."""

from typing import NamedTuple

from inspector.context.view import Context
from inspector.text.wording import KIND_NAMES, OVERHEAD_NAME, UNEXPLAINED_NAME


class ContextPart(NamedTuple):
    key: str
    name: str
    tokens: int


def parts(context: Context) -> list[ContextPart]:
    """In the order that the chart stacks them. Only the last can be negative."""
    return [
        ContextPart("overhead", OVERHEAD_NAME, context.overhead),
        *(ContextPart(kind.key, KIND_NAMES[kind], tokens) for kind, tokens in context.by_kind.items()),
        ContextPart("unexplained", UNEXPLAINED_NAME, context.unexplained),
    ]
