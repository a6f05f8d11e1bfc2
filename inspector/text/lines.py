"""Extract the distinctive lines of a text, by which it is recognised in another, such as a file's
line in a later edit.
"""

import re

from inspector.tools.escapes import from_json
from inspector.tools.output import LINE_NUMBER

SHORTEST_LINE = 30
"""Lines with fewer characters are ignored: one like `return nil, err` is written from habit, not copied."""
# A pattern that starts with a line feed is far quicker to search for than one that starts with `^`.
_WITH_SIGN, _WITHOUT_SIGN = (
    re.compile(rf"\n(?:{LINE_NUMBER.pattern.removeprefix('^')})?+[{indent}]*+(.{{{SHORTEST_LINE},}})")
    for indent in (" \t", " \t+-")
)


def lines_in(text: str, is_call: bool = False, keep_signs: bool = False) -> list[str]:
    """Return each distinct line of the text that is long enough, without its indent and its line number.

    A diff's leading + or - is removed too, unless `keep_signs` is set. A tool call's JSON is unescaped first.
    """
    if is_call or text.count("\\n") > text.count("\n"):
        text = from_json(text)
    lines = map(str.rstrip, (_WITH_SIGN if keep_signs else _WITHOUT_SIGN).findall(f"\n{text}"))
    return [line for line in dict.fromkeys(lines) if len(line) >= SHORTEST_LINE]
