"""Estimate the size of every row in the provider's tokens, by calibrating tiktoken's counts on reported usage.

A step in this module is the growth of the context between two reported calls; see `GrowthSteps`.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from inspector.model.errors import Progress, no_progress
from inspector.model.message import Kind
from inspector.model.session import Action, Calibration, Problem, Session
from inspector.text.dividers import divider_text
from inspector.tokens import tokenizer
from inspector.tokens.arguments import as_sent
from inspector.tokens.calibration import fit, starting_point
from inspector.tokens.steps import GrowthSteps, steps_of
from inspector.tokens.tally import Tally, guessed_tokens
from inspector.tokens.timing import Flags, Floats, Ints, Timing, rounded, timing_of
from inspector.tokens.trimming import Fitted, fitted_to_input

_FEWEST_STEPS = 40
# No context window holds this much, so the limit only affects files that never say what left the context.
_MOST_TOKENS_AT_ONCE = 2_000_000
# A step's growth is shared among its rows only when it is this close to their estimate.
_TOLERANCE, _SLACK = 0.3, 40
# This wider tolerance applies to rows that are estimated from their length.
_TOLERANCE_OF_ESTIMATES = 0.5
# Even an empty thinking block has a signature of about this length.
_EMPTY_SIGNATURE = 200
# A smaller fall in the reported input cannot be told from the error of the counts.
_SMALLEST_FALL = 1000
_TOLERANCE_OF_FALLS = 0.15


@dataclass(frozen=True, eq=False)
class Counts:
    """`Counts` holds the calibrated tokens of a session's rows and overhead, before any edit."""

    tally: Tally
    timing: Timing
    calibration: Calibration
    sizes: Ints
    """This array holds the tokens of each row before any cut."""
    estimated: Flags
    """This array flags the rows whose size is estimated from their length, because they are no longer sent."""
    overhead: int
    """This is the size of the system prompt and the tool definitions, in tokens."""
    measured: int
    """This is the number of steps of reported usage that the calibration was fitted on."""
    measure: Callable[[str, Kind], int]
    """This function returns the tokens of a row that is not in the file: a stub, a marker or a summary."""
    warning: Problem | None = None
    """This warning is set if rows were counted as shortened, because they far exceed the reported input."""


def count_session(tally: Tally, progress: Progress = no_progress, everything: bool = False) -> Counts:
    """Return the size of every row. Rows that are no longer sent are estimated, unless `everything` is counted.

    The result does not depend on which rows the tally has counted already, so every command and the window agree.
    The rows that are sent have the same sizes with and without `everything`.
    """
    session = tally.session
    timing = timing_of(session)
    steps = steps_of(session, timing)
    starts = _stretch_starts(session, steps)
    sample = _sample(steps, starts)
    guess = Tally.guess(session) if tally.exact.any() else tally
    needed = _needed(guess, timing, steps, sample, starts)
    estimated = ~(needed | everything)
    tally = tally.counting(np.flatnonzero(~estimated).tolist(), progress)
    used = tally.estimating(estimated, guess, timing.kinds)
    sample &= steps.sums((~needed | used.documents).astype(np.float64)) == 0

    features, fixed = _features(used, timing)
    saved = session.saved
    calibration = saved.calibration if saved else starting_point(session.counted_model)
    if not saved or len(session.calls) > saved.call:
        columns = np.column_stack([steps.sums(column) for column in features.T])
        calibration = fit(columns[sample], (steps.growth - steps.sums(fixed))[sample], calibration)
    expected = _with_documents_measured(steps, features @ np.array(calibration) + fixed, used.documents)
    fractions = _reconciled(session, steps, expected, estimated, features[:, 3] > 0)
    sizes = np.maximum(rounded(fractions * needed) + rounded(fractions * ~needed), 1)
    timing = _with_silent_lapses(session, timing, steps, sizes, estimated)
    overhead = _overhead(session, timing, steps, starts, sizes, calibration)
    measure = _measurer(session, calibration, tokenizer.count)
    sizes, overhead, warning = fitted_to_input(session, timing, steps, Fitted(sizes, overhead), measure)
    return Counts(tally, timing, calibration, sizes, estimated, overhead, int(sample.sum()), measure, warning)


