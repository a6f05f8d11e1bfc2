"""Split a context's total into the parts that the gauge and the chart show."""

from typing import NamedTuple

from inspector.context.view import Context
from inspector.text.wording import KIND_NAMES, OVERHEAD_NAME, UNEXPLAINED_NAME


class ContextPart(NamedTuple):
    key: str
    name: str
    tokens: int


def parts(context: Context) -> list[ContextPart]:
    """Return the overhead, the tokens of each kind of row, and the unexplained tokens, as the chart stacks them.

    Only the unexplained tokens can be negative.
    """
    return [
        ContextPart("overhead", OVERHEAD_NAME, context.overhead),
        *(ContextPart(kind.key, KIND_NAMES[kind], tokens) for kind, tokens in context.by_kind.items()),
        ContextPart("unexplained", UNEXPLAINED_NAME, context.unexplained),
    ]
