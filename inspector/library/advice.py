"""This module defines the advice on where an agent should compact, and words it. `thresholds.advise` makes it."""

from typing import Literal, NamedTuple

from inspector.formats.format import AgentSetting
from inspector.library.replays import ReplayedSession
from inspector.library.weighing import FEWEST_SESSIONS
from inspector.replay.session_policy import ThresholdSource
from inspector.replay.sweep import ALIKE
from inspector.replay.table import percent
from inspector.replay.trials import Trial
from inspector.text.numbers import format_money, format_tokens
from inspector.text.wording import plural

_SOURCES = {"setting": "by your setting", "default": "by default", "recorded": "as your sessions show"}


class Span(NamedTuple):
    """A `Span` is an estimate: its expected value, and the low and high ends of its range."""

    expected: float
    low: float
    high: float


class CandidateThreshold(NamedTuple):
    """A `CandidateThreshold` is one threshold, with the figures of all the counted sessions replayed under it."""

    tokens: int
    cost: Span
    """`cost` is in US dollars, or in tokens sent if the advice is not priced.

    Its range is that of the replay's assumptions.
    """
    loss: Span
    """`loss` is the share of the things that the agent needed later which a compaction would have removed."""
    compactions: Span
    saving: Span
    """`saving` is the share of the present cost that would be saved.

    Its range also allows for future sessions being unlike the counted ones.
    """
    trials: tuple[Trial, ...]
    """`trials` has each session's own result under this threshold, in the order of `Advice.sessions`."""
    setting: AgentSetting | None = None
    ruled_out: str = ""
    """`ruled_out` says why this threshold cannot be advised, whatever it saves. It is empty if it can be."""


class SetAside(NamedTuple):
    """A `SetAside` is a session that the advice does not count, with the reason."""

    session: ReplayedSession
    reason: str


class SettingPeriod(NamedTuple):
    """A `SettingPeriod` adds up the recorded sessions from before, or from after, the user changed the threshold."""

    sessions: int
    calls: int
    cost: float
    """`cost` has the same unit as `CandidateThreshold.cost`."""
    compactions: int


class SettingChange(NamedTuple):
    before: SettingPeriod
    after: SettingPeriod


