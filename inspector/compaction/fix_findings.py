"""This module plans the edits that fix findings, such as repeated outputs or noise."""

from collections.abc import Sequence

from inspector.compaction.clear import PREVIEW_CHARACTERS, clearable, described, stubs_for
from inspector.compaction.proposal import Proposal
from inspector.compaction.snip import snip_selection
from inspector.compaction.stubs import preview_of
from inspector.context.view import Context
from inspector.findings.finding import Finding, FindingKind
from inspector.model.edits import Clear, Drop, Edit
from inspector.text.wording import plural

# These reasons go into the stubs, so that the model looks further down and does not run the call again.
_WHY = {
    FindingKind.REPEATED: "the same output comes again below",
    FindingKind.SUPERSEDED: "a newer copy of the file is below",
    FindingKind.RETRIED: "it was tried again below",
}


def remedy(context: Context, findings: Sequence[Finding]) -> Proposal:
    """Propose the edits that fix these findings.

    Noise is snipped, an oversized output is cut to a preview, old thinking is dropped, and the rest is cleared.
    """
    kinds = {row: finding.kind for finding in findings for row in finding.rows}
    noisy = [row for row, kind in kinds.items() if kind is FindingKind.NOISE]
    bulky = clearable(context, sorted(kinds.keys() - noisy))
    previews = {row: _preview(context, row) for row in bulky if kinds[row] is FindingKind.OVERSIZED}
    cleared = [row for row in bulky if row not in previews]
    stubs = previews | stubs_for(context, cleared, {row: _WHY.get(kinds[row], "") for row in cleared})
    snips = snip_selection(context, noisy)

    edits: list[Edit] = [Clear(tuple(bulky), tuple(stubs[row] for row in bulky))] if bulky else []
    thinking = tuple(sorted(row for row, kind in kinds.items() if kind is FindingKind.OLD_THINKING))
    edits += [Drop(thinking)] if thinking else []
    edits += snips.edits
    if not edits:
        return Proposal.nothing(context, "nothing_to_clear", "Nothing here would be made smaller by a stub.")
    deeds = [f"clear {described(context, cleared)}"] if cleared else []
    deeds += [f"cut {plural(len(previews), 'output')} to a preview"] if previews else []
    deeds += [f"snip {plural(len(noisy), 'message')}"] if snips.edits else []
    deeds += [f"drop {plural(len(thinking), 'thinking block')}"] if thinking else []
    outcome = "cleared" if bulky or thinking else "snipped"
    return Proposal(context, tuple(edits), outcome, ", ".join(deeds).capitalize(), cautions=snips.cautions)


def _preview(context: Context, row: int) -> str:
    return preview_of(context, row, min(PREVIEW_CHARACTERS, len(context.original(row).text) // 4))
