"""This module estimates the chance that the agent will need a line of text again.

The estimate is a logistic model, whose weights are in `resources/`.
"""

import tomllib
from collections.abc import Container, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from math import log, log1p
from typing import NamedTuple

import numpy as np

from inspector.compaction.blocks import blocks_in_stub, blocks_of, edges_of
from inspector.compaction.names import names_by_block, names_of
from inspector.context.deeds import command_of, is_users_output, purpose_of
from inspector.context.row_cache import cached_per_row
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind, State
from inspector.storage import resource
from inspector.text.lines import lines_in
from inspector.tokens.timing import Floats, Ints
from inspector.tools import Purpose, shell

WEIGHTS_FILE = "fit-weights.toml"
_USUAL_LINE, _USUAL_TOKENS = 40, 1000
_HALF_MENTION_CALLS = 20
_NO_LINES = np.zeros((0, 2), dtype=np.int64)
_SPOKEN = (Kind.USER, Kind.ASSISTANT, Kind.SUMMARY)


class LineOrigin(StrEnum):
    """A `LineOrigin` is the kind of row that a line of text comes from. The model has a weight for each kind."""

    FILE = "file"
    SEARCH = "search"
    PRINTOUT = "printout"
    REPORT = "report"
    CHANGE = "change"
    COMMAND = "command"
    REQUEST = "request"
    TALK = "talk"


PIECE_FEATURES = ("age", "requests", "mentions", "size", "shared")
LINE_FEATURES = ("copies", "length")


class Clearable(NamedTuple):
    """A `Clearable` is a piece that can be cleared by itself: one block of a long output, or all of any other row."""

    row: int
    block: int
    tokens: float
    source: LineOrigin


@dataclass(frozen=True, eq=False)
class LineIndex:
    """A `LineIndex` records which distinct lines of text occur in which pieces of a context.

    A piece is a `Clearable`. A copy is one occurrence of a line in a piece, and copies are listed in piece order.
    """

    pieces: list[Clearable]
    piece_features: Floats
    piece_of_copy: Ints
    line_of_copy: Ints
    hashes: Ints
    lengths: Ints
    copies: Ints
    """`copies` counts, for each distinct line, the pieces that hold it."""

    @property
    def line_features(self) -> Floats:
        return np.column_stack([np.log(self.copies), np.log(self.lengths / _USUAL_LINE)])

    def chances(self) -> tuple[Floats, Floats]:
        """Return two arrays of the chance of being needed: for a typical line of each piece, and for each line."""
        weight = weights()
        by_piece = self.piece_features @ [weight[name] for name in PIECE_FEATURES]
        by_piece += [weight[piece.source] for piece in self.pieces]
        by_line = self.line_features @ [weight[name] for name in LINE_FEATURES]
        by_copy = _logistic(by_piece[self.piece_of_copy] + by_line[self.line_of_copy])
        return _logistic(by_piece), np.bincount(self.line_of_copy, by_copy) / self.copies


@cache
def weights() -> dict[str, float]:
    return dict(tomllib.loads(resource(WEIGHTS_FILE).read_text(encoding="utf-8"))["weights"])


def lines_of(context: Context, progress: Progress = no_progress, without: Container[int] = ()) -> LineIndex:
    """Index the lines of the sent rows, except those in `without` and thinking, which seldom survives an edit."""
    rows = context.sent[context.kinds[context.sent] != Kind.THINKING].tolist()
    born, mentioned = _first_calls(context), _mentioned(context, [row for row in rows if row not in without])
    asked = np.cumsum([context.message(row).is_request for row in rows]).tolist()
    pieces, features, held = [], [], [_NO_LINES]
    for at, row in enumerate(rows):
        if row in without:
            continue
        progress(at / len(rows))
        age, requests = log1p(context.call - born[row]), log1p(asked[-1] - asked[at])
        size, names = log((1 + context.sizes[row]) / _USUAL_TOKENS), names_by_block(context, row)
        for piece, lines in _pieces(context, row):
            mentions = log1p(sum(filter(None, map(mentioned.get, names[piece.block]))))
            pieces.append(piece)
            features.append((age, requests, mentions, size))
            held.append(lines)
    every, sizes = np.concatenate(held), np.array([len(lines) for lines in held[1:]], dtype=np.int64)
    piece_of_copy = np.repeat(np.arange(len(pieces)), sizes)
    hashes, first, line_of_copy, copies = np.unique(every[:, 0], True, True, True)
    shared = np.bincount(piece_of_copy, copies[line_of_copy] > 1, len(pieces)) / (sizes + 1)
    columns = np.column_stack([np.reshape(features, (-1, len(PIECE_FEATURES) - 1)), shared])
    return LineIndex(pieces, columns, piece_of_copy, line_of_copy, hashes, every[first, 1], copies)


