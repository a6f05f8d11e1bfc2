"""Reading ATIF trajectories."""

import pytest

from inspector.formats.discovery import candidates, listings
from inspector.formats.folders import Folders
from inspector.formats.registry import format_named
from inspector.model.session import Address
from inspector.operations.delivery import prepare
from inspector.operations.requests import Conversion
from tests.support.atif_logs import AtifLog
from tests.support.logs import words
from tests.support.opening import ask, opened, sent
from tests.support.samples import SHARED

MARK = {"context_management": {"type": "compaction", "boundary": "replace"}}


def talk(log, *requests):
    for request in requests:
        log.user(request)
        log.reply(f"Done: {request}")
    return log


def texts(document):
    return [text for _, text in sent(document.context)]


@pytest.mark.parametrize(("agent", "kept"), [("vibe", []), ("terminus-2", ["Task"])])
def test_a_marked_compaction_replaces_all_but_what_the_agent_keeps(agent, kept, tmp_path):
    log = talk(AtifLog(agent), "Task", "More")
    log.add("system", "Summarised", extra=MARK)
    log.context = 900
    document = opened(talk(log, "Summary").write(tmp_path / "a.json"))
    assert texts(document) == [*kept, "Summary", "Done: Summary"]
    assert (document.session.compactions, document.session.problems) == (1, ())


def test_an_unmarked_compaction_is_inferred_and_said_to_be(tmp_path):
    log = AtifLog()
    log.add("system", "Prompt")
    talk(log, "First", "Second").compact("Summary")
    document = opened(talk(log, "Third").write(tmp_path / "a.json"))
    assert [kind for kind, _ in sent(document.context)] == ["system", "summary", "user", "assistant"]
    assert "1 compaction that the file does not mark" in document.session.problems[0].message


def test_our_summary_can_stand_in_for_one_that_the_file_lacks(tmp_path):
    log = AtifLog()
    log.user("Mend the ledger")
    log.reply(calls=[("Edit", {"file_path": "ledger.py"}, words("Edited", 2000))])
    talk(log, "And test it").compact("")
    document = opened(talk(log, "Go on").write(tmp_path / "a.json"))
    assert texts(document) == ["", "Go on", "Done: Go on"]
    handover = prepare(Conversion("pi"), document.snapshot)
    assert "ledger.py" in handover.turns[1].said[0].text and "the file lacks its text" in handover.losses[0]


@pytest.mark.parametrize(
    "sizes", [(30, 31, 2, 32, 33), (30, 31, 95, 32, 33), (30, 31, 32, 24, 25), (4, 5, 6, 2, 3)], ids=str
)
def test_a_side_request_a_spike_or_a_small_fall_is_no_compaction(sizes, tmp_path):
    log = AtifLog()
    for size in sizes:
        log.context = size * 1000
        talk(log, "Next")
    assert opened(log.write(tmp_path / "a.json")).session.compactions == 0


def test_sums_copies_and_subagents_say_nothing_of_the_context(tmp_path):
    log = talk(AtifLog(), "First")
    log.reply("Copied").update(is_copied_context=True)
    log.reply("Summed").update(llm_call_count=3)
    log.reply("A subagent's").update(extra={"is_sidechain": True})
    document = opened(log.write(tmp_path / "a.json"))
    assert [bool(call.input) for call in document.session.calls] == [True, False]
    assert texts(document)[2:] == ["Copied", "Summed"] and len(document.session.discarded_calls) == 1
    assert "prompt_token_ids" not in document.session.store.raw(document.session.messages[1])


def test_loose_results_find_their_calls_and_display_copies_are_not_counted(tmp_path):
    log = talk(AtifLog(), "Task")
    log.reply(calls=[("bash", {"keys": "cd a"}, ""), ("bash", {"keys": "ls"}, "")])["observation"] = {
        "results": [{"content": "Screen"}]
    }
    log.reply("Raw")["observation"] = {"results": [{"content": "Seen"}]}
    extra = {"tool_result_metadata": {"raw_tool_result": {"content": "Sent"}}, "tool_result_is_error": True}
    log.reply(calls=[("Bash", {}, "Sent\n\n[stdout]\nSent")])["observation"]["results"][0]["extra"] = extra
    document = opened(log.write(tmp_path / "a.json"))
    assert sent(document.context)[4:] == [
        *[("tool_result", ""), ("tool_result", "Screen"), ("assistant", "Raw"), ("system", "Seen")],
        *[("tool_call", "{}"), ("tool_result", "Sent")],
    ]
    assert document.session.messages[5].tool_id == document.session.messages[3].tool_id
    assert document.session.messages[-1].error


