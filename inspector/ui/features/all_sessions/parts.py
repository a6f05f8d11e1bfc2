"""This module builds the pieces that the start page's sections share: a card, and a list's line for a session."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QFrame, QLayout, QWidget

from inspector.document.library import age, project_name
from inspector.formats.format import Listing
from inspector.text.numbers import format_tokens
from inspector.text.wording import EDITED, one_line
from inspector.ui.features.all_sessions.lines import ListedLink
from inspector.ui.kit.widgets import STRETCH, column, frame, label, row

if TYPE_CHECKING:
    from inspector.library.standing import Standing


def card(heading: str | QWidget, content: QWidget | QLayout, *beside: QWidget) -> QFrame:
    title = row(
        label(heading, "heading") if isinstance(heading, str) else heading, STRETCH, *beside, margins=(8, 0, 8, 0)
    )
    return frame(column(title, content, margins=(8, 10, 8, 6), spacing=4, grow=content), "card")


def standing_tip(standing: "Standing") -> str:
    """Return a tooltip that gives a session's size and its agent's threshold."""
    line = f" The agent compacts at {format_tokens(standing.compacts_at)}." if standing.compacts_at else ""
    return f"Its context holds {standing.size} tokens.{line}"


def session_line(listing: Listing, run: Callable[[], object]) -> ListedLink:
    title = listing.title.removesuffix(EDITED)
    note = " · ".join(filter(None, (one_line(project_name(listing.project), 20), listing.agent, age(listing))))
    tip = f"{listing.title}\n{listing.address.path}"
    return ListedLink(one_line(title), run, note, tip=tip, tag="edited" if title != listing.title else "")
