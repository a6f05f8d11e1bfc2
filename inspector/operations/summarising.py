"""Write a summary for a front end that shows it, or lets the user edit it, before it is proposed."""

from collections.abc import Callable

from inspector.compaction.compress import builtin_summary, compress_range, default_budget, range_tokens
from inspector.compaction.ranges import Range
from inspector.compaction.redact import mask_of
from inspector.context.derive import after
from inspector.context.view import Context
from inspector.findings.secrets.found import count_in, masks_for, secrets_anywhere
from inspector.summaries.by_model import SummaryModel, Writing, write_summary
from inspector.summaries.dialogue import in_order_sent
from inspector.text.wording import plural

__all__ = ["builtin_summary", "default_budget", "masking_remark", "range_tokens", "summary_by_model", "why_no_use"]


def summary_by_model(
    context: Context, chosen: Range, budget: int, model: SummaryModel, watch: Callable[[Writing], None], focus: str = ""
) -> str:
    """Send the range to a model, with every secret that the session holds masked, and give its summary."""
    if masks := masks_for(secrets_anywhere(context)):
        context = after(context, mask_of(context, masks))
    return write_summary(context, chosen.rows, budget, model, watch, focus)


def masking_remark(context: Context, chosen: Range) -> str:
    """Return a sentence on how many secrets in this range are masked before a model gets it, or else an empty text."""
    number = count_in(context, in_order_sent(context, chosen.rows), secrets_anywhere(context))
    return f"{plural(number, 'secret')} {'is' if number == 1 else 'are'} masked in what is sent." if number else ""


def why_no_use(context: Context, chosen: Range, summary: str) -> str:
    """Return why a summary cannot replace the range, such as that it is no shorter, or an empty text if it can."""
    proposal = compress_range(context, chosen, summary, hurried=True)
    return "" if proposal.edits else proposal.title