def test_what_an_agent_injects_in_the_users_role_is_no_request(tmp_path):
    log = AtifLog("codex")
    log.user("# AGENTS.md instructions for /shop")
    document = opened(talk(log, "Mend the cart").write(tmp_path / "a.json"))
    assert sent(document.context)[0][0] == "system" and document.title == "Mend the cart"


@pytest.mark.parametrize("spell", [str, float])
def test_a_steps_id_is_kept_however_it_is_spelled_and_a_repeated_step_counts_once(spell, tmp_path):
    log = talk(AtifLog(), "Task")
    log.steps[:] = [{**step, "step_id": spell(step["step_id"])} for step in log.steps * 2]
    assert [message.id for message in opened(log.write(tmp_path / "a.json")).session.messages] == ["1", "2"]


def test_a_failed_request_is_reported_and_not_sent(tmp_path):
    log = talk(AtifLog("claude-code"), "Task")
    log.add("agent", "Prompt is too long", model_name="<synthetic>")
    document = opened(log.write(tmp_path / "a.json"))
    assert [failure.message for failure in document.session.failures] == ["Prompt is too long"]
    assert texts(document) == ["Task", "Done: Task"] and document.session.model == "gpt-4o"


def test_a_subagent_opens_from_inside_the_file_or_beside_it_and_nowhere_else(tmp_path):
    inner, log = talk(AtifLog(), "Inner"), talk(AtifLog(), "Task")
    for path in ("run/beside.json", "outside.json"):
        inner.write(tmp_path / path)
    log.root["subagent_trajectories"] = [{**inner.root, "trajectory_id": "t"}]
    for ref in ({"trajectory_id": "t"}, {"trajectory_path": "beside.json"}, {"trajectory_path": "../outside.json"}):
        log.reply(calls=[("task", {}, "Done")])["observation"]["results"][0]["subagent_trajectory_ref"] = [ref]
    session = opened(path := log.write(tmp_path / "run/a.json")).session
    found = [format_named("atif").subagent(session, row) for row in (2, 4, 6)]
    assert found == [Address(path, "t"), Address(path.with_name("beside.json")), None]
    assert texts(opened(path, "t")) == ["Inner", "Done: Inner"]


def test_it_is_listed_under_its_trial_with_the_line_and_setting_of_its_agent(tmp_path, capsys):
    path = talk(AtifLog("terminus-2"), "Task").write(tmp_path / "job/fix-git__a1/agent/trajectory.json")
    (listing,) = [
        each for file in candidates(Folders({}, tmp_path), [tmp_path], usual=False) for each in listings(file)
    ]
    assert (listing.title, listing.agent, listing.model) == (opened(path).title, "ATIF", "gpt-4o")
    assert listing.title == "fix-git__a1" and ask(capsys, "stats", path)["compacts_at"] == 120_000
    assert "threshold=28000" in str(ask(capsys, "replay", path, "--set", "compress.reserve=28000")["agent_setting"])
    other = talk(AtifLog("claude-code"), "Task").write(tmp_path / "other.json")
    assert ask(capsys, "stats", other, "--window", 200_000)["compacts_at"] == 167_000


def test_harbors_conversion_of_a_real_session_has_its_compaction():
    if not (path := SHARED / "samples/atif/claude-code-v1.7-compact.json").exists():
        pytest.skip("the sample sessions in ../shared/samples are absent")
    session = opened(path).session
    (cut,) = session.cuts
    assert session.messages[cut.divider].id == "54"
    assert (session.calls[cut.call - 1].input, session.calls[cut.call].input) == (155_104, 52_979)
