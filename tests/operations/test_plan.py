"""Faults that arose where two features met."""

import pytest

from inspector.model.message import Kind, State
from inspector.operations import requests
from inspector.operations.plan import plan
from inspector.replay import plans
from inspector.replay.policy import Budget, Clearing, Compressing, Policy, Snipping
from inspector.replay.presets import preset, preset_names
from inspector.text.numbers import Size
from tests.support.logs import ClaudeLog, coding_session, words
from tests.support.opening import ask, opened, row_with, sent
from tests.support.stuck import Claude

ANSWER, REASON = "Never write to the billing database", "Do not run migrations yourself"
EVERY_STAGE = Policy(
    budget=Budget(on=True, above=300, keep=50),
    snip=Snipping(on=True, at=0, target=0, keep_messages=0),
    clear=Clearing(on=True, at=0, keep_results=0, least=0),
    compress=Compressing(on=False),
)
AUTOMATIC = [
    requests.DropOldWork(0),
    requests.DropWork(range(60)),
    requests.ClearOld(keep_results=0, arguments=True, errors=True),
    requests.ClearRows(range(60)),
    requests.CutOversized(300, 50),
    requests.AutoSnip(target=0, keep_messages=0),
    requests.Fit(Size(1), keep_messages=0),
    requests.CompressOld(),
    requests.ApplyPolicy(EVERY_STAGE),
]


@pytest.fixture
def asked(tmp_path):
    log = coding_session(ClaudeLog(), turns=2)
    question = {"questions": [{"question": "Which database?", "options": [{"label": words("Option", 150)}]}]}
    answered = f'User has answered your questions: "Which database?"="{ANSWER}. {words("Since", 80)}". You can now continue with the user\'s answers in mind.'  # noqa: E501
    refused = (
        f"The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n{REASON}"
    )
    log.user("Plan it")
    log.reply(calls=[("AskUserQuestion", question, answered)])
    log.reply(calls=[("Bash", {"command": "migrate " + words("Flag", 150)}, refused, True)])
    for number in range(24):
        log.reply(calls=[("Bash", {"command": f"make {number}"}, words(f"Made{number}", 200))])
    log.reply("Planned")
    log.user("Go on")
    return opened(log.write(tmp_path / "session.jsonl"))


@pytest.mark.parametrize("request_", AUTOMATIC, ids=lambda request: type(request).__name__)
def test_an_answer_with_its_question_and_a_reason_for_refusing_outlast_every_cut(asked, request_):
    proposal = plan(request_, asked.snapshot)
    left = "\n".join(text for _, text in sent(proposal.after))
    assert proposal.freed > 0 and all(text in left for text in (ANSWER, REASON, "Which database?"))


def test_a_snip_by_hand_says_that_it_takes_an_answer(asked):
    proposal = plan(requests.SnipRows([row_with(asked.context, ANSWER)]), asked.snapshot)
    assert "1 of your answers to the agent" in proposal.cautions


def test_a_repair_outlasts_leaving_out_also_in_a_later_save(tmp_path, capsys):
    log = Claude().ask("Go").call({"command": "cat notes"}, f"{words('Matters', 100)} \ud83d")
    path = log.fail("The request body is not valid JSON: no low surrogate in string").write(tmp_path)
    mended = ask(capsys, "doctor", path, "--save")["saved_to"]
    for command in (["doctor", path], ["snip", mended, "--range", "2:2"]):
        text = ask(capsys, "context", ask(capsys, *command, "--leave-out", "--save")["saved_to"])[-1]["text"]
        assert text.startswith(words("Matters", 100)) and "\ud83d" not in text


@pytest.mark.parametrize("name", preset_names())
def test_compressing_by_a_preset_keeps_what_its_replay_keeps(name, tmp_path, capsys):
    path = coding_session(ClaudeLog(), turns=30).write(tmp_path / "session.jsonl")
    context, stage = opened(path).context, preset(name).compress
    rows = [number - 1 for number in ask(capsys, "compress", path, "--auto", "--preset", name)["rows"]]
    assert rows == list(plans.range_to_compress(context, stage).rows)
    assert (Kind.USER in context.kinds[rows]) == (bool(rows) and not stage.keep_requests)
    assert context.tokens[rows].sum() <= (1 - stage.keep_share) * context.tokens.sum()


def test_a_long_turn_in_which_the_agent_says_nothing_keeps_its_newest_calls(tmp_path):
    log = ClaudeLog()
    log.user("Build all of it")
    for number in range(100):
        log.reply(calls=[("Bash", {"command": f"make {number}"}, words(f"Made{number}", 50))])
    document = opened(log.write(tmp_path / "session.jsonl"))

    proposal = plan(requests.DropOldWork(2), document.snapshot)

    states = [proposal.after.state(row_with(document.context, text)) for text in ("Build all", "Made69 ", "Made70 ")]
    assert states == [State.LIVE, State.SNIPPED, State.LIVE]


def test_in_one_long_turn_the_finished_steps_are_the_old_work(tmp_path):
    log = ClaudeLog()
    log.user("Build all of it")
    for number in range(150):
        report = f"Part {number} is done, and the next one comes now." if number % 25 == 0 else ""
        log.reply(report, calls=[("Bash", {"command": f"make {number}"}, words(f"Made{number}", 50))])
    document = opened(log.write(tmp_path / "session.jsonl"))

    proposal = plan(requests.DropOldWork(2), document.snapshot)

    states = [proposal.after.state(row_with(document.context, text)) for text in ("Made0 ", "Made149 ", "Part 50 is")]
    assert states == [State.SNIPPED, State.LIVE, State.LIVE] and proposal.title == "Drop the work of 4 steps"
