"""This module makes the plain text files from which an agent can read back what was cut for space."""

import json
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from inspector import tools
from inspector.compaction.recall import divider_text, our_texts
from inspector.context.view import Context
from inspector.findings.secrets.found import masks_for, secrets_anywhere
from inspector.model.masking import Masks
from inspector.model.message import WRITTEN_BY_MODEL, Kind, State
from inspector.model.session import Action, Author, Cut, Intent
from inspector.operations.delivery import disk, leftovers
from inspector.text import for_models
from inspector.text.pointers import SESSION_ID, ends_with_pointer, file_number, file_numbers, notices_in
from inspector.text.wording import plural

# Three agents cut off any line of 2,000 characters or more when they read a file.
_LONGEST_LINE = 1900


def cut_files(context: Context) -> dict[int, str]:
    """Return the content of each file of cut text by its number, with every secret masked.

    Nothing that the user snipped by hand is in these files.
    """
    rows = _rows_by_file(context)
    if not rows:
        return {}
    masks = masks_for(secrets_anywhere(context))
    files = {number: _wrapped(_file_text(context, some, masks)) for number, some in rows.items()}
    return _inherited_files(context, files.values()) | files


def folder_texts(folder: Path, files: Mapping[int, str], path: Path, name: str, context: Context) -> dict[Path, str]:
    """Return all that goes into a folder of cut text: these files, and the mark by which `tidy` finds their session.

    The session's file is at `path`, `name` holds its id, and `context` is what it sends.
    """
    mark = {"version": 1, "path": str(path), "id": match[0] if (match := SESSION_ID.search(name)) else name}
    older = sorted(_folders_named(context) - {str(folder)})
    texts = {folder / f"{number}.txt": text for number, text in files.items()}
    return {**texts, folder / leftovers.MARK: json.dumps({**mark, "needs": older})}


def _inherited_files(context: Context, own_files: Iterable[str] = ()) -> dict[int, str]:
    """Return, by number, the files of cut text that the context or `own_files` point to, but whose rows are absent.

    A fork that the agent made has its parent's stubs and markers, but not what they replaced. The files are read from
    the folders of ours that the context names.
    """
    texts = [*own_files, *(context.content(row).text for row in context.sent.tolist())]
    named = (Path(folder) for text in reversed(texts) for folder in notices_in(text).values())
    folders = list(filter(_is_ours, named))
    cuts = (*context.session.cuts, *context.cuts.values())
    own = {file_number(text) for cut in cuts for _, text in _rows_and_their_texts(context, cut)}
    files: dict[int, str] = {}
    while texts:
        for number in set(file_numbers(texts.pop())) - own - files.keys():
            if path := next(filter(Path.is_file, (folder / f"{number}.txt" for folder in folders)), None):
                files[number] = path.read_bytes().decode("utf-8", "replace")
                texts.append(files[number])
    return files


def _is_ours(folder: Path) -> bool:
    """Return whether a folder holds our mark. Its path comes from the session, so it may not be a valid one."""
    with suppress(OSError):
        return (folder / leftovers.MARK).is_file()
    return False


def last_number_in_use(folder: Path, context: Context) -> int:
    """Return the highest number that a file of a running session's cut text already has, or 0.

    The folder also holds the files of branches that the user has left and may return to.
    """
    written = (int(path.stem) for path in folder.glob("*.txt") if path.stem.isdecimal())
    return max([0, *written, *_inherited_files(context)])


def update_folder(folder: Path, context: Context) -> None:
    """Bring the folder of cut text of a running session up to date with `context`."""
    path = context.session.address.path
    if files := cut_files(context):
        disk.update_private_files(folder_texts(folder, files, path, path.stem, context), path.parent)
        leftovers.remember(folder)


def naming_the_folder(context: Context, files: set[int], folder: str) -> Masks:
    """Return the masks that make the context's notices name `folder` as the place of the numbered `files` of cut text.

    An older notice is left alone if the new folder lacks a file, or if a change would invalidate later thinking.
    """
    texts, notice = _pointing_texts(context), for_models.FOLDER_NOTICE.format(folder=folder)
    pointers = {row: number for row, text in texts.items() if (number := file_number(text))}
    notices = {old: (row, name) for row in sorted(texts)[::-1] for old, name in notices_in(texts[row]).items()}
    # A divider whose rows are all here has no file only if none is worth reading, as after they were brought back.
    complete = {cut.divider for cut in context.cuts.values() if not cut.missing}
    is_whole = all(number in files for row, number in pointers.items() if row not in complete)
    phrases = [
        (old, notice)
        for old, (row, name) in notices.items()
        if name == for_models.FOLDER_UNNAMED or (is_whole and not _precedes_signed_thinking(context, row))
    ]
    if pointers and not notices:
        # The cut whose text held the notice has been restored, or the agent has compacted it.
        newest = texts[max(pointers, key=context.places.__getitem__)]
        phrases.append((newest, newest + notice))
    return Masks(phrases=tuple(phrases))


