"""This module finds the sessions of a session's subagents.

They are found by where they are stored as well as from tool calls, as a tool's result may be missing or name none.
"""

from collections.abc import Iterator
from contextlib import suppress

from inspector import tools
from inspector.files.source import Source
from inspector.formats.folders import Folders
from inspector.formats.format import Listing
from inspector.formats.registry import format_named, read_session
from inspector.model.errors import Progress, ReadError
from inspector.model.message import Kind
from inspector.model.session import Address, Session
from inspector.text.wording import one_line, title_from


def stored_inside(session: Session, source: Source, progress: Progress) -> Iterator[Session]:
    """Yield the subagents' sessions that are stored in a session's own file or database, at any depth.

    A subagent that cannot be read, such as one without messages, is left out.
    """
    inside, seen, waiting = format_named(session.format).subagents_inside, {session.address.session}, [session]
    while inside and waiting:
        for name in inside(waiting.pop()):
            if name not in seen:
                seen.add(name)
                with suppress(ReadError):
                    waiting.append(read_session(Address(source.path, name), lambda _: progress(1.0), source)[0])
                    yield waiting[-1]


def started_by_calls(session: Session) -> dict[Address, int]:
    """Return the address of each subagent that can be traced to a tool call, with the row of that call."""
    subagent, found = format_named(session.format).subagent, dict[Address, int]()
    for row, message in enumerate(session.messages):
        if subagent and message.kind is Kind.TOOL_CALL and tools.purpose(message.tool) is tools.Purpose.OTHER:
            with suppress(OSError, ReadError):
                if (address := subagent(session, row)) and address != session.address:
                    found.setdefault(address, row)
    return found


def listed_subagents(session: Session, progress: Progress) -> list[Listing]:
    """Return a listing for each of a session's subagents, for the user to choose from.

    A subagent that cannot be read is listed too, and shows its error when it is opened.
    """
    kind, path = format_named(session.format), session.address.path
    files = kind.subagent_files(path, Folders.of_user()) if kind.subagent_files else ()
    inside = (Address(path, name) for name in (kind.subagents_inside(session) if kind.subagents_inside else ()))
    addresses = dict.fromkeys((*started_by_calls(session), *map(Address, files), *inside))
    addresses.pop(session.address, None)
    found = []
    for done, address in enumerate(addresses):
        progress(done / len(addresses))
        listing = Listing(address, session.agent, 0.0, 0, address.session or address.path.name)
        with suppress(OSError, ReadError):
            listing = listing._replace(modified=address.path.stat().st_mtime)
            child, source = read_session(address)
            listing = listing_of(child, listing.modified, source.size)
        found.append(listing)
    return found


def listing_of(session: Session, modified: float, size: int) -> Listing:
    """Return the `Listing` (title, project, model and size) of a session that has already been read in full."""
    requests = (session.typed(row) for row, message in enumerate(session.messages) if message.is_request)
    title = one_line(session.title or title_from(requests) or session.address.path.name, 120)
    newest = next((call.input for call in reversed(session.calls) if call.input), None)
    facts = session.project, session.model, newest, session.window
    return Listing(session.address, session.agent, modified, size, title, *facts)
