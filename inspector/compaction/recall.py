"""This module adds pointers to stubs, markers and summaries, which tell the model where to read back the cut text.

Only text that was cut to free space gets a pointer. Saving the session writes the files that the pointers name.
"""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from inspector import tools
from inspector.compaction.stubs import keeps_part
from inspector.context.deeds import call_of, command_of, failure_of, is_users_output, tool_of
from inspector.context.row_cache import cached_per_row
from inspector.context.view import Context
from inspector.formats.registry import format_named
from inspector.model.edits import Clear, Compress, Edit, Snip
from inspector.model.message import WRITTEN_BY_MODEL, Kind, State
from inspector.model.session import Author, Intent, Session
from inspector.text import for_models
from inspector.text.pointers import file_number, file_numbers, notices_in, without_pointers
from inspector.tools import Purpose, shell

POINTER_TOKENS = 11
_NAMES_A_FILE = re.compile(r"[/\\.]")


def can_recall(session: Session) -> bool:
    """Return whether we know a folder from which this session's agent may read back cut text."""
    return format_named(session.format).recall_folder is not None and not session.traits.cannot_save


def recallable(
    context: Context, edits: Sequence[Edit], folder: str = for_models.FOLDER_UNNAMED, last_number: int = 0
) -> tuple[Edit, ...]:
    """Return the edits with a pointer to a saved file after each stub, marker or summary of a cut made for space.

    The newest of those texts also names the files' folder, unless the context names it already. Saving fills in the
    folder's name later, so only the edits for a running session pass a `folder`. The new files are numbered after
    `last_number`, and after every file that the session points to already.
    """
    if not can_recall(context.session) or any(masks.secrets for masks in context.masks):
        return tuple(edits)
    ours = our_texts(context)
    # A file keeps its number from save to save, while rows are numbered afresh in each copy.
    first = 1 + max([last_number, *_numbers_in_use(context)])
    pointed = [_pointed(context, edit, first) for edit in edits]
    taken = {row for edit in edits if isinstance(edit, Snip | Compress | Clear) for row in edit.rows}
    if any(_names_a_usable_folder(context, text, folder) for row, text in ours.items() if row not in taken):
        return tuple(pointed)
    return _with_notice(pointed, folder)


def our_texts(context: Context) -> dict[int, str]:
    """Return, by row, the stubs, markers and summaries that are sent for what the user cut to free space."""
    texts = {}
    for cut in context.cuts.values():
        if cut.author is Author.USER and cut.intent is Intent.SPACE:
            if cut.divider is not None and context.states[cut.divider] == State.LIVE:
                texts[cut.divider] = divider_text(context, cut.divider)
            texts |= {
                row: context.stubs[row] for row in cut.rows if cut.stubs and context.states.item(row) == State.CLEARED
            }
    return texts


@cached_per_row
def divider_text(context: Context, row: int) -> str:
    return context.original(row).text


def _numbers_in_use(context: Context) -> list[int]:
    """Return the numbers of the files that the session pointed to before the unsaved edits."""
    cuts = [cut for cut in context.session.cuts if cut.intent is Intent.SPACE]
    dividers = [divider_text(context, cut.divider) for cut in cuts if cut.divider is not None]
    texts = [*dividers, *(stub for cut in cuts for stub in cut.stubs)]
    # In a fork that the agent made, the stubs and markers of an earlier save are ordinary rows.
    is_held = context.is_sent.copy()
    for number, cut in context.cuts.items():
        if number >= len(context.session.cuts):
            is_held[list(cut.rows)] = True
    is_held &= ~np.isin(context.kinds, WRITTEN_BY_MODEL)
    inherited = _highest_number.among(context, np.flatnonzero(is_held[: len(context.session.messages)]))
    return [*inherited.values(), *(file_number(text) or 0 for text in texts)]


@cached_per_row
def _highest_number(context: Context, row: int) -> int:
    return max(file_numbers(context.original(row).text), default=0)


def _names_a_usable_folder(context: Context, text: str, folder: str) -> bool:
    """Return whether a text holds a notice of this folder, or a notice that saving will update.

    Saving gives an older notice the new folder, unless that would invalidate the thinking after the notice.
    """
    folders = notices_in(text).values()
    is_renamed = folder == for_models.FOLDER_UNNAMED and not context.session.traits.edits_drop_thinking
    return folder in folders or (bool(folders) and is_renamed)


def _pointed(context: Context, edit: Edit, first: int) -> Edit:
    if not isinstance(edit, Snip | Compress | Clear) or edit.intent is not Intent.SPACE:
        return edit
    if isinstance(edit, Clear):
        pairs = zip(edit.rows, edit.stubs, strict=True)
        return replace(edit, stubs=tuple(_stub_with_pointer(context, row, stub, first + row) for row, stub in pairs))
    pointer = for_models.SAVED_TO.format(number=first + min(edit.rows))
    if isinstance(edit, Snip):
        return replace(edit, note=without_pointers(edit.note) + pointer)
    return replace(edit, summary=without_pointers(edit.summary) + pointer)


def _stub_with_pointer(context: Context, row: int, stub: str, number: int) -> str:
    stub = without_pointers(stub)
    if _reads_a_file(context, row):
        return stub + for_models.READ_AGAIN
    is_output = context.kinds.item(row) == Kind.TOOL_RESULT or is_users_output(context, row)
    if not is_output or not context.message(row).size:
        return stub
    return stub + (for_models.WHOLE_SAVED_TO if keeps_part(stub) else for_models.SAVED_TO).format(number=number)


@cached_per_row
def _reads_a_file(context: Context, row: int) -> bool:
    """Return whether a tool result shows only a file, which the agent had better read again than from an old copy."""
    if context.kinds.item(row) != Kind.TOOL_RESULT or failure_of(context, row):
        return False
    if tools.purpose(tool_of(context, row)) is Purpose.READ:
        return any(map(_NAMES_A_FILE.search, tools.files_named(context.original(call_of(context, row)).text)))
    return bool(shell.printed(command_of(context, row)))


def _with_notice(edits: list[Edit], folder: str) -> tuple[Edit, ...]:
    """Return the edits with the folder's notice added after the newest pointer that no later edit removes.

    The oldest pointer only refers to the notice. Each save names another folder, and so would invalidate the provider's
    cache from there on.
    """
    candidates, taken = [], set[int]()
    for at, edit in reversed(list(enumerate(edits))):
        if isinstance(edit, Clear):
            pairs = enumerate(zip(edit.rows, edit.stubs, strict=True))
            candidates += [(row, at, place) for place, (row, stub) in pairs if row not in taken and file_number(stub)]
        elif isinstance(edit, Snip | Compress):
            if file_number(edit.note if isinstance(edit, Snip) else edit.summary) and taken.isdisjoint(edit.rows):
                candidates.append((max(edit.rows), at, 0))
            taken.update(edit.rows)
    if not candidates:
        return tuple(edits)
    notices = {min(candidates): for_models.FOLDER_BELOW, max(candidates): for_models.FOLDER_NOTICE}
    for (_, at, place), wording in notices.items():
        notice = wording.format(folder=folder)
        match edit := edits[at]:
            case Clear(stubs=stubs):
                edits[at] = replace(edit, stubs=(*stubs[:place], stubs[place] + notice, *stubs[place + 1 :]))
            case Snip():
                edits[at] = replace(edit, note=edit.note + notice)
            case Compress():
                edits[at] = replace(edit, summary=edit.summary + notice)
    return tuple(edits)
