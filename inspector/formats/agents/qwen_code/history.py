"""This module reads a Qwen Code file into a list of records in reading order.

It follows the branch in use, and matches the new history that each compaction stores against the records before it.
"""

import uuid
from collections.abc import Hashable
from dataclasses import dataclass

from inspector.files.json_values import Record, count, mapping, mappings, string
from inspector.files.salvage import several_sessions
from inspector.formats import edit_notes
from inspector.formats.agents.qwen_code.parts import REMINDER, id_of, parts_in, payload, user_record
from inspector.formats.originals import divider_mark
from inspector.formats.reading.gemini_parts import call_id, content_of, parts_of, result_of
from inspector.formats.reading.pieces import RecordedCompaction
from inspector.formats.reading.tree import path_to, side_branches
from inspector.model.message import Kind
from inspector.model.session import Author, Problem

_TYPES = ("user", "assistant", "tool_result", "system")
_BESIDE_THE_CHAIN = ("session_artifact_", "session_sources_snapshot", "managed_session_")


@dataclass(eq=False)
class _QwenNode:
    id: str
    parent: str | None
    line: int
    record: Record


class QwenHistory:
    """A `QwenHistory` holds a file's records in reading order, its compactions, and which records are not sent."""

    def __init__(self, numbered: list[tuple[int, Record]]) -> None:
        self.records: list[Record] = []
        """These are the records in reading order. A compaction appears as the messages that it added."""
        self.lines: dict[str, int] = {}
        self.branches: set[str] = set()
        """These are the ids of the records that are on side branches, and not on the path in use."""
        self.unsent: set[str] = set()
        self.unlinked: list[Record] = []
        self.compactions: list[RecordedCompaction] = []
        self.stubs: dict[tuple[str, str], tuple[str, int]] = {}
        """This gives the stub that a compaction left of a tool output, and that compaction's line number.

        The key is the id of the output's record and the id of its tool call.
        """
        self.thoughts_dropped: dict[str, int] = {}
        self.problems: list[Problem] = []
        self.ours: Record | None = None
        self._start = 0
        """This is the index of the first record that no compaction has replaced."""
        self._previous: Record = {}
        nodes = self._nodes(numbered)
        path = self._path(nodes)
        beside = side_branches(nodes.values(), {node.id for node in path})
        self._add_branch(beside[None])
        for node in path:
            self._add(node)
            self._add_branch(beside[node.id])

    def _nodes(self, numbered: list[tuple[int, Record]]) -> dict[str, _QwenNode]:
        nodes: dict[str, _QwenNode] = {}
        sessions: dict[str, int] = {}
        for line, record in numbered:
            identifier = id_of(record)
            if (
                not identifier
                or record.get("type") not in _TYPES
                or string(record.get("subtype")).startswith(_BESIDE_THE_CHAIN)
            ):
                self.unlinked.append(record)
            elif identifier not in nodes:
                nodes[identifier] = _QwenNode(identifier, string(record.get("parentUuid")) or None, line, record)
                self.lines[identifier] = line
                sessions.setdefault(string(record.get("sessionId")), line)
            elif (first := nodes[identifier].record) != record and parts_in(record):
                # Records with the same id are fragments of one message, so their parts are joined.
                message = {**mapping(first.get("message")), "parts": [*parts_in(first), *parts_in(record)]}
                nodes[identifier].record = {**record, **first, "message": message}
        if len(sessions) > 1:
            self.problems.append(several_sessions([*sessions.values()][1], "only the last is in the context"))
        return nodes

    def _path(self, nodes: dict[str, _QwenNode]) -> list[_QwenNode]:
        if not nodes:
            return []
        before = dict(zip([*nodes][1:], nodes.values(), strict=False))
        path, broken = path_to(nodes[next(reversed(nodes))], nodes, lambda node: before.get(node.id), set())
        for link in broken:
            line = nodes[link.node].line
            lost = (
                " Qwen Code would resume without what came before it; a saved copy has it all."
                if link.joined_to
                else ""
            )
            self.problems.append(Problem(line, f"Line {line} {link.fault}.{lost}", "broken_chain", link.node))
        return path

    def _add_branch(self, nodes: list[_QwenNode]) -> None:
        for node in nodes:
            if edit_notes.KEY not in node.record or parts_in(node.record):
                self.records.append(node.record)
                self.branches.add(node.id)

    def _add(self, node: _QwenNode) -> None:
        record, details = node.record, payload(node.record)
        if record.get("subtype") == "chat_compression":
            self.ours = mapping(record.get(edit_notes.KEY)) if edit_notes.KEY in record else self.ours
            if isinstance(details.get("compressedHistory"), list):
                self._compress(node, mappings(details["compressedHistory"]), mapping(details.get("info")))
            return
        self.records.append(record)
        if record.get("subtype") == "realtime_message":
            self.unsent.add(node.id)
        elif parts_in(record):
            self._previous = record
        elif record.get("subtype") == "slash_command" and _answers_itself(details, self._previous):
            self.unsent.add(id_of(self._previous))

    def _compress(self, node: _QwenNode, history: list[Record], info: Record) -> None:
        """Apply a compaction, given the whole new history that it stores.

        The newest records that are also in that history stay where they are, and the older ones count as replaced. The
        rest of the new history is inserted among them as new records.
        """
        parts = [(at, part) for at, message in enumerate(history) for part in parts_of(message.get("parts"))]
        keys = [_key(part) for _, part in parts]
        live, end = self.records[self._start :], len(parts)
        kept: list[Record] = []
        added: list[Record] = []
        while live:
            record = live[-1]
            own = [] if id_of(record) in self.branches or id_of(record) in self.unsent else parts_in(record)
            wanted = [_key(part) for part in own if not part.get("thought")]
            places = _places([_key(part) for part in own], keys, end)
            lacks_thoughts = places is None and (places := _places(wanted, keys, end)) is not None
            if places is None:
                break
            if lacks_thoughts:
                self.thoughts_dropped.setdefault(id_of(record), node.line)
            self._note_stubs(record, [parts[at][1] for at in places], node.line)
            start = min(places, default=end)
            new = _messages(node, history, [(at, *parts[at]) for at in range(start, end) if at not in places])
            kept += [*reversed(new), live.pop()]
            added, end = added + new, start
        opening = _messages(node, history, [(at, *parts[at]) for at in range(end)])
        summary = next((at for at, record in enumerate(opening) if _could_be_summary(record)), None)
        if summary is not None:
            text, mark = content_of(parts_in(opening[summary])).text, divider_mark(Kind.SUMMARY, Author.AGENT)
            opening[summary] |= user_record(id_of(opening[summary]), text, mark)
        divider = None if summary is None else id_of(opening[summary])
        adds = [id_of(record) for record in (*opening, *added) if id_of(record) != divider]
        automatic, before = info.get("triggerReason") not in (None, "manual"), count(info.get("originalTokenCount"))
        self.compactions.append(
            RecordedCompaction(node.line, [*map(id_of, live)], divider, adds, automatic, before or None)
        )
        self.records[self._start :] = [*live, *opening, *reversed(kept)]
        self._start, self._previous = self._start + len(live), {}

    def _note_stubs(self, record: Record, now: list[Record], line: int) -> None:
        results = [result_of(part) for part in parts_in(record) if part.get("functionResponse")]
        texts = {call: content.text for call, content, _ in results}
        for call, content, _ in (result_of(part) for part in now if part.get("functionResponse")):
            if content.text not in ("", texts[call]):
                self.stubs.setdefault((id_of(record), call), (content.text, line))


