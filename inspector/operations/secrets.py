"""This module finds all the secrets that a copy would hold: in its rows, elsewhere in its file, and in side files."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from inspector.context.view import Context
from inspector.document.document import Snapshot
from inspector.files import records
from inspector.files.records import DamagedRecordError
from inspector.findings.secrets.found import readable, secrets_among
from inspector.findings.secrets.scanner import Secret, secrets_in
from inspector.model.errors import Progress
from inspector.model.masking import masked
from inspector.model.message import Kind
from inspector.text.pointers import SESSION_ID
from inspector.tools.escapes import from_json

_RECORDS_AT_ONCE = 200
_END_OF_AN_ID = r"-[0-9a-f]{12}[/\\]"
_IN_A_FOLDER = (
    r"(?P<folder>(?:[A-Za-z]:\\|/)(?:(?! /)[^\n\"'`:]){{0,1000}}?[/\\](?P<name>{folder}))"
    r"[/\\](?P<inside>\w[\w/\\.-]*\w)"
)


class SideFile(NamedTuple):
    """A `SideFile` is a file, such as a long tool output, that an agent keeps in a session's own folder."""

    path: Path
    inside: Path
    """This is the file's path relative to the session's folder."""


def secrets_of_session(snapshot: Snapshot, progress: Progress) -> list[Secret]:
    """Return each secret in a session that no edit has masked yet.

    The whole file and its side files are searched, as they also hold text that no row shows, such as a diff.
    """
    context = snapshot.context
    found = {it.parts: it for it in secrets_among(context, context.order.tolist(), lambda share: progress(share / 2))}
    beside = (file.path.read_text("utf-8", "replace") for file in files_pointed_to(context).values())
    texts = _texts_in_file(snapshot)
    while batch := [*islice(texts, _RECORDS_AT_ONCE), *islice(beside, 1)]:
        progress(0.5)
        for secret in secrets_in("\n".join(batch)):
            if all(masked(part, context.masks) == part for part in secret.parts):
                found.setdefault(secret.parts, secret)
    return list(found.values())


def files_pointed_to(context: Context, only_sent: bool = False) -> dict[str, SideFile]:
    """Return the side files that the rows name, such as long outputs, keyed by their paths as the rows spell them.

    A copy still names the folder of the session that it was made from, so that folder counts too.
    """
    session, files = context.session.address.path.absolute(), {}
    named = re.compile(_IN_A_FOLDER.format(folder=f"{re.escape(session.stem)}|{SESSION_ID.pattern}"))
    rows = context.sent if only_sent else context.order
    for row in rows[context.kinds[rows] != Kind.TOOL_CALL].tolist():
        text = (context.content if only_sent else context.original)(row).text
        for match in named.finditer(text) if session.stem in text or re.search(_END_OF_AN_ID, text) else ():
            if ".." not in match["inside"] and (file := _side_file(session, match)):
                files[match[0]] = file
    return files


def _side_file(session: Path, match: re.Match[str]) -> SideFile | None:
    """Return the side file that a matched path names, or None if it does not exist.

    Its folder is looked for beside the session, and then where the path says, provided that a session of that name is
    beside it there.
    """
    inside, spelled = Path(match["inside"].replace("\\", "/")), Path(match["folder"])
    is_a_sessions = os.path.isfile(f"{spelled}{session.suffix}")  # noqa: PTH113 - a Path raises for a long name
    for folder in (session.parent / match["name"], *([spelled] if is_a_sessions else [])):
        if os.path.isfile(folder / inside):  # noqa: PTH113
            return SideFile(folder / inside, inside)
    return None


def _texts_in_file(snapshot: Snapshot) -> Iterator[str]:
    """Yield the session's title and the text of each record. Of a database, only this session's records are read."""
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
