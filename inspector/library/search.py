"""Find a text in every session, in any letter case and also in what was compacted."""

import json
import re
from collections.abc import Generator, Sequence
from contextlib import closing, suppress
from functools import partial
from typing import NamedTuple

from inspector.context.matching import Matcher, folded
from inspector.files.source import Source
from inspector.formats.format import Listing
from inspector.formats.registry import read_session
from inspector.library import workers
from inspector.library.collection import Item, Unreadable
from inspector.model.errors import InspectorError, Progress, no_progress
from inspector.model.message import Kind
from inspector.text.headlines import shown_speaker

PASSAGES = 50
"""So many of a session's rows come with the words around the match."""
_SPOKEN = (Kind.USER, Kind.ASSISTANT)
_SPELT_OTHERWISE = re.compile(r"[\x00-\x1f\"'`\\/,:{}\[\]]\s*")
"""What JSON or a script escapes, and JSON's own punctuation, which is spaced at will."""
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


def _search(wanted: str, item: Item, progress: Progress) -> Hit | None:
    if not _may_hold(item, wanted, progress):
        return None
    session, source = read_session(item.address, progress)
    if source.path != item.address.path:  # It only accompanies a session, which is searched under its own name.
        return None
    gone = {row for cut in session.cuts for row in cut.rows}
    matcher, found = Matcher(wanted), {}
    for row, message in enumerate(session.messages):
        progress(1.0)
        if in_row := matcher.in_row(message.kind, session.content(row).text):
            found[row] = in_row.first
    if not found:
        return None
    matches = []
    for row in sorted(found, key=lambda row: session.messages[row].shown_kind not in _SPOKEN)[:PASSAGES]:
        message = session.messages[row]
        matches.append(Match(row, shown_speaker(message), message.abandoned or row in gone, *found[row]))
    named = Listing(item.address, session.agent, item.modified, item.size, session.title or item.address.path.name)
    return Hit((item.titled() or named)._replace(project=session.project), list(found), matches)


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
