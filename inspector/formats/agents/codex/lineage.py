"""This module joins a rollout to the parent rollouts that hold the start of its history.

The file of a forked or reverted thread holds only the lines written since the fork, and names its parent.
"""

from collections.abc import Sequence
from itertools import dropwhile
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from inspector.files.salvage import several_sessions
from inspector.files.source import Source
from inspector.formats.agents.codex.folders import relatives
from inspector.formats.agents.codex.lines import HEADER, CodexRecord, parse_line
from inspector.formats.agents.codex.store import Rollout
from inspector.model.errors import ReadError, no_progress
from inspector.model.session import Problem

# This cache keeps a fork's parent files from being parsed again each time that the fork grows.
_open: WeakValueDictionary[Path, Source] = WeakValueDictionary()


class Lineage:
    """A `Lineage` loads a rollout with the lines that it inherits from its parents, and collects any problems."""

    def __init__(self, source: Source) -> None:
        self.rollout = Rollout(source)
        self.problems: list[Problem] = []
        self.lacks = ""
        """This says why part of the history is missing, as the start of a sentence. It is empty if none is."""
        parts = [source.scan(parse_line)]
        self.rollout.header = header = self._header(parts[0])
        self.problems += self._other_sessions(parts[0])
        seen = {source.path.resolve()}
        while isinstance(base := header.get("history_base"), dict) and (parent := self._parent(base, seen)):
            lines = self._inherited(parent, base)
            header = self._header(lines)
            parts.append([line for line in lines if line.type != HEADER])
        self.rollout.lines = _each_once([line for part in reversed(parts) for line in part])
        if self.lacks:
            self.problems.append(Problem(None, f"{self.lacks}, so its earlier messages are not shown."))

    def _header(self, lines: Sequence[CodexRecord]) -> dict[str, Any]:
        return next((self.rollout.payload(line.place) for line in lines if line.type == HEADER), {})

    def _other_sessions(self, lines: Sequence[CodexRecord]) -> list[Problem]:
        """Return a warning if the header of another session follows the first item, as in two files joined together.

        A fork may repeat its parent's header, which is no such case.
        """
        later = (line.place for line in dropwhile(lambda line: not line.rows, lines) if line.type == HEADER)
        own = [self.rollout.header.get(key) for key in ("id", "forked_from_id")]
        other = next((place for place in later if self.rollout.payload(place).get("id") not in own), None)
        return [several_sessions(other.line, "they are read as one")] if other else []

    def _parent(self, base: dict[str, Any], seen: set[Path]) -> Source | None:
        thread = str(base.get("thread_id"))
        found = [path.resolve() for path in relatives(self.rollout.source.path, thread)]
        path = next((path for path in found if path not in seen), None)
        if path is None:
            fault = "leads back to this one" if found else "was not found"
            self.lacks = f"This session continues rollout-…-{thread[:64]}.jsonl, which {fault}"
            return None
        seen.add(path)
        try:
            _open[path] = parent = Source(path, self.rollout.source.progress, _open.get(path))
        except (OSError, ReadError):
            self.lacks = f"This session continues {path.name}, which cannot be read"
            return None
        return parent

    def _inherited(self, parent: Source, base: dict[str, Any]) -> list[CodexRecord]:
        lines = parent.scan(parse_line)
        parent.progress = no_progress
        self.problems += [
            each._replace(line=None, message=f"{parent.path.name}: {each.message}") for each in parent.problems
        ]
        ordinal, offset = base.get("end_ordinal_exclusive"), base.get("end_byte_offset")
        ordinals = [line.ordinal for line in lines if line.ordinal is not None]
        # Unlike byte offsets, ordinals survive a change of line ending or encoding.
        if isinstance(ordinal, int) and ordinals:
            beyond, short = [(line.ordinal or 0) >= ordinal for line in lines], max(ordinals) < ordinal - 1
        else:
            end = offset if isinstance(offset, int) else parent.size
            beyond, short = [line.place.offset >= end for line in lines], parent.size < end
        if short:
            self.problems.append(
                Problem(None, f"{parent.path.name} ends before the point that this session continues.")
            )
        lines = lines[: beyond.index(True)] if any(beyond) else lines
        self.rollout.inherited.update(dict.fromkeys((line.place for line in lines), parent))
        return lines


def _each_once(lines: list[CodexRecord]) -> list[CodexRecord]:
    """Return the lines without accidental duplicates.

    A line that equals an earlier one is a duplicate if it has an id or ordinal, directly follows its twin, or continues
    a run of duplicates. Other lines can be equal by chance, as a fork gives the same time to all that it copies.
    """
    kept: list[CodexRecord] = []
    first: dict[tuple[int, int], int] = {}
    expected = -1
    for line in lines:
        key = _key(line)
        if 0 <= expected < len(kept) and _key(kept[expected]) == key:
            expected += 1
        elif key in first and (_names_itself(line) or _key(kept[-1]) == key):
            expected = first[key] + 1
        else:
            first.setdefault(key, len(kept))
            kept.append(line)
            expected = -1
    return kept


def _key(line: CodexRecord) -> tuple[int, int]:
    return line.place.length, line.place.checksum


def _names_itself(line: CodexRecord) -> bool:
    if line.ordinal is not None or line.type in (HEADER, "compacted"):
        return True
    return any(row.id or row.tool_id for row in line.rows or ())
