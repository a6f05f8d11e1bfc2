"""This module searches every session and subagent for words or a phrase, in any case and in compacted rows too."""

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
"""At most this many of a session's matching rows are returned with the text around the match."""
_SPOKEN = (Kind.USER, Kind.ASSISTANT)
_SPELT_OTHERWISE = re.compile(r"[\x00-\x1f\"'`\\/,:{}\[\]]\s*")
"""This pattern matches the characters that a file may spell differently from the text that was searched for.

JSON or a script escapes some of them, and JSON's own punctuation can have any spacing.
"""
_ESCAPE = re.compile(rb"\\u[0-9a-fA-F]{4}")
_ESCAPES = re.compile(r"(?:\\+u[0-9a-fA-F]{4})+")
_LARGEST_OUTPUT = 64 * 1024 * 1024
_ASCII = bytes(range(128))
_LONGEST_CLUE, _MOST_BYTES_A_LETTER = 64, 32


class SearchMatch(NamedTuple):
    """A `SearchMatch` is one matching row, with the matched text and the text before and after it."""

    row: int
    speaker: str
    gone: bool
    """`gone` is True if the text is no longer in the context: it was compacted, snipped, cleared or abandoned."""
    before: str
    text: str
    after: str
    in_saved_output: bool = False
    """`in_saved_output` is True if the match is in a file to which the agent saved a long tool output.

    The row itself has only a part of that output.
    """


class Hit(NamedTuple):
    """A `Hit` is one session that a search found, with all its matching rows and the best of its matches."""

    listing: Listing
    rows: list[int]
    matches: list[SearchMatch]
    """`matches` has the user's and the agent's words first, as a match in a tool's output is less often meant."""
    subagent_of: Address | None = None


def search_all(
    items: Sequence[CollectedSession],
    terms: Sequence[str],
    progress: Progress = no_progress,
    only_user: bool = False,
    with_repeats: bool = False,
) -> Generator[Hit | Unreadable, None, None]:
    """Yield a `Hit` for each session that has a row with all the terms, in order, as the search proceeds.

    Saved copies come last, without the rows that were found in an original or an older copy, unless `with_repeats` is
    set. `only_user` searches only what the user typed, so it skips subagents, whose requests an agent wrote.
    """
    if not any(folded(term).strip() for term in terms):
        raise InspectorError("Give some text to search for.")
    # The time makes each query unique, so that an earlier search's cached matches in saved outputs are not reused.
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
    """A `_RowFingerprint` identifies a row across files, by a digest of its text and by its id or its time.

    A copy may give the row a new id or a new time, but not both.
    """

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
        """Return whether this row repeats one of the rows that have these keys.

        A row that had no time may get both a new id and a time in a copy, so then the same text is enough.
        """
        return (self.digest, "") in keys or not keys.isdisjoint(self.keys)


class _SessionMatches(NamedTuple):
    """`_SessionMatches` holds all the matches in one session, with the fingerprint of each matching row."""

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
    """Return the matches in a session, and in each subagent that is stored in the same file."""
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
    if source.path != item.address.path:  # A companion file's session is searched under its own name.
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
    """Return a match and a fingerprint for each row that matches, or that names one of the matching saved `outputs`.

    The user's and the agent's words come first.
    """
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
    """Return the first match in each file of a folder of saved tool outputs, by file name.

    The result is cached, as many sessions may share the folder.
    """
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
    """Return False if the file's raw bytes show that it cannot hold all the terms, so that it need not be parsed.

    Scanning the bytes is ten times quicker than parsing them.
    """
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
    """Decode bytes as UTF-8, and replace JSON's Unicode escapes by their characters.

    An escape may begin with several backslashes, as JSON inside JSON doubles them.
    """
    return _ESCAPES.sub(lambda run: json.loads('"' + re.sub(r"\\+", r"\\", run[0]) + '"'), data.decode(errors="ignore"))
