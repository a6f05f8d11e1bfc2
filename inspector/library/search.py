"""Find a text in every session and subagent, in any letter case and also in what was compacted."""

import json
import re
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing, suppress
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from inspector.context.matching import Matcher, Passage, folded
from inspector.files.source import Source
from inspector.formats.folders import Folders
from inspector.formats.format import Format, Listing
from inspector.formats.originals import NOTES_FILE
from inspector.formats.registry import format_named, read_session
from inspector.formats.subagents import listing_of, stored_inside
from inspector.library import workers
from inspector.library.collection import Item, Unreadable
from inspector.model.errors import InspectorError, Progress, ReadError, no_progress
from inspector.model.message import Kind
from inspector.model.session import Address, Session
from inspector.text.headlines import shown_speaker

PASSAGES = 50
"""So many of a session's rows come with the words around the match."""
_SPOKEN = (Kind.USER, Kind.ASSISTANT)
_SPELT_OTHERWISE = re.compile(r"[\x00-\x1f\"'`\\/,:{}\[\]]\s*")
"""What JSON or a script escapes, and JSON's own punctuation, which is spaced at will."""
_ESCAPE = re.compile(rb"\\u[0-9a-fA-F]{4}")
_ESCAPES = re.compile(r"(?:\\+u[0-9a-fA-F]{4})+")
_LARGEST_OUTPUT = 64 * 1024 * 1024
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
    in_saved_output: bool = False
    """It is in the whole output, which the agent saved in a file. The row has only a part of that."""


class Hit(NamedTuple):
    listing: Listing
    rows: list[int]
    matches: list[Match]
    """What the person and the agent said comes first, as a word in a tool's output is less often the one meant."""
    subagent_of: Address | None = None


def search_all(
    items: Sequence[Item], text: str, progress: Progress = no_progress
) -> Generator[Hit | Unreadable, None, None]:
    """The sessions that hold the text, each as soon as it and those before it have been looked through."""
    if not folded(text).strip():
        raise InspectorError("Give some text to search for.")
    # The moment tells this search from an earlier one, whose look at the saved outputs is outdated.
    work = partial(_search, _Wanted(folded(text), time.time_ns()))
    members = [(member, item) for item in items for member in (item, *item.subagents)]
    tasks = [member for member, _ in members]
    with closing(workers.each(work, tasks, sum(task.size for task in tasks) / 2, progress)) as results:
        for (member, item), result in zip(members, results, strict=True):
            if isinstance(result, workers.Failure):
                yield Unreadable.of(member.address, result.cause)
            else:
                yield from result if member is item else (hit._replace(subagent_of=item.address) for hit in result)


class _Wanted(NamedTuple):
    text: str
    moment: int


def _search(wanted: _Wanted, item: Item, progress: Progress) -> list[Hit]:
    """The hits in a session and in the subagents that are stored inside it."""
    if item.file.fault:
        raise ReadError(item.file.fault)
    formats = [format_named(name) for name in item.file.possible_formats]
    outputs, folders = dict[str, Passage](), Folders.of_user()
    for find in filter(None, (each.output_folders for each in formats)):
        for folder in find(item.address.path, folders):
            outputs |= _in_saved_outputs(folder, wanted)
    if not (outputs or _may_hold(item.address.path, formats, wanted.text, progress)):
        return []
    session, source = read_session(item.address, progress)
    if source.path != item.address.path:  # It only accompanies a session, which is searched under its own name.
        return []
    hits, matcher = [], Matcher(wanted.text)
    for each in chain([session], stored_inside(session, source, progress)):
        if matches := _matches(each, matcher, outputs, progress):
            listing = (item.titled() if each is session else None) or listing_of(each, item.modified, item.size)
            rows, parent = sorted(match.row for match in matches), None if each is session else item.address
            hits.append(Hit(listing._replace(project=each.project), rows, matches[:PASSAGES], parent))
    return hits


def _matches(session: Session, matcher: Matcher, outputs: Mapping[str, Passage], progress: Progress) -> list[Match]:
    """One for each row that matches, or that names one of these saved outputs. What was said comes first."""
    gone, matches = {row for cut in session.cuts for row in cut.rows}, []
    for row, message in enumerate(session.messages):
        progress(1.0)
        text = session.content(row).text
        found = matcher.in_row(message.kind, text)
        if found:
            matches.append(Match(row, shown_speaker(message), message.abandoned or row in gone, *found.first))
        elif message.kind is Kind.TOOL_RESULT and (name := next((name for name in outputs if name in text), "")):
            matches.append(Match(row, shown_speaker(message), True, *outputs[name], in_saved_output=True))
    return sorted(matches, key=lambda match: session.messages[match.row].shown_kind not in _SPOKEN)


@lru_cache(maxsize=256)
def _in_saved_outputs(folder: Path, wanted: _Wanted) -> dict[str, Passage]:
    """The first match in each file of this folder that has one, by its name. Many sessions may share the folder."""
    found, matcher = {}, Matcher(wanted.text)
    for name, entry in Folders.of_user().entries(folder).items():
        with suppress(OSError):
            if entry.is_file(follow_symlinks=False):
                with Path(entry).open("rb") as file:
                    text = file.read(_LARGEST_OUTPUT).decode(errors="replace")
                if in_file := matcher.in_row(Kind.TOOL_RESULT, text):
                    found[name] = in_file.first
    return found


def _may_hold(path: Path, formats: Sequence[Format], wanted: str, progress: Progress) -> bool:
    """Whether the file is worth parsing: a look at its bytes is ten times quicker."""
    clue = max(_SPELT_OTHERWISE.split(wanted), key=len)[:_LONGEST_CLUE].strip()
    # Whatever is wrong with the file, reading it will say so in full.
    with suppress(OSError, InspectorError):
        source = Source(path, progress)
        if not clue or source.is_database or path.with_name(NOTES_FILE).exists():
            return True
        if not any(each.has_text_elsewhere and each.has_text_elsewhere(source) for each in formats):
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
