"""This module infers a Claude Code session's window, which its file does not state but some records reveal."""

import re
from typing import Any

from inspector.files.json_values import mapping, string
from inspector.model.providers import Claude, claude_of, is_claude, is_claude_from
from inspector.model.session import Session
from inspector.tokens.windows import LARGE_CLAUDE_WINDOW, SMALL_CLAUDE_WINDOW

RESERVE = 33_000
"""The CLI compacts this far short of the window that it assumes."""
SMALLEST_WINDOW, REPLY_ROOM = 100_000, 20_000
"""The CLI ignores an `autoCompactWindow` below `SMALLEST_WINDOW`.

The variable `PERCENT` sets its threshold as a percentage of that window less `REPLY_ROOM`.
"""
PERCENT = "CLAUDE_AUTOCOMPACT_PCT_OVERRIDE"
DEFAULT_MODEL = "claude-opus-5-6"
"""Claude Code 2.1.358 resumes a session with this model when nobody has chosen one."""
# Without `[1m]`, the newer models are compacted as if their window were this.
_DEFAULT_SHARE_OF_LARGE = 400_000
_SIGNATURE = re.compile(rb"Co-Authored-By: Claude (\w+) (\d)(?:\.(\d\d?))? \(1M context\)", re.IGNORECASE)
_REFUSAL = re.compile(rb"prompt is too long: \d+ tokens (?:>|\\u003e) (\d{5,8}) maximum", re.IGNORECASE)


def named(attachment: dict[str, Any]) -> tuple[str, int]:
    """Return the model that a `model` attachment names, and its window if it has the `[1m]` suffix, or else 0.

    Replies lack that suffix.
    """
    model = string(mapping(attachment.get("identity")).get("modelId"))
    return model.removesuffix("[1m]"), LARGE_CLAUDE_WINDOW if model.endswith("[1m]") else 0


def signed(reply: bytes, model: str) -> int | None:
    """Return the large window if a reply signs a commit as the model's "(1M context)" variant, or else None."""
    signatures = _SIGNATURE.findall(reply) if b"(1M context)" in reply else ()
    names = {Claude(name.decode().lower(), (int(major), int(minor or 0))) for name, major, minor in signatures}
    return LARGE_CLAUDE_WINDOW if signatures and claude_of(model) in names else None


def refused_at(error: bytes) -> int | None:
    match = _REFUSAL.search(error)
    return int(match[1]) if match else None


def usual(model: str) -> int | None:
    """Return the window that the CLI gives a Claude model without `[1m]`, or None for any other model.

    For 4.6 that is less than the model can take.
    """
    if not is_claude(model) or "[1m]" in model:
        return None
    return LARGE_CLAUDE_WINDOW if is_claude_from(model, 4, 7) else SMALL_CLAUDE_WINDOW


def compacts_by(session: Session) -> int | None:
    """Return the threshold at which the CLI compacts whatever the window, or None if the session has more room.

    The CLI treats another maker's model as a Claude with the small window.
    """
    model = session.counted_model
    assumed = _DEFAULT_SHARE_OF_LARGE if is_claude_from(model, 4, 7) else SMALL_CLAUDE_WINDOW
    has_more_room = session.window is not None or "[1m]" in model or session.peak_tokens > assumed
    return None if has_more_room else assumed - RESERVE


def compacting_at(threshold: int) -> tuple[int, dict[str, str]]:
    """Return the `autoCompactWindow` that makes the CLI compact at a threshold, and any variable that it needs."""
    if threshold + RESERVE >= SMALLEST_WINDOW:
        return threshold + RESERVE, {}
    return SMALLEST_WINDOW, {PERCENT: f"{max(100 * threshold / (SMALLEST_WINDOW - REPLY_ROOM), 1):.3g}"}