def counts_from_length(session: Session) -> Counts:
    """Return the size of every row from its length and the reported growth of the context, without a tokenizer.

    This is for figures over many sessions, in which the errors of single rows cancel out.
    """
    guess = Tally.guess(session)
    counts = count_session(replace(guess, exact=~guess.exact), everything=True)
    return replace(counts, measure=_measurer(session, counts.calibration, guessed_tokens))


def _stretch_starts(session: Session, steps: GrowthSteps) -> list[int]:
    """Return the session's first step and the first since the newest summary, where the context was smallest."""
    newest = max((cut.call for cut in session.cuts if cut.action is Action.COMPRESS), default=0)
    return [step for step in (0, int(np.searchsorted(steps.calls, newest))) if step < len(steps.calls)]


def _sample(steps: GrowthSteps, starts: list[int]) -> Flags:
    """Return the clean steps to calibrate on: those since the newest summary, but at least the newest few."""
    sample = steps.clean.copy()
    recent = np.flatnonzero(sample)[-_FEWEST_STEPS:]
    if len(recent):
        sample[: min(recent[0], starts[1] if len(starts) > 1 else len(sample))] = False
    return sample


def _needed(guess: Tally, timing: Timing, steps: GrowthSteps, sample: Flags, starts: list[int]) -> Flags:
    """Return the rows that are always counted: the present context, and what its calibration and threshold rest on.

    The rows of a step share its reported growth, so a step is counted whole or not at all.
    """
    session, needed = guess.session, np.append(sample, True)[steps.of_row] & steps.counted
    for call in (len(session.calls), *steps.calls[[*starts, -1] if starts else []]):
        needed |= timing.counted_at(int(call))
    # Thinking that has lapsed is still sent, and counts again after going back to its turn.
    has_lapsed = timing.lapses <= len(session.calls)
    for cut, rows in zip(session.cuts, timing.cut_rows, strict=True):
        has_lapsed[rows] &= cut.action is Action.CLEAR
    needed |= has_lapsed & ~timing.abandoned
    for cut in [cut for cut in session.cuts if cut.automatic and cut.action is Action.COMPRESS][-1:]:
        needed |= (timing.first_call == cut.call) & ~timing.abandoned
    shares_growth = np.append(steps.clean, False)[steps.of_row] & steps.counted
    needed |= shares_growth & np.isin(steps.of_row, steps.of_row[needed])
    from_the_end = np.cumsum((guess.text * needed)[::-1])[::-1] - guess.text
    affordable: Flags = needed & (from_the_end < _MOST_TOKENS_AT_ONCE)
    return affordable


def _features(tally: Tally, timing: Timing) -> tuple[Floats, Floats]:
    """Return the rows' features, with a column for each field of `Calibration`, and their uncalibrated tokens.

    Images, implied text and reported reasoning need no calibrating, and make up the second result.
    """
    session = tally.session
    hidden = np.array([message.hidden for message in session.messages], dtype=np.float64)
    hidden = np.where(hidden > 0, np.maximum(hidden - _EMPTY_SIGNATURE, 1), 0)
    text, fixed = tally.text.copy(), tally.images + np.array([message.implied for message in session.messages])
    # The visible text of hidden reasoning is only a summary of it, and is not what the model gets.
    text[hidden > 0] = 0
    for call in session.calls:
        if call.reasoning and call.row < len(hidden) and hidden[call.row]:
            end = call.row
            while end < len(hidden) and hidden[end] and timing.kinds[end] == Kind.THINKING:
                end += 1
            fixed[call.row : end] = call.reasoning * hidden[call.row : end] / hidden[call.row : end].sum()
            hidden[call.row : end] = 0
    is_tool = (timing.kinds == Kind.TOOL_CALL) | (timing.kinds == Kind.TOOL_RESULT)
    return np.column_stack([text, ~is_tool, is_tool, hidden]), fixed


def _with_documents_measured(steps: GrowthSteps, estimates: Floats, documents: Flags) -> Floats:
    """Return the estimates with each PDF's row resized to the growth that the other rows of its step do not explain.

    A PDF's number of pages says little about its tokens.
    """
    guessed = steps.sums(estimates * documents)
    left = steps.growth - steps.sums(estimates * ~documents)
    factors = np.append(np.where(steps.clean & (guessed > 0) & (left > 0), left / np.maximum(guessed, 1), 1.0), 1.0)
    return np.where(documents, estimates * factors[steps.of_row], estimates)


