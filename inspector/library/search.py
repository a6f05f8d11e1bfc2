"""Find a text in every session, in any letter case and also in what was compacted."""

import json
import re
from bisect import bisect_left
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import Any, NamedTuple

from inspector import tools
from inspector.files.source import Source
from inspector.formats.format import Listing
from inspector.formats.registry import read_session
from inspector.library import workers
from inspector.library.collection import Item, Unreadable
from inspector.model.errors import InspectorError, Progress, no_progress
from inspector.model.message import Kind
from inspector.model.session import Session
from inspector.text.headlines import speaker
from inspector.text.wording import escape_controls
from inspector.tools.output import from_json_fields, unwrap

PASSAGES = 50
"""So many of a session's rows come with the words around the match."""
_SPOKEN = (Kind.USER, Kind.ASSISTANT)
_BEFORE, _AFTER = 36, 160
_SPELT_OTHERWISE = re.compile(r"[\x00-\x1f\"\\/,:{}\[\]]\s*")
"""What JSON escapes, and its own punctuation, which is spaced at will."""
_ESCAPE = re.compile(rb"\\u[0-9a-fA-F]{4}")
_ESCAPES = re.compile(r"(?:\\+u[0-9a-fA-F]{4})+")
_ASCII = bytes(range(128))
_LONGEST_CLUE, _MOST_BYTES_A_LETTER = 64, 32


class Match(NamedTuple):
    row: int
    speaker: str
    gone: bool
    """It is no longer in the context: compacted, snipped, cleared or abandoned."""
    before: str
    text: str
    after: str


class Hit(NamedTuple):
    listing: Listing
    rows: list[int]
    matches: list[Match]
    """What the person and the agent said comes first, as a word in a tool's output is less often the one meant."""


def search_all(
    items: Sequence[Item], text: str, progress: Progress = no_progress
) -> Generator[Hit | Unreadable, None, None]:
    """The sessions that hold the text, each as soon as it and those before it have been looked through."""
    if not folded(text).strip():
        raise InspectorError("Give some text to search for.")
    work, weight = partial(_search, folded(text)), sum(item.size for item in items) / 2
    with closing(workers.each(work, items, weight, progress)) as results:
        for item, result in zip(items, results, strict=True):
            if isinstance(result, workers.Failure):
                yield Unreadable.of(item.address, result.cause)
            elif result:
                yield result


def folded(text: str) -> str:
    """The text without letter case. Turkish pairs its four i's otherwise than other languages, so all are one."""
    return text.lower() if text.isascii() else text.casefold().replace("\u0307", "").replace("ı", "i")


def _search(wanted: str, item: Item, progress: Progress) -> Hit | None:
    if not _may_hold(item, wanted, progress):
        return None
    session, source = read_session(item.address, progress)
    if source.path != item.address.path:  # It only accompanies a session, which is searched under its own name.
        return None
    gone = {row for cut in session.cuts for row in cut.rows}
    found = {}
    for row in range(len(session.messages)):
        progress(1.0)
        if (at := folded(_said(session, row)).find(wanted)) >= 0:
            found[row] = at
    if not found:
        return None
    matches = []
    for row in sorted(found, key=lambda row: session.messages[row].kind not in _SPOKEN)[:PASSAGES]:
        message, words = session.messages[row], _passage(_said(session, row), found[row], found[row] + len(wanted))
        matches.append(Match(row, speaker(message), message.abandoned or row in gone, *words))
    named = Listing(item.address, session.agent, item.modified, item.size, session.title or item.address.path.name)
    return Hit((item.titled() or named)._replace(project=session.project), list(found), matches)


def _said(session: Session, row: int) -> str:
    """A row's text. Of a tool call that is the values of its arguments, and of a result what the tool printed."""
    kind, text = session.messages[row].kind, session.content(row).text
    if kind is Kind.TOOL_CALL and (arguments := tools.arguments(text)):
        return "\n".join(_values(arguments))
    return from_json_fields(unwrap(text).text) if kind is Kind.TOOL_RESULT else text


def _values(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _values(inner)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _passage(text: str, start: int, end: int) -> tuple[str, str, str]:
    """`start` and `end` count in the folded text, where a letter may have become two, or none."""
    if not text.isascii():
        start, end = (bisect_left(range(len(text)), at, key=lambda n: len(folded(text[:n]))) for at in (start, end))
    parts = text[max(0, start - _BEFORE) : start], text[start:end][:_AFTER], text[end : end + _AFTER]
    before, match, after = (escape_controls(re.sub(r"\s+", " ", part)) for part in parts)
    return "…" * (start > _BEFORE) + before.lstrip(), match, after.rstrip() + "…" * (end + _AFTER < len(text))


def _may_hold(item: Item, wanted: str, progress: Progress) -> bool:
    """Whether the file is worth parsing: a look at its bytes is ten times quicker."""
    clue = max(_SPELT_OTHERWISE.split(wanted), key=len)[:_LONGEST_CLUE].strip()
    # Whatever is wrong with the file, reading it will say so in full.
    with suppress(OSError, InspectorError):
        source = Source(item.address.path, progress)
        if clue and not source.is_database:
            return any(_holds(block, clue) for block in source.blocks(_LONGEST_CLUE * _MOST_BYTES_A_LETTER))
    return True


def _holds(block: bytes, clue: str) -> bool:
    if clue.isascii() and clue.encode() in block.lower():
        return True
    # Folding the whole block is slow, and only matters if a letter of the clue is escaped in it or is not ASCII.
    others = _decoded(block.translate(None, _ASCII) + b"".join(_ESCAPE.findall(block)))
    return not set(folded("".join(set(others)))).isdisjoint(clue) and clue in folded(_decoded(block))


def _decoded(data: bytes) -> str:
    """JSON inside JSON doubles the backslash."""
    return _ESCAPES.sub(lambda run: json.loads('"' + re.sub(r"\\+", r"\\", run[0]) + '"'), data.decode(errors="ignore"))
