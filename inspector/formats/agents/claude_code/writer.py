"""Write the edited context as one straight chain under a new session id, which every tested version resumes.

What is not sent, the history that the CLI had compacted included, stands beside that chain in records that it skips.
"""

import uuid
from collections.abc import Container, Iterator
from functools import partial
from pathlib import Path

from inspector.files import records
from inspector.files.json_values import mapping
from inspector.formats import edit_notes
from inspector.formats.agents.claude_code.attachments import SETTINGS
from inspector.formats.agents.claude_code.folders import is_at_home
from inspector.formats.agents.claude_code.lines import CONVERSATION, EDIT_NOTES, ORIGINAL, QUEUE_OPERATION, ClaudeNode
from inspector.formats.agents.claude_code.queue import as_attachment
from inspector.formats.agents.claude_code.store import Records
from inspector.formats.reading.blocks import cleared_block
from inspector.formats.writing.mending import with_call_ids
from inspector.formats.writing.naming import copy_title
from inspector.formats.writing.output import Output, lines_writer, now
from inspector.formats.writing.plan import CopyPlan, PlannedRecord
from inspector.formats.writing.resuming import Resume, in_project, is_plain_id
from inspector.model.draft import Draft
from inspector.model.message import Kind, State
from inspector.model.session import Action, Cut, Session
from inspector.text.wording import one_line

_ENVELOPE = ("cwd", "version", "userType", "entrypoint", "gitBranch")
_BOUNDARIES = ("compact_boundary", "microcompact_boundary")
_UNSENT_HOOK_OUTPUT = ("hook_success", "hook_system_message")
"""The CLI does not send an attachment of these types that has no row."""
_SENT_KEYS = ("message", "attachment", "rendered", "content", "origin", edit_notes.KEY)
_SCREEN_TEXTS = ("toolUseResult", "planContent")
_Item = PlannedRecord[ClaudeNode]


def write(draft: Draft) -> Output:
    writer = _ClaudeWriter(draft)
    command = partial(_command, draft.session, writer.id)
    return Output(f"{writer.id}.jsonl", lines_writer(writer.lines), command)


def resume(session: Session) -> Resume | None:
    path, subagent = session.address
    if subagent or path.name.startswith("agent-") or path.suffix != ".jsonl":
        return None
    return _command(session, path.stem, path.absolute())


def _command(original: Session, identifier: str, path: Path) -> Resume:
    """Return how to resume a Claude Code session: by its id where the CLI can find that, and otherwise by its path.

    By id the CLI only looks in its own project folders, and while it is running only in that of its project.
    """
    if not (is_at_home(path) and is_plain_id(identifier)):
        return in_project(original.project, "claude", "--resume", str(path))
    command = in_project(original.project, "claude", "--resume", identifier)
    is_beside = path.parent == original.address.path.absolute().parent
    return command.switching_by(f"/resume {identifier}") if is_beside else command


