"""All the secrets that a copy of a session would hold: in its rows, elsewhere in its file, and in files beside it."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from inspector.context.view import Context
from inspector.document.document import Snapshot
from inspector.files import records
from inspector.files.records import DamagedRecordError
from inspector.findings.secrets.found import readable, secrets_among
from inspector.findings.secrets.scanner import Secret, secrets_in
from inspector.model.errors import Progress
from inspector.model.masking import masked
from inspector.model.message import Kind
from inspector.tools.escapes import from_json

_RECORDS_AT_ONCE = 200


def secrets_of_session(snapshot: Snapshot, progress: Progress) -> list[Secret]:
    """Each secret that no edit has masked yet. An agent's file also holds text that no row shows, such as a diff."""
    context = snapshot.context
    found = {it.parts: it for it in secrets_among(context, context.order.tolist(), lambda share: progress(share / 2))}
    folder = context.session.address.path.with_suffix("")
    beside = ((folder / inside).read_text("utf-8", "replace") for inside in files_pointed_to(context).values())
    texts = _texts_in_file(snapshot)
    while batch := [*islice(texts, _RECORDS_AT_ONCE), *islice(beside, 1)]:
        progress(0.5)
        for secret in secrets_in("\n".join(batch)):
            if all(masked(part, context.masks) == part for part in secret.parts):
                found.setdefault(secret.parts, secret)
    return list(found.values())


def files_pointed_to(context: Context) -> dict[str, Path]:
    """The files that the context names in the folder beside the session, such as long outputs.

    Each is given by its path as the context spells it, and then by its path inside that folder.
    """
    path = context.session.address.path.absolute()
    folder = path.with_suffix("")
    if not folder.is_dir():
        return {}
    named = re.compile(rf"(?:[A-Za-z]:\\|/)[^\n\"'`:]*?[/\\]{re.escape(folder.name)}[/\\](\w[\w/\\.-]*\w)")
    texts = (context.content(row).text for row in context.sent.tolist() if not _is_call(context, row))
    matches = (match for text in texts if folder.name in text for match in named.finditer(text))
    files = {match[0]: Path(match[1].replace("\\", "/")) for match in matches if ".." not in match[1]}
    return {name: inside for name, inside in files.items() if (folder / inside).is_file()}


def _is_call(context: Context, row: int) -> bool:
    return context.message(row).kind is Kind.TOOL_CALL


def _texts_in_file(snapshot: Snapshot) -> Iterator[str]:
    """The text of each record. Of a database, which holds other sessions too, only this session's records count."""
    session, source = snapshot.context.session, snapshot.loaded.source
    yield session.title
    if source.is_database:
        own = {message.id: message for message in session.messages}.values()
        lines = (session.store.raw(message).encode("utf-8", "replace") for message in own)
    else:
        lines = (line for line, _, _ in source.lines())
    for line in lines:
        try:
            yield "\n".join(readable(records.parse(line)))
        except DamagedRecordError:
            # This is one line of a document that is spread over many, or else a damaged record.
            yield from_json(records.text_of(line))
