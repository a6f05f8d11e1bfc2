"""This module holds the ending that all edit commands share: preview the proposal, save it if asked, and report."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace

from msgspec import Struct

from inspector.cli.printing import print_together, say
from inspector.document.document import Snapshot
from inspector.model.errors import SaveError
from inspector.operations.delivery import STILL_REFUSED, Delivered, deliver
from inspector.operations.delivery.copying import prepare_copy
from inspector.operations.queries import agents_warning
from inspector.operations.reporting import cache_price, edit_result
from inspector.operations.requests import Copy
from inspector.operations.results import Proposal
from inspector.text.numbers import format_estimate, format_tokens
from inspector.text.wording import plural

_CONTINUE_ELSEWHERE = (
    "`convert` continues it in another agent; to take an edit along, use File > Continue In in the window."
)


def finish_edit(
    snapshot: Snapshot,
    proposal: Proposal,
    options: argparse.Namespace,
    details: Sequence[Struct] = (),
    lines: Sequence[str] = (),
    without_edits: bool = False,
) -> None:
    """Print what a proposal does, as text or JSON, and save the edited copy if the flags ask for that.

    `details` is what the command adds to the JSON, and `lines` what it adds to the text. With `without_edits`, a copy
    is saved even if the proposal has no edits.
    """
    saved, session = None, snapshot.context.session
    if proposal.edits or without_edits:
        prepared = prepare_copy(Copy(options.leave_out), snapshot.after(proposal))
        if proposal.edits:
            # The preview is of the copy, whose stubs may quote less than those in the window would.
            proposal = replace(proposal, edits=prepared.context.edits[len(proposal.before.edits) :])
        _warn(*(warning for warning in prepared.warnings if warning not in proposal.notes))
        if options.save or options.output:
            if session.traits.cannot_save:
                raise SaveError(f"{session.traits.cannot_save} {_CONTINUE_ELSEWHERE}")
            saved, lines = deliver(prepared, options.output), [*lines, *prepared.losses]
            _warn(snapshot.missed(), *(prepared.losses if options.json else ()))
    if options.json:
        print_together(edit_result(proposal, snapshot, saved), *details)
    else:
        price = cache_price(proposal)
        _describe(snapshot, proposal, saved, [*lines, *([str(price)] if price else [])])
        if without_edits and not (saved or proposal.edits):
            say(session.traits.cannot_save or "Add --save or -o DIR to write it.")


def _warn(*warnings: str) -> None:
    for warning in filter(None, warnings):
        print(f"warning: {warning}", file=sys.stderr)


def _describe(snapshot: Snapshot, proposal: Proposal, saved: Delivered | None, lines: Sequence[str]) -> None:
    window = snapshot.window.size
    if proposal.edits and (proposal.freed or proposal.outcome not in ("mended", "redacted")):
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
    if warning := agents_warning(proposal, snapshot.window):
        say(f"  Careful! {warning}")
    if saved:
        say_saved(saved)
    elif proposal.edits:
        cannot = snapshot.context.session.traits.cannot_save
        how = f"{cannot} {_CONTINUE_ELSEWHERE}" if cannot else "Add --save or -o DIR to write a new session."
        say(f"\nThis is a preview. {how}")


def say_saved(saved: Delivered) -> None:
    say(f"\nSaved {saved.address.path}")
    if saved.recall:
        say(f"The agent can read back what was cut for space, from {saved.recall}")
    if saved.recall_obstacle:
        say(saved.recall_obstacle)
    if saved.refused:
        say("\n  ".join([STILL_REFUSED, *saved.refused, "`doctor` proposes a repair."]))
    if saved.advice:
        say(saved.advice)
    if saved.resume:
        say(f"Resume it{' in PowerShell' if sys.platform == 'win32' else ''} with:\n  {saved.resume}")
