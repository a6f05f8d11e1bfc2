"""This module holds the threshold screen, which shows what `library.advice` says and decides nothing itself."""

from functools import partial

from msgspec import structs
from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QBoxLayout, QComboBox, QFrame, QScrollArea

from inspector.library.advice import Advice
from inspector.model.errors import InspectorError
from inspector.operations.connecting import connection_of
from inspector.replay.session_policy import beside_agents_summary
from inspector.replay.trials import policy_at
from inspector.text.numbers import format_tokens
from inspector.text.wording import one_line, plural
from inspector.ui.features.thresholds.drawn import picture_of, tiles_of, tiles_of_ours, with_ours
from inspector.ui.features.thresholds.gathering import GatheredAdvice, gather_all, gather_one
from inspector.ui.features.thresholds.ours import OurCompaction
from inspector.ui.features.thresholds.paste_bar import PasteBar
from inspector.ui.features.thresholds.plots import Picture, Plots
from inspector.ui.features.thresholds.tiles import Tiles
from inspector.ui.kit.activity import Activity
from inspector.ui.kit.jobs import note_frame
from inspector.ui.kit.widgets import (
    STRETCH,
    ElidedLabel,
    Switch,
    button,
    column,
    frame,
    label,
    message_box,
    named,
    row,
    set_role,
)
from inspector.ui.session.use_in_agent import format_that_runs_policies, why_no_policy_runs_in
from inspector.ui.shell.page import Page
from inspector.ui.shell.session_view import SessionView
from inspector.ui.shell.window import MainWindow

_MOST_NAMED = 6
_ONE_ROW = 900
"""On a page at least this wide, the headline and the filters share one row."""
_NOTHING = "No session of yours is long enough for a threshold to matter. To try one on any session, come here from it."
_WHICH_SESSIONS = "One setting holds for every project, so the start page's filters do not apply here."
_WAITING = "Our compaction is replayed as soon as these curves are complete."
_ABOUT_OURS = (
    "Our compaction takes the place of the agent's summary. It cuts what is least likely to be needed, at once and "
    "with no model call. It usually keeps more than a summary, and so runs more often."
)


