"""Turn a plan into the list of messages that Claude Code's `session.compact` hook hands back.

The hook is given a handle for each message, which is the uuid of its record. A message that goes back by its handle
stays whole. Any other is built from text, so we build only our dividers and the tool results that have a new stub.

Attachments, skill bodies and words typed in mid-turn are *hidden records*: the hook is not given them. Each travels
with the message before it, its *carrier*, and vanishes unless that message goes back by its handle.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from inspector.files.json_values import listed, mapping
from inspector.formats.agents.claude_code.lines import CONVERSATION, QUEUE_OPERATION, ClaudeNode
from inspector.formats.agents.claude_code.store import Records
from inspector.formats.agents.claude_code.window import compacting_at
from inspector.formats.compaction_hook import CompactionHook, FileBehindError, StepAsideError
from inspector.model.draft import Draft
from inspector.model.message import Kind

_GOAL = "goal_status"
_SKILL_BODY = "Base directory for this skill"
_WRITTEN_AGAIN = ("prompt_snapshot", "session_context")
"""The CLI writes these attachments again after any compaction."""


class _ClaudeContext:
    def __init__(self, now: Draft, request: Mapping[str, Any]) -> None:
        assert isinstance(now.session.store, Records)
        self._now, self._store = now, now.session.store
        self._rows: dict[str, list[int]] = defaultdict(list)
        """This maps each record's id to those of its rows that are sent now."""
        for row in now.sent:
            self._rows[now.messages[row].id].append(row)
        handles = [str(handle) for handle in listed(request.get("handles"))]
        self._handles = {self._store.layout.stands_for.get(handle, handle): handle for handle in handles}
        """This maps the id of the record that we show for each message to the message's handle."""
        if self._handles.keys() - {node.id for node in self._store.layout.live}:
            raise FileBehindError("Claude Code holds messages that are not in the session's file.")
        self._held = [node for node in self._store.layout.live if node.id in self._rows or self._is_silent(node)]
        self._carriers = dict(self._hidden_with_carriers())
        """This maps each hidden record's id to the id of its carrier."""
        self._needed = self._worth_keeping()

    def essential(self) -> set[int]:
        """Return the rows of skill bodies, of words typed in mid-turn and of an active goal, with their carriers."""
        kept = [node.id for node in self._needed if not node.rows or self._is_essential(node)]
        return self._rows_of([*kept, *self._goal_command(), *(self._carriers[each] for each in kept)])

    def in_the_way(self, planned: Draft) -> set[int]:
        changed = {each for each, rows in self._rows.items() if not planned.changed.isdisjoint(rows)}
        kept = {each for each, rows in self._rows.items() if any(map(planned.is_sent, rows))}
        unbuildable = [each for each in changed & kept if not self._is_one_result(each)]
        unshakable = [each for each, carrier in self._carriers.items() if each in changed and carrier not in changed]
        carriers = {self._carriers[node.id] for node in self._needed if node.id in kept}
        if not (unbuildable or unshakable or carriers & changed):
            return set()
        # All the carriers are named at once, or each new plan would only move on to the next of them.
        return self._rows_of([*unbuildable, *unshakable, *carriers])

    def answer(self, planned: Draft) -> dict[str, Any]:
        unsent = self._unsent_after()
        messages: list[dict[str, Any]] = [{"handle": handle} for handle in unsent[""]]
        for record, (row, *_) in groupby(planned.sent, lambda row: planned.messages[row].id):
            message, text = planned.messages[row], planned.content(row).text if row in planned.changed else ""
            if planned.is_new(row):
                messages.append({"role": "user", "text": text, "toolUses": []})
            elif row in planned.changed:
                result = {"tool_use_id": message.tool_id, "text": text, "isError": message.error}
                messages.append({"role": "user", "text": "", "toolUses": [], "toolResults": [result]})
            elif record in self._handles:
                messages += [{"handle": handle} for handle in (self._handles[record], *unsent[record])]
        return {"messages": messages}

    def _unsent_after(self) -> dict[str, list[str]]:
        """Return the handles of the messages that the CLI holds but never sends, by the id of the message before them.

        An error is one of these. It stays with that message, as it may carry hidden records of its own.
        """
        unsent, previous = defaultdict[str, list[str]](list), ""
        for node in (node for node in self._store.layout.live if node.id in self._handles):
            if node.id in self._rows:
                previous = node.id
            else:
                unsent[previous].append(self._handles[node.id])
        return unsent

    def _is_silent(self, node: ClaudeNode) -> bool:
        """Return whether a record has no row and no handle, but is still held by the CLI."""
        return not (node.rows or node.wrapped or node.id in self._store.layout.left_behind or node.id in self._handles)

    def _hidden_with_carriers(self) -> Iterator[tuple[str, str]]:
        messages = [node for node in self._held if node.id in self._handles]
        if not messages:
            raise StepAsideError("The session has no messages.")
        seen = 0
        for node in self._held:
            if node.id in self._handles:
                seen += 1
            elif node.type not in CONVERSATION:
                raise StepAsideError(f"Line {node.line} of the session is a record of a kind that we do not know.")
            elif node.subtype == QUEUE_OPERATION:
                # The CLI forgot these words when it resumed. We show them before the reply to them, so that must stay.
                yield node.id, messages[min(seen, len(messages) - 1)].id
            elif node.type in ("attachment", "system") or self._store.of_node(node).get("isMeta"):
                # We show what a hook added to one of several parallel calls after them all, but it was written earlier.
                earlier = (messages[at] for at in range(seen - 1, -1, -1))
                yield node.id, next((each for each in earlier if each.line < node.line), messages[max(seen - 1, 0)]).id
            elif any(row.kind is not Kind.THINKING for row in node.rows):
                raise StepAsideError(f"Claude Code does not hold the message on line {node.line} of the session.")

    def _worth_keeping(self) -> list[ClaudeNode]:
        """Return the hidden records that may only leave if the plan takes them.

        An attachment of a kind that we do not know may hold some state of the CLI's, so it is among them. A reminder is
        not, and nor is a standing attachment that a later one repeats.
        """
        newest: dict[str, ClaudeNode] = {}
        for node in (node for node in self._held if node.id in self._carriers):
            kind = str(self._attachment(node).get("type"))
            if node.rows and not kind.endswith("_reminder"):
                newest[self._now.content(self._rows[node.id][0]).text if node.standing else node.id] = node
            elif node.type == "attachment" and not (node.rows or kind in _WRITTEN_AGAIN or kind.startswith("hook_")):
                newest[kind if kind == _GOAL else str(self._attachment(node))] = node
        return list(newest.values())

    def _is_essential(self, hidden: ClaudeNode) -> bool:
        carrier = self._now.messages[self._rows[self._carriers[hidden.id]][0]]
        is_skill = carrier.tool == "Skill" or self._now.content(self._rows[hidden.id][0]).text.startswith(_SKILL_BODY)
        return hidden.standing or hidden.rows[0].kind is Kind.USER or (hidden.type == "user" and is_skill)

    def _goal_command(self) -> list[str]:
        """Return the ids of the `/goal` command that is in force, and of the instructions that travel with it."""
        statuses = [(at, self._attachment(node)) for at, node in enumerate(self._held) if node.id in self._carriers]
        statuses = [(at, status) for at, status in statuses if status.get("type") == _GOAL]
        if not statuses or statuses[-1][1].get("met"):
            return []
        # The status that sets a goal is written just before its command.
        start = max((at for at, status in statuses if status.get("sentinel")), default=len(self._held))
        command = next((node.id for node in self._held[start:] if node.id in self._handles), "")
        return [command, *(each for each, carrier in self._carriers.items() if carrier == command)]

    def _attachment(self, node: ClaudeNode) -> dict[str, Any]:
        return mapping(self._store.of_node(node).get("attachment")) if node.type == "attachment" else {}

    def _is_one_result(self, record: str) -> bool:
        first, *others = (self._now.messages[row] for row in self._rows[record])
        return first.kind is Kind.TOOL_RESULT and not others

    def _rows_of(self, records: list[str]) -> set[int]:
        return {row for record in records for row in self._rows.get(record, ())}


def _variables(threshold: int) -> dict[str, str]:
    window, others = compacting_at(threshold)
    return {"CLAUDE_CODE_AUTO_COMPACT_WINDOW": str(window), **others}


HOOK = CompactionHook(_ClaudeContext, (2, 1, 358), (2, 2), _variables)
