"""Whatever the session and the edits, the copy is the previewed context: to us, and by the agent's own rules."""

import copy
import json
import random
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inspector.compaction.clear import clear_rows
from inspector.compaction.proposal import Proposal
from inspector.model.edits import Pin
from inspector.model.errors import InspectorError
from inspector.model.message import Kind, State
from inspector.model.session import Author
from inspector.operations.delivery.outgoing import for_a_copy
from tests.document.test_agreement import edit_at_random, restorable
from tests.formats.test_exam import edit as edit_the_middle
from tests.support.codex_logs import CodexLog, EarlyCodexLog, LegacyCodexLog, records_of
from tests.support.logs import coding_session, words
from tests.support.opening import opened, saved_and_reopened, sent, shown
from tests.support.pi_logs import FlatPiLog, PiLog
from tests.support.strategies import logs


def codex_would_send(records):
    assert [record.get("ordinal", at) for at, record in enumerate(records)] == list(range(len(records)))
    history = [record for record in records if record["type"] == "compacted"][-1]["payload"]["replacement_history"]
    for item in history:
        parts = item.get("content") or item.get("summary")
        yield parts[0]["text"] if parts else item.get("arguments") or item["output"]


def pi_would_send(records):
    by_id, path = {record["id"]: record for record in records}, [records[-1]]
    while path[0]["parentId"]:
        path.insert(0, by_id[path[0]["parentId"]])
    if summaries := [entry for entry in path if entry["type"] == "compaction"]:
        yield summaries[-1]["summary"]
        path = path[min(path.index(summaries[-1]), path.index(by_id[summaries[-1]["firstKeptEntryId"]])) :]
    for entry in path:
        content = entry.get("message", entry).get("content", [])
        for block in [{"text": content}] if isinstance(content, str) else content:
            yield block.get("text") or block.get("thinking") or json.dumps(block["arguments"], separators=(",", ":"))


def unframed(text):
    return text.partition("<summary>\n")[2].removesuffix("\n</summary>") or text


def edit(document, data):
    edit_at_random(document, data)
    row = data.draw(st.sampled_from(document.context.sent.tolist()))
    if document.context.kinds[row] == Kind.TOOL_CALL and (proposal := clear_rows(document.context, [row])).edits:
        document.apply(proposal)
    document.apply(Proposal(document.context, (Pin((row,)),), "pinned", ""))


def pinned(context):
    return sorted(context.content(row).text for row in context.pinned if context.is_sent[row])


def secrets(context):
    """Text that the user removed, and that no row which is still sent holds too."""
    rows = [row for cut in context.cuts.values() if cut.author is Author.USER for row in cut.rows]
    kept = "\n".join(text for _, text in sent(context))
    texts = (unframed(context.original(row).text) for row in rows if context.state(row) is not State.ABSENT)
    return [text for text in texts if len(text) > 60 and text not in kept]


def carry_on(log, path, data, generation):
    log.resume(path)
    for step in data.draw(st.lists(st.sampled_from(["user", "reply", "compact"]), max_size=3)):
        text = words(f"Later {generation} {len(log.records)}", 40)
        log.reply(calls=[("Read", {"file_path": "later.py"}, text)]) if step == "reply" else getattr(log, step)(text)
    return opened(log.write(path))


@pytest.mark.parametrize(
    ("kinds", "would_send"),
    [((CodexLog, LegacyCodexLog, EarlyCodexLog), codex_would_send), ((PiLog, FlatPiLog), pi_would_send)],
)
@settings(max_examples=settings().max_examples // 2)
@given(data=st.data())
def test_every_generation_of_a_saved_and_continued_session_is_what_was_previewed(kinds, would_send, data):
    log = data.draw(logs(kinds))
    with tempfile.TemporaryDirectory() as folder:
        document = opened(log.write(Path(folder) / "session.jsonl"))
        for generation in range(3):
            edit(document, data)
            keep = data.draw(st.sampled_from([True, True, False]))
            context, reopened = (
                for_a_copy(document.context, leave_out=not keep),
                saved_and_reopened(document, keep_removed=keep),
            )
            path = reopened.session.address.path
            assert list(would_send(records_of(path))) == [unframed(text) for _, text in sent(context)]
            assert sent(reopened.context) == sent(context)
            assert reopened.context.total == pytest.approx(context.total, rel=0.005, abs=5)
            assert pinned(reopened.context) == pinned(context)
            assert not reopened.session.problems
            if keep:
                assert shown(reopened.context) == shown(context)
                assert restorable(reopened.context) == restorable(context)
            else:
                assert not [text for text in secrets(context) if json.dumps(text)[1:-1] in path.read_text()]
            document = carry_on(log, path, data, generation)


def slots(value):
    """Every place in a JSON value that holds another."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@pytest.mark.parametrize("kind", [CodexLog, LegacyCodexLog, PiLog, FlatPiLog])
def test_only_our_own_errors_escape_from_a_file_with_values_of_the_wrong_shape(kind, tmp_path):
    log = coding_session(kind(), turns=1)
    log.compact("So far", log.reply("Kept"))
    log.user("Go on")
    log.reply("Reading", calls=[("Read", {"file_path": "a.py"}, words("Source"))])
    document = opened(log.write(tmp_path / "s"))
    edit_the_middle(document)
    sources = [log.records, records_of(saved_and_reopened(document).session.address.path)]
    chance, saved = random.Random(1), 0
    for _ in range(settings().max_examples):
        log.records = copy.deepcopy(chance.choice(sources))
        for holder, key in chance.sample(list(slots(log.records)), 4):
            holder[key] = copy.deepcopy(
                chance.choice([None, 7, -1, 1e99, "", "x", "\ud83d", [], [7], {}, {"a": 1}, True])
            )
        with suppress(InspectorError):
            document = opened(log.write(tmp_path / "s"))
            shown(document.context)
            if len(document.context.sent) > 1:
                edit_the_middle(document)
            saved_and_reopened(document, keep_removed=chance.random() < 0.5)
            saved += 1
    assert saved > 0.8 * settings().max_examples
