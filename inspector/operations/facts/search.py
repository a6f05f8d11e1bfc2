"""This module builds the JSON of the `search` command, with an entry for each session in which the text was found."""

from msgspec import Struct

from inspector.library.search import Hit


class ParentSession(Struct):
    path: str
    session: str | None


class SessionFound(Struct, kw_only=True):
    path: str
    session: str | None
    rows: list[int]
    title: str
    subagent_of: ParentSession | None


def session_found(hit: Hit) -> SessionFound:
    address, parent = hit.listing.address, hit.subagent_of
    return SessionFound(
        path=str(address.path),
        session=address.session,
        rows=[row + 1 for row in hit.rows],
        title=hit.listing.title,
        subagent_of=ParentSession(str(parent.path), parent.session) if parent else None,
    )
