"""Fit the rows into the newest reported input, where they add up to more.

An agent or its provider can shorten old outputs and leave no record of it. Counted in full, such rows would promise
savings that the reported context does not hold. A small excess is only the error of our counts.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from inspector.model.message import Kind
from inspector.model.session import Action, Problem, Session
from inspector.text.numbers import format_estimate
from inspector.text.wording import plural
from inspector.tokens.calibration import starting_point
from inspector.tokens.steps import GrowthSteps
from inspector.tokens.timing import Flags, Floats, Ints, Timing, rounded

_SMALLEST_FALL, _SHARE_OF_INPUT = 4000, 0.05
"""A fall in the input counts as shortened outputs if it is at least this many tokens and this share of the input."""
_LEAST_SHARE_LEFT = 0.02
_TOLERANCE = 0.1


class Fitted(NamedTuple):
    sizes: Ints
    overhead: int
    warning: Problem | None = None


class _Measured(NamedTuple):
    """`_Measured` lists the calls whose input size is known, oldest first, with those sizes."""

    calls: Ints
    inputs: Ints
    rescaled: Floats
    """This is the share by which each call's model counts the same text as fewer tokens than the model before."""


def fitted_to_input(
    session: Session, timing: Timing, steps: GrowthSteps, counted: Fitted, measure: Callable[[str, Kind], int]
) -> Fitted:
    """Return the row sizes and the overhead, reduced until they add up to no more than the newest known input."""
    measured, present = _measured(session, timing, steps)
    if not len(measured.calls):
        return counted
    sizes, whole = np.where(present, counted.sizes, 0).astype(np.float64), present.copy()
    for cut in session.cuts:
        if cut.action is Action.CLEAR and cut.call <= measured.calls[-1]:
            for row, stub in zip(cut.rows, cut.stubs, strict=False):
                sizes[row], whole[row] = measure(stub, session.messages[row].kind) if present[row] else 0, False
    arrivals = np.searchsorted(measured.calls, timing.first_call)
    by_call = np.cumsum(np.bincount(arrivals, sizes, len(measured.calls)))[: len(measured.calls)]
    if counted.overhead >= (newest := measured.inputs[-1]) > 0:
        # The system prompt and tools have shrunk too. The amount is unknown, so they are reduced in proportion.
        counted = counted._replace(overhead=int(counted.overhead * newest / (by_call[-1] + counted.overhead)))
    excess = by_call + counted.overhead - measured.inputs
    if excess[-1] <= 0:
        return counted

    # Only an excess that lasts until the newest call counts, as one that went away says nothing of the present rows.
    falls = np.diff(np.maximum(np.minimum.accumulate(excess[::-1])[::-1], 0), prepend=0)
    falls -= measured.rescaled * (by_call + counted.overhead)
    is_far = falls >= np.maximum(_SMALLEST_FALL, _SHARE_OF_INPUT * measured.inputs)
    left, least = sizes.copy(), np.where(whole, np.maximum(sizes * _LEAST_SHARE_LEFT, 1), sizes)
    outputs = whole & (timing.kinds == Kind.TOOL_RESULT)
    for step in np.flatnonzero(is_far).tolist():
        _take(left, least, _suspects(left, outputs & (arrivals <= step), arrivals == step, falls[step]), falls[step])
    trimmed = np.flatnonzero(left < sizes)
    _take(left, least, whole, excess[-1] - (sizes - left).sum())
    taken = rounded(sizes - left)
    overhead = max(0, counted.overhead - (round(excess[-1]) - int(taken.sum())))
    far = round(falls[is_far].sum())
    return Fitted(counted.sizes - taken, overhead, _warning(trimmed, far) if far else None)


def _measured(session: Session, timing: Timing, steps: GrowthSteps) -> tuple[_Measured, Flags]:
    """Return the calls whose size is known, and flags for the rows that the newest of them held.

    If a saved copy changed the rows, usage from before the save is ignored, because it describes other rows.
    """
    saved, calls, inputs = session.saved, steps.calls, steps.inputs
    if saved and not saved.complete:
        calls, inputs = calls[calls >= saved.call], inputs[calls >= saved.call]
        if not len(calls):
            present = timing.counted_at(saved.call) & (np.arange(len(timing.kinds)) < saved.rows)
            return _Measured(np.array([saved.call]), np.array([saved.total]), np.zeros(1)), present
    models = [session.calls[call].model for call in calls.tolist()]
    usual = {model: starting_point(model).scale for model in set(models)}
    scales = np.array([usual[model] for model in models])
    rescaled = np.append(0.0, np.maximum(1 - scales[1:] / scales[:-1], 0))
    return _Measured(calls, inputs, rescaled), timing.counted_at(int(calls.max(initial=0)))


def _suspects(sizes: Floats, outputs: Flags, new: Flags, fall: float) -> Flags:
    """Return the outputs to blame for a fall: the new ones if large enough, else the only one of its size, else all."""
    if sizes[outputs & new].sum() >= fall:
        return outputs & new
    alike = outputs & (sizes >= fall) & (sizes <= (1 + _TOLERANCE) * fall)
    return alike if alike.sum() == 1 else outputs


def _take(sizes: Floats, least: Floats, rows: Flags, tokens: float) -> None:
    """Subtract `tokens` from these rows' `sizes` in place, in proportion to what each has above `least`."""
    spare = np.where(rows, sizes - least, 0)
    sizes -= spare * min(1.0, tokens / max(spare.sum(), 1))


def _warning(rows: Ints, tokens: int) -> Problem:
    if len(rows) == 1:
        which = f"The output in row {rows[0] + 1:,} was"
    elif len(rows):
        which = f"Some of {plural(len(rows), 'output')} in rows {rows[0] + 1:,} to {rows[-1] + 1:,} were"
    else:
        which = "Earlier messages were"
    size = format_estimate(tokens)
    return Problem(
        None,
        f"The messages are {size} tokens more than the reported input. {which} probably shortened without a record. "
        f"Sizes and savings follow the report, but a resumed agent may send that {size} again unless you cut it.",
    )
