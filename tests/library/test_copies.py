"""A saved copy belongs to its original, and a search does not find the same row in both."""

import pytest

from inspector.compaction.snip import snip_range
from inspector.library.collection import items_in, named_places
from inspector.library.copies import originals_of
from inspector.library.search import search_all
from inspector.model.message import Kind
from inspector.storage import DEMO_FILES, resource
from tests.support.built import BUILT
from tests.support.growing import aged, append
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import ask, opened, save


def copy_of(document, folder, keep_removed=True):
    context = document.context
    last = next(row for row in context.sent.tolist()[::-1] if context.message(row).kind is Kind.ASSISTANT)
    return save(document.loaded, snip_range(context, [last]).after, folder, keep_removed).address


@pytest.mark.parametrize("keep_removed", [True, False])
@pytest.mark.parametrize("name", BUILT)
def test_in_every_format_a_copy_has_its_original_and_repeats_no_hit(name, keep_removed, tmp_path, home):
    BUILT[name](path := tmp_path / "s.json")
    document = opened(path)
    if document.session.traits.cannot_save:
        pytest.skip(document.session.traits.cannot_save)
    copy = copy_of(document, tmp_path, keep_removed)
    items = items_in(named_places([path, copy.path]))
    # This one has neither ids nor times of its own, and leaving out takes its title too.
    told = [] if (name, keep_removed) == ("opencode/second", False) else [(copy.path, path)]
    assert [(copy.path, original.path) for copy, original in originals_of(items).items()] == told
    context = opened(*copy).context
    request = next(context.content(row).text for row in context.sent.tolist() if context.ledger.by_user[row])
    assert len(list(search_all(items, [request[:20]], with_repeats=True))) == 2
    assert [hit.listing.address.path for hit in search_all(items, [request[:20]])] == [path]


def test_a_copy_of_a_copy_belongs_to_the_first_and_what_is_new_in_it_is_found(tmp_path, home, capsys):
    original = aged(append(coding_session(ClaudeLog()), tmp_path / "a.jsonl"))
    other = ClaudeLog()
    other.user("Something else")
    append(coding_session(other), tmp_path / "other.jsonl")
    first = copy_of(opened(original), tmp_path)
    second = copy_of(opened(*first), tmp_path)
    aged(first.path, 60)
    originals = originals_of(items_in(named_places([tmp_path])))
    assert {copy: found.path for copy, found in originals.items()} == {first: original, second: original}

    def found_in(*flags):
        return {hit["path"] for hit in ask(capsys, "search", "Answer", original, first.path, second.path, *flags)}

    assert found_in() == {str(original)} and len(found_in("--repeats")) == 3
    log = ClaudeLog()
    log.leaf = opened(*second).session.messages[-1].id
    log.user("Answer again", uuid="new", timestamp="2026-02-02T10:00:00.000Z")
    second.path.write_bytes(second.path.read_bytes() + log.write(tmp_path / "more.txt").read_bytes())
    assert found_in() == {str(original), str(second.path)}
    assert [hit["path"] for hit in ask(capsys, "search", "Answer", first.path)] == [str(first.path)]


@pytest.mark.parametrize("name", DEMO_FILES)
def test_a_copy_of_a_demo_is_listed_but_cost_nothing(capsys, tmp_path, name):
    ask(capsys, "redact", resource(name), "--text", "pilots", "-o", tmp_path)
    report = ask(capsys, "report", tmp_path)
    assert (report["sessions"], report["copies"], report["calls"], report["input_tokens"]) == (0, 1, 0, 0)
