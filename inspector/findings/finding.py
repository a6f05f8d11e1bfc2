"""One thing that could go, and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum


class FindingKind(StrEnum):
    REPEATED = "repeated"
    SUPERSEDED = "superseded"
    RETRIED = "retried"
    OVERSIZED = "oversized"
    OLD_SCREENSHOT = "old_screenshot"
    OLD_THINKING = "old_thinking"
    NOISE = "noise"
    SECRET = "secret"


FINDING_NAMES = {
    FindingKind.REPEATED: "Repeated outputs",
    FindingKind.SUPERSEDED: "Superseded reads",
    FindingKind.RETRIED: "Retried failures",
    FindingKind.OVERSIZED: "Oversized outputs",
    FindingKind.OLD_SCREENSHOT: "Old screenshots",
    FindingKind.OLD_THINKING: "Old thinking",
    FindingKind.NOISE: "Noise",
    FindingKind.SECRET: "Secrets",
}


@dataclass(frozen=True, slots=True)
class Finding:
    kind: FindingKind
    rows: tuple[int, ...]
    """Those that can go, in reading order. No row is in two findings, unless one is of a secret."""
    tokens: int
    """What they add to the context now."""
    subject: str
    """The call, file or words that it is about."""
    why: str
    """Rows are counted from 1 here."""
    keeps: int | None = None
    """The later row that makes them needless. The finding holds only while that row is sent."""

    @property
    def reason(self) -> str:
        return f"{self.subject}: {self.why}."


def by_kind(findings: Sequence[Finding]) -> dict[FindingKind, list[Finding]]:
    """The kinds that occur: secrets first, and then the heaviest."""
    groups = {kind: [finding for finding in findings if finding.kind is kind] for kind in FindingKind}
    ranked = sorted(
        groups.items(), key=lambda group: (group[0] is not FindingKind.SECRET, -sum(it.tokens for it in group[1]))
    )
    return {kind: group for kind, group in ranked if group}
