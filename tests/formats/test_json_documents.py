"""What must hold for AgentPal, OpenCode, Gemini CLI and API messages alike."""

import copy
import gzip
import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from inspector.compaction.proposal import Proposal
from inspector.compaction.ranges import whole_range
from inspector.compaction.snip import snip_range
from inspector.formats import registry
from inspector.formats.registry import format_named
from inspector.model.edits import Clear, Compress, Pin, Snip
from inspector.model.errors import InspectorError
from inspector.model.message import Kind
from inspector.operations.delivery.exporting import ENDINGS
from inspector.operations.delivery.outgoing import for_a_copy
from tests.support import api_rules
from tests.support.opening import export, opened, restore_cut, saved_and_reopened, sent, shown
from tests.support.other_logs import (
    AgentPalLog,
    GeminiLog,
    OpenCodeLog,
    anthropic_messages,
    chat_messages,
    opencode_second,
    opencode_second_story,
    response_items,
    write_json,
)

STORED_REPLY = {"choices": [{"message": {"role": "assistant", "content": "A cat."}}], "usage": {"prompt_tokens": 4000}}
STORIES = {
    "chat": ("openai", chat_messages),
    "stored completion": ("openai", lambda: {"model": "gpt-5", "messages": chat_messages(), **STORED_REPLY}),
    "responses": ("openai", lambda: {"model": "gpt-5", "instructions": "Be brief.", "input": response_items()}),
    "anthropic": ("anthropic", lambda: {"model": "claude-opus-5-5", "system": "Hi.", "messages": anthropic_messages()}),
    "agentpal": ("agentpal", lambda: AgentPalLog(6).compress().talk(4).compress().talk(2).rows),
    "long agentpal": ("agentpal", lambda: AgentPalLog(14).rows),
    "opencode": ("opencode", lambda: OpenCodeLog(model="claude-opus-5-5").talk().export),
    "compacted opencode": ("opencode", lambda: OpenCodeLog(2).compact().talk().talk().compact(4).talk().export),
    "opencode 2": ("opencode", opencode_second),
    "opencode 2 story": ("opencode", opencode_second_story),
    "gemini": ("gemini-cli", lambda: GeminiLog().records),
}


def as_lines(value):
    return "\n".join(json.dumps(item, ensure_ascii=False) for item in (value if isinstance(value, list) else [value]))


def pretty(value):
    return json.dumps(value, indent=2, ensure_ascii=False)


SPELLINGS = {
    "pretty, CRLF and a byte order mark": lambda value: pretty(value).replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda value: pretty(value).encode("utf-16"),
    "one a line": lambda value: as_lines(value).encode(),
    "gzip": lambda value: gzip.compress(as_lines(value).encode()),
}


@pytest.mark.parametrize("name", STORIES)
def test_every_spelling_reads_like_the_clean_file(name, tmp_path):
    expected, make = STORIES[name]
    clean = opened(write_json(tmp_path / "unnamed", make()))
    assert (clean.session.format, clean.session.problems) == (expected, ())
    for spelling, spell in SPELLINGS.items():
        path = tmp_path / spelling
        path.write_bytes(spell(make()))
        assert shown(opened(path).context) == shown(clean.context), spelling


@pytest.mark.parametrize("name", STORIES)
def test_the_metadata_agrees_with_a_whole_reading(name, tmp_path):
    value = STORIES[name][1]()
    records = value if isinstance(value, list) else [value]
    document = opened(write_json(tmp_path / "session", value))
    metadata = format_named(document.session.format).read_metadata(records[:5], records[-5:])
    newest = next((call.input for call in reversed(document.session.calls) if call.input), None)
    assert (metadata.title[:30], metadata.model, metadata.tokens) == (
        document.title[:30],
        document.session.model,
        newest,
    )


