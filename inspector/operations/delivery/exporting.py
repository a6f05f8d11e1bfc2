"""Export a session, with its edits, for use elsewhere. No existing file is ever replaced."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from inspector.context.receipts import receipt
from inspector.context.row_cache import in_memory
from inspector.context.view import Context
from inspector.conversation.losses import Losses
from inspector.conversation.markdown import Pages
from inspector.conversation.requests import anthropic_request, openai_request
from inspector.conversation.turns import conversation
from inspector.document.document import Snapshot
from inspector.files import records
from inspector.formats.writing.naming import plain_stem
from inspector.model.errors import Progress, SaveError, no_progress
from inspector.model.masking import masked
from inspector.model.message import Content
from inspector.model.session import Address, Author
from inspector.operations.delivery import disk, outgoing
from inspector.operations.requests import Export
from inspector.text.wording import EDITED

ENDINGS = {"markdown": ".md", "openai": ".openai.json", "anthropic": ".anthropic.json"}
"""This maps each kind of export to the ending of its file's name."""
_REQUESTS = {"openai": openai_request, "anthropic": anthropic_request}
_BYTES_KEPT = 15_000_000
"""This much of the text that the search for secrets loads is kept, so that Markdown need not load it again."""
# JSON allows these as they are, but a terminal would act on them.
_UNESCAPED_CONTROLS = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True, eq=False)
class PreparedExport:
    request: Export
    snapshot: Snapshot
    pieces: Callable[[Progress], Iterable[str]]
    """This yields the export's text in pieces. Markdown is read from the session only as the pieces are asked for."""
    losses: tuple[str, ...]

    def text(self, progress: Progress = no_progress) -> str:
        return "".join(self.pieces(progress))

    def free_path(self, folder: Path) -> Path:
        return free_path(self.snapshot, self.request.kind, folder)


def prepare_export(request: Export, snapshot: Snapshot, progress: Progress) -> PreparedExport:
    context, losses = snapshot.context, Losses()
    rows = _rows(request, context)
    if not request.include_cut:
        outgoing.note_what_is_withheld(context, losses)
    context = in_memory(outgoing.for_elsewhere(context, rows, request.include_cut), _BYTES_KEPT)
    read = context.original
    if not request.keep_secrets:
        context = outgoing.with_secrets_masked(context, rows, losses, progress)
    if request.kind == "markdown":
        pieces = _markdown(request, context, read, rows, snapshot.title, losses)
        return PreparedExport(request, snapshot, pieces, losses.sentences)
    body = _REQUESTS[request.kind](conversation(context.draft(context), losses, progress), losses)
    if not body["messages"]:
        raise SaveError("Nothing was exported: the context holds no message that the API would take.")
    text = _UNESCAPED_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", records.pretty(body))
    return PreparedExport(request, snapshot, lambda _: (text, "\n"), losses.sentences)


def _rows(request: Export, context: Context) -> list[int]:
    """Return the rows that an export includes. An export as API messages only ever has the rows that are sent."""
    if request.only_sent or request.kind != "markdown":
        return [row for row in context.order.tolist() if context.is_sent[row]]
    withheld = set() if request.include_cut else outgoing.cut_by_user(context)
    return [row for row in context.order.tolist() if row not in withheld]


def _markdown(
    request: Export, context: Context, read: Callable[[int], Content], rows: list[int], title: str, losses: Losses
) -> Callable[[Progress], Iterable[str]]:
    if request.only_sent:
        # The title may quote the history that is left out.
        title, as_stubs = f"{context.session.agent} session", set(context.stubs)
    elif request.include_cut:
        title, as_stubs = masked(title, context.masks), set()
    else:
        title = outgoing.title_without_cut_text(context, title.removesuffix(EDITED))
        as_stubs = {row for cut in context.cuts.values() if cut.stubs and cut.author is Author.USER for row in cut.rows}
    receipts = {row: receipt(context, context.cuts[number]) for row, number in context.dividers.items()}
    pages = Pages(
        context.draft(context), read, rows, as_stubs, {row: f"{it}, {it.who}" for row, it in receipts.items()}
    )
    pages.note_losses(losses)
    return partial(pages.markdown, title)


def write_export(exported: PreparedExport, path: Path, progress: Progress) -> disk.Delivered:
    """Write an export to a new file, which is readable by no more people than the session is."""

    def write(temporary: Path) -> None:
        with temporary.open("wb") as file:
            file.writelines(map(str.encode, exported.pieces(progress)))

    disk.write_new_file(path.absolute(), write, exported.snapshot.loaded.source.status)
    return disk.Delivered(Address(path.absolute()))


def free_path(snapshot: Snapshot, kind: str, folder: Path) -> Path:
    """Return a path in the folder for an export of this session, numbered if need be so that no file has it yet."""
    stem = plain_stem(snapshot.loaded.source.path)
    paths = (folder / f"{stem}{f'-{number}' if number > 1 else ''}{ENDINGS[kind]}" for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))
