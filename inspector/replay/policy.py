"""This module defines a policy, which says when each stage of compaction fires and what the stage keeps.

The field names are also the keys of a policy file.
"""

from typing import Annotated

from msgspec import Meta, Struct

from inspector.formats.registry import rules_module

MOST_TOKENS = 100_000_000
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=MOST_TOKENS)]

STAGES = ("budget", "snip", "clear", "collapse", "fit", "compress")
"""`STAGES` names the stages in the order that they run before each call."""
WELL_BELOW = 0.85
"""A compaction that leaves more than this share of its threshold is not made, as it would soon be due again."""


def stage_verb(stage: str) -> str:
    """Return the word for what a stage does. The `compress` stage is the agent's own summary, which compacts."""
    return "compact" if stage == "compress" else stage


class Budget(Struct, frozen=True, forbid_unknown_fields=True):
    """The `Budget` stage cuts a new tool output that is too large down to a preview."""

    on: bool = False
    above: Count = 50_000
    keep: Count = 2_000
    """An output longer than `above` characters is cut to `keep` characters. Agents also limit outputs by characters."""


class Triggered(Struct, frozen=True, forbid_unknown_fields=True):
    """`Triggered` is the base class of the stages that fire when the context reaches a threshold."""

    on: bool = False
    at: Share = 1.0
    reserve: Count = 0
    """The stage fires no later than `reserve` tokens short of the window, but `reserve` takes at most half the
    window.
    """
    limit: Count | None = None
    """The stage fires at `limit` tokens at the latest, however large the window is."""
    turn_start: bool = False
    """If `turn_start` is set, the stage fires only on the first call after a message from the user."""
    recount_thinking: bool = False
    """If `recount_thinking` is set, the thinking of earlier turns counts twice towards the threshold, as in Codex."""

    def threshold(self, window: int) -> int:
        """Return the stage's threshold in tokens, which is the lowest that `at`, `reserve` and `limit` give."""
        return min(round(self.at * window), max(window - self.reserve, window // 2), self.limit or window)


class Snipping(Triggered, frozen=True):
    at: Share = 0.7
    target: Share = 0.6
    keep_messages: Count = 12
    rules: str = "default"
    """`rules` names the safety rules for a snip: "default" for ours, or the format of an agent that has its own."""

    def __post_init__(self) -> None:
        if self.rules != "default" and not rules_module(self.rules):
            raise ValueError(f"there are no rules named {self.rules!r}")


class Clearing(Triggered, frozen=True):
    at: Share = 0.5
    keep_results: Count = 3
    keep_tokens: Count = 0
    least: Count = 10_000
    """The stage waits until it can free `least` tokens, because every edit invalidates the prompt cache."""


class Collapsing(Triggered, frozen=True):
    at: Share = 0.75
    target: Share = 0.65
    keep_messages: Count = 12


class Fitting(Triggered, frozen=True):
    """The `Fitting` stage makes the same plan as the `fit` command. `connect --compact-at` switches it on."""

    at: Share = 0.7
    leaves: Share = 0.6
    """`leaves` is the size to fit to. It is a share of the stage's threshold, so that it suits a window of any size."""
    keep_messages: Count = 12


class Compressing(Triggered, frozen=True):
    """The `Compressing` stage replaces all but the newest messages by a summary.

    Of `keep_messages`, `keep_tokens` and `keep_share`, the one that keeps most decides how many messages stay.
    """

    on: bool = True
    at: Share = 0.8
    keep_messages: Count = 6
    keep_tokens: Count = 0
    keep_share: Share = 0.0
    keep_requests: Count = 0
    """The user's own earlier messages stay too, newest first, up to `keep_requests` tokens."""
    puts_back: Count = 0
    """`puts_back` counts the tokens that the agent itself adds after a summary, such as the files that it had open."""
    running_sum: bool = False
    """If `running_sum` is set, the threshold applies to the input and output of all calls since the stage last
    fired, and not to the size of the context.
    """
    sum_restarts_at: Count = 0
    """After a compression, the running sum starts again from `sum_restarts_at` tokens."""
    longest_summary: Annotated[int, Meta(ge=1, le=MOST_TOKENS)] | None = None
    """`longest_summary` caps the tokens that a replay assumes for a summary, for an agent that asks for a short one."""


class Policy(Struct, frozen=True, forbid_unknown_fields=True):
    name: str = "Untitled"
    agent: str = ""
    """`agent` names the format of the agent that the policy imitates, if any."""
    notes: tuple[str, ...] = ()
    """`notes` tells the user where the policy only approximates that agent."""
    window: Count | None = None
    """`window` is the context window in tokens. None means the session's own, and 0 turns automatic compaction off."""
    budget: Budget = Budget()
    snip: Snipping = Snipping()
    clear: Clearing = Clearing()
    collapse: Collapsing = Collapsing()
    fit: Fitting = Fitting()
    compress: Compressing = Compressing()

    @property
    def triggered(self) -> dict[str, Triggered]:
        return {
            "snip": self.snip,
            "clear": self.clear,
            "collapse": self.collapse,
            "fit": self.fit,
            "compress": self.compress,
        }

    def window_for(self, session_window: int) -> int:
        return session_window if self.window is None else self.window

    def thresholds(self, session_window: int) -> dict[str, int]:
        """Return the threshold in tokens of each stage that is switched on, by the stage's name."""
        window = self.window_for(session_window)
        return {name: stage.threshold(window) for name, stage in self.triggered.items() if stage.on and window}
