"""This module reads the usage of older Copilot CLI logs, which record only a total for each model at shutdown."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from inspector.files.json_values import Record, count, mapping, string
from inspector.formats.agents.copilot_cli.events import data_of, id_of
from inspector.formats.agents.copilot_cli.usage import reported_call, usage_in
from inspector.model.session import Call, Session

_SUMMED = ("requests", "input", "output", "cache_read", "cache_write")
_Totals = Mapping[str, Call]
"""This type maps a model's name to its total usage."""


def with_totals(session: Session, events: Sequence[Record]) -> Session:
    """Return the session with an extra paid call for the usage in each run's totals that no single call reports.

    A run lasts from starting the CLI to its shutdown. A subagent gets no such call, as its usage is in the totals of
    the session that started it.
    """
    calls, others = list(session.calls), list(session.discarded_calls)
    numbers = {session.messages[call.row].id: number for number, call in enumerate(calls)}
    for replies, totals in _runs(events):
        own = [numbers[id_of(reply)] for reply in replies if id_of(reply) in numbers]
        known = [calls[number] for number in own if calls[number].input]
        for number in own:
            calls[number] = structs.replace(calls[number], requests=1 if calls[number].input else 0)
        if own and len(known) < len(replies) and session.address.session is None:
            others += (structs.replace(rest, row=calls[own[-1]].row) for rest in _unreported(totals, known))
    return replace(session, calls=tuple(calls), discarded_calls=tuple(others))


def _unreported(totals: _Totals, known: Sequence[Call]) -> Iterator[Call]:
    """Yield each model's total usage minus that of the `known` calls.

    A known call whose model has no total is subtracted from the model with the most requests.
    """
    commonest = max(totals, key=lambda model: totals[model].requests)
    for model, total in totals.items():
        rest = _less(total, [call for call in known if (call.model if call.model in totals else commonest) == model])
        if rest.input:
            yield structs.replace(rest, requests=max(rest.requests, 1), is_total=True)


def _runs(events: Sequence[Record]) -> Iterator[tuple[list[Record], _Totals]]:
    """Yield the replies and the usage of each run that has totals but no usage records for single calls."""
    replies: list[Record] = []
    earlier: _Totals = {}
    has_records = False
    for event in events:
        kind, data = event.get("type"), data_of(event)
        has_records |= bool(usage_in(event))
        if kind == "assistant.message" and not count(data.get("chunkIndex")):
            replies.append(event)
        elif kind == "session.resume":  # A run that was killed wrote no totals.
            replies, has_records = [], False
        elif kind == "session.shutdown" and (totals := _totals_in(data)):
            if not has_records:
                carried = earlier if _carries_on(totals, earlier, replies) else {}
                own = {model: _less(total, [carried.get(model, Call(requests=0))]) for model, total in totals.items()}
                yield replies, own
            replies, earlier, has_records = [], totals, False


def _totals_in(shutdown: Record) -> _Totals:
    totals = {}
    for model, metrics in mapping(shutdown.get("modelMetrics")).items():
        call = reported_call(mapping(mapping(metrics).get("usage")))
        if call.input:
            requests = count(mapping(mapping(metrics).get("requests")).get("count"))
            totals[model] = structs.replace(call, model=string(model), requests=requests)
    return totals


def _carries_on(totals: _Totals, earlier: _Totals, replies: Sequence[Record]) -> bool:
    """Return whether a run's totals include those of the run before, as they do in some versions of the CLI.

    They are taken to if no figure fell, and the increase is enough for the replies in between.
    """
    if any(min(_rise([call], [totals[model]] if model in totals else [])) < 0 for model, call in earlier.items()):
        return False
    requests, _, output, *_ = _rise([*earlier.values()], [*totals.values()])
    return requests >= len(replies) and output >= sum(count(data_of(reply).get("outputTokens")) for reply in replies)


def _less(total: Call, parts: Sequence[Call]) -> Call:
    requests, size, output, read, written = (max(figure, 0) for figure in _rise(parts, [total]))
    return Call(0, size or None, output, read, written, model=total.model, requests=requests)


def _rise(before: Sequence[Call], after: Sequence[Call]) -> list[int]:
    """Return, for each field in `_SUMMED`, its sum over `after` minus its sum over `before`."""
    return [
        sum(getattr(call, name) or 0 for call in after) - sum(getattr(call, name) or 0 for call in before)
        for name in _SUMMED
    ]