def _pointing_texts(context: Context) -> dict[int, str]:
    """Return `our_texts`, and the stubs and markers that a fork has inherited as ordinary rows."""
    rows = context.sent[~np.isin(context.kinds[context.sent], WRITTEN_BY_MODEL)].tolist()
    texts = {row: context.content(row).text for row in rows}
    return {row: text for row, text in texts.items() if ends_with_pointer(text)} | our_texts(context)


def _folders_named(context: Context) -> set[str]:
    """Return the folders of cut text that the context tells the model about."""
    return {folder for row in _pointing_texts(context) for folder in notices_in(context.content(row).text).values()}


def _precedes_signed_thinking(context: Context, row: int) -> bool:
    later = (context.kinds == Kind.THINKING) & (context.states == State.LIVE) & (context.places > context.places[row])
    return context.session.traits.edits_drop_thinking and bool(later.any())


def _rows_by_file(context: Context) -> dict[int, list[int]]:
    rows: dict[int, dict[int, None]] = defaultdict(dict)
    for cut in context.cuts.values():
        if cut.author is Author.USER and cut.intent is Intent.SPACE:
            for row, text in _rows_and_their_texts(context, cut):
                is_worth_reading = context.kinds.item(row) != Kind.THINKING and not context.message(row).standing
                if (number := file_number(text)) and is_worth_reading and not _is_forgotten(context, row):
                    rows[number][row] = None
    return {number: sorted(some, key=context.places.__getitem__) for number, some in rows.items()}


def _rows_and_their_texts(context: Context, cut: Cut) -> Iterator[tuple[int, str]]:
    """Yield each row of a cut, with the stub, marker or summary that stands for it."""
    if cut.divider is None:
        return zip(cut.rows, cut.stubs, strict=False)
    text = divider_text(context, cut.divider)
    return ((row, text) for row in cut.rows)


def _is_forgotten(context: Context, row: int) -> bool:
    """Return whether the user removed the row by hand, or removed by hand a summary that stands for it."""
    seen = set()
    while (number := context.taken_by(row)) is not None and number not in seen:
        cut = context.cuts[number]
        if cut.author is Author.USER and cut.intent is Intent.FORGET and cut.action is not Action.CLEAR:
            return True
        seen.add(number)
        row = row if cut.divider is None else cut.divider
    return False


def _file_text(context: Context, rows: list[int], masks: Masks) -> str:
    """Return the content of one file of cut text: the original text of these rows, masked, each under a heading.

    A single row gets no heading, so that its lines have the numbers that its stub gives them.
    """
    cleared_by_hand = {
        row: stub
        for cut in context.cuts.values()
        if cut.author is Author.USER and cut.intent is Intent.FORGET
        for row, stub in zip(cut.rows, cut.stubs, strict=False)
    }
    parts = []
    for row in rows:
        message, content = context.message(row), context.original(row)
        text = cleared_by_hand.get(row, content.text)
        if message.kind is Kind.TOOL_CALL and (arguments := tools.arguments(text)):
            text = "\n".join(f"{name}: {_plain(value)}" for name, value in arguments.items())
        role = for_models.ROLES.get(message.kind, "Note")
        images = f" (and {plural(len(content.images), 'image')}, not saved)" if content.images else ""
        heading = f"===== {' '.join(filter(None, (role, message.tool)))}{images} =====\n" if len(rows) > 1 else ""
        parts.append(heading + masks.applied(text))
    return "\n\n".join(parts)


def _plain(value: object) -> str:
    return value if isinstance(value, str) else tools.arguments_text(value)


def _wrapped(text: str) -> str:
    lines = (textwrap.wrap(line, _LONGEST_LINE) if len(line) > _LONGEST_LINE else [line] for line in text.split("\n"))
    # A search takes a file with a zero byte for binary, and shows no line of it.
    return "\n".join(line for wrapped in lines for line in wrapped).replace("\0", "").removesuffix("\n") + "\n"
