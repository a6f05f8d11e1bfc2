"""This module makes a fit plan: it ranks what could be cut, searches for enough of it, and explains each step."""

from inspector.compaction.auto_snip import DEFAULT_RULES, size_to_fit
from inspector.compaction.fit.choice import Choice
from inspector.compaction.fit.distant import bears_out, distant_rows
from inspector.compaction.fit.obstacles import obstacles
from inspector.compaction.fit.plan import FitPlan, Size
from inspector.compaction.fit.ranking import ranking_of, with_texts_kept
from inspector.compaction.fit.search import Search
from inspector.compaction.fit.steps import steps_of
from inspector.compaction.safety import essentials, movable_rows, pin_protections
from inspector.context.view import Context
from inspector.model.errors import Progress, no_progress

_RANKING_SHARE = 0.7
_SHARE_TO_FILL = 0.8


def room_below(limit: int) -> int:
    """Return a size to fit to that leaves the agent room to work before it reaches this limit again."""
    return int(round(limit * _SHARE_TO_FILL, -3)) or limit


def plan_fit(
    context: Context,
    target: int,
    keep_newest: int = DEFAULT_RULES.keep_newest,
    unticked: frozenset[int] = frozenset(),
    progress: Progress = no_progress,
    size: Size = size_to_fit,
    apart: frozenset[int] = frozenset(),
) -> FitPlan:
    """Plan the cuts that bring the context down to `target` tokens, or as close to that as they can.

    The `unticked` rows are left alone. The rows in `apart` may be cut, but only in steps of their own, so that the user
    can leave those steps unticked.
    """
    if size(context) <= target:
        return FitPlan(context, target, size=size)
    rows = movable_rows(context)
    protected = essentials(context, rows, keep_newest)
    spared = unticked | protected.keys()
    held = unticked | pin_protections(context).keys()
    newest = [row for row in protected if row not in held]
    search = Search(target, keep_newest, spared, newest, check=lambda: progress(_RANKING_SHARE))

    def best(distant: frozenset[int]) -> Choice:
        free = [row for row in rows if row not in spared and row not in distant]
        ranking = ranking_of(context, free, distant, lambda share: progress(share * _RANKING_SHARE))
        return search.run(Choice(ranking, size))

    if not bears_out(choice := best(distant_rows(with_texts_kept(context), target, spared))):
        choice = best(frozenset())
    in_the_way = obstacles(choice.outcome, choice.total, protected, unticked) if choice.total > target else ()
    return FitPlan(context, target, steps_of(choice, apart), size, in_the_way)