def propose(context, data):
    rows = data.draw(st.lists(st.sampled_from(context.order.tolist()), min_size=1, max_size=2))
    row = data.draw(st.sampled_from(context.sent.tolist()))
    message = context.message(row)
    match data.draw(st.sampled_from(["snip", "noted snip", "compress", "clear", "clear", "restore", "pin"])):
        case "compress" if chosen := whole_range(context, rows, markers=True).rows:
            return Proposal(context, (Compress(chosen, f"Summary of {len(chosen)} from {chosen[0]}"),), "", "")
        case "noted snip" if chosen := whole_range(context, rows).rows:
            return Proposal(context, (Snip(chosen, "Some were removed."),), "", "")
        case "clear" if message.kind in (Kind.TOOL_CALL, Kind.TOOL_RESULT, Kind.USER):
            return Proposal(context, (Clear((row,), (f'{{"cleared":{len(context.edits)}}}',)),), "", "")
        case "restore" if context.cuts:
            return restore_cut(context, data.draw(st.sampled_from(sorted(context.cuts))))
        case "pin":
            return Proposal(context, (Pin((row,)),), "", "")
    return snip_range(context, rows[:1])


def restorable(context):
    cuts = [cut for number, cut in context.cuts.items() if not context.why_not_restorable(number)]
    return sorted(sorted(context.original(row).text for row in cut.rows) for cut in cuts)


def agentpal_sends(rows):
    newest = sorted(rows, key=lambda row: row["created_at"])[-19:]
    kept = [r for r in newest if r["meta"].get("type") == "context_summary" or not r["meta"].get("compressed")]
    return [row["content"] for row in kept]


def opencode_sends(messages):
    """The texts, tool outputs and arguments from the newest summary on, in the order that OpenCode would store them."""
    messages = sorted(messages, key=lambda message: (message["info"]["time"]["created"], message["info"]["id"]))
    ids = [message["info"]["id"] for message in messages]
    assert ids == sorted(set(ids))
    assert all(message["info"].get("parentID", ids[0]) in ids for message in messages)
    start = max((at - 1 for at, message in enumerate(messages) if message["info"].get("summary")), default=0)
    texts = []
    for message in messages[start:]:
        parts = sorted(message["parts"], key=lambda part: part["id"])
        assert all(part["messageID"] == message["info"]["id"] and "tail_start_id" not in part for part in parts)
        states = [part["state"] for part in parts if "state" in part]
        texts += ["What did we do so far?" for part in parts if part["type"] == "compaction"]
        texts += [part["text"] for part in parts if "text" in part]
        texts += [json.dumps(state["input"], separators=(",", ":")) for state in states]
        texts += [state["output"] for state in states]
    return texts


def check_for_its_agent(name, path, context):
    if name in ("gemini", "opencode 2", "opencode 2 story"):
        return  # The agents themselves judge these, in test_agents_resuming.py.
    texts = [text for _, text in sent(context)]
    if path.suffix == ".db":
        with closing(sqlite3.connect(path)) as connection:
            rows = connection.execute("SELECT content, created_at, meta FROM memory_records").fetchall()
        saved = [{"content": content, "created_at": time, "meta": json.loads(meta)} for content, time, meta in rows]
    else:
        saved = json.loads(path.read_text("utf-8"))
    match name:
        case "chat" | "stored completion":
            api_rules.check_chat(saved if name == "chat" else saved["messages"])
        case "responses":
            assert saved.keys() == {"model", "instructions", "input"}
            api_rules.check_responses(saved["input"])
        case "anthropic":
            assert saved.keys() == {"model", "system", "messages"}
            api_rules.check_anthropic(saved["messages"])
        case "opencode" | "compacted opencode":
            assert opencode_sends(saved["messages"]) == texts
        case _:
            assert agentpal_sends(saved) == texts


