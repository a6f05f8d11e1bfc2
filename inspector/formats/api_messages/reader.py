"""This module builds a `Session` from a file of OpenAI or Anthropic API messages."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from msgspec import structs

from inspector import tools
from inspector.files.json_values import Record, count, listed, mapping, mappings, string
from inspector.files.source import Source
from inspector.formats import edit_notes
from inspector.formats.api_messages.envelope import ApiEnvelope, envelope_of, is_message, role_of
from inspector.formats.api_messages.pieces import COMPACTION, ApiPiece, content_of, is_reply, pieces_of
from inspector.formats.format import Metadata, Records
from inspector.formats.reading.blocks import is_signed
from inspector.formats.reading.builder import SessionBuilder, paired
from inspector.formats.reading.memory_store import MemoryStore, numbered_records, row_with_text
from inspector.formats.reading.usage import anthropic_input
from inspector.model.errors import ReadError
from inspector.model.message import Kind, Message
from inspector.model.providers import claude_of, ignores_earlier_thinking, needs_thinking, signs_history
from inspector.model.session import Action, Address, Author, Call, Problem, Session, Traits
from inspector.text.dividers import removed_count
from inspector.tools.users_words import without_mid_turn_frame

_REMINDER = re.compile(r"<system-reminder>.*?(?:</system-reminder>|\Z)", re.DOTALL)
"""This matches the reminders that several agents add to a user's message, which therefore appear in logs of API
traffic.
"""
_AGENTS = {"openai": "OpenAI messages", "anthropic": "Anthropic messages"}


@dataclass(eq=False, kw_only=True)
class Items(MemoryStore):
    """`Items` is the store of a file of API messages: it holds the messages and the rows and calls made from them."""

    envelope: ApiEnvelope
    one_a_line: bool = False
    rows: list[Message] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    side_calls: list[Call] = field(default_factory=list)
    """These are the extra model requests that were billed with a reply, such as those of Anthropic's advisor tool."""
    pieces: dict[int, dict[int, ApiPiece]] = field(default_factory=dict)
    """This maps each item's position to its pieces, keyed by row. Items that were written twice appear once."""

    @classmethod
    def of(cls, envelope: ApiEnvelope, one_a_line: bool = False) -> "Items":
        store = cls(envelope=envelope, one_a_line=one_a_line)
        store._add_instructions()
        for at, item in enumerate(envelope.items):
            if not store._repeats(at, mapping(item)):
                store._add(at, mapping(item))
        store.rows = list(paired(store.rows, drops_unpaired=True))
        return store

    @property
    def model(self) -> str:
        named = (call.model for call in reversed(self.calls) if call.model)
        return next(named, string(self.envelope.request.get("model")))

    def _add_instructions(self) -> None:
        for key in ("system", "instructions"):
            if (content := content_of(self.envelope.request.get(key))).text:
                self.records[key] = {key: self.envelope.request[key]}
                self.rows.append(row_with_text(key, Kind.SYSTEM, content, label="system prompt", standing=True))

    def _repeats(self, at: int, item: Record) -> bool:
        """Return whether an item is an accidental duplicate of an earlier one.

        People do say the same thing twice, so equal items count as duplicates only if they carry an item id or a tool
        call id.
        """
        if string(item.get("id")):
            return bool(self.records.get(item["id"]) == item)
        return at > 0 and self.envelope.items[at - 1] == item and any(piece.tool_id for piece in pieces_of(item))

    def _add(self, at: int, item: Record) -> None:
        # A Responses list may hold items of any type. In a bare list, anything but a message or a known item is the
        # logging program's own data.
        pieces = pieces_of(item) if is_message(item) or self.envelope.key or _is_item(item) else []
        self.pieces[at] = dict(enumerate(pieces, len(self.rows)))
        if not pieces:
            return
        own = string(item.get("id"))
        identifier = own if own and own not in self.records else f"message-{at + 1}"
        self.records[identifier] = item
        response = self._response(at, item, identifier) if is_reply(item) else ""
        standing = role_of(item) in ("system", "developer") and (not self.rows or self.rows[-1].standing)
        for piece in pieces:
            details = {key: getattr(piece, key) for key in ("tool", "tool_id", "error", "hidden", "label")}
            row = row_with_text(identifier, piece.kind, piece.content, response=response, standing=standing, **details)
            self.rows.append(row)

    def _response(self, at: int, item: Record, identifier: str) -> str:
        """Return the id of the response that a model-written item belongs to, and record a call if the item starts one.

        Consecutive items from the model are one response, unless a later one has usage of its own.
        """
        stored = self.envelope.response if at == self.envelope.reply else item
        if self.rows and self.rows[-1].response and "usage" not in stored:
            return self.rows[-1].response
        model = string(stored.get("model")) or string(self.envelope.request.get("model"))
        usage = mapping(stored.get("usage"))
        # The top-level usage can be a sum over several requests. The last iteration of type "message" gives the size of
        # the context.
        parts = mappings(usage.get("iterations"))
        last = next((part for part in reversed(parts) if part.get("type") == "message"), None)
        self.calls.append(reported_call(len(self.rows), {**usage, **(last or {})}, model))
        # A compaction's request is skipped here: as in every format, its cost is estimated from the summary.
        for part in (part for part in parts if last and part is not last and part.get("type") != "compaction"):
            self.side_calls.append(reported_call(len(self.rows), part, string(part.get("model")) or model))
        return identifier