class _ClaudeWriter:
    def __init__(self, draft: Draft) -> None:
        assert isinstance(draft.session.store, Records)
        self.draft, self.store = draft, draft.session.store
        self.id = str(uuid.uuid4())
        self.plan = CopyPlan(draft, lambda _: str(uuid.uuid4()))
        self.items = list(self._items())
        self.recorded_cuts = {cut.divider: cut for cut in draft.session.cuts}
        neighbour = next((self.store.of_node(node) for node in reversed(self.store.layout.live) if node.rows), {})
        self.envelope = {key: neighbour[key] for key in _ENVELOPE if key in neighbour}
        self.calls = {draft.messages[call.row].response: call for call in draft.session.calls}
        estimated = {node.response for node in self.store.layout.thread if node.ours}
        doubted = {response for response, call in self.calls.items() if call.doubted}
        self.sizes = _sizes_after_responses(draft, self.calls.keys(), also=estimated | doubted)
        cleared = (draft.messages[row] for row in draft.sent if draft.states[row] is State.CLEARED)
        self.cleared_calls = {message.tool_id for message in cleared if message.kind is Kind.TOOL_CALL}

    def lines(self) -> Iterator[bytes]:
        draft, parent, written = self.draft, None, []
        for item in self.items:
            line = self._line(item.node) if item.node else self._divider(item)
            line = records.patch(line, {"sessionId": self.id})
            if item.node and item.node.is_built and item.rows and (cut := self.recorded_cuts.get(item.rows[0])):
                # Our policy's divider is known only by its pointer to the saved text, which a copy may leave out.
                line = records.patch(line, self._divider_fields(cut))
            if item.node and item.node.renamed:
                line = records.patch(line, {"message": {**records.parse(line)["message"], "id": item.node.response}})
            if ids := {draft.messages[row].ref[1]: draft.call_ids[row] for row in item.rows if row in draft.call_ids}:
                line = records.patch(line, {"message": with_call_ids(records.parse(line)["message"], ids)})
            sent = [row for row in item.rows if draft.is_sent(row)]
            edited = any(draft.states[row] is not State.LIVE for row in item.rows)
            wrap = edited and draft.keep_removed and any(draft.states[row] is not State.ABANDONED for row in item.rows)
            written += item.rows if wrap else sent
            if wrap:
                line = self._without_unsound_usage(line, item)
                yield records.patch(
                    b"{}", {"type": ORIGINAL, "version": edit_notes.VERSION, "after": parent, "record": line}
                )
            if sent or not item.rows:
                line = self._edited(line, item) if edited else line
                line = line if draft.keep_removed else _without_screen_copies(line)
                # The screen's copy of a result repeats its call's arguments, such as the whole of a written file.
                repeats = any(draft.messages[row].tool_id in self.cleared_calls for row in sent)
                without = ["toolUseResult"] if repeats else []
                yield records.patch(self._with_usage(line, item), {"parentUuid": parent}, without)
                parent = item.id
        if draft.keep_removed:
            yield from (self._unknown(self.store.source.line_at(note.place)) for note in self.store.unknown)
        yield records.dump({"type": EDIT_NOTES, **self.plan.notes(written)})
        requests = [row for row in draft.sent if draft.messages[row].kind is Kind.USER]
        prompt = one_line(draft.content(requests[-1]).text, 200) if requests else ""
        yield records.dump({"type": "custom-title", "customTitle": copy_title(draft), "sessionId": self.id})
        yield records.dump({"type": "last-prompt", "lastPrompt": prompt, "leafUuid": parent, "sessionId": self.id})

    def _items(self) -> Iterator[_Item]:
        draft, in_cut, live = self.draft, False, {node.id for node in self.store.layout.live}
        for item in self.plan.items(
            {node.id: node for node in self.store.layout.thread if node.rows or node.id in live}
        ):
            node, own = item.node, [row for row in item.rows if draft.messages[row].kind is not Kind.THINKING]
            if own and node and not node.standing and node.id in live:
                in_cut = any(draft.states[row] is not State.LIVE for row in own)
            if item.rows or (node and not node.rows and self._keeps_silent(node, in_cut)):
                yield item

    def _keeps_silent(self, node: ClaudeNode, in_cut: bool) -> bool:
        """Return whether the copy keeps a record that has no row. Hook output and recaps can quote the cut messages."""
        if node.subtype in _BOUNDARIES or node.type in ("user", "assistant"):
            return False
        if node.type not in CONVERSATION:
            return self.draft.keep_removed
        if node.type != "attachment":
            return self.draft.keep_removed and not in_cut
        # The CLI may well send a kind that we do not know, so it only ever leaves with the messages around it.
        kind = mapping(self.store.of_node(node).get("attachment")).get("type")
        if kind in _UNSENT_HOOK_OUTPUT and not self.draft.keep_removed:
            return False
        return not in_cut or kind in SETTINGS or (node.standing and self.draft.keep_removed)

    def _line(self, node: ClaudeNode) -> bytes:
        if node.subtype != QUEUE_OPERATION:
            return self.store.line(node)
        attachment = as_attachment(self.store.of_node(node).get("content"))
        return self._new_record("attachment", node.id, node.rows[0].time or now(), {"attachment": attachment})

    def _divider(self, item: _Item) -> bytes:
        message = {"role": "user", "content": self.draft.original(item.rows[0]).text}
        fields = {"message": message, **self._divider_fields(self.plan.new_cuts[item.rows[0]])}
        return self._new_record("user", item.id, now(), fields)

    def _new_record(self, kind: str, identifier: str, time: str, fields: dict[str, object]) -> bytes:
        start = {"parentUuid": None, "isSidechain": False, **self.envelope, "type": kind}
        return records.dump({**start, **fields, "uuid": identifier, "timestamp": time})

    def _divider_fields(self, cut: Cut) -> dict[str, object]:
        """Return the fields that mark a record as the summary or marker of this cut."""
        summary = {"isCompactSummary": True} if cut.action is Action.COMPRESS else {}
        return {**summary, edit_notes.KEY: self.plan.divider_details(cut)}

    def _edited(self, line: bytes, item: _Item) -> bytes:
        """Return a record's line without its removed blocks, and with stubs for its cleared ones."""
        draft, record = self.draft, records.parse(line)
        if "message" not in record:
            # An attachment has no room for a stub, so it becomes the message that the CLI would have made of it.
            message = {"role": "user", "content": draft.content(item.rows[0]).text}
            injected = draft.messages[item.rows[0]].kind is Kind.SYSTEM
            changes = {"type": "user", "message": message, "isMeta": injected}
            return records.patch(line, changes, without=["attachment", "rendered", "renderedRole"])
        content = record["message"]["content"]
        blocks = content if isinstance(content, list) else [{"type": "text", "text": content}]
        kept = [
            cleared_block(block, draft.stubs[row]) if draft.states[row] is State.CLEARED else block
            for row, block in zip(item.rows, blocks, strict=True)
            if draft.is_sent(row)
        ]
        return records.patch(line, {"message": {**record["message"], "content": kept}}, without=["toolUseResult"])

    def _with_usage(self, line: bytes, item: _Item) -> bytes:
        """Return a reply's line with our estimate of the edited context as its usage, and the reported usage beside it.

        The CLI trusts the newest usage, and would compact a session that it still took to be full.
        """
        node = item.node
        if not (node and node.usage and node.response in self.sizes) or node.model == "<synthetic>":
            return line
        record = records.parse(self._without_unsound_usage(line, item))
        reported = (
            mapping(record[edit_notes.KEY]).get("usage") if edit_notes.KEY in record else record["message"].get("usage")
        )
        usage = {"input_tokens": self.sizes[node.response], "output_tokens": 0}
        usage |= {"cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
        ours = {"version": edit_notes.VERSION, "usage": reported, "overhead": self.draft.overhead}
        return records.patch(line, {"message": {**record["message"], "usage": usage}, edit_notes.KEY: ours})

    def _without_unsound_usage(self, line: bytes, item: _Item) -> bytes:
        """Return a line marked as having no reported usage, if its usage was set aside or a fork has outdated it."""
        node = item.node
        call = self.calls.get(node.response) if node else None
        if not (node and call) or call.input or not (call.doubted or node.ours):
            return line
        return records.patch(line, {edit_notes.KEY: {"version": edit_notes.VERSION, "usage": None}})

    def _unknown(self, line: bytes) -> bytes:
        return records.patch(line, {"sessionId": self.id}) if "sessionId" in records.parse(line) else line


def _sizes_after_responses(draft: Draft, real: Container[str], also: Container[str]) -> dict[str, int]:
    """Return the size of the context at the end of each response since the first edit, by the response's id.

    A rewind can make any of them the newest. The CLI adds its own estimate of whatever follows.
    """
    changed = next((at for at, row in enumerate(draft.order) if row in draft.changed), len(draft.order))
    outdated = set(draft.order[changed:])
    sizes: dict[str, int] = {}
    total = draft.total
    for row in reversed(draft.sent):
        response = draft.messages[row].response
        if response in real and (row in outdated or response in also or not sizes):
            sizes.setdefault(response, max(1, total))
        total -= draft.tokens[row]
    return sizes


def _without_screen_copies(line: bytes) -> bytes:
    """Return a record's line without the fields that only the CLI's screen shows, which can quote what was cut.

    Any unknown field that holds an object or a list is removed too.
    """
    structured = (
        key for key, value in records.members(line) if value.startswith((b"{", b"[")) and key not in _SENT_KEYS
    )
    return records.patch(line, {}, without=[*_SCREEN_TEXTS, *structured])
