"""Mask secrets, and any text that the user gives, wherever a session has them."""

from inspector.context.view import Context
from inspector.model.edits import Mask
from inspector.model.masking import Masks


def mask_of(context: Context, masks: Masks) -> Mask:
    """The edit that applies these masks, with what it does to the size of each row that is sent."""
    rows, freed, measure = [], [], context.ledger.measure
    for row in context.sent.tolist():
        text, kind = context.content(row).text, context.message(row).kind
        if (new := masks.applied(text)) != text:
            rows.append(row)
            freed.append(measure(text, kind) - measure(new, kind))
    return Mask(masks, tuple(rows), tuple(freed))
