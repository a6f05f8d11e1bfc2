"""Find words or a phrase in every session and subagent, in any letter case and also in what was compacted."""

import hashlib
import json
import re
import time
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from functools import lru_cache, partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from inspector.context.matching import Matcher, Passage, TermsMatcher, folded
from inspector.files.source import Source
from inspector.formats.folders import Folders
from inspector.formats.format import Format, Listing
from inspector.formats.originals import NOTES_FILE
from inspector.formats.registry import format_named, read_session
from inspector.formats.subagents import listing_of, stored_inside
from inspector.formats.writing.naming import copied_rows
from inspector.library import workers
from inspector.library.collection import CollectedSession, Unreadable
from inspector.model.errors import InspectorError, Progress, ReadError, no_progress
from inspector.model.message import Kind, Message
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


class SearchMatch(NamedTuple):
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
    matches: list[SearchMatch]
    """What the person and the agent said comes first, as a word in a tool's output is less often the one meant."""
    subagent_of: Address | None = None


def search_all(
    items: Sequence[CollectedSession],
    terms: Sequence[str],
    progress: Progress = no_progress,
    only_user: bool = False,
    with_repeats: bool = False,
) -> Generator[Hit | Unreadable, None, None]:
    """The sessions with a row that holds all the terms, each as soon as those before it have been looked through.

    Saved copies come last, without the rows that were found in an original or an older copy, unless `with_repeats`.
    `only_user` leaves out the subagents too, as their requests were written by an agent.
    """
    if not any(folded(term).strip() for term in terms):
        raise InspectorError("Give some text to search for.")
    # The moment tells this search from an earlier one, whose look at the saved outputs is outdated.
    work = partial(_search, _SearchQuery(tuple(map(folded, terms)), only_user, time.time_ns()))
    members = [(member, item) for item in items for member in (item, *([] if only_user else item.subagents))]
    tasks = [member for member, _ in members]
    seen, copies = set[tuple[bytes, str]](), list[_SessionMatches]()
    with closing(workers.each(work, tasks, sum(task.size for task in tasks) / 2, progress)) as results:
        for (member, item), result in zip(members, results, strict=True):
            if isinstance(result, workers.WorkerFailure):
                yield Unreadable.of(member.address, result.cause)
                continue
            for found in result:
                if found.copied_rows and not with_repeats:
                    copies.append(found)
                else:
                    seen.update(*(mark.keys for mark in found.marks.values()))
                    yield found.hit() if member is item else found.hit()._replace(subagent_of=item.address)
    yield from _without_repeats(copies[::-1], seen)


class _SearchQuery(NamedTuple):
    terms: tuple[str, ...]
    only_user: bool
    moment: int


class _RowFingerprint(NamedTuple):
    """What a row is known by in another file. A copy may give it a new id or a new time, but not both."""

    digest: bytes
    id: str
    time: str

    @classmethod
    def of(cls, message: Message, text: str) -> "_RowFingerprint":
        return cls(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), message.id, message.time)

    @property
    def keys(self) -> tuple[tuple[bytes, str], ...]:
        return (self.digest, self.id), (self.digest, self.time)

    def is_among(self, keys: set[tuple[bytes, str]]) -> bool:
        """A row that had no time may get both in a copy, so its text is enough."""
        return (self.digest, "") in keys or not keys.isdisjoint(self.keys)


class _SessionMatches(NamedTuple):
    """All the matches in one session."""

    listing: Listing
    matches: list[SearchMatch]
    marks: dict[int, _RowFingerprint]
    copied_rows: int
    subagent_of: Address | None

    def hit(self) -> Hit:
        rows = sorted(match.row for match in self.matches)
        return Hit(self.listing, rows, self.matches[:PASSAGES], self.subagent_of)


def _without_repeats(copies: Sequence[_SessionMatches], seen: set[tuple[bytes, str]]) -> Iterator[Hit]:
    for copy in copies:
        copied = (row for row in copy.marks if row < copy.copied_rows)
        repeated = {row for row in copied if copy.marks[row].is_among(seen)}
        new = [match for match in copy.matches if match.row not in repeated]
        seen.update(*(mark.keys for mark in copy.marks.values()))
        if new:
            yield copy._replace(matches=new).hit()


