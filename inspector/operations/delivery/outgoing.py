"""This module takes out of a copy, a conversion or an export whatever must not leave with it.

That is the text that the user cut, secrets, and any hint at where the originals are.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from inspector.compaction.redact import masking, without_altered_thinking
from inspector.compaction.stubs import bare_stub, stub_without_quotes
from inspector.context.derive import after
from inspector.context.view import Context
from inspector.conversation.losses import Losses
from inspector.findings.secrets.found import count_in, masks_for, secrets_anywhere
from inspector.model.edits import Clear, Mask
from inspector.model.errors import Progress
from inspector.model.masking import REDACTED, Masks, masked
from inspector.model.message import Kind, State
from inspector.model.session import Action, Author, Cut, Intent
from inspector.text import for_models
from inspector.text.pointers import pointers_in
from inspector.text.wording import plural, title_from

SUMMARY_MAY_QUOTE = "A summary of yours may quote what it replaced; read it before you share the session."
# Claude Code's summary ends with such a line. The path of a transcript holds the session's id.
_POINTS_TO_A_TRANSCRIPT = re.compile(
    r"\n*^[^\n]{0,300}\b(?:transcript|conversation history)\b[^\n]{0,300}[/\\][^\n/\\]*"
    r"[0-9a-f]{8}-[0-9a-f]{4}-[^\n]{0,300}$",
    re.MULTILINE | re.IGNORECASE,
)


def is_redacted(context: Context) -> bool:
    return any(masks.secrets for masks in context.masks)


def for_a_copy(context: Context, leave_out: bool) -> Context:
    """Return the context as a saved copy will send it.

    With `leave_out`, stubs and markers lose what they quote of the cut text. An ordinary copy keeps everything, so that
    it can be restored.
    """
    if leave_out:
        cleared = [row for row in _cleared_by_user(context) if context.states.item(row) == State.CLEARED]
        bare = {row: stub for row in cleared if (stub := bare_stub(context, row)) != context.stubs[row]}
        context = after(context, Clear(tuple(bare), tuple(bare.values()))) if bare else context
    if leave_out or is_redacted(context):
        # What a redacted copy does not send now may be brought back later.
        rows = (context.sent if leave_out else context.order).tolist()
        phrases = (*(_bare_markers(context) if leave_out else ()), *_without_pointers(context, rows))
        context = after(context, *masking(context, Masks(phrases=phrases)))
    dropping = without_altered_thinking(context)
    return after(context, *dropping) if dropping else context


def for_elsewhere(context: Context, rows: Sequence[int], include_cut: bool) -> Context:
    """Return the context with its texts made safe for a conversion or an export of these rows.

    Pointers to the originals are removed, and so are quotes of cut text unless `include_cut` is set. The token counts
    do not change.
    """
    if not include_cut:
        bare = {row: stub_without_quotes(context, row) for row in _cleared_by_user(context)}
        context = replace(context, stubs={**context.stubs, **bare})
    phrases = (*(() if include_cut else _bare_markers(context)), *_without_pointers(context, rows))
    return _with_masks(context, Masks(phrases=phrases))


def with_secrets_masked(context: Context, rows: Sequence[int], losses: Losses, progress: Progress) -> Context:
    """Return the context with every secret masked, and add the number of secrets in these rows to `losses`."""
    secrets = secrets_anywhere(context, progress)
    losses.add("secret", f"masked as {REDACTED}", count_in(context, rows, secrets))
    return _with_masks(context, masks_for(secrets))


def cut_by_user(context: Context) -> set[int]:
    """Return the rows that the user removed, and any that could repeat them: dropped thinking, abandoned branches."""
    cuts = [cut for cut in _users_cuts(context) if cut.intent not in (Intent.GAP, Intent.REPAIR)]
    removed = {row for cut in cuts if cut.action is not Action.CLEAR for row in cut.rows}
    abandoned = (context.states == State.ABANDONED).nonzero()[0].tolist() if cuts else []
    return {*removed, *context.dropped.tolist(), *abandoned}


def has_cuts(context: Context) -> bool:
    return bool(_users_cuts(context))


def note_what_is_withheld(context: Context, losses: Losses) -> None:
    """Tell the user that their cuts stay behind, and that a summary may quote them all the same."""
    if any(cut.count for cut in _users_cuts(context)):
        losses.remark("What you cut is left out, and no stub or marker quotes it.")
    if has_own_summary(context):
        losses.remark(SUMMARY_MAY_QUOTE)


def has_own_summary(context: Context) -> bool:
    summaries = (cut for cut in _users_cuts(context) if cut.action is Action.COMPRESS)
    return any(cut.divider is not None and context.is_sent[cut.divider] for cut in summaries)


def title_without_cut_text(context: Context, title: str) -> str:
    """Return the title if it cannot quote what the user cut, or else one from the first request still sent.

    That each of its words is still sent somewhere is not enough, as it is their order that says something.
    """
    words = " ".join(masked(title, context.masks).rstrip("….").split())
    texts = (" ".join(context.content(row).text.split()) for row in context.sent.tolist())
    if not has_cuts(context) or any(words in text for text in texts):
        return masked(title, context.masks)
    requests = (context.content(row).text for row in context.sent.tolist() if context.kinds.item(row) == Kind.USER)
    return title_from(map(context.session.as_typed, requests)) or f"{context.session.agent} session"


def _users_cuts(context: Context) -> list[Cut]:
    return [cut for cut in context.cuts.values() if cut.author is Author.USER]


def _cleared_by_user(context: Context) -> list[int]:
    """Return the rows whose newest stub comes from a clear by the user.

    A repair does not count, as its stub is the mended row itself and must stay.
    """
    newest = {row: cut for cut in context.cuts.values() if cut.stubs for row in cut.rows}
    return sorted(row for row, cut in newest.items() if cut.author is Author.USER and cut.intent is not Intent.REPAIR)


def _bare_markers(context: Context) -> Iterable[tuple[str, str]]:
    """Yield each of the user's markers that names files or symbols, paired with one that only counts messages."""
    for cut in _users_cuts(context):
        if cut.action is Action.SNIP and cut.divider is not None and cut.count:
            bare = for_models.SNIP_MARKER.format(messages=plural(cut.count, "message"))
            if (text := masked(context.original(cut.divider).text, context.masks)) != bare:
                yield text, bare


def _without_pointers(context: Context, rows: Sequence[int]) -> list[tuple[str, str]]:
    """Return the replacements that delete each line in these rows that points to a transcript or to cut text."""
    lines = []
    for row in rows:
        kind = context.kinds.item(row)
        if kind in (Kind.SUMMARY, Kind.SNIP_MARKER) or row in context.stubs or not context.message(row).tool_id:
            text = masked(context.stubs[row], context.masks) if row in context.stubs else context.content(row).text
            lines += pointers_in(text)
            lines += _POINTS_TO_A_TRANSCRIPT.findall(text) if kind == Kind.SUMMARY else []
    return [(line, "") for line in dict.fromkeys(lines)]


def _with_masks(context: Context, masks: Masks) -> Context:
    """Return the context with these masks applied to its texts, for a conversion or an export.

    No provider gets this context as it is, so the masks need not drop any thinking or count any tokens.
    """
    return after(context, Mask(masks, rows=(), freed=())) if masks else context
