"""Convert a tool call's arguments to the form in which its model gets them, which for Claude is not JSON."""

from inspector import tools
from inspector.model.providers import is_claude

# An opening tag with the parameter's name and a closing tag take about this many of tiktoken's tokens.
_TOKENS_PER_ARGUMENT = 10


def as_sent(text: str, model: str) -> tuple[str, int]:
    """Return the text to count for a tool call's arguments, and the tokens of the tags around them.

    Claude gets each value raw, so the escapes of JSON cost nothing.
    """
    given = tools.arguments(text) if is_claude(model) else {}
    if not given:
        return text, 0
    values = (value if isinstance(value, str) else tools.arguments_text(value) for value in given.values())
    return "\n".join(values), _TOKENS_PER_ARGUMENT * len(given)
