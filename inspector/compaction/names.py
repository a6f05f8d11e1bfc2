"""This module finds the names (paths and symbols) in rows, and chooses those that a stub or a note should keep."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np

from inspector.compaction.blocks import blocks_of
from inspector.context.deeds import call_of
from inspector.context.row_cache import cached_per_row
from inspector.context.view import Context
from inspector.findings.secrets.scanner import suspected_in_each
from inspector.model.message import Kind, State
from inspector.text.names import names_in
from inspector.tools.escapes import from_json, starts_as_json
from inspector.tools.paths import relative

_SECRET_STORE = re.compile(r"\.(?:netrc|pgpass|htpasswd|git-credentials)\b|/run/secrets/")
_ASKS_FOR_A_SECRET = re.compile(r"passw|passphrase|secret|credential|token|api.?key|\b(?:pass show|op read) ", re.I)
_LONGEST_BARE_SECRET = 300


@cached_per_row
def names_by_block(context: Context, row: int) -> tuple[Counter[str], ...]:
    first, *others = blocks_of(context, row)
    # Only the first block shows that the text is JSON.
    return tuple(map(names_in, [first, *(map(from_json, others) if starts_as_json(first) else others)]))


@cached_per_row
def names_of(context: Context, row: int) -> Counter[str]:
    return together(names_by_block(context, row))


def together(counts: Sequence[Counter[str]]) -> Counter[str]:
    """Add up several counts of names."""
    return counts[0] if len(counts) == 1 else Counter(chain.from_iterable(each.elements() for each in counts))


def names_sent(context: Context, without: Iterable[int]) -> set[str]:
    """Return the names that the model would still see if the rows in `without` were cut.

    Names in thinking do not count, as thinking seldom survives an edit. Any name that may be a secret is included, so
    that no stub or note keeps it as a name that would be lost.
    """
    staying = context.is_sent & (context.kinds != Kind.THINKING)
    staying[list(without)] = False
    cleared = context.states == State.CLEARED
    stubs = (_in_stub(context.stubs[row]) for row in np.flatnonzero(staying & cleared).tolist())
    _suspected_names.fill(context, sent := np.flatnonzero(context.is_sent), _suspected_names_of_each)
    suspects = _suspected_names.among(context, sent).values()
    return set().union(*names_of.among(context, np.flatnonzero(staying & ~cleared)).values(), *stubs, *suspects)


@cached_per_row
def _suspected_names(context: Context, row: int) -> tuple[str, ...]:
    """Return the names that a row shows to be possible secrets, although other rows may hold them with no label.

    They are the values that it labels as secrets, and all that it printed if its tool call fetched a secret.
    """
    return _suspected_names_of_each(context, [row])[0]


def _suspected_names_of_each(context: Context, rows: list[int]) -> list[tuple[str, ...]]:
    texts = [context.original(row).text for row in rows]
    labelled = suspected_in_each([from_json(text) if starts_as_json(text) else text for text in texts])
    return [
        tuple(names_of(context, row) if _fetched_a_secret(context, row, text) else chain(*map(names_in, values)))
        for row, text, values in zip(rows, texts, labelled, strict=True)
    ]


def _fetched_a_secret(context: Context, row: int, text: str) -> bool:
    """Return whether a row, which has this text, is the result of a tool call that asked for a secret."""
    if context.kinds.item(row) != Kind.TOOL_RESULT:
        return False
    sign = _ASKS_FOR_A_SECRET if len(text) <= _LONGEST_BARE_SECRET else _SECRET_STORE
    return sign.search(context.original(call_of(context, row)).text[:_LONGEST_BARE_SECRET]) is not None


@lru_cache(maxsize=4096)
def _in_stub(stub: str) -> tuple[str, ...]:
    return tuple(names_in(stub))


def mentions(names: Sequence[str]) -> str:
    """Return the sentence with which a stub or a note lists these names, or "" if there are none."""
    return f" Mentions: {' '.join(names)}" if names else ""


def worth_keeping(names: Counter[str], known: set[str], project: str, most: int, characters: int) -> list[str]:
    """Return the names that are not `known`, in their original order, up to `most` names and `characters` in all.

    A path inside the project is made relative to it. If some names must be left out, paths and names that recur are
    preferred.
    """
    worth = {}
    for name, count in names.items():
        if name not in known:
            is_path = "/" in name or "\\" in name
            worth[relative(name, project) if is_path else name] = count + is_path
    fresh = [name for name in worth if name not in known]
    kept: set[str] = set()
    for name in sorted(fresh, key=lambda name: -worth[name]):
        if len(kept) < most and len(name) < characters:
            kept.add(name)
            characters -= len(name) + 1
    return [name for name in fresh if name in kept]
