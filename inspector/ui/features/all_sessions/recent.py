"""This module holds the Recent list: the newest sessions that are not running, with their sizes and saved copies."""

from collections.abc import Collection, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from PySide6.QtGui import QHideEvent, QShowEvent

from inspector.document.library import families
from inspector.formats.format import Listing
from inspector.library.collection import CollectedSession, Unreadable, figured
from inspector.library.copies import originals_of
from inspector.library.overview import Overview
from inspector.model.errors import Progress
from inspector.model.session import Address
from inspector.text.wording import one_line
from inspector.ui.features.all_sessions.lines import LinkList, ListedLink
from inspector.ui.features.all_sessions.parts import session_line, standing_tip
from inspector.ui.features.all_sessions.results import Open
from inspector.ui.kit.jobs import Job
from inspector.ui.shell.libraries import IMPORTING
from inspector.ui.shell.window import MainWindow

if TYPE_CHECKING:
    from inspector.library.standing import Standing

MOST_LINES = 8
MOST_READ = 2 * MOST_LINES
"""More sessions are read than the list shows, as the running ones among them are listed elsewhere."""
_MOST_COPIES = 3
_UNSAVED = "has unsaved edits"


class Newest(NamedTuple):
    """`Newest` holds the sessions for the Recent list, and the original of each one that is a saved copy."""

    sessions: Sequence[tuple[CollectedSession, Listing]] = ()
    originals: Mapping[Address, Address] = {}


def newest_of(overview: Overview, items: Sequence[CollectedSession], progress: Progress) -> Newest:
    originals = originals_of(items, progress) if overview.has_copies else {}
    entries = {entry.item.address: entry for entry in overview.newest_first}
    chosen = (address for family in families(entries, originals)[:MOST_READ] for address in family[: 1 + _MOST_COPIES])
    return Newest([(entries[address].item, entries[address].listing()) for address in chosen], originals)


class RecentLines(LinkList):
    def __init__(self, window: MainWindow, open_at: Open) -> None:
        super().__init__("Recent sessions")
        self._window, self._open, self._job = window, open_at, Job(self, patient=True)
        self._newest, self._running = Newest(), set[Address]()
        self._standings: dict[tuple[Address, object], Standing | None] = {}

    def show_newest(self, newest: Newest) -> None:
        self._newest = newest
        self._show()

    def leave_out(self, running: Collection[Address]) -> None:
        self._running = set(running)
        self._show()

    def size_them(self) -> None:
        """Work out in the background how full each listed session is.

        An exact size takes as long as opening the session, so it is computed last, and cached.
        """
        if items := [item for item, _ in self._shown() if (item.address, item.stamp) not in self._standings]:
            self._job.start(partial(self._size, items), lambda _: None)

    def showEvent(self, event: QShowEvent) -> None:
        self.size_them()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._job.cancel()

    def _size(self, items: Sequence[CollectedSession], progress: Progress) -> None:
        with IMPORTING:
            from inspector.library.standing import Standing, read_standing
        for item in items:  # One at a time, as a worker's process would have to build the tokenizer again.
            ((_, standing),) = figured([item], Standing, read_standing, progress)
            self._job.post(partial(self._sized, item, None if isinstance(standing, Unreadable) else standing))

    def _sized(self, item: CollectedSession, standing: "Standing | None") -> None:
        self._standings[item.address, item.stamp] = standing
        self._show()

    def _shown(self) -> list[tuple[CollectedSession, Listing]]:
        return [pair for pair in self._newest.sessions if pair[0].address not in self._running][:MOST_LINES]

    def _show(self) -> None:
        """Fill the list. A session with unsaved edits is always listed, and goes first if it is not a recent one."""
        unsaved = {each.address: each for each in self._window.opener.recent if each.has_unsaved_edits}
        lines, above = [], set[Address | None]()
        for item, listing in self._shown():
            line = self._line(item, listing)._replace(nested=self._newest.originals.get(item.address) in above)
            lines.append(line._replace(tag=_UNSAVED) if unsaved.pop(item.address, None) else line)
            above.add(item.address)
        others = [
            ListedLink(one_line(each.title), partial(self._open, address, None), each.agent, tag=_UNSAVED)
            for address, each in unsaved.items()
        ]
        self.show_lines(others + lines)

    def _line(self, item: CollectedSession, listing: Listing) -> ListedLink:
        line = session_line(listing, partial(self._open, listing.address, None))._replace(share=0.0)
        if (standing := self._standings.get((item.address, item.stamp))) is None:
            return line
        return line._replace(
            value=f"{standing.share:.0%} full",
            share=standing.share,
            band="tool_call" if standing.is_nearly_full else "",
            tag="stuck" if standing.trouble == "stuck" else line.tag,
            tip=f"{line.tip}\n{standing_tip(standing)}",
        )
