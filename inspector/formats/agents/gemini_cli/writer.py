"""This module saves a Gemini CLI session as a log with one line for each message, in its final state."""

import uuid
from functools import partial
from pathlib import Path

from inspector import tools
from inspector.files import records
from inspector.files.json_values import Record, mappings
from inspector.formats import edit_notes
from inspector.formats.agents.gemini_cli import parts
from inspector.formats.agents.gemini_cli.log import GeminiEntry
from inspector.formats.agents.gemini_cli.reader import DROPPED_ON_RESUME, GeminiStore
from inspector.formats.reading.gemini_parts import call_id, cleared_part, parts_of, result_part
from inspector.formats.writing.flat_copy import Fate, edited_parts, flat_copy, only
from inspector.formats.writing.naming import copy_title
from inspector.formats.writing.output import Output, lines_writer, now
from inspector.formats.writing.resuming import AgentFolder, Resume, after_copying, in_project
from inspector.model.draft import Draft
from inspector.model.errors import SaveError
from inspector.model.message import Kind, State
from inspector.model.pairing import pairs
from inspector.model.session import Address, Session

_SPOKEN = (Kind.SYSTEM, Kind.USER, Kind.ASSISTANT, Kind.SUMMARY, Kind.SNIP_MARKER)


def own_chats_folder(session: Session) -> Path | None:
    """Return the folder that holds the session if it is Gemini CLI's `chats` folder for a project, or else None."""
    chats = session.address.path.absolute().parent
    return chats if chats.name == "chats" and chats.parent.parent.name == "tmp" else None


def write(draft: Draft) -> Output:
    store = draft.session.store
    assert isinstance(store, GeminiStore)
    session, time, log = str(uuid.uuid4()), now(), store.log
    editor = _Editor(draft)
    messages = {entry.id: editor.unmasked(entry) for entry in log.shown if not entry.rewound}
    copy = flat_copy(draft, messages, divider=_divider, edited=editor.edited)
    header = log.header if draft.keep_removed else only(log.header, "projectHash", "directories")
    # The copy is dated now, because Gemini CLI deletes sessions that look older than 30 days.
    header = {"sessionId": "", "projectHash": "", **header, "kind": "main", "startTime": time, "lastUpdated": time}
    header |= {"sessionId": session, "summary": copy_title(draft)}
    lines = [header, *copy.records, *(log.unknown if draft.keep_removed else ()), {edit_notes.KEY: copy.ours}]

    command = partial(_command, draft.session, session)
    advice = f"Put it in ~/.gemini/tmp/PROJECT/chats, then run this in that project: gemini --resume {session}"
    name = f"session-{time[:16].replace(':', '-')}-{session[:8]}.jsonl"
    return Output(name, lines_writer(lambda: map(records.dump, lines)), command, advice=advice)


def resume(session: Session) -> Resume | None:
    path = session.address.path.absolute()
    command = _command(session, session.id, path)
    if command and path.suffix == ".json":
        # When Gemini CLI resumes an old `.json` session, it continues in a `.jsonl` file beside it.
        log = path.with_suffix(".jsonl")
        return command.going_on_in(lambda: Address(log) if log.is_file() else None)
    return command


def _command(original: Session, identifier: str, path: Path) -> Resume | None:
    if (chats := own_chats_folder(original)) is None:
        return None
    command = in_project(original.project, "gemini", "--resume", identifier)
    folder = AgentFolder("GEMINI_CLI_HOME", "", f".gemini/tmp/{chats.parent.name}/chats")
    return command if path.parent == chats else after_copying(path, folder, command)


def _divider(identifier: str, text: str, mark: Record) -> Record:
    if text.lstrip().startswith(DROPPED_ON_RESUME):
        raise SaveError("Nothing was saved: Gemini CLI would drop a summary that starts with “/” or “?”. Reword it.")
    return {"id": identifier, "timestamp": now(), "type": "user", "content": [{"text": text}], **mark}


