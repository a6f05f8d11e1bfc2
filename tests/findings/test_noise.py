import json
import re

import pytest

from inspector import main
from inspector.compaction.fix_findings import remedy
from inspector.findings.noise.bank import MOST_LEARNED, Bank
from inspector.findings.noise.builtin import BuiltInEmbedder
from inspector.findings.noise.feedback import Lessons, lessons_path, load_lessons, save_lessons
from inspector.findings.noise.guard import DegenerateError
from inspector.findings.noise.prototypes import prototypes
from inspector.findings.noise.scan import noise, scan
from inspector.model.errors import InspectorError
from tests.benchmarks import noise_bank
from tests.support.embedders import Blind, Failing, Filled, Ragged, Recording
from tests.support.logs import ClaudeLog, words
from tests.support.opening import DEMO, ask, opened
from tests.support.samples import sample

NONE = Lessons()
CHATTER = "Brewing some coffee, back in a bit"


@pytest.fixture
def bank():
    return Bank(BuiltInEmbedder())


@pytest.fixture
def chat(tmp_path):
    log = ClaudeLog()
    log.user("Good morning!")
    log.reply("Hello! How can I help you today?")
    log.user("Hi, please list the files.")
    log.reply("Happy to help!", calls=[("Bash", {"command": "ls"}, "Thanks")])
    log.reply(words("Listing", 200))
    log.user("Good morning!")
    return log.write(tmp_path / "chat.jsonl")


@pytest.mark.parametrize("text", ["hi", "Thanks a lot!", "你好！", "Do you remember me?", "我不记得之前的对话。"])
def test_small_talk_is_noise(bank, text):
    assert bank.flags(text, NONE)


@pytest.mark.parametrize(
    "text",
    ["yes", "继续", "好的，就用方案二", "Hi, fix the login", "thanks now push", "Thanks 👍", "hi 2", "", "\ud800x"],
)
def test_decisions_and_requests_are_not(bank, text):
    assert not bank.flags(text, NONE)
    assert not bank.why_off


@pytest.mark.parametrize(
    "text",
    [
        "Can you recall my preferences?",
        "Hi! Do you recall which city I grew up in?",
        "Still remember my hometown?",
        "I have no information about your tastes.",
        "你还记得我喜欢什么吗",
        "你還記得我喜歡什麼嗎",
        "對不起，我不記得了",
    ],
)
def test_a_question_about_memory_is_noise_with_an_object_from_the_users_life(bank, text):
    assert bank.flags(text, NONE)


@pytest.mark.parametrize(
    "text",
    [
        "Do you remember my favourite linter?",
        "Do you remember the colours we discussed?",
        "Do you remember where we were?",
        "Do you remember that I like tea?",
        "Do you remember my preferences? Use them.",
        "Remember my preferences.",
        "Can you remember my name for later?",
        "I can't remember my address.",
        "你还记得我喜欢猫吗",
        "你還記得我的分支嗎",
    ],
)
def test_the_work_a_fact_or_a_request_keeps_such_a_question_from_being_noise(bank, text):
    assert not bank.flags(text, NONE)


def test_the_threshold_is_the_users_for_each_embedder(bank):
    assert bank.flags("Howdy partner", Lessons(thresholds={"built-in": 0.5}))
    assert not bank.flags("Howdy partner", Lessons(thresholds={"another": 0.5}))


def test_teaching_adds_a_prototype_once(bank):
    lessons = bank.teach(CHATTER, NONE)
    assert bank.judge([CHATTER], lessons)[CHATTER] == (1.0, CHATTER)
    assert bank.teach(CHATTER.upper() + "!", lessons) == lessons
    assert bank.teach("Hello!", NONE) == NONE
    assert not bank.flags(CHATTER + ". Meanwhile run the migration", lessons)


def test_teaching_beats_the_rules_and_the_newest_verdict_wins(bank):
    lessons = bank.teach("test 123", NONE)
    assert bank.flags("test 123", lessons)
    lessons = bank.overrule("test 123", lessons)
    assert not bank.flags("test 123", lessons) and not lessons.noise
    assert bank.flags("test 123", bank.teach("test 123", lessons))


def test_overruling_holds_for_near_copies_only(bank):
    lessons = bank.overrule("Thanks!", NONE)
    assert bank.overrule("thank you", lessons) == lessons
    assert not bank.flags("thank you", lessons)
    assert bank.flags("Hello", lessons)


def test_the_oldest_lesson_leaves_and_the_built_in_prototypes_never_do(bank):
    full = Lessons(noise=tuple(f"zebra{number}" for number in range(MOST_LEARNED)))
    lessons = bank.teach(CHATTER, full)
    assert lessons.noise == (*full.noise[1:], CHATTER)
    assert bank.flags("Hello", lessons)
    assert bank.overrule(CHATTER, Lessons(not_noise=full.noise)).not_noise == lessons.noise


def test_long_texts_are_not_learned(bank):
    with pytest.raises(InspectorError, match="300 characters"):
        bank.teach("hello " * 60, NONE)


