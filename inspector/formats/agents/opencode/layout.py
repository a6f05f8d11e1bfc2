"""Put turns in the order sent: a summary is stored after the messages that it kept, but sent before them."""

from bisect import bisect_left

from inspector.formats.agents.opencode.turns import PRUNED, Spot, Turn
from inspector.formats.reading.builder import DIVIDER_ACTIONS, SessionBuilder
from inspector.model.session import Action, Author, Problem


class Layout:
    def __init__(self, turns: list[Turn]) -> None:
        self.builder = SessionBuilder()
        self.spots: list[Spot] = []
        self.problems: list[Problem] = []
        self._turns = turns
        self._replaced: dict[Turn, list[Turn]] = {}
        # The builder's clock is the position among the stored messages, so the time of a pruning becomes one too.
        positions, times = {turn: at for at, turn in enumerate(turns)}, sorted(turn.created for turn in turns)
        pruned = []
        for turn in self._in_order_sent():
            rows = self.builder.add_record(turn, turn.rows)
            if turn.call and turn.rows:
                self.builder.add_call(turn, turn.call, positions[turn])
            self.spots += turn.spots
            pruned += [(rows[at], PRUNED, bisect_left(times, time)) for at, time in turn.pruned.items()]
        self.builder.add_cleared_outputs(pruned)
        self._add_dividers()

    def _add_dividers(self) -> None:
        size = None
        for at, turn in enumerate(self._turns):
            if turn.rows and turn.call and turn.call.input:
                # The figure that OpenCode holds against its threshold.
                size = turn.call.total or turn.call.input + turn.call.output
            own = self.builder.rows_of([turn])
            if turn in self._replaced:
                rows = self.builder.rows_of(self._replaced[turn])
                details = {"divider": own[-1], "adds": own[:-1], "automatic": turn.automatic, "tokens_before": size}
                self.builder.add_cut_of_rows(Action.COMPRESS, rows, at, **details)
                size = None
            elif own and (action := DIVIDER_ACTIONS.get(self.builder.messages[own[0]].kind)):
                # One of ours. What it replaced is known only from the notes in the file that we saved.
                self.builder.add_cut(action, (), at, divider=turn, author=Author.USER)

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
