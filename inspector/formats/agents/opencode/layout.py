"""This module puts OpenCode's entries in the order in which they are sent.

A summary is stored after the messages that its compaction kept, but is sent before them.
"""

from bisect import bisect_left

from inspector.formats.agents.opencode.entries import PRUNED, MessageParts, OpenCodeEntry
from inspector.formats.reading.builder import DIVIDER_ACTIONS, SessionBuilder
from inspector.model.session import Action, Problem


class OpenCodeLayout:
    """An `OpenCodeLayout` fills a `SessionBuilder` with the entries' rows, calls and cuts, in the order sent."""

    def __init__(self, entries: list[OpenCodeEntry]) -> None:
        self.builder = SessionBuilder()
        self.spots: list[MessageParts] = []
        self.problems: list[Problem] = []
        self._entries = entries
        self._replaced: dict[OpenCodeEntry, list[OpenCodeEntry]] = {}
        # The builder's `when` is a position among the stored messages, so each pruning's time is converted to one.
        positions, times = {entry: at for at, entry in enumerate(entries)}, sorted(entry.created for entry in entries)
        pruned = []
        self.order = self._in_order_sent()
        for entry in self.order:
            rows = self.builder.add_record(entry, entry.rows)
            if entry.call and entry.rows:
                self.builder.add_call(entry, entry.call, positions[entry])
            elif entry.discarded_call and entry.rows:
                self.builder.add_discarded_call(entry, entry.discarded_call)
            if entry.failure:
                self.builder.add_failure(entry.failure, positions[entry] + bool(entry.call))
            self.spots += entry.spots
            pruned += [(rows[at], PRUNED, bisect_left(times, time)) for at, time in entry.pruned.items()]
        self.builder.add_cleared_outputs(pruned)
        self._add_dividers()

    def _add_dividers(self) -> None:
        size = None
        for at, entry in enumerate(self._entries):
            if entry.rows and entry.call and entry.call.input:
                # This is the size that OpenCode compares with its compaction threshold.
                size = entry.call.total or entry.call.input + entry.call.output
            own = self.builder.rows_of([entry])
            if entry in self._replaced:
                rows = self.builder.rows_of(self._replaced[entry])
                details = {"divider": own[-1], "adds": own[:-1], "automatic": entry.automatic, "tokens_before": size}
                self.builder.add_cut_of_rows(Action.COMPRESS, rows, at, **details)
                size = None
            elif own and (action := DIVIDER_ACTIONS.get(self.builder.messages[own[0]].kind)):
                # This is one of our dividers. Only the edit notes in the saved file say which rows it replaced.
                self.builder.add_cut(action, (), at, divider=entry, author=entry.author)

    def _in_order_sent(self) -> list[OpenCodeEntry]:
        past: list[OpenCodeEntry] = []
        live: list[OpenCodeEntry] = []
        for entry in self._entries:
            if entry.keeps_from is None:
                live.append(entry)
                continue
            start = next((at for at, kept in enumerate(live) if kept.id == entry.keeps_from), len(live))
            if entry.keeps_from and start == len(live):
                message = f"A summary keeps the messages from {entry.keeps_from}, which is not among those before it."
                self.problems.append(Problem(None, message))
            self._replaced[entry] = live[:start]
            past, live = past + live[:start], [entry, *live[start:]]
        return past + live
