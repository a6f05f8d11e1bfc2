"""The advice for one setting of one agent, and how it is put into words. `thresholds.advise` makes it."""

from typing import Literal, NamedTuple

from inspector.formats.format import AgentSetting
from inspector.library.replays import ReplayedSession
from inspector.library.weighing import FEWEST_SESSIONS
from inspector.replay.session_policy import LineSource
from inspector.replay.sweep import ALIKE
from inspector.replay.table import percent
from inspector.replay.trials import Trial
from inspector.text.numbers import format_money, format_tokens
from inspector.text.wording import plural

_SOURCES = {"setting": "by your setting", "default": "by default", "recorded": "as your sessions show"}


class Span(NamedTuple):
    expected: float
    low: float
    high: float


class CandidateThreshold(NamedTuple):
    """All the counted sessions under one threshold."""

    tokens: int
    cost: Span
    """In US dollars, or in tokens sent unless `Advice.priced`. Its range is that of the assumptions."""
    loss: Span
    """The share of what the agent needed later that would be gone."""
    compactions: Span
    saving: Span
    """The share of the present cost. Its range also allows for other sessions being unlike these."""
    trials: tuple[Trial, ...]
    """There is one for each of `Advice.sessions`, with the curve to draw and the line to open it at."""
    setting: AgentSetting | None = None
    ruled_out: str = ""
    """Why it cannot be advised whatever it saves, as a sentence."""


class SetAside(NamedTuple):
    session: ReplayedSession
    reason: str


class SettingPeriod(NamedTuple):
    """What was recorded in the sessions on one side of a change of the setting."""

    sessions: int
    calls: int
    cost: float
    """In the unit of `CandidateThreshold.cost`."""
    compactions: int


class SettingChange(NamedTuple):
    before: SettingPeriod
    after: SettingPeriod


class Advice(NamedTuple):
    agent: str
    windows: tuple[int, ...]
    """All that the setting affects, in rising order. The thresholds are those of the largest."""
    sessions: tuple[ReplayedSession, ...]
    """Those that are counted, in the order given."""
    set_aside: tuple[SetAside, ...] = ()
    candidates: tuple[CandidateThreshold, ...] = ()
    """They are in rising order. There are none if no session is counted."""
    present: CandidateThreshold | None = None
    """As the user compacts now, by hand too. Its tokens are the highest line that any model has."""
    source: LineSource = "default"
    """Where the present threshold comes from."""
    recommended: CandidateThreshold | None = None
    """None means to stay. With too few sessions it is only the best for those, and `verdict` is not `change`."""
    thin: bool = True
    """There are too few sessions, or leaving one out moves the advice by more than a step."""
    priced: bool = True
    change: SettingChange | None = None
    """Before and after, if the sessions show that the user's setting is new."""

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
        return f"{self.agent}, {sizes}"

    @property
    def headline(self) -> str:
        if self.verdict == "too_few" or not self.present:
            return "Too few sessions"
        if self.recommended:
            return f"Compact at {format_tokens(self.recommended.tokens)}"
        return f"Stay at {self._present_lines[0]}" if len(self._present_lines) == 1 else "Stay as you are"

    @property
    def _present_lines(self) -> list[str]:
        """The lowest and the highest line that `source` gives the sessions' models, or one if they are alike."""
        lines = sorted(
            each.trials.present for each in self.sessions if each.trials and each.trials.source == self.source
        )
        return list(dict.fromkeys(map(format_tokens, (lines[0], lines[-1]))))

    @property
    def reason(self) -> str:
        """The sentences that go under the headline."""
        outcome = self.effect_of(self.recommended) if self.recommended else ""
        if self.verdict == "no_gain":
            outcome = f"No other safe threshold saves clearly more than it loses.{self._passed_over}"
        elif self.verdict == "too_few" and self.recommended:
            outcome = f"The best so far is {format_tokens(self.recommended.tokens)}. {outcome}"
        return " ".join(filter(None, [outcome, self.present_sentence, self.evidence_sentence]))

    @property
    def _passed_over(self) -> str:
        """A further sentence on the highest threshold that would have paid if it were not ruled out."""
        assert self.present
        for each in reversed(self.candidates):
            further_loss = each.loss.expected - self.present.loss.expected
            if each.ruled_out and each.saving.expected >= max(ALIKE, further_loss):
                line, saved = format_tokens(each.tokens), each.saving.expected
                return f" {line} would save {saved:.0%}, but is ruled out. {each.ruled_out}"
        return ""

    def effect_of(self, candidate: CandidateThreshold) -> str:
        """What the user would notice under any candidate: the money, the compactions and the loss."""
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
        line, how = " to ".join(self._present_lines), _SOURCES.get(self.source, "unless you have changed that")
        by_hand = sum(each.trials.by_hand for each in self.sessions if each.trials)
        also = f", and you compacted {plural(by_hand, 'session')} by hand" if by_hand else ""
        how += ", depending on the model" if len(self._present_lines) > 1 else ""
        return f"{self.agent} now compacts at {line} {how}{also}."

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
        """What a compaction is taken to leave, and on whose word."""
        trials = next((each.trials for each in self.sessions), None)
        if not trials:
            return ""
        whose = "as is usual" if trials.assumptions.put_back is None else "as yours did"
        left, reread = format_tokens(trials.left), format_tokens(trials.assumptions.reread)
        return f"A compaction is taken to leave {left} of new text, {whose}, and the agent to read {reread} again."

    @property
    def change_sentence(self) -> str:
        """Before and after the user changed the setting, or nothing."""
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
