"""This module defines a `Finding`, which names rows that could be removed from a context and says why."""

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
    """A `Finding` names rows that are waste, are small talk or hold a secret, and gives the reason."""

    kind: FindingKind
    rows: tuple[int, ...]
    """`rows` lists the rows that can go, in reading order. No row is in two findings, unless one is of a secret."""
    tokens: int
    """`tokens` is how many tokens the rows add to the context now."""
    subject: str
    """`subject` names the tool call, the file or the words that the finding is about."""
    why: str
    """This clause tells the user why the rows can go. Row numbers in it are counted from 1."""
    keeps: int | None = None
    """`keeps` is the later row that makes `rows` needless. The finding holds only while that row is sent."""

    @property
    def reason(self) -> str:
        return f"{self.subject}: {self.why}."


def by_kind(findings: Sequence[Finding]) -> dict[FindingKind, list[Finding]]:
    """Group findings by their kind. Secrets come first, and then the kinds with the most tokens."""
    groups = {kind: [finding for finding in findings if finding.kind is kind] for kind in FindingKind}
    ranked = sorted(
        groups.items(), key=lambda group: (group[0] is not FindingKind.SECRET, -sum(it.tokens for it in group[1]))
    )
    return {kind: group for kind, group in ranked if group}