@pytest.mark.parametrize("name", [*STORIES, "agentpal database"])
@settings(max_examples=max(10, settings().max_examples // 20), phases=[Phase.generate])
@given(data=st.data())
def test_any_edits_are_saved_as_previewed_and_suit_the_agent(name, data):
    with tempfile.TemporaryDirectory() as folder:
        if name in STORIES:
            path = write_json(Path(folder) / "session.json", STORIES[name][1]())
        else:
            path = AgentPalLog(12).compress().talk(6).database(Path(folder) / "agentpal.db")
        original, document = path.read_bytes(), opened(path)
        for _generation in range(3):
            for _ in range(data.draw(st.integers(1, 3))):
                if (proposal := propose(document.context, data)).edits:
                    document.apply(proposal)
            keep = data.draw(st.sampled_from([True, True, False]))
            reopened = saved_and_reopened(document, keep_removed=keep)
            expected = for_a_copy(document.context, leave_out=not keep)
            assert sent(reopened.context) == sent(expected)
            # A copy that lacks a cut answer and request cannot show that they made earlier reasoning lapse.
            revived = max(0, reopened.context.by_kind[Kind.THINKING] - document.context.by_kind[Kind.THINKING])
            revived *= name == "responses"
            assert reopened.context.total - revived == pytest.approx(expected.total, rel=0.02, abs=5)
            assert not reopened.session.problems
            check_for_its_agent(name, reopened.session.address.path, reopened.context)
            if keep and document.session.format in ("agentpal", "opencode", "gemini-cli"):
                assert shown(reopened.context) == shown(document.context)
                assert restorable(reopened.context) == restorable(document.context)
                assert len(reopened.context.pinned) == len(document.context.pinned & set(document.context.order))
            document = reopened
        assert path.read_bytes() == original


@pytest.mark.parametrize("name", [name for name in STORIES if "agentpal" not in name and name != "opencode 2"])
def test_what_is_left_out_is_nowhere_in_the_file(name, tmp_path):
    document = opened(write_json(tmp_path / "session.json", STORIES[name][1]()))
    rows = [row for row in document.context.sent.tolist() if document.context.message(row).size > 60]
    results = [row for row in rows[1:] if document.context.kinds[row] == Kind.TOOL_RESULT][-1:]
    secrets = [document.context.content(row).text[-40:] for row in (rows[0], *results)]
    document.apply(snip_range(document.context, rows[:1]))
    if results:
        document.apply(Proposal(document.context, (Clear(tuple(results), ("[cleared]",)),), "", ""))
    saved = saved_and_reopened(document, keep_removed=False).session.address.path.read_text("utf-8")
    assert [secret for secret in secrets if secret in saved] == []


def places(value):
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(item, dict | list):
            yield from places(item)


ODD_VALUES = [None, True, -1, 10**30, float("nan"), "", "\ud83d", "msg_3", "user", [], [7], [{}], {}, {"type": []}]


@pytest.mark.parametrize("name", STORIES)
@settings(max_examples=max(15, settings().max_examples // 10), phases=[Phase.generate])
@given(data=st.data())
def test_damage_anywhere_gives_only_our_own_errors(name, data):
    # The last guard would turn a reader's crash into one of our errors.
    with tempfile.TemporaryDirectory() as folder, patch.object(registry, "UNFORESEEN", ()):
        value = STORIES[name][1]()
        if name != "gemini" and data.draw(st.booleans()):
            document = opened(write_json(Path(folder) / "clean.json", value))
            document.apply(snip_range(document.context, [document.context.sent[-3]]))
            value = json.loads(saved_and_reopened(document).session.address.path.read_text("utf-8"))
        value = copy.deepcopy(value)
        spots, random = list(places(value)), data.draw(st.randoms(use_true_random=False))
        for holder, key in random.sample(spots, 8):
            holder[key] = copy.deepcopy(random.choice(ODD_VALUES))
            if isinstance(holder, dict) and random.random() < 0.3:
                del holder[key]
        records = [item for item in value if isinstance(item, dict)] if isinstance(value, list) else [value]
        format_named(STORIES[name][0]).read_metadata(records, records)
        try:
            document = opened(write_json(Path(folder) / "session.json", value))
            for row in range(len(document.session.messages)):
                document.session.store.raw(document.session.messages[row])
            for kind in ENDINGS:
                export(document, kind).text().encode()
            if len(document.context.sent) and (proposal := propose(document.context, data)).edits:
                document.apply(proposal)
            saved_and_reopened(document)
        except InspectorError:
            pass
