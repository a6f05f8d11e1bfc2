"""This module holds the list that replaces the overview, to show search hits or the sessions behind a figure."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

from PySide6.QtWidgets import QWidget

from inspector.context.matching import SECONDS_PER_TEXT, TermsMatcher, terms_in
from inspector.document.library import session_files
from inspector.library.collection import Unreadable, items_in
from inspector.library.overview import Scope
from inspector.library.search import Hit, SearchMatch, search_all
from inspector.model.errors import Progress
from inspector.model.session import Address
from inspector.text.wording import one_line, plural
from inspector.ui.features.all_sessions.lines import LinkList, ListedLink
from inspector.ui.features.all_sessions.parts import card, session_line
from inspector.ui.kit.activity import Activity
from inspector.ui.kit.widgets import ElidedLabel, button, check_box, column, frame, row

Open = Callable[[Address, int | None], object]
_FIRST_MATCHES = 3


class SearchResults(QWidget):
    def __init__(self, open_at: Callable[[Address, int, str], object], back: Callable[[], object]) -> None:
        """Make the empty list. `open_at` is called with a clicked hit's session, its row and the search text."""
        super().__init__()
        self._open_at, self._text = open_at, ""
        self._hits, self._unreadable = 0, list[Unreadable]()
        self.heading, self.status = ElidedLabel(role="heading"), ElidedLabel(role="muted")
        self.list = LinkList("Results", scrolls=True)
        self.looking = Activity("Looking")
        self._searching = False
        self.looking.job.busy_changed.connect(self._note_stop)
        self.only_user = check_box("Only what I said")
        title = frame(row(button("‹ Overview", back, "link"), self.heading, self.status, spacing=12))
        self.setLayout(column(card(title, self.list, self.looking, self.only_user)))

    def show_lines(self, heading: str, status: str, make: Callable[[Progress], Sequence[ListedLink]]) -> None:
        """Show the lines that `make` returns. It runs in the background, as titles are read from the files."""
        self._begin(heading, status)
        self.only_user.hide()
        self.looking.job.start(make, self._listed)

    def search(self, text: str, places: Sequence[Path], scope: Scope) -> None:
        terms, only_user, job = terms_in(text), self.only_user.isChecked(), self.looking.job
        self._begin(one_line(" + ".join(f"“{term}”" for term in terms), 60), "")
        self._text = text
        self.only_user.show()

        def work(progress: Progress) -> None:
            items = [item for item in items_in(session_files(places), progress) if item.last_active >= scope.since]
            with closing(search_all(items, terms, progress, only_user)) as found:
                for each in found:
                    if isinstance(each, Unreadable) or scope.takes(each.listing):
                        job.post(partial(self._arrived, each))

        job.start(work, lambda _: self._searched(scope))
        self._searching = True

    def _open(self, address: Address, at: int) -> None:
        self._open_at(address, at, self._text)

    def _note_stop(self) -> None:
        """Say that a search was stopped early, so that its hits are not taken for all that there are."""
        if self._searching:
            self._searching = False
            self._count("Stopped. So far it was found in {}.")

    def _begin(self, heading: str, status: str) -> None:
        self._hits, self._unreadable, self._searching = 0, [], False
        self.heading.setText(heading)
        self.status.setText(status)
        self.list.show_lines([])

    def _listed(self, lines: Sequence[ListedLink]) -> None:
        self.list.show_lines(lines)
        self.list.setFocus()

    def _arrived(self, found: Hit | Unreadable) -> None:
        if isinstance(found, Unreadable):
            self._unreadable.append(found)
            return
        self._hits += 1
        self._count("Found in {}.")
        address = found.listing.address
        lines = self._passages(found)
        passages = list(islice(lines, _FIRST_MATCHES + 2))
        if len(passages) > _FIRST_MATCHES + 1:
            folded, more = passages[_FIRST_MATCHES:], f"Show {len(found.rows) - _FIRST_MATCHES:,} more…"
            passages[_FIRST_MATCHES:] = [ListedLink("", lambda: self.list.unfold([*folded, *lines]), lead=more)]
        agent = f"{found.listing.agent} subagent" if found.subagent_of else found.listing.agent
        listing = found.listing._replace(agent=agent)
        title = session_line(listing, partial(self._open, address, found.matches[0].row))._replace(heading=True)
        self.list.insert(len(self.list.lines), [title, *passages])

    def _passages(self, hit: Hit) -> Iterator[ListedLink]:
        """Yield the lines under a session's title. Most stay folded, so each is made only when it is shown."""
        address = hit.listing.address
        yield from (self._passage(address, match) for match in hit.matches)
        if unquoted := sorted({*hit.rows} - {match.row for match in hit.matches}):
            more = f"and {plural(len(unquoted), 'more message')}: open the session to find them"
            yield ListedLink(more, partial(self._open, address, unquoted[0]), lead=" ")

    def _passage(self, address: Address, match: SearchMatch) -> ListedLink:
        passage = match.before + match.text + match.after
        spans = TermsMatcher(terms_in(self._text)).spans(passage, SECONDS_PER_TEXT)
        return ListedLink(
            passage,
            partial(self._open, address, match.row),
            note="in the saved output" if match.in_saved_output else "no longer in context" if match.gone else "",
            tip=f"Row {match.row + 1:,}",
            lead=one_line(match.speaker, 40),
            matches=spans or [(len(match.before), len(match.before + match.text))],
        )

    def _searched(self, scope: Scope) -> None:
        self._searching = False
        if not self._hits:
            narrowed = "No session of this period, project and agent holds that text."
            whole = (
                "No session that could be read holds that text." if self._unreadable else "No session holds that text."
            )
            nothing = whole if scope == Scope() else narrowed
            self.status.setText("Not found in what you said." if self.only_user.isChecked() else nothing)
        if self._unreadable:
            lines = [ListedLink("Could not be searched", heading=True), *map(unreadable_line, self._unreadable)]
            self.list.insert(len(self.list.lines), lines)

    def _count(self, sentence: str) -> None:
        self.status.setText(sentence.format(plural(self._hits, "session")))


def unreadable_line(file: Unreadable) -> ListedLink:
    name = " ".join(filter(None, (_name(file.address.path), file.address.session)))
    return ListedLink(one_line(f"{name}: {file.cause}", 400), tip=f"{file.address.path}\n{file.cause}")


def _name(path: Path) -> str:
    """Return a file's name, or a folder's whole path, as many agents have a folder called `sessions`."""
    return path.name if path.suffix else str(path)