class _Editor:
    """An `_Editor` applies a draft's edits to single Gemini CLI messages."""

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._results = {call: result for call, result, is_extra in pairs(draft.messages) if not is_extra}
        masked = {row for cut in draft.session.cuts if cut.stubs and cut.automatic for row in cut.rows}
        self._masked = {draft.messages[row].tool_id: row for row in masked}

    def unmasked(self, entry: GeminiEntry) -> Record:
        """Return an entry's record with the original tool outputs in place of those that Gemini CLI later masked."""
        record = entry.record
        if record.get("type") == "gemini":
            record = record if entry.made_by_model else {**record, **edit_notes.COPY_STAMP}
            calls = [
                {**call, "result": [self._first_result(call_id(call), call)]} if call_id(call) in self._masked else call
                for call in mappings(record.get("toolCalls"))
            ]
            return {**record, "toolCalls": calls} if calls else record
        spoken, *results = parts.grouped(parts_of(record.get("content")))
        ids = [call for call, _, _ in parts.own_results(record)]
        for call, group in zip(ids, results, strict=True):
            spoken += [self._first_result(call, group[0]["functionResponse"])] if call in self._masked else group
        return {**record, "content": spoken} if self._masked.keys() & ids else record

    def _first_result(self, call: str, names: Record) -> Record:
        row = self._masked[call]
        return result_part(names, self.draft.original(row).text, self.draft.messages[row].error)

    def edited(self, record: Record, fates: list[Fate]) -> Record | None:
        if not self.draft.keep_removed:
            if not fates:
                return None
            record = only(record, "id", "timestamp", "type", "content", "model", "tokens", "toolCalls")
        calls = [fate for fate in fates if fate.message.kind is Kind.TOOL_CALL]
        if any(fate.stub or not fate.stays for fate in fates):
            record = {**record, "content": _content(record, fates, calls)}
            record.pop("displayContent", None)
        if "toolCalls" not in record:
            return record
        waiting, kept = list(calls), []
        for call in mappings(record["toolCalls"]):
            fate = next((fate for fate in waiting if fate.message.tool_id == call_id(call)), None)
            if fate:
                waiting.remove(fate)
            if fate.stays if fate else self.draft.keep_removed:
                kept.append(self._call(call, fate) if fate else call)
        return {**record, "toolCalls": kept}

    def _call(self, call: Record, fate: Fate) -> Record:
        """Return an entry of a reply's `toolCalls` with the edits applied.

        The entry holds a second copy of the call's result, which must be cleared too.
        """
        draft, result = self.draft, self._results.get(fate.row)
        is_cleared = result is not None and draft.states[result] is State.CLEARED
        if fate.stub or is_cleared or not draft.keep_removed:
            call = only(call, "id", "name", "args", "result", "status", "timestamp", "displayName")
        if fate.stub:
            call["args"] = tools.arguments(fate.stub)
        if result is not None and is_cleared:
            call["result"] = [result_part(call, draft.stubs[result], draft.messages[result].error)]
        return call


def _content(record: Record, fates: list[Fate], calls: list[Fate]) -> list[Record]:
    """Return the parts of a message that stay in the copy, without its thoughts, which are never sent."""
    everything = parts_of(record.get("content"))
    opening, *results = parts.grouped(everything)
    said = next((fate for fate in fates if fate.message.kind in _SPOKEN), None)
    spoken = [part for part in opening if not part.get("thought") and "functionCall" not in part]
    content = [] if not said or not said.stays else [{"text": said.stub}] if said.stub else spoken
    if record.get("type") == "gemini":
        inline = [part for part in everything if "functionCall" in part]
        return content + edited_parts(inline, bool, calls, lambda part, fate: cleared_part(part, fate.stub))
    outputs = [fate for fate in fates if fate.message.kind is Kind.TOOL_RESULT]
    groups = edited_parts(
        results, bool, outputs, lambda group, fate: [cleared_part(group[0], fate.stub, fate.message.error)]
    )
    return content + [part for group in groups for part in group]
