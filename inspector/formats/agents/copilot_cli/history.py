"""This module reads a Copilot CLI log into a list of events, with each summary before the messages that it kept."""

import hashlib
import uuid

from inspector.files import records
from inspector.files.json_values import Record, mappings, string
from inspector.files.salvage import several_sessions
from inspector.files.source import Source
from inspector.formats.agents.copilot_cli.events import data_of, id_of, is_typed, user_event
from inspector.formats.originals import divider_mark
from inspector.formats.reading.pieces import RecordedCompaction
from inspector.model.message import Kind
from inspector.model.session import Author, Problem

# Copilot CLI wraps a summary in these texts when it sends it to the model.
_OPENING = "Some of the conversation history has been summarized to free up context.\n\n"
_REQUESTS = "You were originally given instructions from a user over one or more turns. Here were the user messages:\n"
_SUMMARY = "\nHere is a summary of the prior context:\n<summary>\n{}\n</summary>\n"


class CopilotHistory:
    """A `CopilotHistory` holds a log's events in reading order, its compactions, and which events are a subagent's."""

    def __init__(self, source: Source) -> None:
        self.start: Record = {}
        self.events: list[Record] = []
        """These are the events in reading order.

        A compaction appears as the user message that the model gets for it.
        """
        self.lines: dict[str, int] = {}
        self.owners: dict[str, str] = {}
        """This maps the id of each subagent's event to the id of the tool call that started that subagent."""
        self.compactions: list[RecordedCompaction] = []
        self.unlisted: list[Record] = []
        """These start and compaction events are not in `events`, but can state the model or its window."""
        self.problems: list[Problem] = []
        self._live = 0
        self._compacting: int | None = None
        self._requests: list[str] = []
        self._agents: dict[str, str] = {}
        self._skills: dict[str, str] = {}
        for line, event in source.scan(_event):
            event = event if id_of(event) else {**event, "id": str(uuid.uuid5(uuid.NAMESPACE_OID, str(line)))}
            if self.lines.setdefault(id_of(event), line) == line:
                self._add(line, event)

    def _add(self, line: int, event: Record) -> None:
        data, kind, agent = data_of(event), event.get("type"), string(event.get("agentId"))
        if kind == "subagent.started":
            self._agents[agent] = string(data.get("toolCallId"))
        if owner := string(data.get("parentToolCallId")) or (agent and self._agents.get(agent, agent)):
            self.owners[id_of(event)] = owner
            self.events.append(event)
        elif kind == "session.start":
            if self.start:
                self.problems.append(several_sessions(line, "they are read as one"))
            self.start = self.start or event
            self.unlisted.append(event)
        elif kind == "session.compaction_start":
            self._compacting = len(self.events)
            self.unlisted.append(event)
        elif kind == "session.compaction_complete" and data.get("success") is True:
            self._compact(line, event)
        elif kind == "session.context_cleared":
            self.compactions.append(RecordedCompaction(line, self._ids(len(self.events))))
            self._live, self._compacting, self._requests = len(self.events), None, []
        else:
            self._compacting = None if kind == "session.compaction_complete" else self._compacting
            self._requests += [string(data.get("content"))] if is_typed(event) else []
            self.events.append(self._with_skill(event))

    def _compact(self, line: int, event: Record) -> None:
        """Record a finished compaction, and insert its summary where the compaction started.

        Copilot CLI compacts in the background. What was said meanwhile stays in the context, except for events up to
        the last result of a tool call that the summary replaced.
        """
        data, end = data_of(event), len(self.events) if self._compacting is None else self._compacting
        calls = (call for each in self.events[self._live : end] for call in mappings(data_of(each).get("toolRequests")))
        gone = {string(call.get("toolCallId")) for call in calls}
        for at in range(end, len(self.events)):
            end = at + 1 if string(data_of(self.events[at]).get("toolCallId")) in gone else end
        requests = "".join(f"<user_message>\n{text}\n</user_message>\n" for text in self._requests)
        text = _OPENING + _REQUESTS + requests + _SUMMARY.format(string(data.get("summaryContent")))
        summary = user_event(id_of(event), text, divider_mark(Kind.SUMMARY, Author.AGENT))
        self.compactions.append(
            RecordedCompaction(line, self._ids(end), id_of(event), automatic=data.get("trigger") != "manual")
        )
        self.unlisted.append(event)
        self.events.insert(end, {**summary, "timestamp": event.get("timestamp")})
        self._live, self._compacting = end, None

    def _ids(self, end: int) -> list[str]:
        return [id_of(event) for event in self.events[self._live : end]]

    def _with_skill(self, event: Record) -> Record:
        """Return the event with a skill's full text, if it only refers to an earlier delivery of that skill.

        The reference would break if an edit removed the earlier event.
        """
        data, kind = data_of(event), string(event.get("type"))
        if kind.startswith("skill.") and (text := string(data.get("content"))):
            self._skills["sha256:" + hashlib.sha256(text.encode("utf-8", "replace")).hexdigest()] = text
        if kind != "skill.context_delivered_ref" or not (text := self._skills.get(string(data.get("contentId")), "")):
            return event
        content = string(data.get("prefix")) + text + string(data.get("suffix"))
        return {**event, "type": "skill.context_delivered", "data": {"content": content, "source": data.get("source")}}


def _event(data: bytes, line: int, offset: int) -> tuple[int, Record] | None:
    """Parse a line into its number and event, or return None for a `model.*` event.

    Those events are copies of whole requests. They make up most of a large log, and are never read again.
    """
    event = records.parse(data)
    return (line, event) if isinstance(event, dict) and not string(event.get("type")).startswith("model.") else None
