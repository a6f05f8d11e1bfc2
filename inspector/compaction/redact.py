"""This module plans the masking of secrets, and of any text that the user gives, throughout a session."""

from collections.abc import Collection, Sequence

from inspector.compaction.proposal import Proposal
from inspector.context.derive import after
from inspector.context.thinking import why_thinking_must_stay
from inspector.context.view import Context
from inspector.findings.secrets.found import masks_for
from inspector.findings.secrets.scanner import Secret
from inspector.model.edits import Drop, Edit, Mask
from inspector.model.errors import EditError
from inspector.model.masking import REDACTED, Masks
from inspector.model.message import Kind
from inspector.text.wording import plural

STILL_IN_THE_ORIGINAL = (
    "The original session still holds what is masked, and the provider has seen it. Rotate each key."
)
_SHORTEST_TEXT = 4


def mask_of(context: Context, masks: Masks) -> Mask:
    """Return the edit that applies these masks, with the tokens that it frees in each row that is sent."""
    rows, freed, measure = [], [], context.ledger.measure
    for row in context.sent.tolist():
        text, kind = context.content(row).text, context.message(row).kind
        if (new := masks.applied(text)) != text:
            rows.append(row)
            freed.append(measure(text, kind) - measure(new, kind))
    return Mask(masks, tuple(rows), tuple(freed))


def masking(context: Context, masks: Masks) -> tuple[Edit, ...]:
    """Return the edits that apply these masks: the mask itself, and a drop of the thinking that it would alter."""
    edits = (mask_of(context, masks),) if masks else ()
    return (*edits, *without_altered_thinking(after(context, *edits)))


def without_altered_thinking(context: Context) -> tuple[Drop, ...]:
    """Return an edit, if needed, that drops the thinking which the context's masks alter.

    Thinking is signed, so a provider refuses it once a word of it is masked.
    """
    if not context.masks or why_thinking_must_stay(context):
        return ()
    thinking = context.sent[context.kinds[context.sent] == Kind.THINKING].tolist()
    altered = tuple(row for row in thinking if context.content(row).text != context.original(row).text)
    return (Drop(altered),) if altered else ()


def redact(context: Context, secrets: Collection[Secret], texts: Sequence[str]) -> Proposal:
    """Propose to mask these secrets, and these texts that the user gave."""
    for text in texts:
        if len(text.strip()) < _SHORTEST_TEXT or text in REDACTED:
            raise EditError(f"A text to mask needs at least {_SHORTEST_TEXT} characters, and cannot be {REDACTED}.")
    if not (secrets or texts):
        return Proposal.nothing(context, "no_secrets", "No secret was found. To mask anything else, give its text.")
    numbers = {"secret": len(secrets), "text": len(texts)}
    title = "Redact " + " and ".join(plural(number, noun) for noun, number in numbers.items() if number)
    mask, *dropping = masking(context, masks_for(secrets, texts))
    notes = [STILL_IN_THE_ORIGINAL]
    if dropping:
        notes.append("Thinking that quotes it is dropped, since altered thinking would be refused.")
    return Proposal(context, (mask, *dropping), "redacted", title, tuple(notes))
