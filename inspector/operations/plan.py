"""This module turns a request and a document's snapshot into a proposal. Front ends reach the planners only here."""

from collections.abc import Collection
from dataclasses import replace
from functools import partial
from typing import assert_never

import numpy as np

from inspector.compaction import clear, going_back
from inspector.compaction.auto_snip import auto_snip, size_to_fit
from inspector.compaction.bring_back import bring_back
from inspector.compaction.compress import builtin_summary, compress_range, nothing_older
from inspector.compaction.fit.plan import FitPlan
from inspector.compaction.fit.planner import plan_fit, room_below
from inspector.compaction.fix_findings import remedy
from inspector.compaction.lost import bring_back_essentials, what_was_lost
from inspector.compaction.pin import pin_rows
from inspector.compaction.proposal import Proposal
from inspector.compaction.ranges import Range, span, whole_range
from inspector.compaction.recall import recallable
from inspector.compaction.redact import redact
from inspector.compaction.restore import restore_cleared, restore_cuts
from inspector.compaction.snip import snip_range, snip_selection
from inspector.compaction.work import drop_old_work, drop_work
from inspector.context.view import Context
from inspector.doctor.diagnosis import Diagnosis, diagnose
from inspector.document.document import Snapshot
from inspector.findings.finding import FindingKind
from inspector.model.errors import Progress, no_progress
from inspector.operations import requests
from inspector.operations.policies import clear_settings, policy_edits, range_before_newest, snip_rules
from inspector.operations.requests import Request, Rows
from inspector.operations.secrets import secrets_of_session
from inspector.text.wording import plural

_BRINGING_BACK = (requests.BringBackRows, requests.BringBackLost, requests.UndoCompaction, requests.ContinueFrom)
_SAVING_SPACE = (
    requests.AutoSnip,
    requests.DropWork,
    requests.DropOldWork,
    requests.ClearRows,
    requests.ClearOld,
    requests.CutOversized,
    requests.CompressRows,
    requests.CompressOld,
    requests.Remedy,
    requests.ApplyPolicy,
)
"""The agent can read back what these requests cut. A fit adds its own pointers, as its target has to allow for them."""


def plan(request: Request, snapshot: Snapshot, progress: Progress = no_progress) -> Proposal:
    """Return the proposal that says what a request would do. Nothing changes until it is applied to the document."""
    proposal = _proposal(request, snapshot, progress)
    if proposal.edits and isinstance(request, _SAVING_SPACE):
        return replace(proposal, edits=recallable(snapshot.context, proposal.edits))
    if isinstance(request, _BRINGING_BACK):
        target = target_if_too_large(proposal, snapshot)
        return _then_fitted(proposal, target, progress) if target and request.then_fit else proposal
    return proposal


def steps_to_fit(request: requests.Fit, snapshot: Snapshot, progress: Progress = no_progress) -> FitPlan:
    """Return the plan for a fit, whose steps the user can leave out before `FitPlan.proposal` makes the proposal."""
    rules = snip_rules(requests.AutoSnip(request.preset, keep_messages=request.keep_messages))
    target, size = request.target.within(rules.safety.usable_window(snapshot.window)), partial(size_to_fit, rules=rules)
    return plan_fit(snapshot.context, target, rules.keep_newest, request.spared, progress, size, request.apart)


def examine(snapshot: Snapshot) -> Diagnosis:
    """Return the doctor's diagnosis of a session: its verdict, and the faults that a `Mend` request repairs."""
    return diagnose(snapshot.context, snapshot.compacts_at)


def repairs(diagnosis: Diagnosis, skipped: Collection[int] = ()) -> Proposal:
    """Return the proposal that repairs a diagnosis's faults, except those at the `skipped` positions."""
    return diagnosis.proposal([fault for at, fault in enumerate(diagnosis.faults) if at in skipped])


def range_of(request: requests.CompressRows | requests.CompressOld, context: Context) -> Range:
    """Return the range of rows that a compress request replaces by a summary."""
    if isinstance(request, requests.CompressOld):
        chosen = range_before_newest(request, context)
        # Injected context that only precedes the range is not worth a remark.
        return chosen._replace(stays=whole_range(context, chosen.rows, markers=True).stays)
    return whole_range(context, _listed(request.rows), markers=True)


def target_if_too_large(proposal: Proposal, snapshot: Snapshot) -> int | None:
    """Return the size to fit to if the agent would compact the result of this proposal at once, or else None."""
    return room_below(snapshot.largest) if proposal.edits and proposal.after.total > snapshot.largest else None