def _search(wanted: _SearchQuery, item: CollectedSession, progress: Progress) -> list[_SessionMatches]:
    """The matches in a session and in the subagents that are stored inside it."""
    if item.file.fault:
        raise ReadError(item.file.fault)
    formats = [format_named(name) for name in item.file.possible_formats]
    outputs, folders = dict[str, Passage](), Folders.of_user()
    for find in () if wanted.only_user else filter(None, (each.output_folders for each in formats)):
        for folder in find(item.address.path, folders):
            outputs |= _in_saved_outputs(folder, wanted)
    if not (outputs or _may_hold(item.address.path, formats, wanted.terms, progress)):
        return []
    session, source = read_session(item.address, progress)
    if source.path != item.address.path:  # It only accompanies a session, which is searched under its own name.
        return []
    found, matcher = [], TermsMatcher(wanted.terms)
    for each in chain([session], () if wanted.only_user else stored_inside(session, source, progress)):
        if pairs := _matches(each, matcher, outputs, wanted.only_user, progress):
            listing = (item.titled() if each is session else None) or listing_of(each, item.modified, item.size)
            matches, marks = [match for match, _ in pairs], {match.row: mark for match, mark in pairs}
            parent = None if each is session else item.address
            found.append(
                _SessionMatches(listing._replace(project=each.project), matches, marks, copied_rows(each), parent)
            )
    return found


def _matches(
    session: Session, matcher: Matcher, outputs: Mapping[str, Passage], only_user: bool, progress: Progress
) -> list[tuple[SearchMatch, _RowFingerprint]]:
    """A match and its mark for each row that matches, or names one of these outputs. What was said comes first."""
    gone, pairs = {row for cut in session.cuts for row in cut.rows}, []
    for row, message in enumerate(session.messages):
        progress(1.0)
        if only_user and not (message.kind is Kind.USER or message.holds_users_words):
            continue
        text = session.typed(row) if only_user else session.content(row).text
        if found := matcher.in_row(message.kind, text):
            match = SearchMatch(row, shown_speaker(message), message.abandoned or row in gone, *found.first)
        elif message.kind is Kind.TOOL_RESULT and (name := next((name for name in outputs if name in text), "")):
            match = SearchMatch(row, shown_speaker(message), True, *outputs[name], in_saved_output=True)
        else:
            continue
        pairs.append((match, _RowFingerprint.of(message, text)))
    return sorted(pairs, key=lambda pair: session.messages[pair[0].row].shown_kind not in _SPOKEN)


@lru_cache(maxsize=256)
def _in_saved_outputs(folder: Path, wanted: _SearchQuery) -> dict[str, Passage]:
    """The first match in each file of this folder that has one, by its name. Many sessions may share the folder."""
    found, matcher = {}, TermsMatcher(wanted.terms)
    for name, entry in Folders.of_user().entries(folder).items():
        with suppress(OSError):
            if entry.is_file(follow_symlinks=False):
                with Path(entry).open("rb") as file:
                    text = file.read(_LARGEST_OUTPUT).decode(errors="replace")
                if in_file := matcher.in_row(Kind.TOOL_RESULT, text):
                    found[name] = in_file.first
    return found


def _may_hold(path: Path, formats: Sequence[Format], terms: Sequence[str], progress: Progress) -> bool:
    """Whether the file is worth parsing: a look at its bytes is ten times quicker."""
    clues = {max(_SPELT_OTHERWISE.split(term), key=len)[:_LONGEST_CLUE].strip() for term in terms} - {""}
    # Whatever is wrong with the file, reading it will say so in full.
    with suppress(OSError, InspectorError):
        source = Source(path, progress)
        if not clues or source.is_database or path.with_name(NOTES_FILE).exists():
            return True
        if not any(each.has_text_elsewhere and each.has_text_elsewhere(source) for each in formats):
            for block in source.blocks(_LONGEST_CLUE * _MOST_BYTES_A_LETTER):
                if not (clues := {clue for clue in clues if not _holds(block, clue)}):
                    return True
            return False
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
