"""This module works out which session each saved copy was made from, as far as the files show."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import closing
from functools import cache

import numpy as np

from inspector.document.library import project_name
from inspector.formats.writing.naming import as_edited, has_edited_name, plain_stem
from inspector.library.collection import CollectedSession, Unreadable
from inspector.library.figures import CALL, COMPANION
from inspector.library.overview import figures_of
from inspector.model.errors import Progress, no_progress
from inspector.model.session import Address


def originals_of(items: Sequence[CollectedSession], progress: Progress = no_progress) -> dict[Address, Address]:
    """Map the address of each saved copy to that of its original, where the original is among these sessions.

    The original is the session with which the copy shares the most calls. If it shares none, the file names and then
    the titles are compared. A copy of a copy belongs to the first original.
    """
    keys, homes, copies = {}, {}, []
    with closing(figures_of(items, progress)) as results:
        for item, figures in results:
            if not isinstance(figures, Unreadable) and figures != COMPANION:
                keys[item] = np.frombuffer(figures.calls, CALL)["keys"].flatten()
                homes[item] = figures.format, project_name(figures.project)
                copies += [item] if figures.is_copy else []
    holders = defaultdict(list)
    for copy in copies:
        for key in set(keys.pop(copy).tolist()):
            holders[key].append(copy)
    shared: dict[CollectedSession, Counter[CollectedSession]] = {copy: Counter() for copy in copies}
    for item, own in reversed(keys.items()):  # In a tie the oldest session wins, as the others are its forks.
        progress(1.0)
        for key in holders.keys() & own.tolist():
            for copy in holders[key]:
                shared[copy][item] += 1

    @cache
    def edited_title(item: CollectedSession) -> str:
        progress(1.0)
        return as_edited(listing.title) if (listing := item.titled()) else ""

    originals = {}
    for copy in copies:
        neighbours = [] if shared[copy] else [item for item in keys if homes[item] == homes[copy]]
        likely = (
            [item for item, _ in shared[copy].most_common(1)]
            or [item for item in neighbours if _is_named_after(copy, item)]
            or [item for item in neighbours if edited_title(item) == edited_title(copy) != ""]
        )
        if len(likely) == 1:
            originals[copy.address] = likely[0].address
    return originals


def _is_named_after(copy: CollectedSession, original: CollectedSession) -> bool:
    path = copy.address.path
    return has_edited_name(path) and path.stem.rpartition("-edited-")[0] == plain_stem(original.address.path)