@pytest.mark.parametrize(
    ("embedder", "why"),
    [
        (Filled(0.5), "cannot tell unrelated English"),
        (Filled(0.0), "zeros"),
        (Filled(float("nan")), "not numbers"),
        (Filled(float("inf")), "not numbers"),
        (Failing("out of memory"), "failed: out of memory"),
        (Ragged(0), "same length"),
        (Blind("\u3400-\u9fff"), "cannot tell unrelated Chinese"),
        (Blind("\u0400-\u04ff"), "cannot tell unrelated Cyrillic"),
        (Recording(chokes_on="привет"), "not numbers"),
    ],
)
def test_a_degenerate_embedder_flags_nothing_and_learns_nothing(embedder, why):
    bank = Bank(embedder)
    assert bank.judge(["Hello", "你好", "继续", "привет"], NONE) == {}
    assert why in bank.why_off
    assert not bank.flags("Hello", NONE)
    for learn in (bank.teach, bank.overrule):
        with pytest.raises(DegenerateError):
            learn(CHATTER, NONE)


def test_blindness_to_a_script_that_nobody_wrote_does_no_harm():
    assert Bank(Blind("\u0400-\u04ff")).flags("Hello", NONE)


def test_only_short_distinct_texts_that_stand_alone_are_embedded(chat):
    context, bank = opened(chat).context, Bank(embedder := Recording())
    bank.judge([], NONE)
    embedder.seen.clear()
    findings = noise(context, scan(context, bank, NONE), bank.threshold(NONE))
    assert [finding.rows for finding in findings] == [(0,), (1,), (7,)]
    assert sorted(embedder.seen) == ["Hi", "please list the files"]
    assert [edit.rows for edit in remedy(context, findings).edits] == [(0, 1), (7,)]


def test_the_command_uses_what_was_taught(chat, bank, capsys):
    assert [found["rows"] for found in ask(capsys, "findings", chat)] == [[1], [2], [8]]
    save_lessons(bank.overrule("Good morning!", NONE))
    assert [(found["kind"], found["rows"]) for found in ask(capsys, "findings", chat)] == [("noise", [2])]


def test_waste_is_still_found_when_the_model_is_gone(tmp_path, capsys):
    save_lessons(Lessons(model=str(tmp_path / "gone")))
    assert main(["findings", str(DEMO)]) == 0
    printed = capsys.readouterr()
    assert "The noise bank is off" in printed.err
    assert "Repeated outputs" in printed.out and "Noise" not in printed.out


def test_lessons_are_remembered():
    lessons = Lessons(("你好呀", "\ud800a"), ("thanks",), {"built-in": 0.7}, "some/model")
    save_lessons(lessons)
    assert load_lessons() == lessons


@pytest.mark.parametrize("stored", ["{", "[]", '{"version": 2}', '{"version": 1, "noise": 3, "thresholds": {}}'])
def test_a_damaged_or_newer_file_is_left_as_it_is(stored, chat, capsys):
    lessons_path().parent.mkdir(parents=True)
    lessons_path().write_text(stored)
    with pytest.raises(InspectorError, match=r"noise\.json"):
        save_lessons(NONE)
    assert lessons_path().read_text() == stored
    assert main(["findings", str(chat), "--json"]) == 0
    printed = capsys.readouterr()
    assert len(json.loads(printed.out)) == 3 and "noise.json" in printed.err


@pytest.mark.parametrize("name", ["held-out", "held-out-memory"])
def test_the_held_out_texts_were_not_there_to_choose_from(name):
    def bare(texts):
        return {re.sub(r"\W", "", text.casefold()) for text in texts}

    chosen_from = [*noise_bank.written("development"), *prototypes().noise, *prototypes().substance]
    assert not bare(noise_bank.written(name)) & bare(chosen_from)


@pytest.mark.parametrize("with_real_sessions", [False, True])
def test_precision_and_recall_on_the_held_out_set(bank, with_real_sessions):
    labels = noise_bank.written("held-out")
    if with_real_sessions:
        labels |= noise_bank.real("held-out", sample("real"))
    flags = noise_bank.flagged(bank.judge(list(labels), NONE), bank.threshold(NONE))
    precision, recall = noise_bank.precision_and_recall(labels, flags)
    assert len(labels) >= 200 and precision >= 0.95 and recall >= 0.6


def test_precision_and_recall_on_the_held_out_questions_about_memory(bank):
    labels = noise_bank.written("held-out-memory")
    flags = noise_bank.flagged(bank.judge(list(labels), NONE), bank.threshold(NONE))
    precision, recall = noise_bank.precision_and_recall(labels, flags)
    assert precision >= 0.98 and recall >= 0.85


def test_a_stored_threshold_that_no_cosine_could_have_is_passed_over():
    lessons_path().parent.mkdir(parents=True)
    lessons_path().write_text(json.dumps({"version": 1, "thresholds": {"low": 0, "sound": 0.8, "high": 80}}))
    assert load_lessons().thresholds == {"sound": 0.8}
