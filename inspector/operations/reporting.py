"""Describe a proposal or a conversion, and where it was saved, as an `EditResult` and its details."""

from collections.abc import Collection, Mapping, Sequence

from msgspec import structs

from inspector.compaction.fit.plan import FitPlan
from inspector.compaction.price import EditPrice, price_of
from inspector.compaction.proposal import Proposal
from inspector.compaction.rules import Safety, agents_warning
from inspector.compaction.safety import Protection
from inspector.context.view import Context
from inspector.doctor.diagnosis import Diagnosis
from inspector.document.document import Snapshot
from inspector.model.message import Kind
from inspector.operations.delivery import Delivered, Handover
from inspector.operations.results import (
    CacheRewrite,
    CompressDetails,
    ConversionDetails,
    DoctorDetails,
    DoctorProblem,
    EditResult,
    FitDetails,
    FitObstacle,
    FitStep,
    OwnEstimate,
    ProtectedRows,
    RestoreDetails,
    SnipDetails,
)
from inspector.summaries.dropped import mentions
from inspector.tokens.prices import next_prices


def cache_price(proposal: Proposal) -> EditPrice | None:
    """Return the cost of rewriting the prompt cache after an edit, or None if the edit changes nothing that is sent."""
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


def conversion_details(handover: Handover) -> ConversionDetails:
    return ConversionDetails(
        window=handover.arrived.window.size,
        compacts_at=handover.threshold,
        fits=not handover.too_large,
        losses=list(handover.losses),
    )


def own_estimate(proposal: Proposal, safety: Safety) -> OwnEstimate:
    return OwnEstimate(safety.size(proposal.before), safety.size(proposal.after))


def fit_details(plan: FitPlan, proposal: Proposal, skipped: Collection[int]) -> FitDetails:
    """Return what a fit adds to an edit's JSON. `skipped` numbers the steps that the proposal leaves out, from 1."""
    steps = [
        FitStep(
            n=number,
            kind=step.stage.value,
            rows=[row + 1 for row in step.rows],
            tokens=step.saving,
            title=step.title,
            reason=step.reason,
            skipped=number in skipped,
        )
        for number, step in enumerate(plan.steps, 1)
    ]
    return FitDetails(
        target=plan.target,
        reached=plan.size(proposal.after) <= plan.target,
        steps=steps,
        obstacles=[FitObstacle(obstacle.key, obstacle.tokens) for obstacle in plan.obstacles],
    )


def snip_details(reasons: Mapping[int, Protection]) -> SnipDetails:
    """Return the protected rows for `snip --why`, with consecutive rows that share a reason grouped together."""
    runs: list[ProtectedRows] = []
    for row, reason in sorted(reasons.items()):
        if reasons.get(row - 1) is reason:
            runs[-1].rows.append(row + 1)
        else:
            runs.append(ProtectedRows([row + 1], reason.name.lower()))
    return SnipDetails(runs)


def compress_details(proposal: Proposal, summary: str) -> CompressDetails:
    dropped = mentions(proposal.before, proposal.rows).dropped_by(summary)
    return CompressDetails(
        summary=summary or None,
        summary_tokens=proposal.before.ledger.counts.measure(summary, Kind.SUMMARY) if summary else 0,
        dropped_files=list(dropped.files),
        dropped_names=list(dropped.names),
    )


def restore_details(proposal: Proposal) -> RestoreDetails:
    return RestoreDetails([row + 1 for row in proposal.returned])


def doctor_details(diagnosis: Diagnosis) -> DoctorDetails:
    problems = [
        DoctorProblem(
            kind=fault.kind,
            rows=[row + 1 for row in fault.rows],
            message=fault.message,
            blocks=fault.blocks,
            repair=fault.remedy,
        )
        for fault in diagnosis.faults
    ]
    return DoctorDetails(
        verdict=diagnosis.verdict.value,
        summary=diagnosis.summary,
        failures=[failure.message for failure in diagnosis.context.session.failures],
        problems=problems,
    )


def _ids(context: Context, rows: Sequence[int]) -> list[str]:
    return list(dict.fromkeys(context.message(row).id for row in rows))


def _with_the_save(result: EditResult, saved: Delivered | None) -> EditResult:
    if saved is None:
        return result
    return structs.replace(
        result,
        notes=[*result.notes, *filter(None, [saved.recall_obstacle])],
        still_refused=list(saved.refused),
        saved_to=str(saved.address.path),
        resume=saved.resume or None,
        recall=str(saved.recall) if saved.recall else None,
    )
