"""This module writes stubs, which are the short texts that the model gets in place of cleared rows."""

import re
from collections.abc import Mapping, Sequence

from inspector.compaction.blocks import edges_of
from inspector.compaction.names import mentions
from inspector.context.deeds import failure_of, is_users_output
from inspector.context.row_cache import cached_per_row
from inspector.context.view import Context
from inspector.model.message import Content, Kind
from inspector.text import for_models
from inspector.text.names import quotable
from inspector.text.wording import one_line, plural
from inspector.tools.output import output_in_users_report

_QUOTES_IN_A_GAP = re.compile(rf"^({re.escape(for_models.GAP_MARK)}[^.\n]*\.).+\]$", re.MULTILINE)
_QUOTES_IN_AN_ARGUMENT = re.compile(r'"(?:[^"\\]|\\.)*?(\[Cleared [^.\]"]* from the history\.)(?:[^"\\]|\\.)*\]"')
_LISTED_NUMBER = re.compile(r"^[ \t]*(\d{1,9})[→\t|:]", re.MULTILINE)


def stub_for(context: Context, row: int, names: Sequence[str] = (), quote: bool = True, why: str = "") -> str:
    """Return the stub for a row. Without `quote` and `names`, the stub holds none of a tool result's text."""
    if is_users_output(context, row):
        command, output, closing = _around_output(context, row)
        what = " and ".join([f"{_length(output)} of output", *attachments(context.original(row))])
        return command + for_models.CLEARED.format(what=what, details=mentions(names)) + closing
    if context.kinds.item(row) != Kind.TOOL_RESULT:
        content = context.original(row)
        note = for_models.CLEARED.format(what=" and ".join(attachments(content)), details="")
        return f"{content.text}\n{note}".lstrip()
    failure = failure_of(context, row)
    failed = for_models.FAILED_WITH.format(line=one_line(quotable(failure), 160)) if quote else for_models.FAILED
    what = f"{_extent(context, row)}; {why}" if why else _extent(context, row)
    return for_models.CLEARED.format(what=what, details=(failed if failure else "") + mentions(names))


def _around_output(context: Context, row: int) -> tuple[str, str, str]:
    """Split a row's text into what comes before its output, the output, and what follows it.

    Only a command that the user ran has text around its output, such as the command line itself.
    """
    text = context.original(row).text
    place = output_in_users_report(text) if is_users_output(context, row) else slice(0, len(text))
    return text[: place.start], text[place], text[place.stop :]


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


def stub_without_quotes(context: Context, row: int) -> str:
    """Return a cleared row's stub without the names and the error that it quotes. Kept parts of the output stay."""
    stub = context.stubs[row]
    if keeps_part(stub):
        return _QUOTES_IN_A_GAP.sub(r"\1]", stub)
    return bare_stub(context, row)


def bare_stub(context: Context, row: int) -> str:
    """Return a stub for a cleared row that quotes none of the cleared text.

    The row may be a tool call, because earlier releases cleared arguments too.
    """
    if context.kinds.item(row) == Kind.TOOL_CALL:
        return _QUOTES_IN_AN_ARGUMENT.sub(r'"\1]"', context.stubs[row])
    return stub_for(context, row, quote=False)


def preview_of(context: Context, row: int, characters: int) -> str:
    """Return a preview of a row's output: its start, and also its end, where a command says how it went."""
    before, text, after = _around_output(context, row)
    characters = min(characters, len(text))
    head, tail = text[: characters - characters // 4], text[len(text) - characters // 4 :]
    head, tail = _whole_lines(head, head.rfind("\n"), tail, tail.find("\n"))
    left_out = len(text) - len(head) - len(tail)
    preview = for_models.PREVIEW.format(head=head, left_out=left_out, whole=len(text), tail=tail)
    return before + preview.strip("\n") + after


def _whole_lines(head: str, last_break: int, tail: str, first_break: int) -> tuple[str, str]:
    return (
        head[:last_break] if last_break > len(head) // 2 else head,
        tail[first_break + 1 :] if 0 <= first_break < len(tail) // 2 else tail,
    )


def stub_with_gaps(context: Context, row: int, gaps: Mapping[range, Sequence[str]]) -> str:
    """Return a row's output with a note in place of each range of blocks in `gaps`, listing that range's names."""
    text, edges = context.original(row).text, edges_of(context, row)
    failure = failure_of(context, row)
    failed = for_models.FAILED_WITH.format(line=one_line(quotable(failure), 160)) if failure else ""
    parts, kept_from = [], 0
    for gap, names in gaps.items():
        start, end = edges[gap.start], edges[gap.stop]
        kept = text[kept_from:start]
        note = for_models.GAP.format(what=_place(text, start, end), details=failed + mentions(names))
        parts += [kept, "\n" if kept and not kept.endswith("\n") else "", note, "\n" if end < len(text) else ""]
        kept_from, failed = end, ""
    return "".join([*parts, text[kept_from:]])


def _place(text: str, start: int, end: int) -> str:
    """Return a phrase that says which lines lie between two offsets, by the file's own numbers if they are shown."""
    if text[start - 1 : start] not in ("", "\n") or (end < len(text) and text[end - 1] != "\n"):
        return plural(end - start, "character")
    numbers = _LISTED_NUMBER.findall(text, start, end)
    lines = text.count("\n", start, end - 1) + 1
    if 2 * len(numbers) > lines and int(numbers[-1]) - int(numbers[0]) == len(numbers) - 1:
        return for_models.NUMBERED_LINES.format(first=numbers[0], last=numbers[-1])
    first = text.count("\n", 0, start) + 1
    return for_models.LINES_OF_OUTPUT.format(first=first, last=first + lines - 1)


def keeps_part(stub: str) -> bool:
    """Return whether a stub still holds some of its output, so that there is more to clear."""
    return for_models.PREVIEW_MARK in stub or for_models.GAP_MARK in stub
