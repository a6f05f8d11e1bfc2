import pytest

from inspector.formats.agents.pi.metadata import read_metadata
from inspector.tokens.windows import window_for, window_of
from tests.support.logs import ClaudeLog, coding_session
from tests.support.opening import opened
from tests.support.pi_logs import pi_log


@pytest.mark.parametrize(
    ("model", "in_file", "peak", "expected"),
    [
        ("claude-sonnet-4-5", None, 1000, (200_000, "model")),
        ("claude-opus-4-6", None, 1000, (1_000_000, "model")),
        ("claude-opus-4-6", 150_000, 1000, (150_000, "file")),
        ("claude-sonnet-4-5", None, 423_000, (1_000_000, "usage")),
        ("gpt-5", 100_000, 3_000_000, (3_000_000, "usage")),
        ("unknown", None, 0, (128_000, "default")),
    ],
)
def test_the_window_and_its_source(model, in_file, peak, expected):
    assert window_for(model, in_file, peak)[:2] == expected


@pytest.mark.parametrize("model", ["deepseek-v4-pro", "glm-5", "kimi-k2.5", "qwen3-coder-plus", "z-ai/GLM-9"])
def test_these_makers_never_get_the_fallback(model):
    assert window_for(model, None, 0).size >= 200_000


@pytest.mark.parametrize("model", ["grok-3", "kimi-k2-0711-preview", "glm-4.5-air", "deepseek-v3.2", "qwen3-32b"])
def test_an_older_model_is_not_given_the_window_of_its_makers_newest(model):
    assert 128_000 <= window_for(model, None, 0).size <= 131_072


@pytest.mark.parametrize(
    ("provider", "model", "expected"),
    [
        ("openai", "gpt-6.1-sol", 272_000),
        ("openai-codex", "gpt-6.1-sol", 500_000),
        ("openai-codex", "gpt-6.2-astra", 272_000),
        ("github-copilot", "gpt-6.1-sol", 1_050_000),
        ("openai", "gpt-5", 272_000),
        ("my-gateway", "gpt-7", 272_000),
        ("github-copilot", "gemini-2.5-pro", 128_000),
    ],
)
def test_pis_window_depends_on_the_provider(tmp_path, provider, model, expected):
    log = coding_session(pi_log(provider, model), turns=1)
    assert window(log, tmp_path) == read_metadata(log.records, log.records).window == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ('"models": [{"id": "claude-sonnet-4-5", "contextWindow": 64000},], // Mine', 64_000),
        ('"models": [{"id": "claude-sonnet-4-5"}]', 128_000),
        ('"modelOverrides": {"claude-sonnet-4-5": {"contextWindow": 500000}}', 500_000),
        ('"models": [{"id": "another", "contextWindow": 64000}], "modelOverrides": 3', 200_000),
        ("damaged", 200_000),
    ],
)
def test_pis_window_is_the_one_in_the_users_own_list_of_models(tmp_path, home, settings, expected):
    (folder := home / ".pi/agent").mkdir(parents=True)
    (folder / "models.json").write_text('{"providers": {"anthropic": {' + settings + "\n}}}")
    assert window(coding_session(pi_log("anthropic", "claude-sonnet-4-5"), turns=1), tmp_path) == expected


def window(log, folder):
    return opened(log.write(folder / "session.jsonl")).window.size


def test_a_chosen_window_under_a_successful_call_says_so(tmp_path):
    session = opened(coding_session(ClaudeLog()).write(tmp_path / "session.jsonl")).session
    size, source, reason = window_of(session, 10_000)
    assert (size, source) == (10_000, "user") and "succeeded" in reason


def test_claude_code_gives_a_model_the_large_window_only_on_evidence(tmp_path):
    def after(evidence):
        log = coding_session(ClaudeLog("claude-opus-4-6"), turns=1)
        evidence(log)
        return window(log, tmp_path)

    def commit(name):
        return lambda log: log.reply(calls=[("Bash", {"command": f"git commit -m 'Co-Authored-By: {name}'"}, "ok")])

    identity = {"type": "model", "identity": {"modelId": "claude-opus-4-6[1m]"}}
    assert after(lambda log: None) == after(commit("Claude Sonnet 4.5 (1M context)")) == 200_000
    assert after(commit("Claude Opus 4.6 (1M context)")) == 1_000_000
    assert after(lambda log: log.add("attachment", attachment=identity)) == 1_000_000


def test_a_refusal_states_the_window(tmp_path):
    log = coding_session(ClaudeLog("claude-opus-4-7"), turns=1)
    assert window(log, tmp_path) == 1_000_000
    text = [{"type": "text", "text": "API Error: 400 prompt is too long: 203000 tokens > 200000 maximum"}]
    log.add("assistant", isApiErrorMessage=True, message={"id": "e", "model": "<synthetic>", "content": text})
    assert window(log, tmp_path) == 200_000
