"""This module writes the figures of replays and sweeps as CSV."""

import csv
import io
from collections.abc import Iterable, Sequence

from inspector.replay.run import Run
from inspector.replay.sweep import Sweep
from inspector.text.wording import escape_controls

_FORMULA_STARTS = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def replay_csv(run: Run, other: Run | None = None) -> str:
    """Return CSV with a line for each call, which gives its recorded size and its size in one or two replays."""
    ledger = run.timeline.recorded
    runs = [run] if other is None else [run, other]
    header = ["call", "time", "model", "recorded_tokens", "tokens", "events"]
    if other is not None:
        header += ["compared_tokens", "compared_events"]
    fired = [_stages_by_call(each) for each in runs]
    lines: list[list[object]] = []
    for number, call in enumerate(ledger.session.calls):
        time = ledger.session.messages[call.row].time if call.row < len(ledger.session.messages) else ""
        lines.append([number + 1, time, call.model, int(ledger.totals[number])])
        for each, stages in zip(runs, fired, strict=True):
            lines[-1] += [int(each.sizes[number]), " ".join(stages.get(number, ()))]
    return _csv([header, *lines])


def sweep_points(sweep: Sweep) -> list[dict[str, float | None]]:
    points: list[dict[str, float | None]] = []
    for at, share in enumerate(sweep.shares):
        points.append({"at": share})
        spent = "cost" if sweep.priced else "tokens_sent"
        for name, cases, digits in ((spent, sweep.costs[at], 4), ("loss", sweep.losses[at], 5)):
            figures = {name: cases[0], f"{name}_low": cases.min(), f"{name}_high": cases.max()}
            points[-1] |= {key: round(float(value), digits) for key, value in figures.items()}
        points[-1] |= {"overflows": int(sweep.overflows[at].max()), "edits": int(sweep.edits[at, 0])}
        points[-1] |= {"tokens": sweep.threshold(at), "thrashes": sweep.thrashes(at)}
    return points


def sweep_csv(sweep: Sweep) -> str:
    points = sweep_points(sweep)
    for at, point in enumerate(points):
        # These columns come last, because programs may read the others by their position.
        later = {"tokens": point.pop("tokens"), "thrashes": int(bool(point.pop("thrashes")))}
        point |= {"recommended": int(at == sweep.best), **later}
    return _csv([list(points[0]), *(list(point.values()) for point in points)])


def _stages_by_call(run: Run) -> dict[int, list[str]]:
    stages: dict[int, list[str]] = {}
    for event in run.events:
        stages.setdefault(event.call, []).append(event.stage)
    return stages


def _csv(lines: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, line) for line in lines)
    return text.getvalue()


def _cell(value: object) -> object:
    """Return a value that is safe in a CSV cell: text is put on one line, and kept from looking like a formula.

    A spreadsheet would run a formula, and a session's text can be anything.
    """
    if not isinstance(value, str):
        return value
    # Where the list separator is a semicolon, a spreadsheet starts a new cell at one.
    text = " ".join(escape_controls(value).replace(";", ",").split())
    return "'" + text if text.startswith(_FORMULA_STARTS) else text