class ThresholdPage(Page):
    def __init__(self, window: MainWindow) -> None:
        super().__init__()
        self._window = window
        self.advice: Advice | None = None
        self._all, self._one = GatheredAdvice(), GatheredAdvice()
        self._is_whole = False
        """`_is_whole` is True once every long session has been replayed."""
        self._view: SessionView | None = None
        """`_view` is the session that the user came from, which the filter calls "This session"."""
        self._wanted: int | None = None
        """`_wanted` is the threshold that the user chose. While it is None, the handle follows the advice."""
        self._agent = self._subject = self._problem = ""
        self.headline, self.reason = label(role="heading", scale=1.5), label(role="muted", wrap=True)
        self.subjects = named(QComboBox(), "Agent and window")
        self.subjects.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.subjects.setMinimumWidth(120)
        self.filter = Switch("Evidence", {"all": "All sessions", "one": "This session"})
        self.replaying, self._replaying_one = Activity("Replaying", patient=True), Activity("Replaying")
        self._carry_on = button("Replay the rest", self._replay, "link")
        self.plots, self.effect, self.tiles, self.paste = Plots(), label(wrap=True), Tiles(), PasteBar()
        self.method = Switch("Compact with", {"summary": "The agent's summary", "ours": "Our compaction"})
        self.ours = OurCompaction()
        self._has_looked_for_policy = False
        self._picture: Picture | None = None
        self._set_aside = button("", self._show_set_aside, "link")
        self._lay_out()
        self.plots.moved.connect(self._move_to)
        self.tiles.opened.connect(self._open)
        self.subjects.textActivated.connect(self._choose_subject)
        self.method.chosen.connect(self._show)
        self.ours.changed.connect(self._show_ours)
        self.filter.chosen.connect(self._choose_filter)
        for activity in (self.replaying, self._replaying_one):
            activity.job.busy_changed.connect(self._show)
        window.session_closing.connect(self._forget)

    @property
    def title(self) -> str:
        return "Where to compact"

    def come_from(self, view: SessionView | None) -> None:
        """Note which session the user came from, and replay again, as there may be new sessions or a new setting."""
        self._view, self._one = view, GatheredAdvice()
        self._replaying_one.job.cancel()
        if view:
            self._agent, self._subject = view.workspace.document.session.agent, ""
        self.filter.show_choice("all")
        self._replay()
        self.plots.setFocus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        directions = QBoxLayout.Direction
        self._header.setDirection(directions.LeftToRight if self.width() >= _ONE_ROW else directions.TopToBottom)
        self.ours.set_wide(self.width() >= _ONE_ROW)
        self.plots.fit_in(self.size())
        # Reserve the text's usual height, so that the sessions below it do not jump during a drag.
        self.effect.setMinimumHeight(self.fontMetrics().lineSpacing() * (2 if self.width() >= _ONE_ROW else 3))

    def _lay_out(self) -> None:
        status = row(self.headline, self.replaying, self._replaying_one, self._carry_on, STRETCH, spacing=14)
        self._header = column(status, row(self.filter, self.subjects), grow=status, spacing=4)
        self._card = frame(column(self.plots, self.effect, self.ours, margins=(10, 10, 10, 8), spacing=2), "card")
        self.effect.setAlignment(Qt.AlignmentFlag.AlignTop)
        self._count = label(role="heading")
        hint = ElidedLabel("Each one's context at this threshold, and in grey as it is now. Click to open.", "muted")
        heading = row(self._count, hint, self._set_aside, grow=hint)
        self._sessions = frame(column(heading, self.tiles, spacing=6, grow=self.tiles))
        self._methods = frame(row(label("Compact with", "muted"), self.method, STRETCH))
        parts = (self._header, self._methods, self.reason, self._card, self._sessions)
        body = column(*parts, margins=(16, 10, 16, 0), grow=self._sessions)
        body.addStretch()
        scroll = named(QScrollArea(widgetResizable=True), "Thresholds")
        scroll.setFrameShape(QFrame.Shape.NoFrame)
        scroll.setFocusProxy(self.plots)
        scroll.setWidget(frame(body))
        self.setLayout(column(scroll, self.paste, self.ours.bar, spacing=0, grow=scroll))

    @property
    def _is_one(self) -> bool:
        return self._view is not None and self.filter.buttons["one"].isChecked()

    @property
    def _is_ours(self) -> bool:
        return self._picture is not None and self.method.buttons["ours"].isChecked()

    @property
    def _format_for_ours(self) -> str | None:
        """Return the format in which to try our compaction, or None if it is not chosen, cannot run or must wait."""
        is_filling = not self._is_one and not self._is_whole and self.replaying.job.busy
        return (
            format_that_runs_policies(self.advice.agent) if self.advice and self._is_ours and not is_filling else None
        )

    @property
    def _found(self) -> GatheredAdvice:
        return self._one if self._is_one else self._all

    def _replay(self) -> None:
        self._problem, job = "", self.replaying.job
        if self._is_one and self._view:
            document = self._view.workspace.document
            work = partial(gather_one, document.loaded.ledger, document.window, document.title, self._all)
            self._replaying_one.job.start(work, partial(setattr, self, "_one"), self._failed)
        elif not job.busy:

            def so_far(found: GatheredAdvice) -> None:
                job.post(partial(self._take_part, found))

            job.start(partial(gather_all, self._window.places.all, so_far), self._take_all, self._failed)
        self._show()

    def _take_part(self, found: GatheredAdvice) -> None:
        """Show the interim advice, unless complete advice from an earlier visit is on screen."""
        if not self._is_whole:
            self._all = found
            self._show()

    def _take_all(self, found: GatheredAdvice) -> None:
        self._all, self._is_whole = found, True
        if self._view and not any(each.agent == self._agent and each.sessions for each in found.advice):
            self.filter.show_choice("one")
            self._choose_filter()

    def _failed(self, error: InspectorError) -> None:
        self._problem = one_line(str(error), 400)

    def _forget(self, view: SessionView) -> None:
        if view is self._view:
            self._view = None
            self.filter.show_choice("all")
            self._replaying_one.job.cancel()
            self._show()

    def _choose_filter(self) -> None:
        if self._is_one and not self._one.advice:
            self._replay()
        self._show()

    def _choose_subject(self, subject: str) -> None:
        self._subject, self._agent = subject, self._found.advice[self.subjects.currentIndex()].agent
        self._wanted = None
        self._show()

    def _show(self) -> None:
        offered = self._found.advice
        self.advice = advice = max(
            offered, key=lambda each: (each.subject == self._subject, each.agent == self._agent), default=None
        )
        names = [each.subject for each in offered]
        if names != [self.subjects.itemText(at) for at in range(self.subjects.count())]:
            self.subjects.clear()
            self.subjects.addItems(names)
        self.subjects.setCurrentText(advice.subject if advice else "")
        self.subjects.setVisible(bool(offered))
        self.filter.setVisible(self._view is not None)
        self._picture = picture = picture_of(advice) if advice else None
        self._start_from_installed_policy()
        self._show_words()
        self.plots.show_picture(picture)
        self.tiles.show_tiles(tiles_of(advice, self._found.titles) if advice else [])
        for widget in (self._card, self._methods):
            widget.setVisible(picture is not None)
        self.paste.setVisible(picture is not None and not self._is_ours)
        is_comparing = self._format_for_ours is not None
        self.effect.setVisible(not is_comparing)
        self.ours.setVisible(is_comparing)
        self.ours.bar.setVisible(is_comparing)
        if not is_comparing:
            self.ours.stop()
        self._sessions.setVisible(advice is not None)
        if advice:
            self._count.setText(plural(len(advice.sessions), "session"))
            self._set_aside.setText(f"{len(advice.set_aside)} set aside")
            self._set_aside.setVisible(bool(advice.set_aside))
        if picture:
            wanted = self._wanted or picture.advised or picture.present
            self._show_choice(min(range(len(picture.thresholds)), key=lambda at: abs(picture.thresholds[at] - wanted)))

    def _start_from_installed_policy(self) -> None:
        """Choose our compaction, at its setting, when the first agent that is shown already runs it."""
        if not self.advice or self._has_looked_for_policy:
            return
        self._has_looked_for_policy = True
        its_format = format_that_runs_policies(self.advice.agent)
        if its_format and (policy := connection_of(its_format).policy):
            self.method.show_choice("ours")
            if policy.fit.on:
                self._wanted, self.ours.leaves = policy.fit.limit, policy.fit.leaves

    def _show_words(self) -> None:
        """Set the headline and the explanation. The headline gives no advice until every session is replayed."""
        advice, is_busy = self.advice, (self._replaying_one if self._is_one else self.replaying).job.busy
        is_whole = bool(advice) if self._is_one else self._is_whole
        self._carry_on.setVisible(not (is_whole or is_busy))
        self.replaying.setVisible(is_busy and not self._is_one)
        self._replaying_one.setVisible(is_busy and self._is_one)
        if self._is_ours:
            self.headline.setText("Try our compaction")
        elif not (advice and is_whole):
            self.headline.setText(self.title)
        else:
            self.headline.setText("One session is thin evidence" if self._is_one else advice.headline)
        if advice is None:
            sentences = [_NOTHING if is_whole else ""]
        elif self._is_ours:
            sentences = [_ABOUT_OURS]
        elif not is_whole:
            sentences = [advice.present_sentence, "These are only your newest sessions, so the advice may yet move."]
        elif advice.recommended:  # The advice's effect is shown under the plots.
            sentences = [advice.present_sentence, advice.evidence_sentence, advice.change_sentence]
        else:
            sentences = [advice.reason, advice.change_sentence]
        if advice:
            sentences += ["" if self._is_ours else advice.assumptions_sentence, "" if self._is_one else _WHICH_SESSIONS]
        self.reason.setText(self._problem or " ".join(filter(None, sentences)))
        set_role(self.reason, "danger" if self._problem else "muted")

    def _move_to(self, at: int) -> None:
        assert self.advice
        note_frame()
        self._wanted = self.advice.candidates[at].tokens
        self._show_choice(at)

    def _show_choice(self, at: int) -> None:
        assert self.advice
        candidate = self.advice.candidates[at]
        self.plots.show_choice(at)
        if its_format := self._format_for_ours:
            document = self._view.workspace.document if self._view and self._is_one else None
            is_listed = all(each.entry for each in self.advice.sessions)
            opened = (document.loaded.ledger, document.window) if document and not is_listed else None
            self.ours.compare(self.advice, candidate.tokens, its_format, opened)
            return
        effect = candidate.ruled_out or self.advice.effect_of(candidate)
        name = f"At {format_tokens(candidate.tokens)}{', which is ruled out' if candidate.ruled_out else ''}"
        self.effect.setText(f"{name}: {effect}")
        set_role(self.effect, "warning" if candidate.ruled_out else "")
        if self._is_ours:
            can_run = format_that_runs_policies(self.advice.agent)
            self.effect.setText(_WAITING if can_run else why_no_policy_runs_in(self.advice.agent))
            set_role(self.effect, "muted" if can_run else "warning")
        self.plots.setAccessibleDescription(self.effect.text())
        self.tiles.show_choice(at)
        self.paste.show_setting(self.advice.agent, candidate)

    def _show_ours(self) -> None:
        """Show our compaction's figures in the plots and the tiles, which never keep those of an earlier setting."""
        assert self._picture
        comparison = self.ours.comparison
        self.plots.show_picture(with_ours(self._picture, comparison))
        self.plots.setAccessibleDescription(self.ours.verdict.text())
        self.tiles.show_tiles(tiles_of_ours(comparison, self._found.titles) if comparison else [])

    def _show_set_aside(self) -> None:
        assert self.advice
        named_sessions = [
            f"{one_line(self._found.titles[session.address], 70)} ({session.address.path.name})\n{reason}"
            for session, reason in self.advice.set_aside
        ]
        box = message_box(self, "These sessions count in no figure here.", "\n\n".join(named_sessions[:_MOST_NAMED]))
        if len(named_sessions) > _MOST_NAMED:
            box.setDetailedText("\n\n".join(named_sessions))
        box.open()

    def _open(self, at: int) -> None:
        """Open a session with its Policy panel at the chosen threshold, and under the same assumptions."""
        assert self.advice
        session, threshold = self.advice.sessions[at], self.advice.candidates[self.plots.chosen].trials[at].threshold
        ours = self.ours.policy if self.ours.comparison else None
        if self.ours.comparison:
            session = self.ours.comparison.sessions[at].session

        def offer(view: SessionView) -> None:
            assert session.trials
            document = view.workspace.document
            if ours:
                policy = beside_agents_summary(ours, document.loaded.ledger, document.window)
            else:
                policy = policy_at(document.loaded.ledger, document.window, threshold)
                policy = structs.replace(policy, name=f"{policy.name} at {format_tokens(threshold)}")
            view.policy_offered.emit(policy, session.trials.assumptions)

        self._window.opener.open(self._view.address if self._is_one and self._view else session.address, then=offer)
