"""Put turns in the order sent: a summary is stored after the messages that it kept, but sent before them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from inspector.formats.agents.opencode.turns import PRUNED, Spot, Turn
from inspector.model.message import Kind, Message
from inspector.model.session import Action, Author, Call, Cut, Problem

_ACTIONS = {Kind.SUMMARY: Action.COMPRESS, Kind.SNIP_MARKER: Action.SNIP}


class Layout:
    def __init__(self, turns: list[Turn]) -> None:
        self.rows: list[Message] = []
        self.spots: list[Spot] = []
        self.calls: list[Call] = []
        self.problems: list[Problem] = []
        self._turns = turns
        self._replaced: dict[Turn, list[Turn]] = {}
        self._of_turn: dict[Turn, range] = {}
        for turn in self._in_order_sent():
            if _is_call(turn) and turn.call:
                self.calls.append(turn.call._replace(row=len(self.rows)))
            self._of_turn[turn] = range(len(self.rows), len(self.rows) + len(turn.rows))
            self.rows += turn.rows
            self.spots += turn.spots

    def prunings(self) -> Iterator[Cut]:
        times, replies = sorted(turn.created for turn in self._turns if _is_call(turn)), [c.row for c in self.calls]
        by_call: dict[int, list[int]] = defaultdict(list)
        for turn, rows in self._of_turn.items():
            for at, time in turn.pruned.items():
                by_call[max(bisect_left(times, time), bisect_right(replies, rows[at]))].append(rows[at])
        for call, pruned in by_call.items():
            yield Cut(Action.CLEAR, tuple(pruned), call, stubs=(PRUNED,) * len(pruned), automatic=True)

    def dividers(self) -> Iterator[Cut]:
        made, size = 0, None
        for turn in self._turns:
            made += _is_call(turn)
            if _is_call(turn) and turn.call and turn.call.input:
                # The figure that OpenCode holds against its threshold.
                size = turn.call.total or turn.call.input + turn.call.output
            own = self._sent([turn])
            if turn in self._replaced:
                rows = self._sent(self._replaced[turn])
                cut = Cut(Action.COMPRESS, rows, made, divider=own[-1], adds=own[:-1], automatic=turn.automatic)
                yield replace(cut, tokens_before=size)
                size = None
            elif own and (kind := self.rows[own[0]].kind) in _ACTIONS:
                # One of ours. What it replaced is known only from the notes in the file that we saved.
                yield Cut(_ACTIONS[kind], (), made, Author.USER, own[0])

    def _in_order_sent(self) -> list[Turn]:
        past: list[Turn] = []
        live: list[Turn] = []
        for turn in self._turns:
            if turn.keeps_from is None:
                live.append(turn)
                continue
            start = next((at for at, kept in enumerate(live) if kept.id == turn.keeps_from), len(live))
            if turn.keeps_from and start == len(live):
                message = f"A summary keeps the messages from {turn.keeps_from}, which is not among those before it."
                self.problems.append(Problem(None, message))
            self._replaced[turn] = live[:start]
            past, live = past + live[:start], [turn, *live[start:]]
        return past + live

    def _sent(self, turns: list[Turn]) -> tuple[int, ...]:
        return tuple(row for turn in turns for row in self._of_turn[turn] if not self.rows[row].abandoned)


def _is_call(turn: Turn) -> bool:
    return turn.call is not None and bool(turn.rows)