def _is_item(item: Record) -> bool:
    kind = string(item.get("type"))
    return (
        kind.endswith(("_call", "_call_output")) or kind.startswith("mcp_") or kind in ("compaction", "item_reference")
    )


def reported_call(row: int, usage: Record, model: str) -> Call:
    """Return the `Call` for a usage object of either API.

    OpenAI's input count includes cached tokens. Anthropic's does not, so they are added to it.
    """
    read, written = count(usage.get("cache_read_input_tokens")), count(usage.get("cache_creation_input_tokens"))
    whole = count(usage.get("prompt_tokens")) or (anthropic_input(usage) if "input_tokens" in usage else None)
    inputs = mapping(usage.get("prompt_tokens_details") or usage.get("input_tokens_details"))
    outputs = mapping(usage.get("completion_tokens_details") or usage.get("output_tokens_details"))
    output = count(usage.get("completion_tokens") or usage.get("output_tokens"))
    read = read or count(inputs.get("cached_tokens"))
    return Call(
        row=row,
        input=whole,
        output=output,
        cache_read=read,
        cache_write=written or count(inputs.get("cache_write_tokens")),
        reasoning=count(outputs.get("reasoning_tokens")),
        model=model,
        cache_write_1h=count(mapping(usage.get("cache_creation")).get("ephemeral_1h_input_tokens")),
        service="fast" if usage.get("speed") == "fast" else "",
        total=count(usage.get("total_tokens")),
    )


def read(source: Source, name: str) -> Session:
    numbered = numbered_records(source)
    envelope = envelope_of([value for _, value in numbered])
    if envelope is None:
        raise ReadError("it holds no messages")
    store = Items.of(envelope, one_a_line=not source.was_array and not envelope.key)
    model = store.model
    definitions = listed(envelope.request.get("tools") or envelope.request.get("functions"))
    session = Session(
        address=Address(source.path),
        format=name,
        agent=_AGENTS[name],
        store=store,
        model=model,
        as_typed=lambda text: _REMINDER.sub("", without_mid_turn_frame(text)).strip(),
        overhead_text=tools.arguments_text(definitions) if definitions else "",
        traits=Traits(
            renames_calls=True,
            request_to=name,
            edits_drop_thinking=_signs_history(store),
            thinking_outlasts_interruptions=name == "openai",
            thinking_lapses=not needs_thinking(model) and (name == "openai" or ignores_earlier_thinking(model)),
        ),
        problems=tuple(_problems(store, numbered)),
    )
    noted = (
        record[edit_notes.KEY] for record in (envelope.document, *mappings(envelope.items)) if edit_notes.KEY in record
    )
    return edit_notes.read_with_notes(next(noted, None), lambda _: _builder(store, name).build(session))


