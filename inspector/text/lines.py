"""The lines by which one text is found again in another, such as a line of a file in a later edit."""

from inspector.tools.escapes import from_json
from inspector.tools.output import without_line_numbers

SHORTEST_LINE = 30
"""A shorter line, such as `return nil, err`, is written from habit and shows no need of an earlier one."""


def lines_in(text: str, is_call: bool = False, keep_signs: bool = False) -> list[str]:
    """Each distinct line that is long enough, without its indent, its number or, unless kept, a diff's sign."""
    if is_call or text.count("\\n") > text.count("\n"):
        text = from_json(text)
    indent = " \t" if keep_signs else " \t+-"
    long = "\n".join([line for line in text.split("\n") if len(line) >= SHORTEST_LINE])
    lines = [line.lstrip(indent).rstrip() for line in without_line_numbers(long).split("\n")]
    return [line for line in dict.fromkeys(lines) if len(line) >= SHORTEST_LINE]