class Advice(NamedTuple):
    """An `Advice` says which threshold to give one setting of one agent, and holds the evidence for that."""

    agent: str
    windows: tuple[int, ...]
    """`windows` lists the sizes of the context windows that the setting affects, in rising order.

    The candidate thresholds are those of the largest window.
    """
    sessions: tuple[ReplayedSession, ...]
    """`sessions` are the sessions that count as evidence, in the order in which they were given."""
    set_aside: tuple[SetAside, ...] = ()
    candidates: tuple[CandidateThreshold, ...] = ()
    """`candidates` are the thresholds that were tried, in rising order. There are none if no session counts."""
    present: CandidateThreshold | None = None
    """`present` has the figures for the way the user compacts now, including by hand.

    If the threshold depends on the model, `present.tokens` is the highest.
    """
    source: ThresholdSource = "default"
    """`source` says where the present threshold comes from, such as the user's setting or the agent's default."""
    recommended: CandidateThreshold | None = None
    """`recommended` is the best threshold, or None if the user should keep the present one.

    With too few sessions it is only the best for those sessions, and `verdict` is not `change`.
    """
    thin: bool = True
    """`thin` is True if there are too few sessions, or if leaving one out moves the advice by more than a step."""
    priced: bool = True
    change: SettingChange | None = None
    """`change` compares the sessions before and after the user's setting, if they show that the setting is new."""
    settings_file: str = ""
    """`settings_file` is the file that sets these sessions' threshold, if that overrides the user's own."""

    @property
    def window(self) -> int:
        return self.windows[-1]

    @property
    def verdict(self) -> Literal["change", "no_gain", "too_few"]:
        return "too_few" if len(self.sessions) < FEWEST_SESSIONS else "change" if self.recommended else "no_gain"

    @property
    def subject(self) -> str:
        *smaller, largest = map(format_tokens, self.windows)
        sizes = f"{', '.join(smaller)} and {largest} windows" if smaller else f"{largest} window"
        return f"{self.agent}, {sizes}" + (f", set in {self.settings_file}" if self.settings_file else "")

    @property
    def headline(self) -> str:
        if self.verdict == "too_few" or not self.present:
            return "Too few sessions"
        if self.recommended:
            return f"Compact at {format_tokens(self.recommended.tokens)}"
        has_one = len(self._present_thresholds) == 1 and self.source != "off"
        return f"Stay at {self._present_thresholds[0]}" if has_one else "Stay as you are"

    @property
    def _present_thresholds(self) -> list[str]:
        """Return the lowest and highest present thresholds from `source` as text, or just one if they are equal."""
        thresholds = sorted(
            each.trials.present for each in self.sessions if each.trials and each.trials.source == self.source
        )
        return list(dict.fromkeys(map(format_tokens, (thresholds[0], thresholds[-1]))))

    @property
    def reason(self) -> str:
        """Return the sentences under the headline: the advice's effect, the present threshold and the evidence."""
        outcome = self.effect_of(self.recommended) if self.recommended else ""
        if self.verdict == "no_gain":
            outcome = f"No other safe threshold saves clearly more than it loses.{self._passed_over}"
        elif self.verdict == "too_few" and self.recommended:
            outcome = f"The best so far is {format_tokens(self.recommended.tokens)}. {outcome}"
        return " ".join(filter(None, [outcome, self.present_sentence, self.evidence_sentence]))

    @property
    def _passed_over(self) -> str:
        """Return a sentence on the highest threshold that would be worth using but is ruled out, or an empty text."""
        assert self.present
        for each in reversed(self.candidates):
            further_loss = each.loss.expected - self.present.loss.expected
            if each.ruled_out and each.saving.expected >= max(ALIKE, further_loss):
                threshold, saved = format_tokens(each.tokens), each.saving.expected
                return f" {threshold} would save {saved:.0%}, but is ruled out. {each.ruled_out}"
        return ""

    def effect_of(self, candidate: CandidateThreshold) -> str:
        """Return sentences on how a threshold would change the cost, the number of compactions and the loss."""
        assert self.present
        now, (saved, low, high) = self.present, (round(100 * share) for share in candidate.saving)
        what = "the cost" if self.priced else "the tokens sent"
        money = f"Saves {saved}% of {what}" if saved > 0 else f"Adds {-saved}% to {what}"
        if not saved:
            money = f"Does not change {what}"
        elif self.priced:
            money += f" ({format_money(now.cost.expected)} to {format_money(candidate.cost.expected)})"
        if low != high:
            # A few sessions say nothing of other work, so their range is mostly that of the assumptions.
            lead = "it could be" if self.verdict == "too_few" else "on other work, expect"
            money += f"; {lead} anything from {_less(low)} to {_less(high)}"
        before, after = round(now.compactions.expected), round(candidate.compactions.expected)
        count = plural(before, "compaction")
        noticed = f"You would still have {count}" if before == after else f"You would go from {count} to {after:,}"
        lost = f"up to {percent(candidate.loss.expected)} is lost (now {percent(now.loss.expected)})"
        return f"{money}. {noticed}. Of what the agent needed later, {lost}."

    @property
    def present_sentence(self) -> str:
        if not self.present:
            return ""
        threshold, how = (
            " to ".join(self._present_thresholds),
            _SOURCES.get(self.source, "unless you have changed that"),
        )
        by_hand = sum(each.trials.by_hand for each in self.sessions if each.trials)
        also = f", and you compacted {plural(by_hand, 'session')} by hand" if by_hand else ""
        if self.source == "off":
            return f"{self.agent} is set never to compact by itself{also}."
        how += ", depending on the model" if len(self._present_thresholds) > 1 else ""
        return f"{self.agent} now compacts at {threshold} {how}{also}."

    @property
    def evidence_sentence(self) -> str:
        count = len(self.sessions)
        if self.verdict == "too_few":
            return (
                f"The evidence is thin: advice takes {FEWEST_SESSIONS} long sessions, and this has {count or 'none'}."
            )
        judged = f"Judged on {plural(count, 'long session')}"
        return f"{judged}, but the evidence is thin: leaving one out changes the advice." if self.thin else f"{judged}."

    @property
    def assumptions_sentence(self) -> str:
        """Return a sentence on what the replays assume that a compaction leaves, and where that figure comes from."""
        trials = next((each.trials for each in self.sessions), None)
        if not trials:
            return ""
        whose = "as is usual" if trials.assumptions.put_back is None else "as yours did"
        left, reread = format_tokens(trials.left), format_tokens(trials.assumptions.reread)
        return f"A compaction is taken to leave {left} of new text, {whose}, and the agent to read {reread} again."

    @property
    def change_sentence(self) -> str:
        """Return sentences that compare the cost before and after the user changed the setting, or an empty text."""
        if not self.change:
            return ""
        before, after = self.change
        hundred = [100 * period.cost / max(period.calls, 1) for period in self.change]
        then, now = (format_money(each) if self.priced else f"{format_tokens(round(each))} tokens" for each in hundred)
        return (
            f"Since you changed the setting, 100 calls have cost {now}, with {plural(after.compactions, 'compaction')} "
            f"in {plural(after.sessions, 'long session')}. Before, they cost {then}, with {before.compactions:,} "
            f"in {before.sessions:,}. The work differed too."
        )


def _less(saved: int) -> str:
    return f"{saved}% less" if saved > 0 else f"{-saved}% more" if saved else "no change"
