"""What every edit command does with its proposal: preview it, save it if asked, and report."""

import argparse
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from inspector.cli.printing import print_json, say
from inspector.compaction.price import EditPrice, price_of
from inspector.compaction.proposal import Proposal
from inspector.compaction.rules import agents_warning
from inspector.compaction.secrets import SUMMARY_MAY_QUOTE, has_own_summary, unquoting
from inspector.document.document import Document
from inspector.document.saving import STILL_REFUSED, SavedSession, lacked_by_copy, missed_by_saving, save
from inspector.model.errors import SaveError
from inspector.text.numbers import format_estimate, format_tokens
from inspector.text.wording import plural
from inspector.tokens.prices import next_prices

_CONTINUE_ELSEWHERE = (
    "`convert` continues it in another agent; to take an edit along, use File > Continue In in the window."
)


def finish_edit(
    document: Document,
    proposal: Proposal,
    options: argparse.Namespace,
    keys: Mapping[str, Any] | None = None,
    lines: Sequence[str] = (),
    without_edits: bool = False,
) -> None:
    """`keys` and `lines` are what this command adds to the JSON and to the text. `without_edits` saves even so."""
    saved = None
    if proposal.edits and options.leave_out:
        proposal = replace(proposal, edits=(*proposal.edits, *unquoting(proposal.after)))
        if has_own_summary(proposal.after):
            print(f"warning: {SUMMARY_MAY_QUOTE}", file=sys.stderr)
    if (proposal.edits or without_edits) and (options.save or options.output):
        if cannot := document.session.traits.cannot_save:
            raise SaveError(f"{cannot} {_CONTINUE_ELSEWHERE}")
        saved = save(document.loaded, proposal.after, options.output, keep_removed=not options.leave_out)
        if missed := missed_by_saving(document.loaded):
            print(f"warning: {missed}", file=sys.stderr)
        lines = [*lines, *filter(None, [lacked_by_copy(proposal.after, not options.leave_out)])]
    price = price_of(proposal, next_prices(document.session, proposal.after.total)) if proposal.edits else None
    if options.json:
        print_json({**_as_json(document, proposal, saved, price), **(keys or {})})
    else:
        _describe(document, proposal, saved, [*lines, *([str(price)] if price else [])])
        if without_edits and not (saved or proposal.edits):
            say(document.session.traits.cannot_save or "Add --save or -o DIR to write it.")


def _as_json(
    document: Document, proposal: Proposal, saved: SavedSession | None, price: EditPrice | None
) -> dict[str, Any]:
    return {
        "outcome": proposal.outcome,
        "message": proposal.title,
        "removed_ids": list(dict.fromkeys(proposal.after.message(row).id for row in proposal.rows)),
        "rows": [row + 1 for row in proposal.rows],
        "tokens_before": proposal.before.total,
        "tokens_after": proposal.after.total,
        "notes": [*proposal.remarks, *filter(None, [agents_warning(proposal, document.window)])],
        "cautions": list(proposal.cautions),
        "cache_rewrite": price
        and {"tokens": price.rewritten, "cost": price.cost, "calls_to_pay_off": price.calls_to_pay_off},
        "still_refused": list(saved.refused) if saved else [],
        "saved_to": str(saved.address.path) if saved else None,
        "resume": (saved.resume or None) if saved else None,
    }


def _describe(document: Document, proposal: Proposal, saved: SavedSession | None, lines: Sequence[str]) -> None:
    window = document.window.size
    if proposal.edits and (proposal.freed or proposal.outcome != "mended"):
        before, after = proposal.before.total, proposal.after.total
        effect = (
            f"frees {format_estimate(proposal.freed)}"
            if proposal.freed >= 0
            else f"adds {format_estimate(-proposal.freed)}"
        )
        say(f"{proposal.title}: {effect}, {before / window:.0%} to {after / window:.0%} of {format_tokens(window)}")
        if proposal.rows:
            say(f"  {plural(len(proposal.rows), 'row')} from {proposal.rows[0] + 1} to {proposal.rows[-1] + 1}.")
    else:
        say(proposal.title)
    for line in (*lines, *proposal.remarks):
        say(f"  {line}")
    if proposal.cautions:
        say(f"  Careful: it holds {', '.join(proposal.cautions)}.")
    if warning := agents_warning(proposal, document.window):
        say(f"  Careful! {warning}")
    if saved:
        say_saved(saved)
    elif proposal.edits:
        cannot = document.session.traits.cannot_save
        how = f"{cannot} {_CONTINUE_ELSEWHERE}" if cannot else "Add --save or -o DIR to write a new session."
        say(f"\nThis is a preview. {how}")


def say_saved(saved: SavedSession) -> None:
    say(f"\nSaved {saved.address.path}")
    if saved.refused:
        say("\n  ".join([STILL_REFUSED, *saved.refused, "`doctor` proposes a repair."]))
    if saved.advice:
        say(saved.advice)
    if saved.resume:
        say(f"Resume it{' in PowerShell' if sys.platform == 'win32' else ''} with:\n  {saved.resume}")
