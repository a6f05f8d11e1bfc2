"""Describe a proposal or a conversion, and where it was saved, as an `EditResult`."""

from collections.abc import Sequence

from msgspec import structs

from inspector.compaction.price import EditPrice, price_of
from inspector.compaction.proposal import Proposal
from inspector.compaction.rules import agents_warning
from inspector.context.view import Context
from inspector.document.document import Snapshot
from inspector.operations.delivery import Delivered, Handover
from inspector.operations.results import CacheRewrite, EditResult
from inspector.tokens.prices import next_prices


def cache_price(proposal: Proposal) -> EditPrice | None:
    """What it costs that the edit voids the prompt cache. None if it changes nothing that is sent."""
    return price_of(proposal, next_prices(proposal.before.session, proposal.after.total)) if proposal.edits else None


def edit_result(proposal: Proposal, snapshot: Snapshot, saved: Delivered | None) -> EditResult:
    price = cache_price(proposal)
    result = EditResult(
        outcome=proposal.outcome,
        message=proposal.title,
        removed_ids=_ids(proposal.after, proposal.rows),
        rows=[row + 1 for row in proposal.rows],
        tokens_before=proposal.before.total,
        tokens_after=saved.tokens if saved else proposal.after.total,
        notes=[*proposal.remarks, *filter(None, [agents_warning(proposal, snapshot.window)])],
        cautions=list(proposal.cautions),
        cache_rewrite=CacheRewrite(price.rewritten, price.cost, price.calls_to_pay_off) if price else None,
    )
    return _with_the_save(result, saved)


def conversion_result(handover: Handover, cautions: list[str], saved: Delivered | None) -> EditResult:
    context, rows = handover.snapshot.context, handover.plan.proposal().rows if handover.plan else ()
    result = EditResult(
        outcome="converted",
        message=f"Continue in {handover.agent}",
        removed_ids=_ids(context, rows),
        rows=[row + 1 for row in rows],
        tokens_before=context.total,
        tokens_after=handover.tokens,
        notes=list(filter(None, [handover.basis, handover.fitted])),
        cautions=cautions,
    )
    return _with_the_save(result, saved)


def _ids(context: Context, rows: Sequence[int]) -> list[str]:
    return list(dict.fromkeys(context.message(row).id for row in rows))


def _with_the_save(result: EditResult, saved: Delivered | None) -> EditResult:
    if saved is None:
        return result
    return structs.replace(
        result,
        still_refused=list(saved.refused),
        saved_to=str(saved.address.path),
        resume=saved.resume or None,
        recall=str(saved.recall) if saved.recall else None,
    )
