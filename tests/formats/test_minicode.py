import json
import subprocess

from inspector.compaction.snip import snip_range
from tests.support.logs import MiniCodeLog, coding_session
from tests.support.opening import opened, row_with, save, saved_and_reopened, sent, shown
from tests.support.samples import sample


def log_of(*texts):
    log = MiniCodeLog()
    return log, [log.user(text) for text in texts]


def add_snip(log, ids, text="marker"):
    log.add("snip_boundary", {"role": "snip_boundary", "content": text}, snipMetadata={"removedMessageIds": ids})


def add_collapse(log, ids, summary, status="committed"):
    log.add("context_collapse", contextCollapseSpan={"messageIds": ids, "summary": summary, "status": status})


def texts(log, tmp_path):
    return [text for _, text in sent(opened(log.write(tmp_path / "s.jsonl")).context)]


def test_kept_copies_are_shown_once(tmp_path):
    log, ids = log_of("a", "b", "c")
    log.compact("summary", kept=ids[2:])
    log.user("d")
    context = opened(log.write(tmp_path / "s.jsonl")).context
    assert shown(context) == [
        ("compressed", "a"),
        ("compressed", "b"),
        ("live", "summary"),
        ("live", "c"),
        ("live", "d"),
    ]


def test_a_marker_stands_where_the_first_removed_message_stood(tmp_path):
    log, ids = log_of("a", "b", "c", "d")
    add_snip(log, [ids[1], ids[3]])
    add_snip(log, ["unknown"], "matches nothing")
    assert texts(log, tmp_path) == ["a", "marker", "c"]


def test_a_collapse_needs_its_messages_present_adjacent_and_in_order(tmp_path):
    log, ids = log_of("a", "b", "c", "d", "e", "f")
    add_collapse(log, [ids[1], ids[2]], "overlaps")
    add_collapse(log, [ids[0], ids[1]], "starts first")
    add_collapse(log, [ids[3], ids[5]], "has a gap")
    add_collapse(log, [ids[4]], "not committed", status="staged")
    assert texts(log, tmp_path) == ["starts first", "c", "d", "e", "f"]


def test_a_snip_is_saved_as_minicodes_own_record_and_outdates_later_usage(tmp_path):
    log = coding_session(MiniCodeLog())
    replies = [record["message"] for record in log.records if record["type"] == "assistant"]
    for number, reply in enumerate(replies):
        reply["providerUsage"] = {"inputTokens": 5000 + 1500 * number, "outputTokens": 50}
    document = opened(log.write(tmp_path / "s.jsonl"))
    context = document.context
    proposal = snip_range(context, [row_with(context, "Request 1"), row_with(context, "Answer 1")])
    document.apply(proposal)
    path = saved_and_reopened(document).session.address.path
    records = [json.loads(line) for line in path.read_bytes().splitlines()]
    (marker,) = (record["snipMetadata"] for record in records if record["type"] == "snip_boundary")
    assert marker["removedMessageIds"] == [context.message(row).id for row in proposal.rows]
    assert marker["tokensFreed"] == proposal.freed
    stale = [record["message"].get("usageStale", False) for record in records if record["type"] == "assistant"]
    assert stale == [False, True, True, True]


def test_the_layered_sample_loads_as_it_does_in_minicode():
    expected = json.loads(sample("scripted/minicode/layered.context.json").read_text())
    context = opened(sample("scripted/minicode/layered.jsonl")).context
    ids = [context.message(row).id for row in context.sent.tolist()]
    assert ids == [identifier.removeprefix("collapse-summary-") for _, identifier in expected]


def test_the_resume_command_brings_a_copy_saved_elsewhere_to_minicodes_folder(tmp_path, home):
    log = coding_session(MiniCodeLog())
    (project := tmp_path / "it's $(here)").mkdir()
    for record in log.records:
        record["cwd"] = str(project)
    document = opened(log.write(tmp_path / "s.jsonl"))
    saved = save(document.loaded, document.context)
    subprocess.run(["sh", "-c", f"minicode() {{ :; }}; {saved.resume}"], check=True)
    folder = home / ".mini-code/projects" / str(project).replace("/", "-").lstrip("-")
    assert (folder / saved.address.path.name).read_bytes() == saved.address.path.read_bytes()
    assert " cp " not in save(document.loaded, document.context, folder).resume