def _reconciled(session: Session, steps: GrowthSteps, estimates: Floats, uncounted: Flags, hidden: Flags) -> Floats:
    """Share each step's reported growth among its rows, unless it is too far off to be theirs alone."""
    expected = steps.sums(estimates)
    allowed = steps.sums(estimates * np.where(uncounted, _TOLERANCE_OF_ESTIMATES, _TOLERANCE)) + _SLACK
    agrees = steps.clean & (np.abs(steps.growth - expected) <= allowed)
    factors = np.append(np.where(agrees, steps.growth / np.maximum(expected, 1), 1.0), 1.0)
    sizes: Floats = estimates * np.where(steps.counted, factors[steps.of_row], 1.0)
    _fit_last_reply(session, steps, sizes, hidden)
    return sizes


def _fit_last_reply(session: Session, steps: GrowthSteps, sizes: Floats, hidden: Flags) -> None:
    """Scale the newest reply's rows in `sizes` to its reported output tokens, if that figure is plausible.

    No later call has measured that reply yet.
    """
    if not len(steps.calls):
        return
    call = session.calls[steps.calls[-1]]
    response = session.messages[call.row].response if call.row < len(sizes) else ""
    reply = [row for row in range(call.row, len(sizes)) if response and session.messages[row].response == response]
    expected = sizes[reply].sum()
    if expected and abs(call.output - expected) <= (1.0 if hidden[reply].any() else _TOLERANCE) * call.output:
        sizes[reply] *= call.output / expected


def _with_silent_lapses(session: Session, timing: Timing, steps: GrowthSteps, sizes: Ints, estimated: Flags) -> Timing:
    """Return the timing, updated for thinking that left the context with no record, as it can after a login.

    The only sign is that the reported input fell by the size of all the thinking, and stayed down.
    """
    missing = steps.sums(sizes.astype(np.float64)) - steps.growth
    # A fall that is smaller than the estimated rows of its step may be no more than their error.
    is_clear = missing >= steps.sums((sizes * estimated).astype(np.float64))
    judged = is_clear & ~np.isin(steps.calls, [cut.call for cut in session.cuts])
    thinking = timing.kinds == Kind.THINKING
    for step in np.flatnonzero(judged & (missing >= _SMALLEST_FALL)).tolist():
        call, before = int(steps.calls[step]), int(steps.calls[step - 1]) if step else 0
        fall = missing[step] - sizes[timing.counted_at(before) & ~timing.counted_at(call)].sum()
        came_back = (missing[step + 1 : step + 2] <= -fall / 2).any()
        live = thinking & timing.counted_at(call)
        # The newest reply's thinking may have stayed, or have gone with the rest.
        rows = min((live, live & (timing.first_call < call)), key=lambda rows: abs(sizes[rows].sum() - fall))
        if fall >= _SMALLEST_FALL and abs(sizes[rows].sum() - fall) <= _TOLERANCE_OF_FALLS * fall and not came_back:
            timing = timing_of(session, np.where(rows, call, timing.lapses))
    return timing


def _overhead(
    session: Session, timing: Timing, steps: GrowthSteps, starts: list[int], sizes: Ints, calibration: Calibration
) -> int:
    """Return the tokens of the system prompt and tools, measured as a call's input less its rows where there is usage.

    The smallest positive result at the `starts` is taken, because a file can begin in mid-conversation.
    """
    if session.saved:
        return session.saved.overhead
    if not starts:
        return max(round(tokenizer.count(session.overhead_text) * calibration.scale), session.traits.usual_overhead)
    beyond = [int(steps.inputs[step] - sizes[timing.counted_at(int(steps.calls[step]))].sum()) for step in starts]
    return min((tokens for tokens in beyond if tokens > 0), default=0)


def _measurer(session: Session, calibration: Calibration, count: Callable[[str], float]) -> Callable[[str, Kind], int]:
    """Return the function that gives the size of a new row of this session, given a way to count raw tokens."""
    return partial(_measure, count, calibration, session.counted_model, bool(session.traits.request_to))


@lru_cache(maxsize=4096)
def _measure(
    count: Callable[[str], float], calibration: Calibration, model: str, heads_dividers: bool, text: str, kind: Kind
) -> int:
    text = divider_text(kind, text) if heads_dividers else text
    framing = calibration.per_tool_message if kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT) else calibration.per_message
    text, tags = as_sent(text, model) if kind is Kind.TOOL_CALL else (text, 0)
    return max(1, round((count(text) + tags) * calibration.scale + framing))
