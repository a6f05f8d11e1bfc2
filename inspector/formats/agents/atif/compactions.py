"""This module finds the steps of a trajectory at which the context was replaced by a summary.

Most programs that write trajectories do not mark these, so they are also inferred from falls in the usage.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from inspector.files.json_values import Record
from inspector.formats.agents.atif.steps import is_injected, marks_compaction, parts_content

# A compaction is inferred when the input falls to one of these shares of its size. Dropped thinking and cleared outputs
# lower the input too, but seldom this far. A long user message at that point is taken for the summary, and then a
# smaller fall is enough.
_LEFT_WITH_SUMMARY, _LEFT_WITHOUT, _SMALLEST_FALL, _SHORTEST_SUMMARY = 0.8, 0.5, 5000, 1000


class AtifCompaction(NamedTuple):
    at: int
    """This is the position of the first step that the compaction did not replace."""
    has_summary: bool
    """This is true if the step at `at` is the compaction's summary."""
    is_inferred: bool


def compactions(steps: Sequence[Record], inputs: dict[int, int]) -> dict[int, AtifCompaction]:
    """Return the marked and the inferred compactions, keyed by position.

    `inputs` maps the position of each step that reports an input size to that size, in order.
    """
    marked = [at for at, step in enumerate(steps[:-1], 1) if marks_compaction(step)]
    found = [AtifCompaction(at, steps[at].get("source") == "user", is_inferred=False) for at in marked]
    return {each.at: each for each in (*found, *_inferred(steps, inputs))}


def _inferred(steps: Sequence[Record], inputs: dict[int, int]) -> Iterator[AtifCompaction]:
    positions, sizes = list(inputs), list(inputs.values())
    for number in range(1, len(sizes)):
        between = range(positions[number - 1] + 1, positions[number])
        if any(marks_compaction(steps[at]) for at in between):
            continue
        # Two figures are compared on each side, so that one outlier, such as a sum or a small side request, is ignored.
        before, after = min(sizes[max(0, number - 2) : number]), max(sizes[number : number + 2])
        summary = next((at for at in between if _could_be_summary(steps[at])), None)
        left = _LEFT_WITHOUT if summary is None else _LEFT_WITH_SUMMARY
        if after <= min(before * left, before - _SMALLEST_FALL):
            yield AtifCompaction(between.start if summary is None else summary, summary is not None, is_inferred=True)


def _could_be_summary(step: Record) -> bool:
    is_long = len(parts_content(step.get("message")).text) >= _SHORTEST_SUMMARY
    return step.get("source") == "user" and is_long and not is_injected(step)
