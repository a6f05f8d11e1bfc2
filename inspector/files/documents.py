"""Parse files that do not hold one JSON record a line: an array, a pretty-printed document, or several of either."""

import codecs
import re
from typing import IO, Any, NamedTuple

from inspector.files import limits, records
from inspector.files.salvage import not_utf8
from inspector.model.errors import ReadError
from inspector.model.session import Problem

_SPACE = re.compile(r"[\s\ufeff\0]*")
_OPENING = re.compile(rb'^(?:\[\s*[\[{\]]|\{\s*["}])', re.MULTILINE)
_UNFINISHED_LINE = re.compile(rb"\[|[^\n]*[\[{,][ \t\r]*\n")
_RECORD_LINE = re.compile(rb'\n\{"')
_MORE_JSON = re.compile(r'[{}]|\[[ \t\r]*$|^[ \t]*[\]",]', re.MULTILINE)


class JsonDocument(NamedTuple):
    values: list[Any]
    problems: list[Problem]


def document_in(file: IO[bytes], head: bytes) -> JsonDocument | None:
    """Parse the file as a JSON document, or return None if it is JSON lines.

    `head` is the file's first bytes. A shell's banner or a Markdown fence around the document is skipped.
    """
    start = len(head) - len(head.removeprefix(codecs.BOM_UTF8).lstrip())
    opening = _OPENING.search(head[start:])
    if opening is None or not _UNFINISHED_LINE.match(head, start + opening.start()):
        return None
    # If later lines start like records, the file may be JSON lines after all, with a damaged first line.
    has_lines = bool(_RECORD_LINE.search(head, start + opening.end()))
    try:
        return _parsed(_whole(file), start + opening.start(), has_banner=opening.start() > 0)
    except ReadError:
        if has_lines:
            return None
        raise


def _whole(file: IO[bytes]) -> bytes:
    if file.seek(0, 2) > limits.DOCUMENT_BYTES:
        raise ReadError(f"it is one JSON document of more than {limits.DOCUMENT_BYTES // limits.MIB} MiB")
    file.seek(0)
    return file.read(limits.DOCUMENT_BYTES)


def _parsed(data: bytes, start: int, has_banner: bool) -> JsonDocument:
    records.check_size(data)
    text, at = records.text_of(data).rstrip(), len(records.text_of(data[:start]))
    problems = [Problem(1, f"What comes before line {_line(text, at)} was skipped: it is not JSON.")] * has_banner
    if stray := records.stray_byte(data):
        problems.append(not_utf8(data.count(b"\n", 0, stray) + 1))
    values: list[Any] = []
    while at < len(text):
        if values and not _MORE_JSON.search(text, at):
            line = _line(text, at)
            problems.append(Problem(line, f"The text from line {line} on was skipped: it is not JSON.", skipped=True))
            break
        value, at = _value_at(text, at)
        values.append(value)
        if len(values) > limits.LINES_FREELY + at // limits.BYTES_PER_LINE:
            raise ReadError("it has too many values that are too short to be records")
        at = space.end() if (space := _SPACE.match(text, at)) else at
    return JsonDocument(values, problems)


def _value_at(text: str, at: int) -> tuple[Any, int]:
    try:
        value, end = records.DECODER.raw_decode(text, at)
    except RecursionError:
        raise ReadError(records.TOO_DEEP) from None
    except ValueError as error:
        raise ReadError(f"its JSON is damaged or cut short at line {getattr(error, 'lineno', 1)}") from None
    if records.is_too_deep(value):
        raise ReadError(records.TOO_DEEP)
    return value, end


def _line(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1