def read_metadata(head: Records, tail: Records) -> Metadata:
    store = Items.of(envelope_of([*head, *tail]) or ApiEnvelope([]))
    title = next((row.ref.text for row in store.rows if row.kind is Kind.USER and row.size), "")
    # In a saved copy, the usage that holds our notes counts text that is gone.
    holders = (store.envelope.document, *reversed(mappings(store.envelope.items)))
    saved = edit_notes.saved_total(
        next((record for record in holders if "usage" in record or edit_notes.KEY in record), {})
    )
    tokens = saved or next((call.input for call in reversed(store.calls) if call.input), None)
    return Metadata(title, "", store.model, tokens)


def _rows(store: Items, name: str) -> Iterator[Message]:
    """Yield the store's rows, with `cut_with` set where a row must be cut together with the record before it.

    The APIs refuse a reasoning item, or a system message in Anthropic's list, without the record that follows it. For a
    model that gets its thinking back as text, the signature's size is left out.
    """
    sends_thinking_as_text = needs_thinking(store.model)
    before: Record = {}
    previous = ""
    for row in store.rows:
        if row.id != previous:
            is_instruction = name == "anthropic" and role_of(before) == "system"
            if is_instruction or before.get("type") == "reasoning":
                row = structs.replace(row, cut_with=previous)
            before, previous = {} if row.standing or row.abandoned else store.records[row.id], row.id
        yield structs.replace(row, hidden=0) if sends_thinking_as_text and row.size else row


def _signs_history(store: Items) -> bool:
    """Return whether the session's thinking is signed over the history, so that an edit must drop all later thinking.

    If the file names no known model, thinking with a signature like Claude's counts as signed. That is the safe guess,
    as no Claude model refuses a request because thinking was dropped.
    """
    if claude_of(store.model) or needs_thinking(store.model):
        return signs_history(store.model)
    return any(is_signed(block) for item in mappings(store.envelope.items) for block in listed(item.get("content")))


def _builder(store: Items, name: str) -> SessionBuilder:
    """Return a `SessionBuilder` filled with the store's rows, calls, compactions and error.

    Each row is added as a record of its own, with its number as its `when`, because a compaction block can stand in the
    middle of a message.
    """
    builder, start = SessionBuilder(), 0
    for at, row in enumerate(_rows(store, name)):
        builder.add_record(at, [row])
    for call in store.calls:
        builder.add_call(call.row, structs.replace(call, row=0), call.row)
    for call in store.side_calls:
        builder.add_discarded_call(call.row, call)
    for at, row in enumerate(store.rows):
        if row.label == COMPACTION:
            # The API drops all that precedes the block, before it makes the reply that holds it.
            taken = (earlier for earlier in range(start, at) if not store.rows[earlier].standing)
            when = max((call.row for call in store.calls if call.row <= at), default=0)
            builder.add_cut(Action.COMPRESS, taken, when, divider=at, automatic=True)
            start = at
    if error := store.envelope.response.get("error"):
        builder.add_failure(string(error) or string(mapping(error).get("message")), len(store.rows))
    builder.add_lone_dividers(lambda divider: (Author.USER, removed_count(divider.ref.text)))
    return builder


def _problems(store: Items, numbered: list[tuple[int, Any]]) -> list[Problem]:
    problems = []
    if store.envelope.key and len(numbered) > 1:
        problems.append(Problem(None, f"The file holds {len(numbered):,} records; only its last request is shown."))
    if store.envelope.document.get("has_more") is True:
        problems.append(Problem(None, "The file is one page of a longer list of items."))
    if store.envelope.request.get("previous_response_id"):
        problems.append(Problem(None, "The request continues an earlier response, which is not in the file."))
    for at, pieces in store.pieces.items():
        line = numbered[at][0] if store.one_a_line else None
        if "role" in (item := mapping(store.envelope.items[at])) and not pieces and item.get("content"):
            problems.append(Problem(line, f"Message {at + 1} has a role that neither API knows, and is not counted."))
        for row in (store.rows[row] for row in pieces if store.rows[row].abandoned):
            fault = "a tool call without its result" if row.kind is Kind.TOOL_CALL else "a tool result without its call"
            message = f"Message {at + 1} holds {fault}, which the API rejects; it is left out."
            problems.append(Problem(line, message, "unpaired_call", row.id, refused=True))
    return problems