def _answers_itself(command: Record, previous: Record) -> bool:
    """Return whether a `slash_command` record shows that the previous message was a command, and was never sent."""
    answers = mappings(command.get("outputHistoryItems"))
    return (
        command.get("phase") == "result"
        and command.get("sentToModel") is not True
        and {string(item.get("type")) for item in answers} == {"assistant"}
        and parts_in(previous) == [{"text": command.get("rawCommand")}]
    )


def _key(part: Record) -> Hashable:
    for shape in ("functionCall", "functionResponse"):
        if part.get(shape):
            return shape, call_id(mapping(part[shape]))
    return bool(part.get("thought")), content_of([part])


def _places(wanted: list[Hashable], keys: list[Hashable], end: int) -> list[int] | None:
    """Return the last positions before `end` at which the wanted keys occur in order, or None if they do not.

    The positions are listed from last to first.
    """
    earlier = iter(range(end - 1, -1, -1))
    places = [next((at for at in earlier if keys[at] == key), -1) for key in reversed(wanted)]
    return None if -1 in places else places


def _messages(node: _QwenNode, history: list[Record], parts: list[tuple[int, int, Record]]) -> list[Record]:
    """Return new records for the parts that only a compaction's history holds, one for each message.

    Each of `parts` is a part's position in that history, its message's position, and the part itself.
    """
    found: dict[int, Record] = {}
    for place, at, part in parts:
        role = "model" if history[at].get("role") == "model" else "user"
        record = {
            "uuid": str(uuid.uuid5(uuid.NAMESPACE_OID, ascii((node.id, place)))),
            "timestamp": node.record.get("timestamp"),
            "type": "assistant" if role == "model" else "user",
            "provenance": "system",
            "message": {"role": role, "parts": []},
        }
        found.setdefault(at, record)["message"]["parts"].append(part)
    return list(found.values())


def _could_be_summary(record: Record) -> bool:
    parts = parts_in(record)
    is_text = record["type"] == "user" and all("text" in part for part in parts)
    return is_text and not content_of(parts).text.startswith(REMINDER)