def distinct_lines(text: str, is_call: bool) -> dict[int, int]:
    """Return the length of each distinct line of the text, keyed by the line's hash.

    A line that a diff adds or removes counts as different from the same line in the file, because the diff does not
    show the text as it stands.
    """
    return {hash(line): len(line) for line in lines_in(text, is_call, keep_signs=True)}


@cached_per_row
def source_of(context: Context, row: int) -> LineOrigin:
    kind, purpose = context.message(row).kind, purpose_of(context, row)
    if kind == Kind.TOOL_CALL:
        if purpose in (Purpose.PLAN, Purpose.OTHER):
            return LineOrigin.REQUEST
        return LineOrigin.CHANGE if purpose is Purpose.EDIT else LineOrigin.COMMAND
    if kind != Kind.TOOL_RESULT:
        return LineOrigin.PRINTOUT if is_users_output(context, row) else LineOrigin.TALK
    if purpose is Purpose.COMMAND:
        shows_files = shell.files_read(command_of(context, row))
        return LineOrigin.FILE if shows_files else LineOrigin.PRINTOUT
    if purpose in (Purpose.READ, Purpose.EDIT):
        return LineOrigin.FILE
    return LineOrigin.SEARCH if purpose is Purpose.SEARCH else LineOrigin.REPORT


def _pieces(context: Context, row: int) -> Iterator[tuple[Clearable, Ints]]:
    """Yield each piece of a row that is still sent, with the hashes and lengths of its lines."""
    source, tokens, edges = source_of(context, row), int(context.tokens[row]), edges_of(context, row)
    blocks = range(len(edges) - 1) if context.state(row) is State.LIVE else blocks_in_stub(context, row)
    if not blocks:
        yield (
            Clearable(row, 0, tokens, source),
            _as_array(context.stubs[row], context.kinds.item(row) == Kind.TOOL_CALL),
        )
        return
    characters = [max(1, edges[block + 1] - edges[block]) for block in blocks]
    lines, per_character = _lines_by_block(context, row), tokens / sum(characters)
    for block, size in zip(blocks, characters, strict=True):
        yield Clearable(row, block, size * per_character, source), lines[block]


@cached_per_row
def _lines_by_block(context: Context, row: int) -> tuple[Ints, ...]:
    is_call = context.message(row).kind is Kind.TOOL_CALL
    return tuple(_as_array(block, is_call) for block in blocks_of(context, row))


def _as_array(text: str, is_call: bool) -> Ints:
    lines = distinct_lines(text, is_call)
    return np.array(list(lines.items()), dtype=np.int64) if lines else _NO_LINES


def _first_calls(context: Context) -> list[int]:
    """Return, for each row, the first call that carried it. For a divider that an edit added, that is the next call."""
    return [*context.ledger.counts.timing.first_call.tolist(), *[context.call] * len(context.added)]


def _mentioned(context: Context, rows: list[int]) -> dict[str, float]:
    """Return a score for each name in the messages and plans, which falls from 1 towards 0 as its last mention ages."""
    born = _first_calls(context)
    return {
        name: 1 / (1 + (context.call - born[row]) / _HALF_MENTION_CALLS)
        for row in rows
        if context.message(row).kind in _SPOKEN or purpose_of(context, row) is Purpose.PLAN
        for name in names_of(context, row)
    }


def _logistic(odds: Floats) -> Floats:
    chances: Floats = 1 / (1 + np.exp(-odds))
    return chances
