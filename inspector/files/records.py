"""Parse JSON records leniently, and change a few of a record's keys while its other values keep their exact bytes."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar

import msgspec

from inspector.files import limits
from inspector.model.errors import ReadError

T = TypeVar("T")

# An escaped backslash or a whole pair is matched only to be skipped.
_SURROGATE_ESCAPE = re.compile(rb"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)
_BETWEEN = re.compile(r"[\s,:]*")
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"|([\[{])|([\]}])')
_LONGEST_INTEGER = 400
TOO_DEEP = f"it is nested more than {limits.NESTING} deep"


class DamagedRecordError(ReadError):
    """A `DamagedRecordError` means that one line of a file cannot be used.

    Its message gives the reason, worded to follow "Line 12 was skipped: ".
    """


def _integer(digits: str) -> int | float:
    """Convert a JSON integer, and return infinity for one that is absurdly long.

    Python refuses to convert thousands of digits, and JavaScript reads them as infinity.
    """
    return int(digits) if len(digits) <= _LONGEST_INTEGER else float(digits)


DECODER = json.JSONDecoder(parse_int=_integer)


def text_of(data: bytes) -> str:
    """Decode the bytes as UTF-8, with U+FFFD for invalid bytes. A session that has invalid bytes is never saved."""
    return data.decode("utf-8", "replace")


def stray_byte(data: bytes) -> int | None:
    """Return the position of the first byte that is not valid UTF-8, or None if all are valid."""
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return error.start
    return None


def parse(data: bytes) -> Any:
    """Parse one JSON value, and raise `DamagedRecordError` if it is invalid, too large or nested too deeply.

    Input that `msgspec` refuses is passed to the standard library, which accepts the lone surrogates of real files.
    """
    check_size(data)
    try:
        try:
            value = msgspec.json.decode(data)
        except (msgspec.DecodeError, UnicodeDecodeError):
            value = DECODER.decode(text_of(data))
    except RecursionError:
        raise DamagedRecordError(TOO_DEEP) from None
    except ValueError:
        raise DamagedRecordError("it is not valid JSON") from None
    if _has_many_brackets(data) and is_too_deep(value):
        raise DamagedRecordError(TOO_DEEP)
    return value


def _has_many_brackets(data: bytes) -> bool:
    """Return whether the JSON opens enough brackets to be nested too deeply. `replace` is twice as fast as `count`."""
    if len(data) <= 2 * limits.NESTING:
        return False
    return len(data) - len(data.replace(b"{", b"").replace(b"[", b"")) > limits.NESTING


def parse_to_show(data: bytes) -> Any:
    """Parse one JSON value for display, with a note in place of any part that is nested too deeply.

    Such a record can be in an open session, because `decode` skips the fields that it is not asked for.
    """
    try:
        return parse(data)
    except DamagedRecordError:
        return parse(_utf8("".join(_shallow_pieces(text_of(data)))))


def _shallow_pieces(text: str) -> Iterator[str]:
    depth = start = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        depth += bool(token[1])
        if depth == limits.NESTING and token[1]:
            yield text[start : token.start()] + '"(nested too deeply to show)"'
        elif depth == limits.NESTING and token[2]:
            start = token.end()
        depth -= bool(token[2])
    yield text[start:]


def check_size(data: bytes) -> None:
    if len(data) > limits.VALUES and sum(map(data.count, (b",", b"[", b"{"))) > limits.VALUES:
        raise DamagedRecordError(f"it holds more than {limits.VALUES:,} values")


def is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limits.NESTING):
        if not level:
            return False
        level = [
            inner
            for outer in level
            for inner in (outer.values() if type(outer) is dict else outer)
            if type(inner) is dict or type(inner) is list
        ]
    return bool(level)


def decoder_of(shape: type[T]) -> "msgspec.json.Decoder[T]":
    """Return a decoder for `shape` that also accepts a count written as 12.0 or "12", as tools that
    rewrite files do.
    """
    return msgspec.json.Decoder(shape, strict=False)


def decode(decoder: "msgspec.json.Decoder[T]", data: bytes) -> T:
    """Parse only the fields that the decoder's type declares, which is much faster than `parse`.

    Valid JSON of another shape raises `msgspec.ValidationError`, and invalid JSON raises `DamagedRecordError`.
    """
    if len(data) > limits.VALUES:
        check_size(data)
    try:
        try:
            return decoder.decode(data)
        except msgspec.ValidationError:
            raise
        except (msgspec.DecodeError, UnicodeDecodeError):
            mended = _SURROGATE_ESCAPE.sub(lambda match: rb"\ufffd" if match[1] else match[0], text_of(data).encode())
            return decoder.decode(mended)
    except RecursionError:
        raise DamagedRecordError(TOO_DEEP) from None
    except msgspec.ValidationError:
        raise
    except msgspec.DecodeError:
        raise DamagedRecordError("it is not valid JSON") from None


def dump(value: Any) -> bytes:
    return _utf8(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def pretty(value: Any) -> str:
    """Return a value as indented JSON."""
    try:
        # With `indent`, `json` is slow and leaves garbage that only a collection frees.
        return msgspec.json.format(json.dumps(value, ensure_ascii=False), indent=2)
    except (msgspec.DecodeError, UnicodeEncodeError):  # The value holds NaN or half a surrogate pair.
        return json.dumps(value, ensure_ascii=False, indent=2)


def _utf8(json_text: str) -> bytes:
    # A lone surrogate can only be inside a string, where `backslashreplace` writes it as a valid JSON escape.
    return json_text.encode("utf-8", "backslashreplace")


def members(record: bytes) -> Iterator[tuple[str, bytes]]:
    """Yield each top-level key of a JSON object, with the bytes of its value exactly as the file has them."""
    text = text_of(record)
    for key, place in member_places(text, text.index("{")):
        yield key, _utf8(text[place])


def member_places(text: str, start: int) -> Iterator[tuple[str, slice]]:
    """Yield each key of the JSON object that begins at `start`, with the slice of the text that holds its value."""
    at = _skip(text, start + 1)
    while text[at] != "}":
        key, at = DECODER.raw_decode(text, at)
        start = _skip(text, at)
        try:
            _, end = DECODER.raw_decode(text, start)
        except RecursionError:
            raise DamagedRecordError(TOO_DEEP) from None
        yield key, slice(start, end)
        at = _skip(text, end)


def _skip(text: str, at: int) -> int:
    match = _BETWEEN.match(text, at)
    return match.end() if match else at


def patch(record: bytes, changes: Mapping[str, Any], without: Iterable[str] = ()) -> bytes:
    """Return the JSON object with the keys in `changes` set and the keys in `without` removed.

    The other values keep their exact bytes. A new value that is given as bytes is taken to be JSON already.
    """
    spelled = dict(members(record))
    spelled.update({key: value if isinstance(value, bytes) else dump(value) for key, value in changes.items()})
    for key in without:
        spelled.pop(key, None)
    return b"{" + b",".join(dump(key) + b":" + value for key, value in spelled.items()) + b"}"
