"""The lines that add up to the gauge."""

from typing import NamedTuple

from inspector.context.view import Context
from inspector.text.wording import KIND_NAMES, OVERHEAD_NAME, UNEXPLAINED_NAME


class Part(NamedTuple):
    key: str
    name: str
    tokens: int


def parts(context: Context) -> list[Part]:
    """In the order that the chart stacks them. Only the last can be negative."""
    return [
        Part("overhead", OVERHEAD_NAME, context.overhead),
        *(Part(kind.key, KIND_NAMES[kind], tokens) for kind, tokens in context.by_kind.items()),
        Part("unexplained", UNEXPLAINED_NAME, context.unexplained),
    ]
