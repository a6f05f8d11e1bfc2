"""Extract the distinctive lines of a text, by which it is recognised in another, such as a file's
line in a later edit.
"""

from inspector.tools.escapes import from_json
from inspector.tools.output import without_line_numbers

SHORTEST_LINE = 30
"""Lines with fewer characters are ignored: one like `return nil, err` is written from habit, not copied."""


def lines_in(text: str, is_call: bool = False, keep_signs: bool = False) -> list[str]:
    """Return each distinct line of the text that is long enough, without its indent and its line number.

    A diff's leading + or - is removed too, unless `keep_signs` is set. A tool call's JSON is unescaped first.
    """
    if is_call or text.count("\\n") > text.count("\n"):
        text = from_json(text)
    indent = " \t" if keep_signs else " \t+-"
    long = "\n".join([line for line in text.split("\n") if len(line) >= SHORTEST_LINE])
    lines = [line.lstrip(indent).rstrip() for line in without_line_numbers(long).split("\n")]
    return [line for line in dict.fromkeys(lines) if len(line) >= SHORTEST_LINE]
