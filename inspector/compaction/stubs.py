"""The short texts that stand in for cleared rows."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from inspector import tools
from inspector.compaction.blocks import edges_of
from inspector.compaction.names import mentions
from inspector.context.deeds import failure_of
from inspector.context.row_cache import cached_per_row
from inspector.context.view import Context
from inspector.model.message import Content, Kind
from inspector.text import for_models
from inspector.text.wording import one_line, plural

_BULKY_VALUE = 200
_DEEPEST = 20
# They say what the call was about, and are what a later call would be matched against.
_SUBJECT_KEYS = ("command", "cmd")
_SUBJECT_START = 120
_LISTED_NUMBER = re.compile(r"^[ \t]*(\d{1,9})[→\t|:]", re.MULTILINE)


def stub_for(context: Context, row: int, names: Sequence[str] = (), quote: bool = True, why: str = "") -> str:
    """The text that stands in for a cleared row. Without `quote` and `names` it holds nothing of a result."""
    kind = context.message(row).kind
    if kind == Kind.TOOL_CALL:
        return _call_stub(context.original(row).text, mentions(names), quote)
    if kind != Kind.TOOL_RESULT:
        content = context.original(row)
        note = for_models.CLEARED.format(what=" and ".join(attachments(content)), details="")
        return f"{content.text}\n{note}".lstrip()
    failure = failure_of(context, row)
    failed = for_models.FAILED_WITH.format(line=one_line(failure, 160)) if quote else for_models.FAILED
    what = f"{_extent(context, row)}; {why}" if why else _extent(context, row)
    return for_models.CLEARED.format(what=what, details=(failed if failure else "") + mentions(names))


@cached_per_row
def _extent(context: Context, row: int) -> str:
    content = context.original(row)
    parts = [_length(content.text)] if content.text or not content.images else []
    return " and ".join([*parts, *attachments(content)])


def attachments(content: Content) -> list[str]:
    numbers = {"image": len(content.images), "PDF": len(content.documents)}
    return [plural(number, noun) for noun, number in numbers.items() if number]


def _length(text: str) -> str:
    lines = text.rstrip("\n").count("\n") + 1
    return plural(lines, "line") if lines > 1 else plural(len(text), "character")


def _call_stub(text: str, mentioned: str, quote: bool) -> str:
    """The same keys with their bulky values replaced, so that the call still fits its tool."""
    pending = [mentioned]

    def shortened(value: Any, key: str, depth: int) -> Any:
        if isinstance(value, str):
            return note(value, key) if len(value) > _BULKY_VALUE else value
        if depth > _DEEPEST:
            return None
        if isinstance(value, dict):
            return {name[:_BULKY_VALUE]: shortened(item, name, depth + 1) for name, item in value.items()}
        if isinstance(value, list):
            # A command's words belong together; of any other long list, the first item shows the shape.
            whole = key in _SUBJECT_KEYS or len(tools.arguments_text(value)) <= 2 * _BULKY_VALUE
            items = [shortened(item, key, depth + 1) for item in (value if whole else value[:1])]
            return items if whole or len(value) == 1 else [*items, _more(items[0], len(value) - 1)]
        return value

    def note(value: str, key: str) -> str:
        files = "".join(f"\n*** Update File: {path}\n" for path in tools.patched_paths(value))
        start = value[:_SUBJECT_START] + "… " if quote and key in _SUBJECT_KEYS and not files else ""
        details = files + (pending.pop() if pending else "")
        return start + for_models.CLEARED_ARGUMENT.format(what=_length(value), details=details)

    return tools.arguments_text(shortened(tools.arguments(text) or {"input": text}, "", 0))


def _more(like: Any, number: int) -> Any:
    text = for_models.CLEARED_ARGUMENT.format(what=f"{number:,} more", details="")
    return {"cleared": text} if isinstance(like, dict) else text


def preview_of(text: str, characters: int) -> str:
    """The start, and the end too, as that is where a command says how it went."""
    head, tail = text[: characters - characters // 4], text[len(text) - characters // 4 :]
    head, tail = _whole_lines(head, head.rfind("\n"), tail, tail.find("\n"))
    left_out = len(text) - len(head) - len(tail)
    return for_models.PREVIEW.format(head=head, left_out=left_out, whole=len(text), tail=tail).strip("\n")


def _whole_lines(head: str, last_break: int, tail: str, first_break: int) -> tuple[str, str]:
    return (
        head[:last_break] if last_break > len(head) // 2 else head,
        tail[first_break + 1 :] if 0 <= first_break < len(tail) // 2 else tail,
    )


def stub_with_gaps(context: Context, row: int, gaps: Mapping[range, Sequence[str]]) -> str:
    """An output with a note in place of each of these runs of blocks. The note keeps the names given for its run."""
    text, edges = context.original(row).text, edges_of(context, row)
    failure = failure_of(context, row)
    failed = for_models.FAILED_WITH.format(line=one_line(failure, 160)) if failure else ""
    parts, kept_from = [], 0
    for gap, names in gaps.items():
        start, end = edges[gap.start], edges[gap.stop]
        kept = text[kept_from:start]
        note = for_models.GAP.format(what=_place(text, start, end), details=failed + mentions(names))
        parts += [kept, "\n" if kept and not kept.endswith("\n") else "", note, "\n" if end < len(text) else ""]
        kept_from, failed = end, ""
    return "".join([*parts, text[kept_from:]])


def _place(text: str, start: int, end: int) -> str:
    """Which lines these are, by the file's own numbers where the output has them."""
    if text[start - 1 : start] not in ("", "\n") or (end < len(text) and text[end - 1] != "\n"):
        return plural(end - start, "character")
    numbers = _LISTED_NUMBER.findall(text, start, end)
    lines = text.count("\n", start, end - 1) + 1
    if 2 * len(numbers) > lines and int(numbers[-1]) - int(numbers[0]) == len(numbers) - 1:
        return for_models.NUMBERED_LINES.format(first=numbers[0], last=numbers[-1])
    first = text.count("\n", 0, start) + 1
    return for_models.LINES_OF_OUTPUT.format(first=first, last=first + lines - 1)


def keeps_part(stub: str) -> bool:
    """Whether a stub still holds some of its output, so that there is more to clear."""
    return for_models.PREVIEW_MARK in stub or for_models.GAP_MARK in stub
