"""This module defines the requests that a user can make. Each is a frozen value, which `plan` turns into a proposal.

Rows count from 0. A setting that is None takes its value from the request's preset, or else is the usual one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from inspector.compaction.clear import LIMIT_CHARACTERS
from inspector.compaction.lost.item import Lost
from inspector.findings.finding import Finding
from inspector.replay.policy import Policy
from inspector.text.numbers import Size
from inspector.tokens.timing import Ints

Rows = Sequence[int] | Ints


@dataclass(frozen=True)
class SnipRows:
    """Remove rows that a person chose, and any rows that cannot be sent without them.

    The model is never offered the removed text to read back.
    """

    rows: Rows
    and_between: bool = False
    """Also take the markers and summaries that are shown between the first row and the last."""


@dataclass(frozen=True)
class AutoSnip:
    """Remove one run of consecutive rows that is safe to lose from the middle of the history."""

    preset: str | None = None
    trigger: float | None = None
    target: float | None = None
    keep_messages: int | None = None
    only_above_target: bool = False
    """Do nothing to a context that is within the target already. Otherwise it loses the whole safe run."""


@dataclass(frozen=True)
class DropWork:
    """Remove the tool calls, results and thinking among these rows, and keep what was asked and answered."""

    rows: Rows
    and_between: bool = False


@dataclass(frozen=True)
class DropOldWork:
    """Drop the work of all but the newest turns. Each step of a long turn counts as a turn."""

    keep_turns: int


@dataclass(frozen=True)
class ClearRows:
    """Replace the outputs and images among these rows by stubs, and remove the calls that have bulky arguments."""

    rows: Rows
    keep_names: bool = True


@dataclass(frozen=True)
class ClearOld:
    """Clear all but the newest outputs."""

    preset: str | None = None
    keep_results: int | None = None
    keep_tokens: int | None = None
    tools: tuple[str, ...] = ()
    """If any tools are named here, only their outputs are cleared."""
    larger_than: int = 0
    arguments: bool = False
    images: bool = False
    errors: bool = False
    keep_names: bool = True


@dataclass(frozen=True)
class CutOversized:
    """Cut every output of more than `limit` characters down to a preview."""

    limit: int = LIMIT_CHARACTERS
    preview: int | None = None


@dataclass(frozen=True)
class DropThinking:
    rows: Rows | None = None
    """None stands for all the thinking that can go."""


@dataclass(frozen=True)
class CompressRows:
    """Replace everything from the first of these rows to the last by a summary."""

    rows: Rows
    summary: str | None = None
    """None asks for the built-in summary."""
    budget: int | None = None
    hurried: bool = False
    """Set this while the preview follows the mouse or the keyboard. Its cautions may then rest on only some outputs."""


@dataclass(frozen=True)
class CompressOld:
    """Replace all but the newest messages by a summary."""

    preset: str | None = None
    keep_messages: int | None = None
    keep_tokens: int | None = None
    summary: str | None = None
    budget: int | None = None


@dataclass(frozen=True)
class Fit:
    """Bring the context down to a target size with the cuts that lose least."""

    target: Size
    preset: str | None = None
    keep_messages: int | None = None
    spared: frozenset[int] = frozenset()
    """The plan leaves these rows alone."""
    apart: frozenset[int] = frozenset()
    """These rows may go, but only in steps of their own, which the user can then leave out."""


@dataclass(frozen=True)
class Remedy:
    """Make the cut or the mask that each of these findings suggests."""

    findings: Sequence[Finding]


@dataclass(frozen=True)
class ApplyPolicy:
    """Make the edits that a policy would make before the next call."""

    policy: Policy


@dataclass(frozen=True)
class Mend:
    """Make the doctor's repairs."""

    skipped: frozenset[int] = frozenset()
    """The faults at these positions in the diagnosis are left as they are."""


@dataclass(frozen=True)
class Redact:
    """Mask the secrets that are found, and these texts, everywhere."""

    texts: tuple[str, ...] = field(default=(), repr=False)


@dataclass(frozen=True)
class PinRows:
    rows: Rows
    pinned: bool = True


@dataclass(frozen=True)
class RestoreCuts:
    """Undo the user's cuts that have these numbers."""

    cuts: Sequence[int]


@dataclass(frozen=True)
class RestoreCleared:
    """Send these cleared rows in full again."""

    rows: Rows


@dataclass(frozen=True)
class BringBackRows:
    """Send these rows again, whichever cut took them."""

    rows: Rows
    then_fit: bool = False
    """If the agent would compact the result at once, fit it. The next three requests have this setting too."""


@dataclass(frozen=True)
class BringBackLost:
    """Send again the user's rules and decisions that a compaction left out, and the files that were being edited."""

    items: Sequence[Lost] | None = None
    """None stands for everything that was lost."""
    then_fit: bool = False


@dataclass(frozen=True)
class UndoCompaction:
    cut: int
    then_fit: bool = False


@dataclass(frozen=True)
class ContinueFrom:
    """End the session with this turn, as the context was then."""

    turn: int
    then_fit: bool = False


@dataclass(frozen=True)
class RewordSummary:
    """Send this text in place of the summary of one of the agent's compactions."""

    cut: int
    text: str


Request = (
    SnipRows
    | AutoSnip
    | DropWork
    | DropOldWork
    | ClearRows
    | ClearOld
    | CutOversized
    | DropThinking
    | CompressRows
    | CompressOld
    | Fit
    | Remedy
    | ApplyPolicy
    | Mend
    | Redact
    | PinRows
    | RestoreCuts
    | RestoreCleared
    | BringBackRows
    | BringBackLost
    | UndoCompaction
    | ContinueFrom
    | RewordSummary
)


@dataclass(frozen=True)
class Copy:
    """Deliver a new session of the same agent."""

    leave_out: bool = False
    """Keep nothing of what was cut in the new file, so that it can be neither restored nor read back."""


@dataclass(frozen=True)
class Conversion:
    """Deliver the context as a new session of another agent."""

    to: str
    """This is the name of the new agent's format."""
    window: int | None = None
    fit: bool = False
    summarise: bool = True
    """Put our own summary in place of an encrypted one."""
    project: str = ""
    """The new agent works in this folder."""
    include_cut: bool = False
    """Let the title, the stubs and the markers quote what the user cut."""
    keep_secrets: bool = False


@dataclass(frozen=True)
class Export:
    """Deliver the session as Markdown, or its context as the messages of an API."""

    kind: str
    only_sent: bool = False
    """Leave the history that the agent has compacted out of the Markdown too."""
    include_cut: bool = False
    """Put what the user cut in the Markdown, and let the title, the stubs and the markers quote it."""
    keep_secrets: bool = False


Delivery = Copy | Conversion | Export
