"""A policy: when each stage of the ladder fires, and what it keeps. The field names are those of a policy file."""

from typing import Annotated

from msgspec import Meta, Struct

from inspector.formats.registry import rules_module

MOST_TOKENS = 100_000_000
Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=0, le=MOST_TOKENS)]

STAGES = ("budget", "snip", "clear", "collapse", "fit", "compress")
"""In the order that they run before each call."""


class Budget(Struct, frozen=True, forbid_unknown_fields=True):
    """Cuts a new tool output that is too large down to a preview."""

    on: bool = False
    above: Count = 50_000
    keep: Count = 2_000
    """Both are in characters, which is how agents limit an output."""


class Triggered(Struct, frozen=True, forbid_unknown_fields=True):
    """A stage that fires when the context reaches a line."""

    on: bool = False
    at: Share = 1.0
    reserve: Count = 0
    """It fires no later than this many tokens short of the window, unless that would be under half of it."""
    limit: Count | None = None
    """It fires at this size at the latest, however large the window."""
    turn_start: bool = False
    """It waits for the first call after the user has spoken."""
    recount_thinking: bool = False
    """It adds the thinking of earlier turns to the size once more, as Codex does."""

    def line(self, window: int) -> int:
        return min(round(self.at * window), max(window - self.reserve, window // 2), self.limit or window)


class Snipping(Triggered, frozen=True):
    at: Share = 0.7
    target: Share = 0.6
    keep_messages: Count = 12
    rules: str = "default"
    """Ours, or the format of an agent that has safety rules of its own."""

    def __post_init__(self) -> None:
        if self.rules != "default" and not rules_module(self.rules):
            raise ValueError(f"there are no rules named {self.rules!r}")


class Clearing(Triggered, frozen=True):
    at: Share = 0.5
    keep_results: Count = 3
    keep_tokens: Count = 0
    least: Count = 10_000
    """It waits until it can free this much, as every edit voids the prompt cache."""


class Collapsing(Triggered, frozen=True):
    at: Share = 0.75
    target: Share = 0.65
    keep_messages: Count = 12


class Fitting(Triggered, frozen=True):
    """This stage makes the same plan as the `fit` command. It is the stage that `connect --compact-at` switches on."""

    at: Share = 0.7
    leaves: Share = 0.6
    """The size to fit to, as a share of this stage's threshold, so that it holds in a window of any size."""
    keep_messages: Count = 12


class Compressing(Triggered, frozen=True):
    """Whichever of the first three `keep` settings keeps most decides."""

    on: bool = True
    at: Share = 0.8
    keep_messages: Count = 6
    keep_tokens: Count = 0
    keep_share: Share = 0.0
    keep_requests: Count = 0
    """The user's own earlier messages stay too, newest first, up to this many tokens."""
    puts_back: Count = 0
    """The tokens that the agent itself adds after a summary, such as the files that it had open."""
    running_sum: bool = False
    """Its line is for the input and output of all calls since it last fired, and not for the context's size."""
    sum_restarts_at: Count = 0
    """The running sum starts again from this figure."""
    longest_summary: Annotated[int, Meta(ge=1, le=MOST_TOKENS)] | None = None
    """A replay assumes no more tokens than this for a summary, where the agent asks for a short one."""


class Policy(Struct, frozen=True, forbid_unknown_fields=True):
    name: str = "Untitled"
    agent: str = ""
    """The format of the agent that it imitates, if any."""
    notes: tuple[str, ...] = ()
    """Where it only approximates that agent."""
    window: Count | None = None
    """The session's own when absent; 0 turns automatic compaction off."""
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

    def lines(self, session_window: int) -> dict[str, int]:
        """The size at which each stage that is switched on fires."""
        window = self.window_for(session_window)
        return {name: stage.line(window) for name, stage in self.triggered.items() if stage.on and window}
