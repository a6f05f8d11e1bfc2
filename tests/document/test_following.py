import json

import pytest

from inspector.compaction.compress import compress_range
from inspector.compaction.ranges import whole_range
from inspector.compaction.snip import snip_range, snip_selection
from inspector.document import recovery
from inspector.document.following import reload
from inspector.document.portable import Names, portable, resolved
from inspector.document.recovery_files import new_recovery_path
from inspector.findings.secrets import found
from inspector.findings.secrets.scanner import Secret
from inspector.tokens import tokenizer
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import opened, restore_cut, row_with, sent


@pytest.fixture
def log():
    return coding_session(ClaudeLog())


@pytest.fixture
def document(log, tmp_path):
    document = opened(log.write(tmp_path / "s.jsonl"))
    for turn in range(3):
        document.apply(snip_range(document.context, [row_with(document.context, f"Source {turn}")]))
    document.apply(restore_cut(document.context, 1))
    return document


def follow(document, log):
    log.write(document.session.address.path)
    result = reload(document.loaded, document.done, document.undone)
    document.adopt(result.loaded, result.done, result.undone)
    return result


def test_only_new_or_changed_rows_are_scanned_for_secrets_again(document, log, monkeypatch):
    def rows_with_secrets():
        scanned.clear()
        return sorted(row for finding in found.secret_findings(document.context) for row in finding.rows)

    scanned = []
    monkeypatch.setattr(
        found,
        "secrets_in_each",
        lambda texts: scanned.extend(texts) or [[Secret("Key", (text,))] * ("=" in text) for text in texts],
    )
    log.user("first=1")
    follow(document, log)
    before = rows_with_secrets()
    log.user("second=2")
    follow(document, log)
    last = len(document.session.messages) - 1
    assert last - 1 in before and rows_with_secrets() == [*before, last]
    assert "second=2" in scanned and "first=1" not in scanned
    log.records[-1]["message"]["content"] = "second"
    follow(document, log)
    assert rows_with_secrets() == before


def test_edits_and_redo_survive_what_the_agent_appends(document, log, monkeypatch):
    with_restore = sent(document.context)
    document.undo()
    log.user("more")
    log.reply("and more")
    counted, count = [], tokenizer.count
    monkeypatch.setattr(tokenizer, "count", lambda text: counted.append(text) or count(text))
    assert not follow(document, log).lost
    assert [text for text in counted if "removed here" not in text] == ["more", "and more"]
    document.redo()
    assert sent(document.context) == [*with_restore, ("user", "more"), ("assistant", "and more")]


def test_a_result_that_arrives_late_goes_with_its_snipped_call(log, tmp_path):
    log.reply(calls=[("Bash", {"command": "slow"}, "late result")])
    late = log.records.pop()
    document = opened(log.write(tmp_path / "s.jsonl"))
    document.apply(snip_range(document.context, [row_with(document.context, "slow")]))
    log.records.append(late)
    follow(document, log)
    assert sent(document.context)[-1] == ("snip_marker", "[2 messages removed here to free context.]")


def test_edits_that_the_agent_has_compacted_away_are_reported(document, log):
    log.compact("summary")
    assert follow(document, log).lost == 4


def test_saving_knows_that_the_agent_wrote_more(document, log):
    assert not document.snapshot.missed()
    log.user("more")
    log.write(document.session.address.path)
    assert "Claude Code has written more" in document.snapshot.missed()


def test_kept_edits_come_back_in_a_later_reading(document, log, home):
    address = document.session.address
    kept = new_recovery_path(address)
    recovery.keep_edits(kept, address, portable(document.done, Names(document.session)))
    expected = sent(document.context)
    log.user("more")
    later = opened(log.write(document.session.address.path))
    later.adopt(later.loaded, resolved(recovery.kept_edits(kept), Names(later.session), later.loaded.ledger))
    assert sent(later.context) == [*expected, ("user", "more")]

    (path,) = home.rglob("*.v1.json")
    assert json.loads(path.read_text())["version"] == 1
    path.write_text('{"version": 1, "steps": [{"title": 7}]}')
    assert recovery.kept_edits(kept) == []


def rewound_to_turn_3(log):
    """Claude Code goes on from before the last request, which abandons that turn."""
    log.leaf = next(record["parentUuid"] for record in log.records if "Request 3" in json.dumps(record))
    log.user("Another way")


def test_edits_that_do_not_build_on_a_lost_one_are_kept(log, tmp_path):
    document = opened(log.write(tmp_path / "s.jsonl"))

    def snip(text):
        document.apply(snip_range(document.context, [row_with(document.context, text)]))

    for text in ("Source 3", "Source 0", "Source 1", "Source 2"):
        snip(text)
    document.apply(restore_cut(document.context, 2))
    marker = document.context.cuts[3].divider
    document.apply(compress_range(document.context, whole_range(document.context, [marker], markers=True), "In short"))
    document.apply(restore_cut(document.context, 0))
    snip("Answer 0")
    document.undo()
    kept_marker, lost_marker = document.context.cuts[1].divider, len(document.session.messages)
    rewound_to_turn_3(log)

    result = follow(document, log)
    assert result.lost == len(["the snip of the abandoned turn", "its restore"])
    texts = [text[:8] for _, text in sent(document.context)]
    assert [text for text in texts if text.startswith(("Source", "In short", "["))] == [
        "[3 messa",
        "Source 1",
        "In short",
    ]
    assert (result.new_row(kept_marker), result.new_row(lost_marker)) == (len(document.session.messages), None)
    document.redo()
    assert not any(text.startswith("Answer 0") for _, text in sent(document.context))


def test_a_snip_made_around_a_lost_one_is_lost_with_it(log, tmp_path):
    document = opened(log.write(tmp_path / "s.jsonl"))

    def rows(*texts):
        return [row_with(document.context, text) for text in texts]

    document.apply(snip_selection(document.context, rows("Source 0", "Source 3")))
    document.apply(snip_range(document.context, rows("Request 0", "Answer 0")))
    rewound_to_turn_3(log)
    assert (follow(document, log).lost, document.done) == (2, [])
