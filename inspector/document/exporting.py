"""Export a session, with its edits, for use elsewhere. No existing file is ever replaced."""

import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from inspector.compaction.secrets import unquoting
from inspector.context.derive import after
from inspector.context.receipts import receipt
from inspector.context.view import Context
from inspector.conversation.losses import Losses
from inspector.conversation.markdown import markdown, markdown_losses
from inspector.conversation.requests import anthropic_request, openai_request
from inspector.conversation.turns import conversation
from inspector.document.loading import Loaded
from inspector.document.saving import write_new_file
from inspector.files import records
from inspector.formats.writing.naming import plain_stem
from inspector.model.errors import Progress, SaveError, no_progress

ENDINGS = {"markdown": ".md", "openai": ".openai.json", "anthropic": ".anthropic.json"}
"""The kinds of export, and how their files are named."""
_REQUESTS = {"openai": openai_request, "anthropic": anthropic_request}
# JSON allows these as they are, but a terminal would act on them.
_UNESCAPED_CONTROLS = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


class Export(NamedTuple):
    pieces: Callable[[Progress], Iterable[str]]
    """Its text. That of Markdown is read from the session as it is asked for."""
    losses: tuple[str, ...]
    """Sentences on what it could not carry over."""

    def text(self, progress: Progress = no_progress) -> str:
        return "".join(self.pieces(progress))


def export(
    context: Context, kind: str, title: str, keep_removed: bool = True, progress: Progress = no_progress
) -> Export:
    """Markdown has every row unless `keep_removed` is off; API messages only ever have what is sent."""
    if not keep_removed:
        context = after(context, *unquoting(context))
    draft = context.draft(context, keep_removed)
    if kind == "markdown":
        receipts = {row: receipt(context, context.cuts[number]) for row, number in context.dividers.items()}
        # The title may quote what was cut.
        heading = title if keep_removed else f"{context.session.agent} session"
        pieces = partial(markdown, draft, heading, {row: f"{it}, {it.who}" for row, it in receipts.items()})
        return Export(pieces, markdown_losses(draft).sentences)
    losses = Losses()
    request = _REQUESTS[kind](conversation(draft, losses, progress), losses)
    if not request["messages"]:
        raise SaveError("Nothing was exported: the context holds no message that the API would take.")
    text = _UNESCAPED_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", records.pretty(request))
    return Export(lambda _: (text, "\n"), losses.sentences)


def write_export(loaded: Loaded, exported: Export, path: Path, progress: Progress = no_progress) -> None:
    """Readable by no more people than the session is."""

    def write(temporary: Path) -> None:
        with temporary.open("wb") as file:
            file.writelines(map(str.encode, exported.pieces(progress)))

    write_new_file(path.absolute(), write, loaded.source.status)


def free_path(loaded: Loaded, kind: str, folder: Path) -> Path:
    """A name in the folder that no file has yet."""
    stem = plain_stem(loaded.source.path)
    paths = (folder / f"{stem}{f'-{number}' if number > 1 else ''}{ENDINGS[kind]}" for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))