def _proposal(request: Request, snapshot: Snapshot, progress: Progress) -> Proposal:
    context = snapshot.context
    match request:
        case requests.SnipRows(rows, and_between):
            return snip_range(context, _listed(rows)) if and_between else snip_selection(context, rows)
        case requests.AutoSnip():
            return _auto_snip(request, snapshot)
        case requests.DropWork(rows, and_between):
            return drop_work(context, span(context, _listed(rows)) if and_between else rows, progress)
        case requests.DropOldWork(keep_turns):
            return drop_old_work(context, keep_turns)
        case requests.ClearRows(rows, keep_names):
            return clear.clear_rows(context, _listed(rows), keep_names)
        case requests.ClearOld():
            return clear.clear_old(context, **clear_settings(request, context))
        case requests.CutOversized(limit, kept):
            return clear.cut_oversized(context, limit, min(clear.PREVIEW_CHARACTERS, limit) if kept is None else kept)
        case requests.DropThinking(rows):
            return clear.drop_thinking(context, None if rows is None else set(_listed(rows)))
        case requests.CompressRows() | requests.CompressOld():
            return _compress(request, context, progress)
        case requests.Fit():
            return steps_to_fit(request, snapshot, progress).proposal()
        case requests.Remedy(findings) if findings and all(each.kind is FindingKind.SECRET for each in findings):
            return _proposal(requests.Redact(), snapshot, progress)
        case requests.Remedy(findings):
            return remedy(context, [each for each in findings if each.kind is not FindingKind.SECRET])
        case requests.ApplyPolicy(policy):
            return policy_edits(context, policy, snapshot.window.size, progress)
        case requests.Mend(skipped):
            return repairs(examine(snapshot), skipped)
        case requests.Redact(texts):
            return redact(context, secrets_of_session(snapshot, progress), texts)
        case requests.PinRows(rows, pinned):
            return pin_rows(context, _listed(rows), pinned)
        case requests.RestoreCuts(cuts):
            return restore_cuts(context, cuts)
        case requests.RestoreCleared(rows):
            return restore_cleared(context, _listed(rows))
        case requests.BringBackRows(rows):
            return bring_back(context, rows)
        case requests.BringBackLost(items):
            return bring_back_essentials(context, what_was_lost(context) if items is None else items)
        case requests.UndoCompaction(cut):
            return going_back.undo_compaction(context, cut)
        case requests.ContinueFrom(turn):
            return going_back.continue_from(context, turn)
        case requests.RewordSummary(cut, text):
            return going_back.edit_summary(context, cut, text)
        case _:
            assert_never(request)


def _listed(rows: Rows) -> list[int]:
    listed: list[int] = np.asarray(rows, dtype=np.int64).tolist()
    return listed


def _auto_snip(request: requests.AutoSnip, snapshot: Snapshot) -> Proposal:
    context, rules = snapshot.context, snip_rules(request)
    window = rules.safety.usable_window(snapshot.window)
    if not request.only_above_target or rules.excess(size := rules.safety.size(context), window) > 0:
        return auto_snip(context, window, rules)
    title = f"Nothing to snip: at {size / window:.0%} it is within {rules.target:.0%} already"
    counted = (f"That is by {rules.safety.agent}'s count.",) if rules.safety.agent else ()
    return Proposal(context, (), "below_threshold", title, (*counted, "Lower the target to snip."))


def _compress(request: requests.CompressRows | requests.CompressOld, context: Context, progress: Progress) -> Proposal:
    chosen, summary = range_of(request, context), request.summary
    if summary is None:
        summary = builtin_summary(context, chosen, request.budget, progress) if chosen.rows else ""
    if isinstance(request, requests.CompressOld):
        return compress_range(context, chosen, summary) if chosen.rows else nothing_older(context)
    proposal = compress_range(context, chosen, summary, request.hurried)
    recorded = [row for row in chosen.rows if row not in context.dividers]
    if (between := int(np.isin(recorded, [*_listed(request.rows), *chosen.added], invert=True).sum())) > 0:
        note = f"Takes {plural(between, 'unselected message')} too, as a summary stands for one unbroken range."
        return replace(proposal, notes=(note, *proposal.notes))
    return proposal


def _then_fitted(proposal: Proposal, target: int, progress: Progress) -> Proposal:
    steps = plan_fit(proposal.after, target, progress=progress)
    fitting = steps.proposal()
    notes = (*proposal.notes, f"Then: {fitting.title.removesuffix('.')}.", *filter(None, [steps.shortfall]))
    return replace(proposal, edits=(*proposal.edits, *fitting.edits), notes=notes)
