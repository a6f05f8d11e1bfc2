"""This module finds the skills and MCP servers that one session offered to the model, and those that it used."""

import numpy as np

from inspector.context.overhead import preamble_parts, row_parts
from inspector.library.figures import OfferedText
from inspector.model.message import Kind
from inspector.model.overhead import OverheadKind
from inspector.model.session import Session
from inspector.tokens.counts import Counts
from inspector.tools.servers import server_of

_OPTIONAL = (OverheadKind.SKILL, OverheadKind.MCP)


def offers_in(session: Session, counts: Counts) -> list[OfferedText]:
    """Return the texts that told the model of a skill or an MCP server, each with the calls that carried it.

    The calls differ between offers, as a server may connect late and a compaction may remove a list of skills.
    """
    timing, calls = counts.timing, len(session.calls)
    offers = [OfferedText(part.kind, part.name, "", part.tokens, 0, calls) for part in preamble_parts(session, counts)]
    for row in np.flatnonzero(timing.kinds == Kind.SYSTEM).tolist():
        label = session.messages[row].label
        if session.overhead_names.may_list(label):
            first, end = int(timing.first_call[row]), min(int(timing.ends[row]), calls)
            parts = row_parts(session, counts, row)
            offers += [OfferedText(part.kind, part.name, label, part.tokens, first, end) for part in parts]
    return [offer for offer in offers if offer.kind in _OPTIONAL and offer.first < offer.end]


def uses_in(session: Session, offers: list[OfferedText]) -> set[tuple[OverheadKind, str]]:
    """Return the kind and name of each skill and MCP server that was used in the session."""
    names = session.overhead_names
    servers = {server_of(tool) for tool in {message.tool for message in session.messages}}
    if any(offer.kind is OverheadKind.MCP for offer in offers):
        servers.update(names.servers_used(session))
    skills = {(OverheadKind.SKILL, name) for name in names.skills_used(session) if name}
    return skills | {(OverheadKind.MCP, name) for name in servers if name}
