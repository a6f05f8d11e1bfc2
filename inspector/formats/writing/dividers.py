"""What a new summary or snip marker records about itself, in whichever format it is written."""

from typing import Any

from inspector.formats.edit_notes import VERSION
from inspector.model.draft import Draft
from inspector.model.session import Cut


def new_cuts(draft: Draft) -> dict[int, Cut]:
    """The unsaved cuts that have a divider, by its row."""
    return {cut.divider: cut for cut in draft.cuts if cut.divider is not None and draft.is_new(cut.divider)}


def tokens_freed(cut: Cut) -> int:
    return (cut.tokens_before or 0) - (cut.tokens_after or 0)


def divider_details(cut: Cut, removed_ids: list[str]) -> dict[str, Any]:
    return {
        "version": VERSION,
        "divider": cut.action.value,
        "removedIds": list(dict.fromkeys(removed_ids)),
        "removedCount": cut.count,
        "tokensFreed": tokens_freed(cut),
    }
